// Why one category was or was not assigned: the marked text, the words and the rules.

import { h, sentence } from "../dom.js";
import { link } from "../place.js";

const WORDS_SHOWN = 6;
const MOST_CHARACTERS = 50_000;
const EFFECTS = {
  boost: ["Boosts", "good"], include: ["Assigns", "good"], lower: ["Lowers", "bad"],
  veto: ["Vetoes", "bad"], pass: ["Passes", ""],
};

export function evidence(text, why) {
  const greatest = why.words.reduce((most, word) => Math.max(most, Math.abs(word.contribution)), 0);
  const raising = why.words.filter((word) => word.contribution > 0);
  const lowering = why.words.filter((word) => word.contribution < 0).reverse();
  return [
    h("header", {},
      h("div", {},
        h("h2", {}, "Why ", h("bdi", {}, why.label), why.assigned ? " is assigned" : " is not assigned"),
        h("p.hint", {}, `${sentence(why.reason)}.`)),
      h("a.button", { href: link({ view: "rules", category: why.id }) }, "Edit its rule")),
    h("p.marked", { dir: "auto", tabIndex: 0 }, marked(text, why, greatest)),
    why.rules.length > 0 && h("section", {}, h("h3", {}, "Rule"), h("ul.findings", {}, why.rules.map(finding))),
    h(".pair", {}, words("Words for", "for", raising, greatest), words("Words against", "against", lowering, greatest)),
  ];
}

/** Spans count code points and may overlap, so each code point gets its own word and finding. */
function marked(text, why, greatest) {
  const characters = Array.from(text);
  const size = Math.min(characters.length, MOST_CHARACTERS);
  const [words, findings] = [why.words, why.rules].map((items) => {
    const owners = new Array(size);
    for (const item of items.toReversed()) for (const [start, end] of item.spans) owners.fill(item, start, end);
    return owners;
  });
  const pieces = [];
  for (let start = 0, end = 1; start < size; end++) {
    if (end < size && words[end] === words[start] && findings[end] === findings[start]) continue;
    pieces.push(mark(characters.slice(start, end).join(""), words[start], findings[start], greatest));
    start = end;
  }
  return [pieces, size < characters.length && " …"];
}

function mark(piece, word, found, greatest) {
  if (!word && !found) return piece;
  const title = [word && signed(word.contribution), found && `${found.key}: ${found.term}`].filter(Boolean).join(" · ");
  const tone = word ? (word.contribution > 0 ? "for" : "against") : "";
  const element = h(`mark.${tone}.${found ? `ruled.${EFFECTS[found.effect][1]}` : ""}`, { title }, piece);
  element.style.setProperty("--weight", word ? Math.abs(word.contribution) / greatest : 0);
  return element;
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
