// Describing elements. Strings always become text nodes, so no user's text is ever read as markup.

import { redraw } from "./state.js";
import { createElement } from "./vendor/preact.js";

/** `h("a.quiet", {href}, "text")`. After each of its handlers, the page is drawn again. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const given = { ...properties, class: classes.filter(Boolean).join(" ") || undefined };
  for (const [key, handler] of Object.entries(given)) {
    if (!key.startsWith("on") || !handler) continue;
    given[key] = (event) => {
      Promise.resolve(handler(event)).finally(redraw);
      redraw();
    };
  }
  return createElement(tag || "div", given, ...children);
}

export const button = (text, onclick, { kind = "", ...properties } = {}) =>
  h(`button.${kind}`, { type: "button", onclick, ...properties }, text);

/** The properties that tie a control to `state[key]`. */
export const bound = (state, key) => ({ value: state[key], oninput: (event) => (state[key] = event.target.value) });

export const field = (name, hint, control) =>
  h("label.field", {}, h("span", {}, h("b", {}, name), hint && h("small", {}, hint)), control);

export const figure = (name, ...value) => h(".figure", {}, h("dt", {}, name), h("dd", {}, value));

const numbers = new Intl.NumberFormat("en");
export const number = (value) => numbers.format(value);
export const percent = (share, decimals = 0) => (share === null ? "–" : `${(100 * share).toFixed(decimals)}%`);
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
