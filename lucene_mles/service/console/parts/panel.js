// A reading, drawn with its loading, locked and failed states.

import { button, h } from "../dom.js";
import { unlock } from "./unlock.js";

export const notice = (title, text, action) => h(".notice", {}, h("strong", {}, title), h("p", {}, text), action);

export const locked = () => notice("Locked", "This shows training texts, so it needs the token.", button("Unlock", unlock));

function failure({ error, retry }) {
  return error.status === 401 ? locked() : h(".notice.failed", { role: "alert" },
    h("strong", {}, "That did not work"), h("p", {}, error.message), button("Try again", retry));
}

export function panel(reading, draw, selector = "", properties = {}) {
  const isBusy = !reading.isFresh && !reading.error;
  return h(`${selector}.panel`, { ...properties, "aria-busy": isBusy || undefined },
    reading.error ? failure(reading) : reading.value !== undefined && draw(reading.value));
}
