// The layout that Categories and Rules share: the tree, beside something about the chosen category.

import { h } from "../dom.js";
import { notice, panel } from "../parts/panel.js";
import { categoryLink } from "../place.js";
import { server } from "../server.js";
import { byline } from "./history.js";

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

/** With the token, the log says what became of it. */
export function missing({ model, category: id }, hierarchy, view) {
  const read = () => model.read("fate", { about: [id] }, (ask) => ask("GET", "log", { category: id, count: 1 }));
  const last = server.user && read().value?.entries[0];
  const heirs = [`rename ${id} to `, `merge ${id} into `].flatMap((start) =>
    (last?.actions ?? []).filter((each) => each.startsWith(start)).map((each) => each.slice(start.length)));
  return notice(`There is no category “${id}”`,
    last ? `${byline(last)}: ${last.actions.join(", ")}.` : "It may have been renamed, merged or removed.",
    heirs.map((heir) => h("a.button", { href: categoryLink(heir, view) }, "Go to ", h("bdi", {}, hierarchy.name(heir)))));
}
