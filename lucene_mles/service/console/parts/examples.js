// Training examples in a list. Each can be opened in the Try view.

import { h, number } from "../dom.js";
import { link } from "../place.js";

const MOST_SHOWN = 25;

/** `remark` gives the words after an example's id. */
export function exampleList({ title, tone, examples, total = examples.length, category, remark, none }) {
  const shown = examples.slice(0, MOST_SHOWN);
  const item = (each) => h("li", {},
    h("a", { href: link({ view: "try", example: each.id, category }), dir: "auto" }, each.excerpt || "(no stored text)"),
    h("small", {}, h("bdi", {}, each.id), ` · ${remark(each)}`));
  return h("section", { "aria-label": title },
    h("h3", {}, title, h(`span.badge.${total ? tone : ""}`, {}, number(total))),
    total ? h("ul.examples", {}, shown.map(item)) : h("p.hint", {}, none),
    total > shown.length && h("p.hint", {}, `${number(shown.length)} of ${number(total)} shown.`));
}

export const figure = (name, ...value) => h(".figure", {}, h("dt", {}, name), h("dd", {}, value));
