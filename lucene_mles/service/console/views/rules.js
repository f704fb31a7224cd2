// Rules: the tree, and an editor for the chosen category; or else the drafts, lists and rules in all.

import { bound, button, counted, field, h, lines, percent } from "../dom.js";
import { tell } from "../parts/messages.js";
import { locked, notice, panel } from "../parts/panel.js";
import { categoryPicker, pickerState } from "../parts/picker.js";
import { categoryTree } from "../parts/tree.js";
import { askToEdit, editButton } from "../parts/unlock.js";
import { categoryLink, go } from "../place.js";
import { server } from "../server.js";
import { remembered } from "../state.js";
import { browser, heading, missing } from "./browser.js";
import { discard, moveDraft, ruleOf, ruleText, textOf, unsavedDrafts } from "./rule-drafts.js";
import { ruleEditor } from "./rule-editor.js";

const RULED = { name: "Rules first", compare: (a, b) => b.has_rule - a.has_rule };
const MOST_LISTED = 100;

const tree = categoryTree({ columns: [["F1", (each) => percent(each.f1), "short"]], order: RULED, placeholder: "Name, or rule's word" });
const pickers = new WeakMap();

/** A rule's words, with those of the lists that it names. */
const wordsIn = remembered((all) => ({ id }) => Object.values(all?.rules.get(id) ?? {}).flat().join("\n")
  .replace(/list:\s*([\p{L}\d_.-]+)/gu, (whole, name) => `${whole} ${Object.hasOwn(all.lists, name) ? all.lists[name] : ""}`));

export function rulesView(at) {
  const categories = at.model.categories(at.method);
  const all = at.model.read("rules", {}, async (ask) => {
    const { rules, lists } = await ask("GET", "rules");
    return { rules: new Map(Object.entries(rules)), lists };
  });
  const drafts = unsavedDrafts(at.model);
  const options = {
    more: wordsIn(all.value),
    badges: ({ id }) => drafts.some((each) => each.category === id) && h("span.badge.warning", {}, "draft"),
    tools: h("a", { href: categoryLink("", "rules") }, drafts.length ? `Lists and ${counted(drafts.length, "draft")}` : "Lists and drafts"),
  };
  return browser("rules", categories, (hierarchy) => tree(hierarchy, at.category, options), (hierarchy) => panel(all, () => {
    const category = hierarchy.get(at.category);
    // Locked, notes are hidden, and a draft begun on the whole rule would seem overtaken.
    const isHidden = !server.user && all.value.rules.get(at.category)?.note;
    if (category) return isHidden ? h(".card", {}, heading(category, hierarchy, "rules"), h("pre", {}, ruleText(all.value.rules.get(category.id))), locked())
      : ruleEditor(at, heading(category, hierarchy, "rules"), all);
    return [
      at.category && categories.isFresh && h(".card", {}, missing(at, hierarchy, "rules")),
      drafts.length > 0 && h("section.card", { "aria-label": "Drafts" }, h("h2", {}, "Unsaved drafts"),
        h("ul.entries", {}, drafts.map((draft) => draftEntry(at, draft, categories)))),
      listsCard(at, all.value.lists),
      rulesCard(all.value.rules, hierarchy),
    ];
  }, ".detail.stack"));
}

const ruleLink = (id, hierarchy) => h("a", { href: categoryLink(id, "rules") }, h("bdi", {}, hierarchy.name(id)));

function draftEntry({ model }, draft, categories) {
  if (!pickers.has(draft)) pickers.set(draft, pickerState());
  const give = ({ id, label }) =>
    (moveDraft(model, draft.category, id) ? go({ category: id }) : tell(`${label} has a draft of its own.`, { tone: "bad" }));
  const isOrphan = !categories.value.get(draft.category);
  return h("li", { key: draft.category },
    h("header", {}, isOrphan ? h("span", {}, h("bdi", {}, draft.category), " ", h("span.badge.bad", {}, "category gone"))
      : ruleLink(draft.category, categories.value), button("Discard", () => discard(draft))),
    h("pre", {}, ruleText(ruleOf(draft))),
    isOrphan && categoryPicker(pickers.get(draft), "Give it to a category", categories, give));
}

function rulesCard(rules, hierarchy) {
  const listed = [...rules].filter(([, rule]) => rule);
  return h("section.card", { "aria-label": "All rules" }, listed.length ? [
    h("h2", {}, counted(listed.length, "rule")),
    h("ul.entries", {}, listed.slice(0, MOST_LISTED).map(([id, rule]) => h("li", {}, ruleLink(id, hierarchy), h("pre", {}, ruleText(rule))))),
    listed.length > MOST_LISTED && h("p.hint", {}, "For the others, search by their words or press Rules first."),
  ] : notice("Choose a category", "A rule vetoes, boosts or assigns a category at once, with no retraining."));
}

const listsCard = ({ model }, lists) => h("section.card", { "aria-label": "Named lists" },
  h("header", {}, h("div", {}, h("h2", {}, "Named lists"), h("p.hint", {}, "Terms that several rules share, as ", h("code", {}, "list:name"), ".")),
    editButton("Add a list", () => editList(model, "", null))),
  Object.keys(lists).length > 0 && h("ul.entries", {}, Object.entries(lists).map(([name, terms]) => h("li", {},
    h("header", {}, h("code", {}, `list:${name}`), editButton("Edit", () => editList(model, name, terms), { "aria-label": `Edit ${name}` })),
    h("p.terms", {}, terms.join(" · "))))));

function editList(model, name, expected) {
  const form = { name, terms: textOf(expected) };
  return askToEdit({
    title: name ? `Edit list:${name}` : "Add a list", action: "Save",
    body: () => [
      !name && field("Name", "Letters, digits, - and _", h("input.code", { required: true, ...bound(form, "name") })),
      field("Terms", "One a line. With none, the list is removed", h("textarea", { rows: 10, dir: "auto", ...bound(form, "terms") })),
    ],
    async submit() {
      const terms = lines(form.terms);
      await model.edit("PUT", "list", { name: form.name, terms: terms.length ? terms : null, expected });
      tell(terms.length ? "List saved. It is in force now." : "List removed.");
    },
  });
}
