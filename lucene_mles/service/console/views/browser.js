// The layout that Categories and Rules share: the tree, beside something about the chosen category.

import { debounced, h } from "../dom.js";
import { Hierarchy } from "../parts/hierarchy.js";
import { Panel } from "../parts/panel.js";
import { categoryTree } from "../parts/tree.js";
import { place, settle } from "../place.js";

/** `showDetail` gets the chosen category, if any, then all of them, then the method. */
export function browser(model, name, treeOptions, detail, showDetail) {
  let chosen;
  let isMoving = false; // While an arrow key is held, the place and the detail wait.
  const arrive = debounced(() => {
    isMoving = false;
    if (element.isConnected) settle({ category: chosen });
  }, 80);
  const tree = categoryTree({
    ...treeOptions,
    onchoose(id) {
      [chosen, isMoving] = [id, true];
      arrive();
    },
  });
  const side = new Panel("section.card.side");
  const element = h(`.view.browser.${name}`, {}, side.element, detail);
  let turn = 0;

  return {
    element,
    show({ method }) {
      side.load([++turn], () => model.categories(method), (categories) => {
        if (!isMoving) chosen = place().category;
        tree.show(categories, chosen);
        showDetail(categories.get(chosen), categories, method);
        return tree.element;
      });
    },
  };
}

export function heading(category, categories) {
  const lineage = Hierarchy.of(categories).lineage(category.id);
  return h("div", {},
    lineage.length > 0 && h("p.hint", {}, lineage.map((each) => [h("bdi", {}, each.label), " › "])),
    h("h2.title", {}, h("bdi", {}, category.label)),
    category.id !== category.label && h("p.hint", {}, h("code", {}, category.id)));
}
