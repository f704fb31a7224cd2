// The bar that tells what an edit did. It is always there, so it covers and moves nothing.

import { button, h } from "../dom.js";
import { server } from "../server.js";
import { redraw } from "../state.js";

let message = null;

/** `undo` is offered until another message comes. */
export function tell(text, { undo, tone = "" } = {}) {
  message = { text, undo, tone };
  redraw();
}

export function statusBar() {
  const idle = server.isReadOnly ? "This server is read-only." : server.user ? `Unlocked as “${server.user}”.` : "Editing is locked.";
  return h(`footer.status.${message?.tone ?? ""}`, {},
    h("p", { role: "status" }, server.isEditing ? "Saving…" : message ? message.text : h("span.hint", {}, idle)),
    message?.undo && button("Undo", message.undo, { disabled: server.isEditing }),
    message && button("Dismiss", () => (message = null), { disabled: server.isEditing }));
}
