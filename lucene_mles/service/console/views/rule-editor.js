// One category's rule: its draft, the preview, saving, undoing, and other people's changes.

import { button, debounced, fill, h } from "../dom.js";
import { Panel, notice } from "../parts/panel.js";
import { toast } from "../parts/toast.js";
import { editing, unlock } from "../parts/unlock.js";
import { preview, suggestions } from "./rule-effects.js";
import { isSameRule, ruleForm, ruleText } from "./rule-form.js";

export function ruleEditor(model, category) {
  let base = null; // The stored rule that the draft started from, which a save expects to find.
  let stored = null; // The stored rule as last read.
  let method;
  const history = []; // Of saves: [the rule before, the rule after].

  const updateSoon = debounced(update, 300);
  const form = ruleForm(() => updateSoon(updateControls()));
  const title = h("div");
  const state = h("span.hint");
  const conflict = h("div");
  const undoButton = button("Undo save", () => editing(undo));
  const discardButton = button("Discard", () => restart(stored));
  const saveButton = button("Save", () => editing(save), "primary");
  const effects = new Panel();
  const offered = new Panel();
  const element = h(".editor", { onkeydown },
    h("section.card", { "aria-label": "Rule" },
      h("header", {}, title, state), conflict, form.element,
      h("footer.actions", {}, undoButton, discardButton, saveButton)),
    h(".stack", {},
      h("section.card", { "aria-label": "Suggestions" },
        h("header", {}, h("h2", {}, "Suggested terms"), button("Suggest", suggest)), offered.element),
      h("section.card", { "aria-label": "Preview" }, h("h2", {}, "Preview"), effects.element)));

  const isChanged = () => !isSameRule(form.read(), base);

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) saveButton.click();
  }

  function restart(rule) {
    form.write((base = stored = rule));
    update();
  }

  function updateControls() {
    const isInConflict = !isSameRule(base, stored);
    state.textContent = isChanged() ? "Not saved" : base ? "Saved" : "No rule yet";
    discardButton.disabled = !isChanged();
    saveButton.disabled = !isChanged() || isInConflict;
    undoButton.disabled = !history.length || isChanged();
    fill(conflict, isInConflict && h(".message.warning", { role: "alert" },
      h("strong", {}, "Someone else has changed this rule."), " It is now:",
      h("pre", {}, ruleText(stored)),
      h(".actions", {}, button("Use theirs", () => restart(stored)), button("Keep my draft", () => update((base = stored))))));
  }

  function update() {
    updateControls();
    const rule = form.read();
    if (!isChanged()) {
      return effects.show(notice("Nothing to preview", "Change the rule to see which examples it would fix and break."));
    }
    effects.load([rule, method, model.version], () => model.post("rule/preview", { category, rule, method }), preview);
  }

  const put = async (rule, expected) => (await model.edit("PUT", "rule", { category, rule, expected })).rule;

  async function save() {
    const [before, draft] = [base, form.read()];
    const saved = await put(draft, before);
    history.push([before, saved]);
    base = stored = saved;
    if (isSameRule(form.read(), draft)) form.write(saved); // Unless the user has typed on.
    toast(saved ? "Rule saved. It is in force now." : "Rule removed.");
  }

  async function undo() {
    restart(await put(...history.at(-1)));
    history.pop();
    toast("The earlier rule is back.");
  }

  async function suggest() {
    if (!(await unlock())) return;
    offered.load([method, model.version], () => model.get("rule/suggestions", { category, method }),
      (answer) => suggestions(answer.suggestions, accept));
  }

  function accept(pairs) {
    const rule = form.read() ?? {};
    for (const [key, term] of pairs) rule[key] = [...new Set([...(rule[key] ?? []), term])];
    form.write(rule);
    update();
  }

  offered.show(h("p.hint", {}, "Look for words that tell this category's errors from its right answers."));

  return {
    element,
    isChanged,
    show(heading, rule, lists, chosenMethod) {
      [stored, method] = [rule, chosenMethod];
      fill(title, heading);
      form.nameLists(lists);
      if (!isSameRule(base, rule) && (!isChanged() || isSameRule(form.read(), rule))) restart(rule);
      else update();
    },
  };
}
