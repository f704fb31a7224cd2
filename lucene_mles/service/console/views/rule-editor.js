// One category's rule: its draft, saving, undoing, and other people's changes.

import { button, h } from "../dom.js";
import { tell } from "../parts/messages.js";
import { editButton, editing } from "../parts/unlock.js";
import { server } from "../server.js";
import { discard, draftOf, isSameRule, isUnsaved, rebase, retype, ruleOf, ruleText, slipIn } from "./rule-drafts.js";
import { preview, suggestions } from "./rule-effects.js";
import { ruleForm } from "./rule-form.js";

const brief = (message, category) => message.replace(`The rule, [${category}] `, "");

/** `reading` is of all the rules. */
export function ruleEditor(at, title, reading) {
  const { model, category } = at;
  const { rules, lists } = reading.value;
  const stored = rules.get(category) ?? null;
  const draft = draftOf(model, category, stored, reading.isFresh);
  const [rule, isChanged] = [ruleOf(draft), isUnsaved(draft)];
  const isOvertaken = !isSameRule(draft.saw, stored);
  const canSave = isChanged && !isOvertaken && !server.isReadOnly;
  const problems = problemsOf(at, rule);

  async function put(wanted, expected) {
    const saved = (await model.edit("PUT", "rule", { category, rule: wanted, expected })).rule;
    model.confirm("rules", (value) => ({ ...value, rules: new Map(value.rules).set(category, saved) }));
    return (draft.saw = saved);
  }

  async function save() {
    const [before, sent, wanted] = [draft.saw, { ...draft.typed }, ruleOf(draft)];
    const [error] = slipIn(wanted) ? [slipIn(wanted)] : (await model.request("POST", "rule/check", { category, rule: wanted })).errors;
    if (error) throw new Error(`Not saved. ${brief(error, category)}`);
    const saved = await put(wanted, before);
    draft.saves.push(before);
    for (const key in sent) if (draft.typed[key] === sent[key]) delete draft.typed[key]; // Unless the user has typed on.
    tell(saved ? "Rule saved. It is in force now." : "Rule removed.");
  }

  async function remove() {
    const before = draft.saw;
    await put(null, before);
    draft.saves.push(before);
    draft.typed = {};
    tell("Rule removed. Undo save brings it back.");
  }

  async function undo() {
    await put(draft.saves.at(-1), draft.saw);
    draft.saves.pop();
    draft.typed = {};
    tell("The earlier rule is back.");
  }

  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && canSave && editing(save);
  const state = isChanged ? "Not saved" : isOvertaken ? "No longer in force" : stored ? "Saved" : "No rule yet";
  return h(".editor", { key: category, onkeydown },
    h("section.card", { "aria-label": "Rule" },
      h("header", {}, title, h("span.hint", {}, state)),
      isOvertaken && conflict(draft, stored),
      ruleForm(draft, lists),
      h("footer", {},
        h(".problems", {},
          problems.errors.map((message) => h("p.message.bad", { role: "alert" }, brief(message, category))),
          problems.warnings.map((message) => h("p.message.warning", {}, brief(message, category)))),
        h(".actions", {},
          editButton("Remove", () => editing(remove), { disabled: !stored || isOvertaken || isChanged }),
          editButton("Undo save", () => editing(undo), { disabled: !draft.saves.length || isOvertaken || isChanged }),
          h("span.hint"),
          editButton("Discard", () => (isOvertaken ? discard(draft) : (draft.typed = {})), { disabled: !isChanged }),
          editButton("Save", () => editing(save), { kind: "primary", disabled: !canSave })))),
    h(".stack", {}, suggestions(at, draft), preview(at, rule, isChanged, problems.errors.length > 0)));
}

/** Of the rule in the form, saved or not. */
function problemsOf({ model, category }, rule) {
  const none = { errors: [], warnings: [] };
  if (slipIn(rule)) return { ...none, errors: [slipIn(rule)] };
  if (!rule || !server.user) return none;
  const { value, error } = model.read("check", { about: [category], inputs: [JSON.stringify(rule)], delay: 300 }, (ask) =>
    ask("POST", "rule/check", { category, rule }));
  return value ?? { ...none, errors: error?.status === 422 ? [error.message] : [] };
}

function conflict(draft, stored) {
  function restore() {
    retype(draft, draft.saw);
    Object.assign(draft, { saw: stored, saves: [] });
  }
  return h(".message.warning", { role: "alert" },
    h("strong", {}, "This rule has been changed elsewhere."), " It is now:",
    h("pre", {}, ruleText(stored)),
    h(".actions", {}, button("Use theirs", () => discard(draft)),
      isUnsaved(draft) ? button("Keep my draft", () => rebase(draft, stored), { title: "Your changes, on top of theirs" })
        : button("Bring mine back", restore, { title: "As a draft" })));
}
