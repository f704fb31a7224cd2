// A box that finds a category as its name is typed.

import { fill, h } from "../dom.js";
import { Hierarchy } from "./hierarchy.js";

const MOST_OPTIONS = 8;

export function categoryPicker(label, fetchCategories, onpick) {
  let options = [];
  let active = 0;
  const input = h("input", {
    role: "combobox", placeholder: `${label}…`, autocomplete: "off",
    "aria-label": label, "aria-controls": "picker-options", "aria-expanded": false,
  });
  const list = h("ul.options", { id: "picker-options", role: "listbox", hidden: true });

  function draw(otherwise) {
    const drawn = options.map((each, at) =>
      h("li", { id: `option-${at}`, role: "option", "aria-selected": at === active, onclick: () => pick(at) },
        h("bdi", {}, each.label), each.id !== each.label && h("small", {}, each.id)));
    fill(list, drawn.length ? drawn : h("li.hint", {}, otherwise));
    setOpen(Boolean(input.value.trim()));
    input.setAttribute("aria-activedescendant", drawn.length ? `option-${active}` : "");
  }

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  }

  function pick(at) {
    input.value = "";
    setOpen(false);
    onpick(options[at]);
  }

  input.oninput = async () => {
    [options, active] = [[], 0];
    draw("Loading…");
    try {
      options = Hierarchy.of(await fetchCategories()).search(input.value).slice(0, MOST_OPTIONS);
      draw("No category matches.");
    } catch (error) {
      draw(error.message);
    }
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    if (list.hidden || !options.length || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) return pick(active);
    active = (active + step + options.length) % options.length;
    draw();
  };
  input.onblur = () => setOpen(false);
  list.onmousedown = (event) => event.preventDefault(); // Keeps the focus until the click arrives.
  return h(".picker", {}, input, list);
}
