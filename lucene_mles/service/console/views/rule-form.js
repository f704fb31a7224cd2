// The fields of one rule.

import { h } from "../dom.js";

const TERMS = {
  positive: "At least one must occur", negative: "Any one vetoes",
  relevant: "Each raises the score", irrelevant: "Each lowers the score",
};
const EXPRESSIONS = { include: "A match assigns", require: "It must match", exclude: "A match vetoes" };
const KEYS = [...Object.keys(TERMS), ...Object.keys(EXPRESSIONS), "action", "strength", "note"];

export const isSameRule = (a, b) => KEYS.every((key) => JSON.stringify(a?.[key]) === JSON.stringify(b?.[key]));

/** As the lines of a rules file. */
export const ruleText = (rule) =>
  Object.entries(rule ?? {}).map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join("\n") || "No rule";

export function ruleForm(oninput) {
  const fields = {};
  function field(key, hint, control) {
    fields[key] = Object.assign(control, { name: key, spellcheck: false, autocomplete: "off" });
    return h("label.field", {}, h("span", {}, h("b", {}, key), h("small", {}, hint)), control);
  }
  const lists = h("span");
  const element = h("form.rule-form", { oninput, onsubmit: (event) => event.preventDefault() },
    h(".pair", {}, Object.entries(TERMS).map(([key, hint]) => field(key, hint, h("textarea", { rows: 2, dir: "auto" })))),
    h("p.hint", {}, "One term a line. Several words must all occur; quotes make a phrase. Also ",
      h("code", {}, "vaccinat*"), ", ", h("code", {}, "title:wheat"), ", ", h("code", {}, "exact:IT"), lists, "."),
    Object.entries(EXPRESSIONS).map(([key, hint]) => field(key, hint, h("input.code"))),
    h("p.hint", {}, "In Lucene's syntax, such as ", h("code", {}, '"super bowl" OR (nfl AND final)'), "."),
    h(".pair", {},
      field("action", "", h("select", {}, h("option", { value: "" }, "Accept"), h("option", { value: "reject" }, "Always reject"))),
      field("strength", "0 to 100", h("input", { type: "number", min: 0, max: 100, step: "any", placeholder: "Fitted" }))),
    field("note", "", h("textarea", { rows: 1, dir: "auto" })));

  return {
    element,
    /** With only the keys in use, as the server writes a rule; null if there are none. */
    read() {
      const rule = {};
      for (const key of KEYS) {
        const value = fields[key].value.trim();
        if (!value) continue;
        const terms = () => value.split("\n").map((term) => term.trim()).filter(Boolean);
        rule[key] = key in TERMS ? terms() : key === "strength" ? Number(value) : value;
      }
      return Object.keys(rule).length ? rule : null;
    },
    write(rule) {
      for (const key of KEYS) fields[key].value = [rule?.[key] ?? ""].flat().join("\n");
    },
    nameLists(names) {
      lists.replaceChildren(...names.flatMap((name) => [", ", h("code", {}, `list:${name}`)]));
    },
  };
}
