// A box that finds a category as its name is typed.

import { h } from "../dom.js";

const MOST_OPTIONS = 8;

export const pickerState = () => ({ typed: "", active: 0, isOpen: false });

/** `categories` is a reading. With `onnew`, the last option makes a category of what was typed. */
export function categoryPicker(state, label, categories, onpick, { onnew, without = [] } = {}) {
  const typed = state.typed.trim();
  const isOpen = state.isOpen && Boolean(typed);
  const hierarchy = categories.value;
  const found = isOpen && hierarchy ? hierarchy.search(typed).filter(({ id }) => !without.includes(id)) : [];
  const options = found.slice(0, MOST_OPTIONS).map((each) => ({
    pick: (event) => onpick(each, event),
    text: [h("bdi", {}, each.label),
      h("small", {}, hierarchy.lineage(each.id).slice(0, -1).map(hierarchy.name).join(" › ") || (each.id !== each.label && each.id))],
  }));
  if (isOpen && hierarchy && onnew) options.push({ pick: () => onnew(typed), text: `New category “${typed}”…` });
  const id = label.replaceAll(" ", "-");

  function pick(at, event) {
    Object.assign(state, pickerState());
    return options[at]?.pick(event);
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (!isOpen || !(step !== undefined || event.key === "Enter" || event.key === "Escape")) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape") state.isOpen = false;
    else if (options.length && event.key === "Enter") return pick(state.active, event);
    else if (options.length) state.active = (state.active + step) % options.length;
  }

  return h(".picker", {},
    h("input", {
      role: "combobox", placeholder: `${label}…`, autocomplete: "off", value: state.typed, onkeydown,
      oninput: (event) => Object.assign(state, { typed: event.target.value, active: 0, isOpen: true }),
      onfocus: () => (state.isOpen = true), onblur: () => (state.isOpen = false),
      "aria-label": label, "aria-controls": id, "aria-expanded": isOpen,
      "aria-activedescendant": options.length ? `${id}-${state.active}` : undefined,
    }),
    // Pressing an option keeps the focus in the box until the click arrives.
    isOpen && h("ul.options", { id, role: "listbox", ref: reveal, onmousedown: (event) => event.preventDefault() },
      !found.length && h("li.hint", {}, hierarchy ? "No category matches." : (categories.error?.message ?? "Loading…")),
      options.map(({ text }, at) =>
        h("li", { id: `${id}-${at}`, role: "option", "aria-selected": at === state.active, onclick: (event) => pick(at, event) }, text))));
}

const reveal = (element) => void element?.scrollIntoView({ block: "nearest" });
