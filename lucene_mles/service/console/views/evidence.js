// Why one category was or was not assigned: the marked text, the words and the rules.

import { h, sentence } from "../dom.js";
import { exampleList } from "../parts/examples.js";
import { remembered } from "../state.js";

const WORDS_SHOWN = 6;
const MOST_CHARACTERS = 10_000; // Of a longer text, excerpts are shown.
const EXCERPTS = 30;
const CONTEXT = 120;
const EFFECTS = {
  boost: ["Boosts", "good"], include: ["Assigns", "good"], lower: ["Lowers", "bad"],
  veto: ["Vetoes", "bad"], pass: ["Passes", ""],
};

/** `verdict` is cross-validation's, where that was an error. */
export const evidence = remembered((text, why, verdict, ruleLink) => {
  const greatest = why.words.reduce((most, word) => Math.max(most, Math.abs(word.contribution)), 0);
  const raising = why.words.filter((word) => word.contribution > 0);
  const lowering = why.words.filter((word) => word.contribution < 0).reverse();
  const others = Object.entries(why.others).filter(([, amount]) => amount);
  return [
    h("header", {},
      h("div", {},
        h("h2", {}, verdict ? [h("bdi", {}, why.label), ` was ${verdict} in cross-validation`]
          : ["Why ", h("bdi", {}, why.label), why.assigned ? " is assigned" : " is not assigned"]),
        h("p.hint", {}, verdict ? `Now that the model has learned the example, ${why.reason}.` : `${sentence(why.reason)}.`)),
      h("a.button", { href: ruleLink }, "Edit its rule")),
    h("p.marked", { dir: "auto", tabIndex: 0 }, marked(text, why, greatest)),
    why.rules.length > 0 && h("section", {}, h("h3", {}, "Rule or name"), h("ul.findings", {}, why.rules.map(finding))),
    h(".pair", {}, words("Words for", "for", raising, greatest), words("Words against", "against", lowering, greatest)),
    why.examples.length > 0 && exampleList({
      title: "Nearest examples in meaning", tone: "", examples: why.examples, category: why.id,
      remark: ({ similarity }) => `similarity ${similarity.toFixed(2)}`,
    }),
    others.length > 0 && h("p.hint", {}, "Besides the words: ", others.map(([name, amount]) => `${name} ${signed(amount)}`).join(", "), "."),
  ];
});

/** The whole text; or the stretches round the rule's matches and the strongest words. */
function stretches(size, why) {
  if (size <= MOST_CHARACTERS) return [[0, size]];
  const strongest = why.words.toSorted((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const firsts = [...why.rules, ...strongest].flatMap(({ spans }) => spans.slice(0, 2)).slice(0, EXCERPTS);
  const merged = [];
  for (const [start, end] of [[0, 0], ...firsts].sort((a, b) => a[0] - b[0])) {
    const [from, to] = [Math.max(0, start - CONTEXT), Math.min(size, end + CONTEXT, start + MOST_CHARACTERS)];
    if (from <= merged.at(-1)?.[1]) merged.at(-1)[1] = Math.max(to, merged.at(-1)[1]);
    else merged.push([from, to]);
  }
  return merged;
}

/** Spans count code points and may overlap, so each code point gets its own word and finding. */
function marked(text, why, greatest) {
  const characters = Array.from(text);
  const [words, findings] = [why.words, why.rules].map((items) => {
    const owners = new Array(characters.length);
    for (const item of items.toReversed()) for (const [start, end] of item.spans) owners.fill(item, start, end);
    return owners;
  });
  return stretches(characters.length, why).map(([from, to]) => {
    const pieces = [];
    for (let start = from, end = from + 1; start < to; end++) {
      if (end < to && words[end] === words[start] && findings[end] === findings[start]) continue;
      pieces.push(mark(characters.slice(start, end).join(""), words[start], findings[start], greatest));
      start = end;
    }
    return [pieces, to < characters.length && h("span.gap", {}, "⋯")];
  });
}

function mark(piece, word, found, greatest) {
  if (!word && !found) return piece;
  const title = [word && signed(word.contribution), found && `${found.key}: ${found.term}`].filter(Boolean).join(" · ");
  const tone = word ? (word.contribution > 0 ? "for" : "against") : "";
  const style = { "--weight": String(word ? Math.abs(word.contribution) / greatest : 0) };
  return h(`mark.${tone}.${found ? `ruled.${EFFECTS[found.effect][1]}` : ""}`, { title, style }, piece);
}

const signed = (amount) => `${amount > 0 ? "+" : "−"}${Math.abs(amount).toFixed(Math.abs(amount) < 0.01 ? 3 : 2)}`;

function words(title, tone, listed, greatest) {
  const item = ({ text, contribution }) => h("li", {},
    h("bdi", {}, text),
    h("span.bar", {}, h(`span.${tone}`, { style: { width: `${(100 * Math.abs(contribution)) / greatest}%` } })),
    h("span.amount", {}, signed(contribution)));
  return h("section", {}, h("h3", {}, title),
    listed.length ? h("ul.words", {}, listed.slice(0, WORDS_SHOWN).map(item)) : h("p.hint", {}, "None."));
}

function finding({ key, term, effect, spans }) {
  const [verb, tone] = EFFECTS[effect];
  const isMissing = effect === "veto" && !spans.length && (key === "positive" || key === "require");
  return h("li", {}, h(`span.badge.${tone}`, {}, verb), h("span.hint", {}, key), h("code", {}, term),
    isMissing && h("span.hint", {}, "is not in the text"));
}
