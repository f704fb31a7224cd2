// Teaching one example, and taking that back.

import { tell } from "../parts/messages.js";
import { undoing } from "../parts/unlock.js";

/**
 * `document` is as /learn takes it, and `text` is its parts joined. It replaces the example `stored`,
 * or none if that is null, and fails if the model has anything else under its id.
 */
export async function teach(model, { document, text, stored }, names, onundone) {
  const learn = (example, expected) =>
    model.edit("POST", "learn", { documents: [{ ...example, expected }], new_categories: false });
  const { labels } = document;
  const { ids: [id], unheld } = await learn(document, stored);
  const taught = { text, labels };
  const undo = undoing(async () => {
    await (stored ? learn({ id, ...stored }, taught) : model.edit("POST", "unlearn", { ids: [id], expected: { [id]: taught } }));
    onundone?.(id);
  });
  const caveats = unheld.map((each) => `${each.label} is ${each.assigned ? "still assigned" : "not assigned yet"}: ${each.reason}.`);
  if (caveats.length) tell(`Stored as ${names}, but ${caveats.join(" ")}`, { undo, tone: "warning" });
  else tell(`Learned as ${names}.`, { undo });
  return id;
}

export async function removeExample(model, id, document, stored) {
  await model.edit("POST", "unlearn", { ids: [id], expected: { [id]: stored } });
  const documents = [{ ...document, labels: stored.labels, expected: null }];
  tell("The example is removed.", { undo: undoing(() => model.edit("POST", "learn", { documents, new_categories: false })) });
}
