// A searchable tree of categories. Only the rows in sight exist, so its size does not matter.

import { button, counted, fill, h, number } from "../dom.js";
import { Hierarchy } from "./hierarchy.js";
import { notice } from "./panel.js";

const ROW_HEIGHT = 34;
const SPARE_ROWS = 8;

/** `columns` are [heading, category => text]. `order` is a toggle that flattens and sorts. */
export function categoryTree({ columns, order, onchoose }) {
  const open = new Set();
  let hierarchy, chosen;
  let rows = [];
  let active = -1;
  let scrolled = 0;

  const search = h("input", { type: "search", placeholder: "Search by name or id", "aria-label": "Search categories" });
  const toggle = button(order.name, () => {
    toggle.ariaPressed = String(toggle.ariaPressed !== "true");
    restart();
  });
  toggle.ariaPressed = String(Boolean(order.isOn));
  const sheet = h(".sheet", { role: "none" });
  const list = h(".rows", { role: "tree", tabIndex: 0, "aria-label": "Categories" }, sheet);
  const count = h(".count", { "aria-live": "polite" });
  const element = h(".tree", {},
    h(".tools", {}, search, toggle),
    h(".row.headings", { "aria-hidden": "true" }, h("span.name", {}, "Category"),
      columns.map(([heading]) => h("span.cell", {}, heading))),
    list, count);

  function arrange() {
    const isSorted = toggle.ariaPressed === "true";
    const found = hierarchy.search(search.value);
    const isTree = !isSorted && found === hierarchy.all;
    rows = isTree
      ? hierarchy.rows(open)
      : (isSorted ? found.toSorted(order.compare) : found).map((category) => ({ category, depth: 0 }));
    list.classList.toggle("nested", isTree && !hierarchy.isFlat);
    if (rows[active]?.category.id !== chosen) active = rows.findIndex((row) => row.category.id === chosen);
    sheet.style.height = rows.length ? `${rows.length * ROW_HEIGHT}px` : "";
    const total = counted(hierarchy.all.length, "category", "categories");
    count.textContent = found === hierarchy.all ? total : `${number(found.length)} of ${total}`;
    draw();
  }

  function restart() {
    list.scrollTop = 0;
    arrange();
  }

  function draw() {
    const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const visible = rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    fill(sheet, rows.length ? visible.map((row, at) => drawRow(row, first + at))
      : notice("No category matches", "Try fewer or shorter words."));
    list.setAttribute("aria-activedescendant", active < 0 ? "" : `row-${active}`);
  }

  function drawRow({ category, depth, isOpen }, at) {
    const onclick = (event) => (event.target.matches(".twisty[data-folds]") ? fold(at, !isOpen) : choose(at));
    return h(".row", {
      id: `row-${at}`, role: "treeitem", style: { top: `${at * ROW_HEIGHT}px` }, onclick,
      "aria-level": depth + 1, "aria-expanded": isOpen, "aria-selected": at === active,
    },
      h("span.twisty", { style: { marginLeft: `${depth * 16}px` }, "data-folds": isOpen }),
      h("span.name", { title: category.id }, h("bdi", {}, category.label),
        category.has_rule && h("span.badge", {}, "rule"), category.retired && h("span.badge.bad", {}, "retired")),
      columns.map(([heading, text]) => h("span.cell", { title: heading }, text(category))));
  }

  function fold(at, isOpen) {
    open[isOpen ? "add" : "delete"](rows[at].category.id);
    arrange();
  }

  /** Scroll to the active row, with `margin` pixels to spare on either side. */
  function reveal(margin = 0) {
    const [top, bottom] = [active * ROW_HEIGHT - margin, (active + 1) * ROW_HEIGHT + margin];
    if (active >= 0) list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
    draw();
  }

  function choose(at) {
    if (!rows.length) return;
    active = Math.max(0, Math.min(rows.length - 1, at));
    chosen = rows[active].category.id;
    reveal();
    onchoose(chosen);
  }

  list.onkeydown = (event) => {
    const row = rows[active];
    const page = Math.floor(list.clientHeight / ROW_HEIGHT);
    const parent = () => rows.findLastIndex((each, at) => at < active && each.depth < row.depth);
    const action = {
      ArrowDown: () => choose(active + 1),
      ArrowUp: () => choose(active - 1),
      PageDown: () => choose(active + page),
      PageUp: () => choose(active - page),
      Home: () => choose(0),
      End: () => choose(rows.length - 1),
      ArrowRight: () => (row?.isOpen === false ? fold(active, true) : row?.isOpen && choose(active + 1)),
      ArrowLeft: () => (row?.isOpen ? fold(active, false) : row?.depth && choose(parent())),
      "/": () => search.select(),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  };
  list.onscroll = () => {
    scrolled = list.scrollTop;
    draw();
  };
  search.oninput = restart;
  search.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    list.focus();
    choose(0);
  };
  // An element that leaves the page forgets how far it was scrolled.
  new ResizeObserver(() => list.clientHeight && (list.scrollTop ||= scrolled)).observe(list);

  return {
    element,
    show(categories, id) {
      const isElsewhere = id !== chosen;
      if (!isElsewhere && hierarchy?.categories === categories) return;
      hierarchy = Hierarchy.of(categories);
      chosen = id;
      if (isElsewhere) for (const each of hierarchy.lineage(id)) open.add(each.id);
      arrange();
      if (isElsewhere) requestAnimationFrame(() => reveal(list.clientHeight / 3));
    },
  };
}
