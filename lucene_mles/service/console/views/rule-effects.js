// What a draft would do, and terms that could be added to it.

import { button, counted, figure, h, percent } from "../dom.js";
import { exampleList } from "../parts/examples.js";
import { locked, notice, panel } from "../parts/panel.js";
import { unlock } from "../parts/unlock.js";
import { server } from "../server.js";
import { ruleOf, textOf } from "./rule-drafts.js";

const UNMEASURED = "This model has no cross-validated examples yet.";
let suggestingFor; // A draft.

export function preview({ model, method, category }, rule, isChanged, isFaulty) {
  const measured = () => model.read("preview", { about: [category, method], inputs: [JSON.stringify(rule)], delay: 350 },
    (ask) => ask("POST", "rule/preview", { category, rule, method }));
  const nothing = (why) => notice("Nothing to preview", why);
  return h("section.card", { "aria-label": "Preview" }, h("h2", {}, "Preview"),
    !isChanged ? nothing("Change the rule to see which examples it would fix and break.")
      : !model.info.cross_validated ? nothing(`${UNMEASURED} Save the rule, and check it in Try.`)
      : isFaulty ? nothing("The rule has an error.")
      : server.user ? panel(measured(), ({ effect }) => (effect ? drawEffect(effect) : nothing("It would change no decision.")))
      : locked());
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

export function suggestions({ model, method, category }, draft) {
  const isAsked = suggestingFor === draft && Boolean(server.user);
  const start = async () => (await unlock()) && (suggestingFor = draft);
  const found = () => model.read("suggestions", { about: [category, method, model.version] }, (ask) =>
    ask("GET", "rule/suggestions", { category, method }));
  return h("section.card", { "aria-label": "Suggestions" },
    h("header", {}, h("h2", {}, "Suggested terms"), !isAsked && button("Suggest", start, { disabled: !model.info.cross_validated })),
    isAsked ? panel(found(), (answer) => offer(answer.suggestions, draft, method))
      : h("p.hint", {}, model.info.cross_validated ? "Look for words that tell this category's errors from its right answers." : UNMEASURED));
}

function offer([suggestion], draft, method) {
  if (!suggestion) return h("p.hint", {}, `No term would reliably mend this category's errors by ${method}.`);
  const { added, effect } = suggestion;
  const pairs = Object.entries(added).flatMap(([key, terms]) => terms.map((term) => [key, term]));
  const isTaken = ([key, term]) => Boolean(ruleOf(draft)?.[key]?.includes(term));
  function take([key, term], isWanted = true) {
    const others = (ruleOf(draft)?.[key] ?? []).filter((each) => each !== term);
    draft.typed[key] = textOf(isWanted ? [...others, term] : others);
  }
  const chip = (pair) => {
    const [key, term] = pair;
    const sign = isTaken(pair) ? "✓ " : key === "relevant" ? "+ " : "− ";
    return h("li", {}, button([h(`span.${key === "relevant" ? "good" : "bad"}`, {}, sign), term],
      () => take(pair, !isTaken(pair)), { "aria-label": `Add ${term} as ${key}`, "aria-pressed": isTaken(pair) }));
  };
  return [
    h("ul.chips.offered", {}, pairs.map(chip)),
    h(".actions", {},
      h("p.hint", {}, `With all of them, by ${method}: ${counted(effect.fixed.length, "example")} fixed, ${effect.broken.length} broken, `,
        `F1 ${percent(effect.before.f1, 1)} → ${percent(effect.after.f1, 1)}.`),
      button("Accept all", () => pairs.forEach((pair) => take(pair)), { disabled: pairs.every(isTaken) })),
  ];
}
