// What the user has put into Try: one text, and for each model what they have said about it.

import { kept } from "../state.js";

const sheet = kept("try", { text: "", serial: 0, marks: [] });

export const text = () => sheet.text;

/** Changes when another text takes the place of this one, and not when this one is edited. */
export const serial = () => sheet.serial;

/**
 * `ticks` are [category, whether it belongs], `asked` the categories looked up, `opened` the id of the
 * example that the text came from, and `saw` {id, stored}: that example when the user began on it.
 */
export function marksFor(model) {
  const found = sheet.marks.find((each) => each.model === model.name);
  if (found) return found;
  sheet.marks.push({ model: model.name, ticks: [], asked: [], selected: null, opened: null, saw: null });
  return sheet.marks.at(-1);
}

export function tick(marks, id, belongs) {
  marks.ticks = [...new Map(marks.ticks).set(id, belongs)];
}

/** Returns whether it cost ticks. */
export function begin(fresh) {
  const hadTicks = sheet.marks.some((each) => each.ticks.length && !each.isTaught);
  Object.assign(sheet, { text: fresh, serial: sheet.serial + 1, marks: [] });
  return hadTicks;
}

export function amend(edited) {
  sheet.text = edited;
}

/** Whether at least half of the text is left at the two ends of `edited`. */
export function isEditOf(edited) {
  const old = sheet.text.replaceAll("\r\n", "\n"); // As a text area gives it back.
  const most = Math.min(old.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === edited[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === edited.at(-1 - tail)) tail++;
  return old.trim() !== "" && 2 * (head + tail) >= old.length;
}
