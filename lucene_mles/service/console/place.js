// Where the user is: the view, model, method, category, example and version, kept in the URL's fragment.

import { redraw } from "./state.js";

export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The address of this place with some changes. An empty value removes its key. */
export function link(changes) {
  return `#${new URLSearchParams(Object.entries({ ...place(), ...changes }).filter(([, value]) => value))}`;
}

export function go(changes) {
  if (link(changes) !== location.hash) history.pushState(null, "", link(changes));
  redraw();
}

/** Without a new entry in the history. */
export function settle(changes) {
  history.replaceState(null, "", link(changes));
  redraw();
}

export const categoryLink = (category, view = "categories") => link({ view, category, example: "", version: "" });
export const exampleLink = (example, category = "") => link({ view: "try", example, category, version: "" });
