// One text of a round after another. Its rows keep their order, so that a key means what it showed.

import { button, h, number } from "../dom.js";
import { panel } from "../parts/panel.js";
import { categoryPicker, pickerState } from "../parts/picker.js";
import { editButton, editing } from "../parts/unlock.js";
import { categoryLink } from "../place.js";
import { server } from "../server.js";
import { addCategory } from "./category-forms.js";
import { evidence } from "./evidence.js";
import { teach } from "./lessons.js";

const picker = pickerState();
let root;

const attach = (element) => void queueMicrotask(() => (root = element)?.focus());

export function roundView(at, desk) {
  const { model, method } = at;
  const { round } = desk;
  const item = round.items[round.at];
  const isAudit = round.kind === "audit";
  const categories = model.categories(method);
  const nameOf = (id) => categories.value?.name(id) ?? id;
  const offered = isAudit ? [...item.labels, ...item.likely] : item.guesses.map(({ id }) => id);
  const ticks = new Map(item.ticks);
  const rows = [...new Set([...offered, ...ticks.keys()])];
  const belongs = (id) => ticks.get(id) ?? (isAudit ? item.labels : item.likely).includes(id);
  const labels = rows.filter(belongs);
  const selected = item.selected ?? rows[0];
  const reading = readItem(at, item, isAudit, selected);
  const isAsItWas = isAudit && rows.every((id) => belongs(id) === item.labels.includes(id));
  const canDecide = Boolean(reading.value) && !item.isTaught && !server.isReadOnly;

  function set(id, isRight) {
    if (isRight && model.info.policy.single_label) for (const other of rows) ticks.set(other, false);
    item.ticks = [...ticks.set(id, isRight)];
  }

  const pick = (id) => (set(id, true), (item.selected = id), root.focus());
  const takeLikely = () => rows.forEach((id) => set(id, item.likely.includes(id)));

  function pass() {
    if (!item.isTaught) desk.passed.push(`${round.kind} ${item.id}`);
    round.at++;
  }

  /** The next text is shown while this one is saved. If that fails, or is undone, this one is back. */
  function decide() {
    if (!canDecide || server.isEditing) return;
    if (isAsItWas) return pass();
    const { text, parts } = reading.value;
    const lesson = { document: { ...parts, id: item.id, labels }, text, stored: isAudit ? { text, labels: item.labels } : null };
    const place = round.at++;
    const reopen = () => ([item.isTaught, round.at] = [false, place]);
    item.isTaught = true;
    return editing(() => teach(model, lesson, nameOf, reopen).catch((error) => {
      reopen();
      throw error;
    }));
  }

  function onkeydown(event) {
    const { key, target } = event;
    const isTyping = target.matches("[role=combobox]") || (key === "Enter" && target.matches("a, button"));
    if (key === "Escape") root.focus();
    if (isTyping || event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
    const row = /^[1-9]$/.test(key) && !item.isTaught && rows[key - 1];
    const action = row ? () => (set(row, !belongs(row)), (item.selected = row)) : {
      Enter: decide,
      ArrowRight: pass,
      ArrowLeft: () => (round.at = Math.max(0, round.at - 1)),
      0: () => rows.forEach((id) => set(id, false)),
      l: takeLikely,
      "/": () => root.querySelector("[role=combobox]").focus(),
    }[key];
    if (!action) return;
    event.preventDefault();
    return action();
  }

  const score = (id) => item.guesses?.find((each) => each.id === id)?.score.toFixed(2);
  const drawRow = (id, place) => h("li", { key: id },
    h("kbd", {}, place < 9 && place + 1),
    h("input", {
      type: "checkbox", checked: belongs(id), disabled: item.isTaught, "aria-label": `${nameOf(id)} is right`,
      onchange: (event) => set(id, event.target.checked),
    }),
    h("button", { type: "button", onclick: () => ((item.selected = id), root.focus()), "aria-pressed": id === selected },
      h("span.name", {}, h("bdi", {}, nameOf(id)),
        isAudit && item.labels.includes(id) && h("span.badge", {}, "its label"),
        isAudit && item.likely.includes(id) && h("span.badge.good", {}, "likely")),
      h("span.amount", {}, score(id))));
  const keys = [["1–9", "tick"], ["0", "none"], ["l", "the likely ones"], ["/", "another"], ["Enter", "decide"], ["→", "skip"], ["←", "back"]];
  return h(".view.try.round", { tabIndex: -1, ref: attach, onkeydown },
    h("section.card.evidence", { "aria-label": "Text", key: item.id },
      panel(reading, ({ text, why }) => (why ? evidence(text, why, false, categoryLink(why.id, "rules")) : h("p.marked", { dir: "auto" }, text)))),
    h("section.card.answer", { "aria-label": "Decision" },
      h("header", {}, h("h2", {}, `${isAudit ? "Example" : "Text"} ${number(round.at + 1)} of ${number(round.items.length)}`,
        item.isTaught && [" ", h("span.badge.good", {}, "taught")]), button("End the round", () => (desk.round = null), { kind: "small" })),
      item.copies?.map((copy) => h("p.hint", {}, "Its copy ", h("bdi", {}, copy.id), ` is labelled ${copy.labels.map(nameOf).join(", ") || "no category"}.`)),
      h("ul.hits", {}, rows.map(drawRow)),
      h("footer", {},
        categoryPicker(picker, "Add another category", categories, ({ id }) => pick(id), {
          onnew: !server.isReadOnly && ((name) => addCategory(at, { name }, (id) => set(id, true)).then(() => root?.focus())),
        }),
        h(".actions", {}, h("p.hint", {}, `As ${labels.map(nameOf).join(", ") || "no category"}.`),
          button("Skip", () => (pass(), root.focus())),
          editButton(isAsItWas ? "Keep" : "Teach", () => (root.focus(), decide()), { kind: "primary", disabled: !canDecide })),
        h("p.hint.keys", {}, keys.map(([key, text]) => h("span", {}, h("kbd", {}, key), ` ${text}`))))));
}

/** Its whole text, and the evidence for one category. */
function readItem({ model, method }, item, isAudit, category) {
  return model.read("review", { about: [item], inputs: [method, category] }, async (ask) => {
    const parts = isAudit ? { text: (await ask("GET", "example", { id: item.id })).text }
      : { text: item.contents, title: item.title, fields: item.fields };
    const text = [parts.title, ...Object.values(parts.fields ?? {}), parts.text].filter(Boolean).join("\n");
    const unlessRefused = (error) => ([404, 422].includes(error.status) ? { explanations: [] } : Promise.reject(error));
    const { explanations: [why] } = await ask("POST", "explain", { ...parts, method, category }).catch(unlessRefused);
    return { parts, text, why };
  });
}
