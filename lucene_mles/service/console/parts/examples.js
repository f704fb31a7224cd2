// Training examples in a list. Each can be opened in the Try view.

import { button, h, number } from "../dom.js";
import { exampleLink } from "../place.js";

const FIRST_SHOWN = 25;
const MORE_SHOWN = 500;
const extents = new Map(); // How far each list has been unrolled.

/** `remark` gives the words after an example's id. `onmore` fetches those beyond `examples`. */
export function exampleList({ title, tone, examples, total = examples.length, category, remark, none, onmore }) {
  const key = `${title} ${category}`;
  const shown = examples.slice(0, extents.get(key) ?? FIRST_SHOWN);
  const item = (each) => h("li", { key: each.id },
    h("a", { href: exampleLink(each.id, category), dir: "auto" }, each.excerpt || "(no stored text)"),
    h("small", {}, h("bdi", {}, each.id), ` · ${remark(each)}`));
  function more() {
    extents.set(key, shown.length + MORE_SHOWN);
    onmore?.(extents.get(key));
  }
  return h("section", { "aria-label": title },
    h("h3", {}, title, h(`span.badge.${total ? tone : ""}`, {}, number(total))),
    total ? h("ul.examples", {}, shown.map(item)) : h("p.hint", {}, none),
    total > shown.length && h(".actions", {}, h("p.hint", {}, `${number(shown.length)} of ${number(total)} shown.`),
      button(total > shown.length + MORE_SHOWN ? "Show more" : "Show all", more)));
}
