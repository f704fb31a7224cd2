// Adding, changing, merging and removing categories.

import { bound, button, counted, field, h } from "../dom.js";
import { tell } from "../parts/messages.js";
import { categoryPicker, pickerState } from "../parts/picker.js";
import { askToEdit } from "../parts/unlock.js";
import { place, settle } from "../place.js";
import { areSame } from "../state.js";
import { moveDraft } from "./rule-drafts.js";

const cleanId = (id) => id.trim().normalize("NFC");

function conceptFields({ model, method }, form, own) {
  const categories = model.categories(method);
  const name = (id) => categories.value?.name(id) ?? id;
  const drop = (id) => () => (form.broader = form.broader.filter((each) => each !== id));
  return [
    field("Name", "Shown in answers, and looked for in texts", h("input", { dir: "auto", ...bound(form, "name") })),
    field("Id", "What programs and tags know it by",
      h("input.code", { placeholder: own ?? form.name.trim(), spellcheck: false, ...bound(form, "id") })),
    h(".field", {}, h("span", {}, h("b", {}, "Under"), !form.broader.length && h("small", {}, "Nothing: it is at the top")),
      h("ul.chips.offered", {}, form.broader.map((id) =>
        h("li", {}, button([h("bdi", {}, name(id)), " ×"], drop(id), { "aria-label": `Not under ${name(id)}` })))),
      categoryPicker(form.picker, "Add a broader category", categories, ({ id }) => form.broader.push(id),
        { without: [own, ...form.broader] })),
  ];
}

function requirePicked({ typed }) {
  if (typed.trim()) throw new Error(`Choose “${typed.trim()}” from the list, or empty that box.`);
}

/** The address, and any draft of its rule, go where the category has gone. */
function follow(model, old, heir) {
  if (heir) moveDraft(model, old, heir);
  if (place().model === model.name && place().category === old) settle({ category: heir });
}

export function addCategory(at, { name = "", broader = [] }, onadded) {
  const form = { name, id: "", broader, picker: pickerState() };
  return askToEdit({
    title: "Add a category", action: "Add", body: () => conceptFields(at, form),
    async submit() {
      requirePicked(form.picker);
      const id = cleanId(form.id) || cleanId(form.name);
      await at.model.edit("POST", "categories", { id, name: form.name, broader: form.broader });
      tell(`Added ${form.name.trim() || id}.`);
      if (place().model === at.model.name) onadded(id);
    },
  });
}

export function changeCategory(at, { id, label, broader }) {
  const name = label === id ? "" : label;
  const form = { name, id, broader: [...broader], picker: pickerState() };
  return askToEdit({
    title: ["Rename or move ", h("bdi", {}, label)], action: "Save", body: () => conceptFields(at, form, id),
    async submit() {
      requirePicked(form.picker);
      const heir = cleanId(form.id) || id;
      await at.model.edit("PATCH", "category", { // Only what was changed here, which leaves a colleague's change alone.
        category: id,
        ...(heir !== id && { id: heir }),
        ...(form.name !== name && { name: form.name }),
        ...(!areSame(form.broader, broader) && { broader: form.broader }),
      });
      if (heir !== id) follow(at.model, id, heir);
      tell(`Changed ${form.name.trim() || heir}.`);
    },
  });
}

export function mergeCategory({ model, method }, { id, label, examples }) {
  const picker = pickerState();
  let target;
  return askToEdit({
    title: ["Merge ", h("bdi", {}, label)], action: "Merge", isDangerous: true,
    body: () => [
      categoryPicker(picker, "Into which category", model.categories(method), (each) => (target = each), { without: [id] }),
      h("p", {}, `Its ${counted(examples, "example")}, its rule and its narrower categories go to `,
        target ? h("b", {}, h("bdi", {}, target.label)) : "the one that you choose", ", and it is removed."),
    ],
    async submit() {
      requirePicked(picker);
      if (!target) throw new Error("Choose the category to merge it into.");
      await model.edit("POST", "category/merge", { source: id, target: target.id });
      follow(model, id, target.id);
      tell(`Merged ${label} into ${target.label}.`);
    },
  });
}

export function removeCategory({ model }, { id, label, examples, has_rule }, hierarchy) {
  const narrower = hierarchy.children(id).length;
  return askToEdit({
    title: ["Delete ", h("bdi", {}, label)], action: "Delete", isDangerous: true,
    body: () => h("p", {}, examples ? `This label is taken off ${counted(examples, "example")}.` : "It has no examples.",
      has_rule && " Its rule is removed.",
      narrower > 0 && ` What is under it moves up: ${counted(narrower, "category", "categories")}.`),
    async submit() {
      await model.edit("DELETE", "category", { category: id });
      follow(model, id, "");
      tell(`Deleted ${label}.`);
    },
  });
}
