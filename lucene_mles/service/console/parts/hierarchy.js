// Categories as rows to show: a tree, or the matches of a search.

const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const built = new WeakMap();

export class Hierarchy {
  #children = new Map();
  #roots = [];
  #searched;

  /** Shared by all who show the same Map of categories. */
  static of(categories) {
    if (!built.has(categories)) built.set(categories, new Hierarchy(categories));
    return built.get(categories);
  }

  constructor(categories) {
    this.categories = categories;
    this.all = [...categories.values()].sort((a, b) => collator.compare(a.label, b.label));
    for (const each of this.all) {
      const parents = each.broader.filter((id) => categories.has(id));
      for (const id of parents) (this.#children.get(id) ?? this.#children.set(id, []).get(id)).push(each);
      if (!parents.length) this.#roots.push(each);
    }
    // Concepts that are only broader than each other have no root: one of them becomes it.
    const reached = new Set();
    const reach = (tops) => {
      for (const pending = [...tops]; pending.length; ) {
        const each = pending.pop();
        if (!reached.has(each)) for (const child of this.#children.get(each.id) ?? []) pending.push(child);
        reached.add(each);
      }
    };
    reach(this.#roots);
    for (const each of this.all.filter((each) => !reached.has(each))) {
      if (reached.has(each)) continue;
      this.#roots.push(each);
      reach([each]);
    }
  }

  get isFlat() {
    return this.#children.size === 0;
  }

  /** One line of broader categories, the broadest first. */
  lineage(id) {
    const line = [];
    for (let each = this.categories.get(id); each && !line.includes(each); ) {
      line.unshift(each);
      each = this.categories.get(each.broader.find((parent) => this.categories.has(parent)));
    }
    return line.slice(0, -1);
  }

  /** With the ids in `open` unfolded. A category is under each of its parents, unfolded only once. */
  rows(open) {
    const rows = [];
    const unfolded = new Set();
    const add = (siblings, depth) => {
      for (const category of siblings) {
        const children = !unfolded.has(category) && this.#children.get(category.id);
        const isOpen = children ? open.has(category.id) : undefined;
        rows.push({ category, depth, isOpen });
        if (!isOpen) continue;
        unfolded.add(category);
        add(children, depth + 1);
      }
    };
    add(this.#roots, 0);
    return rows;
  }

  /** Those whose name or id has all the words, whatever the case and accents. Closest names first. */
  search(query) {
    const wanted = folded(query).trim();
    if (!wanted) return this.all;
    this.#searched ??= this.all.map((each) => folded(`${each.label}\n${each.id}`));
    const words = wanted.split(/\s+/);
    const ranks = [[], [], []];
    this.#searched.forEach((text, at) => {
      if (!words.every((word) => text.includes(word))) return;
      ranks[text.startsWith(`${wanted}\n`) ? 0 : text.startsWith(wanted) ? 1 : 2].push(this.all[at]);
    });
    return ranks.flat();
  }
}
