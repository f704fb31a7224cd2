// A form in front of the page.

import { button, h } from "../dom.js";
import { redraw } from "../state.js";

let open = null;

/** Resolves to whether `submit` succeeded. What it throws is shown, and the form stays. */
export function ask({ title, body, action, submit, isDangerous = false }) {
  closeDialog();
  return new Promise((resolve) => {
    open = { title, body, action, submit, isDangerous, resolve, refusal: "", isBusy: false, key: Symbol() };
    redraw();
  });
}

export function closeDialog(form = open, isDone = false) {
  if (form === open) {
    document.querySelector("dialog")?.close(); // This gives the focus back.
    open = null;
  }
  form?.resolve(isDone);
  redraw();
}

const showModal = (element) => void queueMicrotask(() => element?.isConnected && element.showModal());

export function dialog() {
  const form = open;
  async function onsubmit(event) {
    event.preventDefault();
    if (form.isBusy) return;
    [form.isBusy, form.refusal] = [true, ""];
    try {
      await form.submit();
      closeDialog(form, true);
    } catch (error) {
      [form.isBusy, form.refusal] = [false, error.message];
    }
  }
  const oncancel = (event) => (form.isBusy ? event.preventDefault() : closeDialog(form));
  return form && h("dialog", { key: form.key, ref: showModal, oncancel, "aria-labelledby": "dialog-title" },
    h("form", { onsubmit },
      h("h2", { id: "dialog-title" }, form.title),
      form.body(),
      form.refusal && h("p.message.bad", { role: "alert" }, form.refusal),
      h(".actions", {},
        button("Cancel", () => closeDialog(form), { disabled: form.isBusy }),
        h(`button.primary.${form.isDangerous ? "dangerous" : ""}`, { disabled: form.isBusy }, form.action))));
}
