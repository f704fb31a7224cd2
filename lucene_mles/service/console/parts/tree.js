// A searchable tree of categories. Only the rows in sight exist, so its size does not matter.

import { button, counted, h, number } from "../dom.js";
import { go } from "../place.js";
import { remembered } from "../state.js";
import { pathOf } from "./hierarchy.js";
import { notice } from "./panel.js";

const ROW_HEIGHT = 34;
const SPARE_ROWS = 8;
const MILLISECONDS_AT_REST = 120; // While an arrow key is held, the address waits.

/**
 * Returns the function that draws it. `columns` are [heading, category => text], and `order` is a
 * toggle that flattens and sorts.
 */
export function categoryTree({ columns, order, placeholder }) {
  const state = { query: "", isSorted: false, open: new Set(), path: "", top: 0 };
  let list, shown, moving, isToReveal;

  const arranged = remembered((hierarchy, query, isSorted, open, more) => {
    const found = hierarchy.search(query, more);
    const isTree = !isSorted && found === hierarchy.all;
    const flat = () => (isSorted ? found.toSorted(order.compare) : found).map((category) => ({ category, depth: 0 }));
    return { found, isTree, rows: isTree ? hierarchy.rows(open) : flat() };
  });

  const filled = remembered(({ all }) => columns.filter(([, text]) => all.some((each) => text(each) !== "–")));

  function unfoldTo(hierarchy, id) {
    const line = hierarchy.lineage(id);
    state.open = new Set([...state.open, ...line.slice(0, -1).map((_, at) => pathOf(line.slice(0, at + 1)))]);
    [state.path, isToReveal] = [pathOf(line), true];
  }

  function fold({ path }, isOpen) {
    state.open = new Set(state.open);
    state.open[isOpen ? "add" : "delete"](path);
  }

  function scrollTo(at, margin) {
    const [top, bottom] = [at * ROW_HEIGHT - margin, (at + 1) * ROW_HEIGHT + margin];
    state.top = list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
  }

  // An element that leaves the page forgets how far it was scrolled.
  function attach(element) {
    list = element;
    if (list) list.scrollTop = state.top;
  }

  /** `more` gives a category's further words to search, and `badges` its marks. */
  return function draw(hierarchy, wanted, { more, badges, tools } = {}) {
    const chosen = moving?.id ?? wanted;
    const parents = hierarchy.get(chosen)?.broader.join();
    if (shown?.id !== chosen || shown?.parents !== parents) unfoldTo(hierarchy, chosen);
    shown = { id: chosen, parents };
    const { found, isTree, rows } = arranged(hierarchy, state.query, state.isSorted, state.open, more);
    let active = rows.findIndex((row) => row.path === state.path);
    if (active < 0) active = rows.findIndex((row) => row.category.id === chosen);
    if (isToReveal && active >= 0) queueMicrotask(() => list && scrollTo(active, list.clientHeight / 3));
    isToReveal = false;

    function choose(wantedAt, delay = MILLISECONDS_AT_REST) {
      const at = Math.max(0, Math.min(rows.length - 1, wantedAt));
      if (!rows[at]) return;
      const { id, broader } = rows[at].category;
      if (isTree) state.path = rows[at].path;
      else unfoldTo(hierarchy, id);
      [shown, isToReveal] = [{ id, parents: broader.join() }, false];
      scrollTo(at, 0);
      clearTimeout(moving?.timer);
      const arrive = () => {
        moving = null;
        if (list) go({ category: id });
      };
      moving = { id, timer: setTimeout(arrive, delay) };
    }

    function rearrange(changes) {
      Object.assign(state, changes, { top: (list.scrollTop = 0) });
      isToReveal = !state.query.trim() && !state.isSorted;
    }

    function onkeydown(event) {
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
        ArrowRight: () => (row?.isOpen === false ? fold(row, true) : row?.isOpen && choose(active + 1)),
        ArrowLeft: () => (row?.isOpen ? fold(row, false) : row?.depth && choose(parent())),
        "/": () => list.parentNode.querySelector("input").select(),
      }[event.key];
      if (!action || event.altKey || event.metaKey) return;
      event.preventDefault();
      action();
    }

    function enter(event) {
      if (event.key !== "ArrowDown" && event.key !== "Enter") return;
      event.preventDefault();
      list.focus();
      choose(0);
    }

    const used = filled(hierarchy);
    const drawRow = (row, at) => h(".row", {
      key: at, id: `row-${at}`, role: "treeitem", style: { top: `${at * ROW_HEIGHT}px` },
      onclick: (event) => (event.target.matches(".twisty[data-folds]") ? fold(row, !row.isOpen) : choose(at, 0)),
      "aria-level": row.depth + 1, "aria-expanded": row.isOpen, "aria-selected": at === active,
    },
      h("span.twisty", { style: { marginLeft: `${row.depth * 14}px` }, "data-folds": row.isOpen }),
      h("span.name", { title: `${row.category.label}\n${row.category.id}` }, h("bdi", {}, row.category.label),
        row.category.has_rule && h("span.badge", {}, "rule"), row.category.retired && h("span.badge.bad", {}, "retired"),
        badges?.(row.category)),
      // A row with nothing to count leaves its whole width to the name.
      used.some(([, text]) => !["–", "0"].includes(text(row.category))) &&
        used.map(([heading, text, kind = ""]) => h(`span.cell.${kind}`, { title: heading }, text(row.category))));
    const first = Math.max(0, Math.floor(state.top / ROW_HEIGHT) - SPARE_ROWS);
    const visible = rows.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const total = counted(hierarchy.all.length, "category", "categories");
    return h(".tree", {},
      h(".tools", {},
        h("input", {
          type: "search", placeholder, "aria-label": "Search categories", value: state.query, onkeydown: enter,
          oninput: (event) => rearrange({ query: event.target.value }),
        }),
        button(order.name, () => rearrange({ isSorted: !state.isSorted }), { "aria-pressed": state.isSorted })),
      h(".row.headings", { "aria-hidden": "true" }, h("span.name", {}, "Category"),
        used.map(([heading, , kind = ""]) => h(`span.cell.${kind}`, {}, heading))),
      h(`.rows.${isTree && !hierarchy.isFlat ? "nested" : ""}`, {
        role: "tree", tabIndex: 0, ref: attach, onkeydown, onscroll: () => (state.top = list.scrollTop),
        "aria-label": "Categories", "aria-activedescendant": active < 0 ? undefined : `row-${active}`,
      }, rows.length
        ? h(".sheet", { role: "none", style: { height: `${rows.length * ROW_HEIGHT}px` } },
          visible.map((row, at) => drawRow(row, first + at)))
        : notice("No category matches", "Try fewer or shorter words.")),
      h(".count.actions", {},
        h("span.hint", { "aria-live": "polite" }, found === hierarchy.all ? total : `${number(found.length)} of ${total}`), tools));
  };
}
