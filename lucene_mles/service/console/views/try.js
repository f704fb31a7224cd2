// Try: categorise a text, see why, correct the answer and teach it.

import { button, h } from "../dom.js";
import { tell } from "../parts/messages.js";
import { locked, notice, panel } from "../parts/panel.js";
import { categoryPicker, pickerState } from "../parts/picker.js";
import { editButton, editing, unlock } from "../parts/unlock.js";
import { categoryLink, settle } from "../place.js";
import { server } from "../server.js";
import { addCategory } from "./category-forms.js";
import { evidence } from "./evidence.js";
import { hit, isVetoed } from "./hits.js";
import { removeExample, teach } from "./lessons.js";
import { policyText } from "./policy.js";
import * as sheet from "./try-sheet.js";

const BEST = 5;

const picker = pickerState();
let isPastedOver = false;
let askedToUnlockFor;
let visits = 0; // Of examples, so that each visit reads its example anew.

const isSameExample = (a, b) => a?.text === b?.text && String(a?.labels.toSorted()) === String(b?.labels.toSorted());

export function tryView(at) {
  if (at.example) return opening(at);
  const { model, method } = at;
  const [text, marks] = [sheet.text(), sheet.marksFor(model)];
  const reading = text.trim() ? answerFor(at, text, marks) : null;
  const answer = reading?.value;
  const rows = answer?.explanations ?? [];
  const stored = answer?.stored ?? null;
  const ticks = new Map(marks.ticks);
  const belongs = (each) => ticks.get(each.id) ?? (stored ? stored.labels.includes(each.id) : each.assigned);
  const right = rows.filter(belongs);
  const isCurrent = Boolean(answer) && answer.text === text && answer.opened === marks.opened && answer.method === method &&
    answer.version === model.version && [...ticks.keys()].every((id) => reading.isFresh || rows.some((each) => each.id === id));
  const isOvertaken = isCurrent && answer.id !== undefined && marks.saw?.id === answer.id && !isSameExample(marks.saw.stored, stored);
  const isKnown = stored?.text === text && right.length === stored.labels.length && right.every(({ id }) => stored.labels.includes(id));
  const canTeach = isCurrent && !isOvertaken && !isKnown && !server.isReadOnly;
  const given = stored?.text === answer?.text ? verdictOn(at, answer) : null;
  const categories = () => model.categories(method);

  function onbeforeinput({ inputType, target }) {
    isPastedOver = inputType === "insertFromPaste" && target.selectionEnd - target.selectionStart >= target.value.trim().length;
  }

  function oninput({ target: { value } }) {
    if (isPastedOver || !sheet.isEditOf(value)) {
      if (sheet.begin(value)) tell("This is another text, so the ticks for the last one were dropped.");
      return;
    }
    // Edited, a taught text is another example. The ticks that it showed stay with it.
    if (stored && !marks.opened) marks.ticks = rows.map((each) => [each.id, belongs(each)]);
    sheet.amend(value);
  }

  function ontick(id, isRight) {
    sheet.tick(marks, id, isRight);
    marks.isTaught = false;
    if (isCurrent && answer.id && marks.saw?.id !== answer.id) marks.saw = { id: answer.id, stored };
  }

  function lookUp(id) {
    marks.asked = [...new Set([...marks.asked, id])];
    marks.selected = id;
  }

  /** What is on the screen at the press is what is taught, whatever is typed meanwhile. */
  function onteach() {
    const document = { ...answer.document, labels: right.map((each) => each.id) };
    const sent = marks.ticks;
    return editing(async () => {
      marks.isTaught = true;
      const onundone = () => (marks.saw = null);
      await teach(model, { document, text, stored }, nameOf, onundone).catch((error) => {
        marks.isTaught = false;
        throw error;
      });
      marks.saw = null;
      marks.asked = [...new Set([...marks.asked, ...sent.map(([id]) => id)])];
      if (marks.ticks === sent && sheet.text() === text) marks.ticks = [];
      model.confirm("try", (old) => (old.text === text ? { ...old, stored: { text, labels: document.labels } } : old));
    });
  }

  const onpick = ({ id }, { shiftKey }) => (lookUp(id), shiftKey && ontick(id, true));
  const onnew = (name) => addCategory(at, { name }, (id) => (lookUp(id), ontick(id, true)));
  const onremove = () => editing(async () => {
    await removeExample(model, answer.id, answer.document, stored);
    marks.saw = null;
  });
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && canTeach && onteach();
  const selected = rows.find((each) => each.id === marks.selected) ?? rows[0];
  const nameOf = (id) => rows.find((each) => each.id === id)?.label ?? categories().value?.name(id) ?? id;
  const names = (ids) => ids.map(nameOf).join(", ") || "no category";
  const verdict = (id) => given && given.includes(id) !== stored.labels.includes(id) && (given.includes(id) ? "wrongly assigned" : "missed");

  return h(".view.try", { onkeydown },
    h("section.card.text", {},
      h("header", {}, h("h2", {}, h("label", { for: "text" }, "Text")),
        button("Clear", () => sheet.begin(""), { disabled: !text, kind: "small" })),
      h("textarea", { id: "text", rows: 5, dir: "auto", placeholder: "Paste or type a text…", value: text, onbeforeinput, oninput }),
      stored && h(".actions.source", {},
        h("p.hint", {}, "Training example ", h("bdi", {}, answer.id), `, labelled ${names(stored.labels)}.`,
          marks.opened && stored.text !== text && h("b", {}, " Teach replaces its text with this one.")),
        marks.opened && stored.text !== text
          ? editButton("Make this a new example", () => detach(marks, rows, belongs), { kind: "small" })
          : editButton("Remove example", onremove, { kind: "small", disabled: !isCurrent })),
      given && h("p.message.verdict", {}, "In cross-validation, a model that had not seen it gave ", h("b", {}, names(given)),
        ". The scores here are of the present model, which has learned it."),
      isOvertaken && conflict(marks, answer, names)),
    h("section.card.answer", { "aria-label": "Answer" },
      h("header", {}, h("h2", {}, "Categories"), h("span.hint.legend", {}, "threshold")),
      // Below the hits, its options would move from under the pointer when an answer arrives.
      reading && categoryPicker(picker, "Look up another category", categories(), onpick, { onnew: !server.isReadOnly && onnew }),
      reading ? panel(reading, () => [
        policyText(model.info.policy) && h("p.hint", {}, `The policy asks for ${policyText(model.info.policy)}.`),
        !rows.some((each) => each.assigned) && h("p.hint", {}, "No category is assigned."),
        h("ul.hits", {}, rows.map((each) => hit(each, {
          isTicked: belongs(each), isSelected: each === selected, verdict: verdict(each.id), isForReview: each.id === answer.review,
          ontick: (isRight) => ontick(each.id, isRight), onselect: () => (marks.selected = each.id),
        }))),
      ]) : notice("No text yet", "Categories appear as you type, with the evidence for each."),
      reading && !server.isReadOnly && h("footer", {},
        h(".actions", {},
          h("p.hint", {}, isKnown ? "The example has these labels." : answer ? `Teach it as ${names(right.map((each) => each.id))}.` : ""),
          editButton("Teach", onteach, { kind: "primary", disabled: !canTeach })))),
    selected && h("section.card.evidence", { "aria-label": "Evidence" },
      evidence(answer.text, selected, verdict(selected.id), categoryLink(selected.id, "rules"))));
}

/** The assigned, the vetoed, the runners-up, the example's labels, and those that the user has named. */
function answerFor({ model, method }, text, { ticks, asked, opened }) {
  const named = [...new Set([...asked, ...ticks.map(([id]) => id)])].sort();
  const { version, info } = model;
  const key = { about: [sheet.serial()], inputs: [text, method, opened, named.join("\0")], delay: 150 };
  return model.read("try", key, async (ask) => {
    const { document, stored } = server.user ? await ask("POST", "example/find", { text, id: opened })
      : { document: { text, id: opened ?? undefined }, stored: null };
    const { id, labels, ...parts } = document;
    const explain = async (options) => (await ask("POST", "explain", { ...parts, method, ...options })).explanations;
    const found = (await Promise.all([explain({}), explain({ top: BEST, vetoed: true })])).flat();
    const unlessRemoved = (error) => (error.status === 404 ? [] : Promise.reject(error));
    for (const category of new Set([...(stored?.labels ?? []), ...named])) {
      if (!found.some((each) => each.id === category)) found.push(...(await explain({ category }).catch(unlessRemoved)));
    }
    const distinct = [...new Map(found.map((each) => [each.id, each])).values()];
    const explanations = distinct.sort((a, b) => b.assigned - a.assigned || isVetoed(b) - isVetoed(a));
    const { review } = info.policy.precision ? await ask("POST", "classify", { ...parts, method }) : {};
    return { review: review?.id, text, method, version, opened, id, document, stored, explanations };
  });
}

function verdictOn({ model, method }, answer) {
  if (!answer?.opened) return null;
  const { id } = answer;
  return model.read("verdict", { about: [id, method, model.version] }, (ask) => ask("GET", "example/verdict", { id, method })).value?.given;
}

function detach(marks, rows, belongs) {
  Object.assign(marks, { opened: null, saw: null, ticks: rows.map((each) => [each.id, belongs(each)]) });
}

function conflict(marks, { id, stored }, names) {
  const accept = () => (marks.saw = { id, stored });
  function useTheirs() {
    if (stored) sheet.amend(stored.text);
    marks.ticks = [];
    accept();
  }
  const isRewritten = stored && marks.saw.stored && stored.text !== marks.saw.stored.text;
  return h(".message.warning", { role: "alert" }, h("strong", {}, "This example has been changed elsewhere. "),
    stored ? `It is now labelled ${names(stored.labels)}${isRewritten ? ", and has another text" : ""}.` : "It has been removed.",
    h(".actions", {}, button("Use theirs", useTheirs), button("Keep my changes", accept)));
}

/** An address that names an example puts it on the sheet, and then names it no more. */
function opening({ model, example: id, category }) {
  if (!server.user) {
    if (askedToUnlockFor !== id) queueMicrotask(unlock);
    askedToUnlockFor = id;
    return h(".view", {}, h(".card", {}, locked()));
  }
  const reading = model.read("example", { about: [id, visits] }, (ask) => ask("GET", "example", { id }));
  if (reading.isFresh) {
    const { id: opened, text, labels } = reading.value;
    if (sheet.begin(text)) tell("The ticks for the last text were dropped.");
    const saw = { id: opened, stored: { text, labels } };
    Object.assign(sheet.marksFor(model), { opened, saw, selected: category, asked: category ? [category] : [] });
    visits++;
    settle({ example: "" });
  }
  return h(".view", {}, panel(reading, () => null, ".card"));
}
