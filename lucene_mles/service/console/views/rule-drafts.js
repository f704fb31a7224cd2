// A draft is the fields that the user has typed in, over the rule that they `saw` when they began or
// last saved. So a colleague's change shows as a difference between that rule and the stored one.

import { lines } from "../dom.js";
import { kept } from "../state.js";

export const TERMS = {
  positive: "At least one must occur", negative: "Any one vetoes",
  relevant: "Each raises the score", irrelevant: "Each lowers the score",
};
export const EXPRESSIONS = { include: "A match assigns", require: "It must match", exclude: "A match vetoes" };
export const KEYS = [...Object.keys(TERMS), ...Object.keys(EXPRESSIONS), "action", "strength", "note"];

const drafts = kept("drafts", []); // Of {model, category, saw, typed, saves}.

const isSameValue = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const isSameRule = (a, b) => KEYS.every((key) => isSameValue(a?.[key], b?.[key]));
export const textOf = (value) => [value ?? ""].flat().join("\n");

/** As the lines of a rules file. */
export const ruleText = (rule) =>
  Object.entries(rule ?? {}).map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join("\n") || "No rule";

/** A strength that is no number stays text, for `slipIn` to find. */
function valueOf(key, typed) {
  const text = typed.trim();
  if (!text) return undefined;
  return key in TERMS ? lines(text) : key === "strength" && /^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text;
}

export const slipIn = (rule) => (typeof rule?.strength === "string" || rule?.strength > 100) &&
  `strength: “${rule.strength}” is not a number from 0 to 100, such as 1.5.`;

/** With only the keys in use, as the server writes a rule; null if there are none. */
export function ruleOf({ saw, typed }) {
  const entries = KEYS.map((key) => [key, key in typed ? valueOf(key, typed[key]) : saw?.[key]]);
  const used = entries.filter(([, value]) => value !== undefined);
  return used.length ? Object.fromEntries(used) : null;
}

export const isUnsaved = (draft) => !isSameRule(ruleOf(draft), draft.saw);
export const unsavedDrafts = (model) => drafts.filter((each) => each.model === model.name && isUnsaved(each));

const find = (model, category) => drafts.find((each) => each.model === model.name && each.category === category);

/** With no work in it, it follows the stored rule. */
export function draftOf(model, category, stored, isFresh) {
  if (!find(model, category)) drafts.push({ model: model.name, category, saw: stored, typed: {}, saves: [] });
  const draft = find(model, category);
  const isIdle = !Object.keys(draft.typed).length && !draft.saves.length;
  if (isIdle || (isFresh && isSameRule(ruleOf(draft), stored))) draft.saw = stored;
  return draft;
}

export const discard = (draft) => drafts.splice(drafts.indexOf(draft), 1);

/** After a rollback, rules differ from the user's saves without anyone else's doing. */
export function forgetSaves(model) {
  drafts.filter((each) => each.model === model.name && !isUnsaved(each)).forEach(discard);
}

/** The draft's own changes, over the stored rule. In a list of terms, both sides' changes are kept. */
export function rebase(draft, stored) {
  const mine = ruleOf(draft);
  const changed = KEYS.filter((key) => !isSameValue(mine?.[key], draft.saw?.[key]));
  const merged = (key) => {
    const [ours, was, theirs] = [mine, draft.saw, stored].map((rule) => rule?.[key] ?? []);
    const stays = (term) => !was.includes(term) || (ours.includes(term) && theirs.includes(term));
    return [...new Set([...theirs, ...ours])].filter(stays);
  };
  draft.typed = Object.fromEntries(changed.map((key) => [key, textOf(key in TERMS ? merged(key) : mine?.[key])]));
  Object.assign(draft, { saw: stored, saves: [] });
}

/** Make this whole rule the draft. */
export function retype(draft, rule) {
  draft.typed = Object.fromEntries(KEYS.map((key) => [key, textOf(rule?.[key])]));
}

/** It stays where it is, among the drafts without a category, if the heir has one of its own. */
export function moveDraft(model, category, heir) {
  const [draft, other] = [find(model, category), find(model, heir)];
  if (other && isUnsaved(other)) return false;
  if (other) discard(other);
  if (!draft || !isUnsaved(draft)) return false;
  Object.assign(draft, { category: heir, saves: [] });
  return true;
}

addEventListener("beforeunload", (event) => drafts.some(isUnsaved) && event.preventDefault());
