// Asking for the token, and making edits with it.

import { adoptToken, hasToken } from "../api.js";
import { toast } from "./toast.js";

const dialog = document.getElementById("unlock");
const form = dialog.querySelector("form");
const refusal = dialog.querySelector(".refusal");

const announceChange = () => dispatchEvent(new Event("mles-change"));

form.elements.cancel.onclick = () => dialog.close();
form.onsubmit = async (event) => {
  event.preventDefault();
  try {
    await adoptToken(form.elements.token.value.trim());
    dialog.close();
    announceChange();
  } catch (error) {
    refusal.textContent = error.status === 401 ? "That is not this server's token." : error.message;
  }
};

/** Resolves to whether there is a token, after asking for one if need be. */
export async function unlock() {
  if (hasToken()) return true;
  form.reset();
  refusal.textContent = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  return hasToken();
}

let isEditing = false;

/** Run an edit, one at a time; report its failure; and bring the view up to date. */
export async function editing(work) {
  if (isEditing || !(await unlock())) return;
  isEditing = true;
  document.body.classList.add("editing");
  try {
    await work();
  } catch (error) {
    toast(error.status === 401 ? "The server no longer takes this token. Nothing was changed." : error.message);
  }
  isEditing = false;
  document.body.classList.remove("editing");
  announceChange();
}
