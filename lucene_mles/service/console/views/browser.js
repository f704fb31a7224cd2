// The layout that Categories and Rules share: the tree, beside something about the chosen category.

import { h } from "../dom.js";
import { notice, panel } from "../parts/panel.js";
import { categoryLink, link } from "../place.js";

/** `tree` and `detail` draw the hierarchy. */
export const browser = (name, categories, tree, detail) => h(`.view.browser.${name}`, {},
  panel(categories, tree, "section.card.side"), categories.value && detail(categories.value));

/** With a line for each broader category. */
export function heading(category, hierarchy, view) {
  const crumb = (id) => [h("a", { href: categoryLink(id, view) }, h("bdi", {}, hierarchy.name(id))), " › "];
  return h("div", {},
    hierarchy.parents(category).map(({ id }) => h("p.hint.crumbs", {}, hierarchy.lineage(id).map(crumb))),
    h("h2.title", {}, h("bdi", {}, category.label)),
    category.id !== category.label && h("p.hint", {}, h("code", {}, category.id)));
}

export const missing = (id) => notice(`There is no category “${id}”`, "It may have been renamed, merged or removed.",
  h("a.button", { href: link({ view: "history" }) }, "See its history"));
