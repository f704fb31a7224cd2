// Try: categorise a text, see why, correct the answer and teach it.

import { button, debounced, fill, h } from "../dom.js";
import { Panel, notice } from "../parts/panel.js";
import { categoryPicker } from "../parts/picker.js";
import { toast } from "../parts/toast.js";
import { editing } from "../parts/unlock.js";
import { place, settle } from "../place.js";
import { evidence } from "./evidence.js";

const BEST = 5;

const isVetoed = (why) => why.rules.some((found) => found.effect === "veto");

export function tryView(model) {
  const corrections = new Map(); // Category id -> whether it belongs, where the user has said.
  let method, selected;
  let example = null; // The training example that the text is, if it was opened as one.
  let shown = { text: "", explanations: [] };

  const input = h("textarea", { id: "text", rows: 4, dir: "auto", placeholder: "Paste or type a text…" });
  const source = h("span.hint");
  const answer = new Panel();
  const why = h("section.card.evidence", { "aria-label": "Evidence", hidden: true });
  const picker = categoryPicker("Add a missing category", () => model.categories(method), ({ id }) => {
    corrections.set(id, true);
    selected = id;
    update();
  });
  const teaching = h("footer", { hidden: true }, picker,
    h(".actions", {}, h("p.hint", {}, "Tick the right categories, and add the text to the examples."),
      button("Teach", () => editing(teach), "primary")));
  const element = h(".view.try", {},
    h("section.card.text", {}, h("header", {}, h("h2", {}, h("label", { htmlFor: "text" }, "Text")), source), input),
    h("section.card.answer", { "aria-label": "Answer" },
      h("header", {}, h("h2", {}, "Categories"), h("span.hint.legend", {}, "threshold")), answer.element, teaching),
    why);

  const belongs = (each) => corrections.get(each.id) ?? each.assigned;

  function update() {
    const text = input.value;
    source.textContent = example ? `Training example ${example.id}, which the model has seen` : "";
    if (!text.trim()) {
      why.hidden = teaching.hidden = true;
      return answer.show(notice("No text yet", "Categories appear as you type, with the evidence for each."));
    }
    const named = [...new Set([...corrections.keys(), ...(selected ? [selected] : [])])];
    answer.load([text, method, model.version, named], () => explain(text, named), (explanations) => {
      shown = { text, explanations };
      teaching.hidden = false;
      return hits(explanations);
    });
  }

  /** The assigned, the vetoed, the runners-up, and those that the user has named. */
  async function explain(text, named) {
    const ask = async (options) => (await model.post("explain", { text, method, ...options })).explanations;
    const found = (await Promise.all([ask({}), ask({ top: BEST, vetoed: true })])).flat();
    const missing = named.filter((id) => !found.some((each) => each.id === id));
    const unlessRemoved = (error) => (error.status === 404 ? [] : Promise.reject(error));
    const asked = await Promise.all(missing.map((category) => ask({ category }).catch(unlessRemoved)));
    const distinct = new Map([...found, ...asked.flat()].map((each) => [each.id, each]));
    return [...distinct.values()].sort((a, b) => b.assigned - a.assigned || isVetoed(b) - isVetoed(a));
  }

  function hits(explanations) {
    const list = h("ul.hits", {}, explanations.map((each) => hit(each, () => select(each))));
    function select(chosen, isUsers = true) {
      if (isUsers) selected = chosen.id;
      list.querySelectorAll("button").forEach((each, at) => (each.ariaPressed = String(explanations[at] === chosen)));
      fill(why, chosen && evidence(shown.text, chosen)).hidden = !chosen;
    }
    select(explanations.find((each) => each.id === selected) ?? explanations[0], false);
    return [!explanations.some((each) => each.assigned) && h("p.hint.none", {}, "No category is assigned."), list];
  }

  function hit(each, onclick) {
    const onchange = (event) => corrections.set(each.id, event.target.checked);
    return h(`li.${each.assigned ? "assigned" : ""}`, {},
      h("input", { type: "checkbox", checked: belongs(each), onchange, "aria-label": `${each.label} is right` }),
      h("button", { type: "button", onclick, title: each.id },
        h("span.name", {}, h("bdi", {}, each.label),
          each.assigned && h("span.badge.good", {}, "assigned"),
          isVetoed(each) ? h("span.badge.bad", {}, "vetoed") : each.rules.length > 0 && h("span.badge", {}, "rule")),
        h("span.amount", {}, each.score.toFixed(2), h("small", {}, ` / ${each.threshold.toFixed(2)}`)),
        h("span.bar", {}, h("span", { style: { width: `${100 * each.score}%` } }),
          h("i", { style: { left: `${100 * each.threshold}%` } }))));
  }

  async function teach() {
    const right = shown.explanations.filter(belongs);
    const labels = right.map((each) => each.id);
    const before = example;
    const learn = (document) => model.edit("POST", "learn", { documents: [document] });
    const { ids, replaced } = await learn({ id: example?.id, text: shown.text, labels });
    example = { id: ids[0], text: shown.text, labels };
    for (const label of labels) corrections.set(label, true);
    const undo = () => editing(async () => {
      await (before ? learn(before) : model.edit("POST", "forget", { ids }));
      if (example?.id === ids[0]) example = before;
      toast("Undone.");
    });
    const names = right.map((each) => each.label).join(", ") || "no category";
    toast(`Learned as ${names}.`, (before || !replaced.length) && undo);
  }

  function startAfresh() {
    corrections.clear();
    example = selected = null;
  }

  async function openExample(id, category) {
    const opened = await model.get("example", { id });
    startAfresh();
    [example, selected, input.value] = [opened, category, opened.text];
    const assigned = (await model.post("classify", { text: opened.text, method })).categories;
    for (const each of assigned) corrections.set(each.id, false);
    for (const label of opened.labels) corrections.set(label, true);
    update();
  }

  const updateSoon = debounced(update, 200);
  input.oninput = () => updateSoon(startAfresh());

  return {
    element,
    show(now) {
      method = now.method;
      const { example: id } = place();
      if (id) {
        settle({ example: "" });
        openExample(id, now.category).catch((error) => toast(error.message));
      }
      update();
    },
  };
}
