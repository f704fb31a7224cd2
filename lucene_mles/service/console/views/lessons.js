// Teaching one example, and taking that back.

import { tell } from "../parts/messages.js";
import { undoing } from "../parts/unlock.js";

const AS_GIVEN = { new_categories: false, no_label: "nowhere" };

/**
 * `document` is as /learn takes it, and `text` is its parts joined. It replaces the example `stored`,
 * or none if that is null, and fails if the model has anything else under its id.
 */
export async function teach(model, { document, text, stored }, nameOf, onundone) {
  const learn = (example, expected) =>
    model.edit("POST", "learn", { documents: [{ ...example, expected }], ...AS_GIVEN });
  const { labels } = document;
  const { ids: [id], unheld, contradicted } = await learn(document, stored);
  const taught = { text, labels };
  const undo = undoing(async () => {
    await (stored ? learn({ id, ...stored }, taught) : model.edit("POST", "unlearn", { ids: [id], expected: { [id]: taught } }));
    onundone?.();
  });
  const names = labels.map(nameOf).join(", ") || "no category";
  const caveats = unheld.map((each) => `${nameOf(each.category)} is ${each.assigned ? "still" : "not"} assigned: ${each.reason}.`);
  if (contradicted.length) caveats.push(`the same text, or nearly, has other labels in example ${contradicted.slice(0, 5).join(", ")}.`);
  if (caveats.length) tell(`Stored as ${names}, but ${caveats.join(" Also, ")}`, { undo, tone: "warning" });
  else tell(`Learned as ${names}.`, { undo });
}

export async function removeExample(model, id, document, stored) {
  await model.edit("POST", "unlearn", { ids: [id], expected: { [id]: stored } });
  const documents = [{ ...document, labels: stored.labels, expected: null }];
  tell("The example is removed.", { undo: undoing(() => model.edit("POST", "learn", { documents, ...AS_GIVEN })) });
}
