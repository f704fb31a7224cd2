// What a draft would do, and terms that could be added to it.

import { button, counted, h, percent } from "../dom.js";
import { exampleList, figure } from "../parts/examples.js";

export function preview({ errors, warnings, effect }) {
  return [
    errors.map((message) => h("p.message.bad", { role: "alert" }, message)),
    warnings.map((message) => h("p.message.warning", {}, message)),
    effect && drawEffect(effect),
  ];
}

function drawEffect({ id, before, after, fixed, broken }) {
  const change = (name, key) => {
    const tone = after[key] > before[key] ? "good" : after[key] < before[key] ? "bad" : "";
    return figure(name, h(`span.${tone}`, {}, percent(after[key], 1)), h("small", {}, `now ${percent(before[key], 1)}`));
  };
  const list = (title, tone, examples) => exampleList({
    title, tone, examples, category: id, none: "No training example.",
    remark: (each) => (each.assigned ? "would be assigned" : "would no longer be assigned"),
  });
  return [
    h("dl.figures", {}, change("Precision", "precision"), change("Recall", "recall"), change("F1", "f1")),
    list("Would fix", "good", fixed),
    list("Would break", "bad", broken),
  ];
}

/** `accept` gets pairs of a key and a term. */
export function suggestions([suggestion], accept) {
  if (!suggestion) return h("p.hint", {}, "No term would reliably mend this category's errors.");
  const { added, effect } = suggestion;
  const pairs = Object.entries(added).flatMap(([key, terms]) => terms.map((term) => [key, term]));
  const chip = ([key, term]) => h("li", {}, h("button", {
    type: "button", onclick: () => accept([[key, term]]), "aria-label": `Add ${term} as ${key}`,
  }, h(`span.${key === "relevant" ? "good" : "bad"}`, {}, key === "relevant" ? "+ " : "− "), term));
  return [
    h("ul.chips.offered", {}, pairs.map(chip)),
    h(".actions", {},
      h("p.hint", {}, `With all of them: ${counted(effect.fixed.length, "example")} fixed, ${effect.broken.length} broken, `,
        `F1 ${percent(effect.before.f1, 1)} → ${percent(effect.after.f1, 1)}.`),
      button("Accept all", () => accept(pairs))),
  ];
}
