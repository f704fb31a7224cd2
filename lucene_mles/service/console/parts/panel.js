// A part of a view that is fetched, with its empty, loading and error states.

import { hasToken } from "../api.js";
import { button, fill, h } from "../dom.js";
import { unlock } from "./unlock.js";

export const notice = (title, text, action) => h(".notice", {}, h("strong", {}, title), h("p", {}, text), action);

export function failure(error, retry) {
  if (error.status === 401) {
    return notice("Locked", "This shows training texts, so it needs the token.", button("Unlock", unlock));
  }
  return h(".notice.failed", { role: "alert" }, h("strong", {}, "That did not work"), h("p", {}, error.message),
    button("Try again", retry));
}

export class Panel {
  #key;
  #turn = 0;

  constructor(selector = "") {
    this.element = h(`${selector}.panel`);
  }

  show(...content) {
    this.#key = undefined;
    this.#turn++;
    this.#settle(content);
  }

  /** Fetch and render, unless `inputs` are those already shown. A later call outranks this one. */
  async load(inputs, fetch, render) {
    const key = JSON.stringify([inputs, hasToken()]);
    if (key === this.#key) return;
    this.#key = key;
    const turn = ++this.#turn;
    this.element.ariaBusy = "true";
    try {
      const answer = await fetch();
      if (turn === this.#turn) this.#settle(render(answer));
    } catch (error) {
      if (turn === this.#turn) this.show(failure(error, () => this.load(inputs, fetch, render)));
    }
  }

  #settle(content) {
    if (content !== this.element.firstChild) fill(this.element, content);
    this.element.ariaBusy = null;
  }
}
