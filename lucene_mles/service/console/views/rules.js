// Rules: the tree, and an editor for the chosen category. Drafts last while the page is open.

import { h, percent } from "../dom.js";
import { Panel, notice } from "../parts/panel.js";
import { browser, heading } from "./browser.js";
import { ruleEditor } from "./rule-editor.js";

const COLUMNS = [["F1", (each) => percent(each.f1)]];
const RULED = { name: "Rules first", isOn: true, compare: (a, b) => b.has_rule - a.has_rule };

export function rulesView(model) {
  const editors = new Map();
  const detail = new Panel(".detail");
  let turn = 0;

  addEventListener("beforeunload", (event) => {
    if ([...editors.values()].some((each) => each.isChanged())) event.preventDefault();
  });

  function show(category, categories, method) {
    if (!category) {
      return detail.show(h(".card", {},
        notice("Choose a category", "A rule vetoes, boosts or assigns a category at once, with no retraining.")));
    }
    const { id } = category;
    detail.load([++turn], () => model.get("rules"), ({ rules, lists }) => {
      if (!editors.has(id)) editors.set(id, ruleEditor(model, id));
      const editor = editors.get(id);
      editor.show(heading(category, categories), Object.hasOwn(rules, id) ? rules[id] : null, Object.keys(lists), method);
      return editor.element;
    });
  }

  return browser(model, "rules", { columns: COLUMNS, order: RULED }, detail.element, show);
}
