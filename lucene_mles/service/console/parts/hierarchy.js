// Categories as rows to show: a tree, or the matches of a search.

const collator = new Intl.Collator(undefined, { numeric: true });
const URL_START = /^[a-z]+:\/\/.*[/#](?=.)/i;

export const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** A category with several parents has a row under each, which is known by the ids that lead to it. */
export const pathOf = (ids) => ids.join("\0");

export class Hierarchy {
  #byId;
  #children = new Map();
  #roots = [];
  #reachedFrom = new Map();
  #searched;

  constructor(categories) {
    this.#byId = new Map(categories.map((each) => [each.id, each]));
    this.all = categories.toSorted((a, b) => collator.compare(a.label, b.label));
    for (const each of this.all) {
      for (const { id } of this.parents(each)) (this.#children.get(id) ?? this.#children.set(id, []).get(id)).push(each);
    }
    // Concepts that are only broader than each other have no root: one of them becomes it.
    for (const root of [...this.all.filter((each) => !this.parents(each).length), ...this.all]) {
      if (this.#reachedFrom.has(root.id)) continue;
      this.#roots.push(root);
      this.#reachedFrom.set(root.id, null);
      const found = [root];
      for (const { id } of found) {
        for (const child of this.children(id).filter((each) => !this.#reachedFrom.has(each.id))) {
          this.#reachedFrom.set(child.id, id);
          found.push(child);
        }
      }
    }
  }

  get = (id) => this.#byId.get(id);
  name = (id) => this.get(id)?.label ?? id;
  names = (ids) => ids.map(this.name).join(", ") || "no category";
  parents = (category) => category.broader.map(this.get).filter(Boolean);
  children = (id) => this.#children.get(id) ?? [];

  get isFlat() {
    return this.#children.size === 0;
  }

  /** One line of ids from the top down to this one. */
  lineage(id) {
    const line = [];
    for (let each = id; this.get(each); each = this.#reachedFrom.get(each)) line.unshift(each);
    return line;
  }

  /** With the paths in `open` unfolded. */
  rows(open) {
    const rows = [];
    const add = (siblings, above) => {
      for (const category of siblings) {
        const ids = [...above, category.id];
        const children = this.children(category.id).filter(({ id }) => !ids.includes(id));
        const path = pathOf(ids);
        const isOpen = children.length ? open.has(path) : undefined;
        rows.push({ category, path, depth: above.length, isOpen });
        if (isOpen) add(children, ids);
      }
    };
    add(this.#roots, []);
    return rows;
  }

  /**
   * Those with all the words, whatever the case and accents: in the name, closest first; then in the
   * id, of which a URL's start counts only if one is typed; then in the text that `more` gives.
   */
  search(query, more) {
    const wanted = folded(query).trim();
    if (!wanted) return this.all;
    this.#searched ??= this.all.map(({ label, id }) => [label, id].map((each) => folded(each.replace(URL_START, ""))));
    const words = wanted.split(/\s+/);
    const hasAll = (text) => words.every((word) => text.includes(word));
    const ranks = [[], [], [], [], [], []];
    this.#searched.forEach(([name, id], at) => {
      const category = this.all[at];
      const rank = name === wanted ? 0 : name.startsWith(wanted) ? 1 : name.includes(` ${wanted}`) ? 2 : hasAll(name) ? 3
        : hasAll(`${name}\n${wanted.includes("/") ? folded(category.id) : id}`) ? 4 : more && hasAll(folded(more(category))) ? 5 : -1;
      ranks[rank]?.push(category);
    });
    return ranks.flat();
  }
}
