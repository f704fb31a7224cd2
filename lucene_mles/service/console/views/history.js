// History: who changed what, how a kept version differs from the present one, and rolling back.

import { button, counted, h, number, percent } from "../dom.js";
import { exampleList } from "../parts/examples.js";
import { tell } from "../parts/messages.js";
import { locked, notice, panel } from "../parts/panel.js";
import { askToEdit, editButton, undoing } from "../parts/unlock.js";
import { categoryLink, exampleLink, link } from "../place.js";
import { server } from "../server.js";
import { forgetSaves, ruleText } from "./rule-drafts.js";

const KINDS = { categories: "Categories", concepts: "Names and places", rules: "Rules", lists: "Lists", examples: "Examples", settings: "Settings" };
const NAMES_SHOWN = 6;
const CATEGORIES_SHOWN = 50;
const ENTRIES = 100;

const times = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
let count = ENTRIES;

export const byline = ({ author, time }) => [author, times.format(new Date(time))].filter(Boolean).join(", ");

export function historyView({ model, method, version }) {
  if (!server.user) return h(".view", {}, h(".card", {}, locked()));
  const log = model.read("log", { inputs: [count] }, (ask) => ask("GET", "log", { count }));
  const hierarchy = model.categories(method).value;
  const excerpts = new Map(Object.entries(log.value?.excerpts ?? {}));
  const name = (id, kind) => (kind !== "examples" ? (hierarchy?.name(id) ?? id)
    : excerpts.has(id) ? `“${excerpts.get(id).replace(/^(.{48}).+/u, "$1…")}”` : id || "(forgotten)");
  const chosen = log.value?.entries.find((each) => each.version === version);
  const entry = (each) => h("li", { key: each.version },
    h("a", { href: link({ version: each.version }), "aria-current": each === chosen ? "true" : undefined },
      h("span.name", {}, h("bdi", {}, each.actions.join(", ")),
        each.version === model.version ? h("span.badge.good", {}, "in force") : !each.kept && h("span.badge", {}, "not kept")),
      h("small", {}, byline(each), " · ", h("code", {}, each.version.slice(0, 8))),
      changes(each.changes, name)));
  return h(".view.browser.history", {},
    panel(log, ({ entries, total }) => [
      h("ul.log", {}, entries.map(entry)),
      h(".count.actions", {}, h("span.hint", {}, counted(total, "version")),
        total > entries.length && button("Show older", () => (count += 5 * ENTRIES))),
    ], "section.card.side", { "aria-label": "Log" }),
    h("section.card.detail", { key: version, "aria-label": "Version" },
      chosen ? detail(model, method, chosen, name)
        : notice("Choose a version", "See what has changed since, and go back to it if need be.")));
}

/** With `isLinked`, what still exists leads to its page. */
function changes(difference, name, isLinked = false) {
  const addresses = { categories: categoryLink, concepts: categoryLink, rules: (id) => categoryLink(id, "rules"), examples: exampleLink };
  const listed = (kind, verb, ids) => h("li", {}, `${KINDS[kind]} ${verb}: `,
    ids.slice(0, NAMES_SHOWN).map((id, at) => {
      const text = h("bdi", {}, kind in addresses ? name(id, kind) : id);
      const href = isLinked && id && verb !== "removed" && addresses[kind]?.(id);
      return [at > 0 && ", ", href ? h("a", { href }, text) : text];
    }),
    ids.length > NAMES_SHOWN && ` and ${number(ids.length - NAMES_SHOWN)} more`);
  const shown = (kind) => Object.entries(difference[kind]).filter(([verb]) => kind !== "concepts" || verb === "changed");
  return h("ul.changes", {}, Object.keys(KINDS).map((kind) => shown(kind).map(([verb, ids]) => listed(kind, verb, ids))),
    ["added", "removed"].map((verb) => difference[`links_${verb}`] > 0 && h("li", {}, `Links ${verb}: ${number(difference[`links_${verb}`])}`)));
}

function detail(model, method, entry, name) {
  const { version, kept } = entry;
  const isPresent = version === model.version;
  const diff = kept && !isPresent && model.read("diff", { about: [version, method] }, (ask) => ask("GET", "diff", { version, method }));
  return [
    h("header", {},
      h("div", {}, h("h2.title", {}, "Version ", h("code", {}, version.slice(0, 8))), h("p.hint", {}, `${entry.actions.join(", ")} · ${byline(entry)}`)),
      diff && editButton("Roll back to it", () => rollBack(model, version, diff.value, name), { disabled: !diff.isFresh })),
    changes(entry.changes, name, true),
    diff ? panel(diff, (found) => comparison(found, name))
      : isPresent ? notice("This version is in force", "To undo its change, choose the one below it.")
      : notice("This version is no longer kept", "It made room for later ones, or held an example that has been forgotten."),
  ];
}

function comparison({ changes: difference, rules, categories, compared, retagged }, name) {
  const shift = ([old, now]) => Math.abs((now?.f1 ?? 0) - (old?.f1 ?? 0)) * (now ?? old).examples;
  const moved = categories.filter(([old, now]) => percent(old?.f1 ?? null) !== percent(now?.f1 ?? null) || old?.examples !== now?.examples)
    .sort((a, b) => shift(b) - shift(a));
  const pair = (old, now) => (old === now ? now : `${old} → ${now}`);
  const row = ([old, now]) => h("tr", {}, h("th", { scope: "row" }, h("bdi", {}, pair(...[old ?? now, now ?? old].map((each) => each.label)))),
    h("td", {}, pair(...[old, now].map((each) => (each ? number(each.examples) : "–")))),
    h(`td.${old?.f1 > now?.f1 ? "bad" : old?.f1 < now?.f1 ? "good" : ""}`, {}, pair(...[old, now].map((each) => percent(each?.f1 ?? null)))));
  return [
    h("section", {}, h("h3", {}, "Changed since"), changes(difference, name, true)),
    Object.entries(rules).slice(0, CATEGORIES_SHOWN).map(([id, both]) => h("section", {}, h("h3", {}, "Rule of ", h("bdi", {}, name(id))),
      h(".pair", {}, both.map((rule, at) => h(".message", {}, h("small", {}, at ? "Now" : "Then"), h("pre", {}, ruleText(rule))))))),
    moved.length > 0 && h("section", {}, h("h3", {}, "Cross-validated, then and now"),
      h("table", {}, h("tr", {}, ["Category", "Examples", "F1"].map((text) => h("th", { scope: "col" }, text))), moved.slice(0, CATEGORIES_SHOWN).map(row)),
      moved.length > CATEGORIES_SHOWN && h("p.hint", {}, `The ${CATEGORIES_SHOWN} largest of ${number(moved.length)} changes.`)),
    compared > 0 && exampleList({
      title: `Tagged differently, of ${counted(compared, "example")}`, tone: "warning", examples: retagged, none: "None.",
      remark: ({ added, removed }) => [...added.map((id) => `gains ${name(id)}`), ...removed.map((id) => `loses ${name(id)}`)].join(", "),
    }),
  ];
}

/** What is undone is what the comparison showed: a later change makes the server refuse. */
function rollBack(model, version, diff, name) {
  async function restore(wanted, expected) {
    const answer = await model.edit("POST", "rollback", { version: wanted, expected });
    forgetSaves(model);
    return answer.version;
  }
  return askToEdit({
    title: `Roll back to ${version.slice(0, 8)}`, action: "Roll back", isDangerous: true,
    body: () => [h("p", {}, "This undoes all that has changed since, by anyone. It is itself a new version."), changes(diff.changes, name)],
    async submit() {
      const made = await restore(version, diff.version);
      tell(`Rolled back to ${version.slice(0, 8)}.`, { undo: undoing(() => restore(diff.version, made)) });
    },
  });
}
