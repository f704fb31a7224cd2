// A passing message, perhaps with an undo.

import { button, fill, h } from "../dom.js";

const region = document.getElementById("toast");
let timer;

export function toast(message, undo) {
  const close = () => fill(region);
  const undoing = undo && button("Undo", () => undo(close()));
  fill(region, h(".toast", {}, h("span", {}, message), undoing, button("Dismiss", close)));
  clearTimeout(timer);
  if (!undo) timer = setTimeout(close, 6000);
}
