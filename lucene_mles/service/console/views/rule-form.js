// The fields of one rule.

import { field, h, sentence } from "../dom.js";
import { server } from "../server.js";
import { EXPRESSIONS, TERMS, textOf } from "./rule-drafts.js";

export function ruleForm(draft, lists) {
  function control(key, hint, selector, properties, ...children) {
    const value = draft.typed[key] ?? textOf(draft.saw?.[key]);
    const oninput = (event) => (draft.typed[key] = event.target.value);
    const common = { name: key, value, oninput, spellcheck: false, autocomplete: "off", disabled: server.isReadOnly };
    return field(sentence(key), hint, h(selector, { ...common, ...properties }, children));
  }
  const samples = ["vaccinat*", "title:wheat", "exact:IT", ...Object.keys(lists).slice(0, 3).map((name) => `list:${name}`)];
  return h("form.rule-form", { onsubmit: (event) => event.preventDefault() },
    h(".pair", {}, Object.entries(TERMS).map(([key, hint]) => control(key, hint, "textarea", { rows: 2, dir: "auto" }))),
    h("p.hint", {}, "One term a line. Several words must all occur; quotes make a phrase. Also",
      samples.map((each, at) => [at ? ", " : " ", h("code", {}, each)]), "."),
    Object.entries(EXPRESSIONS).map(([key, hint]) => control(key, hint, "textarea.code", { rows: 1 })),
    h("p.hint", {}, "In Lucene's syntax, such as ", h("code", {}, '"super bowl" OR (nfl AND final)'), "."),
    h(".pair", {},
      control("action", "", "select", {}, h("option", { value: "" }, "Accept"), h("option", { value: "reject" }, "Always reject")),
      control("strength", "0 to 100", "input", { inputmode: "decimal", placeholder: "Fitted" })),
    control("note", "", "textarea", { rows: 1, dir: "auto" }));
}
