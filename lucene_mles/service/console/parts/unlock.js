// Asking for the token, and making edits with it.

import { bound, button, field, h } from "../dom.js";
import { adoptToken, server } from "../server.js";
import { redraw } from "../state.js";
import { ask } from "./dialog.js";
import { tell } from "./messages.js";

/** Resolves to whether there is a token, after asking for one if need be. */
export async function unlock() {
  const typed = { token: "" };
  return Boolean(server.user) || ask({
    title: "Unlock editing",
    action: "Unlock",
    body: () => [
      h("p.hint", {}, "Edits and training texts need a token. Paste yours, or the whole link that ",
        h("code", {}, "mles serve"), " showed."),
      field("Token", "", h("input", { type: "password", autocomplete: "off", required: true, ...bound(typed, "token") })),
    ],
    async submit() {
      const given = typed.token.match(/[#&]token=([^&\s]+)/)?.[1] ?? typed.token.trim();
      if (!(await adoptToken(given))) throw new Error("That is not this server's token.");
    },
  });
}

/** Run an edit, one at a time, and tell of its failure. `undo` stays on offer after one. */
export async function editing(work, undo) {
  if (!(await unlock()) || server.isEditing) return;
  server.isEditing = true;
  redraw();
  try {
    await work();
  } catch (error) {
    const text = error.status === 401 ? "The server no longer takes this token. Nothing was changed." : error.message;
    tell(text, { undo, tone: "bad" });
  }
  server.isEditing = false;
  redraw();
}

/** For `tell`: an undo that is offered until it has worked. */
export function undoing(work) {
  const undo = () => editing(async () => {
    await work();
    tell("Undone.");
  }, undo);
  return undo;
}

/** A form whose submission is an edit. */
export const askToEdit = async (form) => (await unlock()) && ask(form);

export const editButton = (text, onclick, { disabled = false, ...properties } = {}) =>
  !server.isReadOnly && button(text, onclick, { disabled: disabled || server.isEditing, ...properties });
