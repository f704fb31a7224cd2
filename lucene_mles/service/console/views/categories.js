// Categories: the tree, and one category's health.

import { fill, h, number, percent } from "../dom.js";
import { exampleList, figure } from "../parts/examples.js";
import { Panel, notice } from "../parts/panel.js";
import { link } from "../place.js";
import { browser, heading } from "./browser.js";

const COLUMNS = [
  ["Examples", (each) => number(each.examples)],
  ["Precision", (each) => percent(each.precision)],
  ["Recall", (each) => percent(each.recall)],
];
// Among equally weak categories, the larger matter more. Those that were never measured come last.
const WEAKEST = { name: "Weakest first", compare: (a, b) => (a.f1 ?? 2) - (b.f1 ?? 2) || b.examples - a.examples };

export function categoriesView(model) {
  const detail = h("section.card.detail", { "aria-label": "Category" });
  const profile = new Panel();
  let current;

  function show(category, categories, method) {
    if (!category) {
      current = undefined;
      return fill(detail, notice("Choose a category", "See the words that speak for it, and its typical errors."));
    }
    if (category !== current) fill(detail, summary(category, categories), profile.element);
    if (category.id !== current?.id) profile.show();
    current = category;
    profile.load([category.id, method, model.version], () => model.get("category", { category: category.id, method }),
      (found) => drawProfile(found, categories));
  }

  return browser(model, "categories", { columns: COLUMNS, order: WEAKEST }, detail, show);
}

function summary(category, categories) {
  return [
    h("header", {}, heading(category, categories),
      h("a.button", { href: link({ view: "rules", category: category.id }) },
        category.has_rule ? "Edit its rule" : "Write a rule")),
    h("dl.figures", {}, COLUMNS.map(([name, text]) => figure(name, text(category))), figure("F1", percent(category.f1))),
    h("p.hint", {}, category.f1 === null ? "None of its examples has been cross-validated."
      : "Cross-validated: each example was judged by a model that had not seen it."),
  ];
}

function drawProfile(profile, categories) {
  const names = ({ labels }) => labels.map((id) => categories.get(id)?.label ?? id).join(", ") || "no category";
  const mistakes = (title, examples, total) => exampleList({
    title, examples, total, tone: "bad", category: profile.id, none: "None.", remark: (each) => `labelled ${names(each)}`,
  });
  return [
    h("section", {}, h("h3", {}, "Top terms"), profile.terms.length
      ? h("ul.chips", {}, profile.terms.map((term) => h("li", {}, term))) : h("p.hint", {}, "None yet.")),
    mistakes("Wrongly assigned", profile.false_positives, profile.false_positive_count),
    mistakes("Missed", profile.false_negatives, profile.false_negative_count),
  ];
}
