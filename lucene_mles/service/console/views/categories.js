// Categories: the tree, and one category's health.

import { figure, h, number, percent } from "../dom.js";
import { exampleList } from "../parts/examples.js";
import { locked, notice, panel } from "../parts/panel.js";
import { categoryTree } from "../parts/tree.js";
import { editButton } from "../parts/unlock.js";
import { categoryLink, go } from "../place.js";
import { server } from "../server.js";
import { browser, heading, missing } from "./browser.js";
import { addCategory, changeCategory, mergeCategory, removeCategory } from "./category-forms.js";

const COLUMNS = [
  ["Examples", (each) => number(each.examples)],
  ["Precision", (each) => percent(each.precision), "minor"],
  ["Recall", (each) => percent(each.recall), "minor"],
  ["F1", (each) => percent(each.f1), "short"],
];
// Among equally weak categories, the larger matter more. Those that were never measured come last.
const WEAKEST = { name: "Weakest first", compare: (a, b) => (a.f1 ?? 2) - (b.f1 ?? 2) || b.examples - a.examples };
const FIRST_ERRORS = 10;

const tree = categoryTree({ columns: COLUMNS, order: WEAKEST, placeholder: "Search by name or id" });
const errorsWanted = new Map();

export function categoriesView(at) {
  const categories = at.model.categories(at.method);
  const add = (broader) => addCategory(at, { broader }, (category) => go({ category }));
  const tools = editButton("Add a category", () => add([]));
  return browser("categories", categories, (hierarchy) => tree(hierarchy, at.category, { tools }), (hierarchy) => {
    const category = hierarchy.get(at.category);
    return h("section.card.detail", { key: at.category, "aria-label": "Category" }, category ? [
      h("header", {}, heading(category, hierarchy, "categories"),
        h("a.button", { href: categoryLink(category.id, "rules") }, category.has_rule ? "Edit its rule" : "Write a rule")),
      !server.isReadOnly && h(".toolbar", {},
        editButton("Rename or move", () => changeCategory(at, category)),
        editButton("Add narrower", () => add([category.id])),
        editButton("Merge", () => mergeCategory(at, category)),
        editButton("Delete", () => removeCategory(at, category, hierarchy))),
      h("dl.figures", {}, COLUMNS.map(([name, text]) => figure(name, text(category)))),
      h("p.hint", {}, category.f1 === null ? "None of its examples has been cross-validated."
        : "Cross-validated: each example was judged by a model that had not seen it."),
      server.user ? profile(at, hierarchy) : locked(),
    ] : at.category ? categories.isFresh && missing(at, hierarchy, "categories")
      : notice("Choose a category", "See the words that speak for it, and its errors."));
  });
}

function profile({ model, method, category }, hierarchy) {
  const errors = errorsWanted.get(category) ?? FIRST_ERRORS;
  const reading = model.read("profile", { about: [category, method], inputs: [errors] }, (ask) =>
    ask("GET", "category", { category, method, errors }));
  const mistakes = (title, examples, total) => exampleList({
    title, examples, total, category, tone: "bad", none: "None.",
    remark: ({ labels, given }) => `labelled ${hierarchy.names(labels)} · given ${hierarchy.names(given)}`,
    onmore: (count) => errorsWanted.set(category, Math.max(count, errors)),
  });
  return panel(reading, (found) => [
    h("section", {}, h("h3", {}, "Top terms"), found.terms.length
      ? h("ul.chips", {}, found.terms.map((term) => h("li", {}, term))) : h("p.hint", {}, "None yet.")),
    mistakes("Wrongly assigned", found.false_positives, found.false_positive_count),
    mistakes("Missed", found.false_negatives, found.false_negative_count),
  ]);
}
