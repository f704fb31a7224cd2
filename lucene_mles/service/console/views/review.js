// Review: rounds of texts that are worth a person's time, and the policy that sends texts there.

import { bound, button, counted, field, h } from "../dom.js";
import { locked } from "../parts/panel.js";
import { server } from "../server.js";
import { kept } from "../state.js";
import { policyCard } from "./policy.js";
import { roundView } from "./review-round.js";

const ROUND = 20;

const desks = kept("review", []); // Of {model, round, passed}: `passed` were seen and left as they are.
const pool = { file: null, column: "" }; // A file cannot outlive a reload.
let fetching = null; // {desk, error}

export function reviewView(at) {
  if (!server.user) return h(".view.review-start", {}, h(".card", {}, locked()), policyCard(at));
  const { model } = at;
  if (!desks.some((each) => each.model === model.name)) desks.push({ model: model.name, round: null, passed: [] });
  const desk = desks.find((each) => each.model === model.name);
  if (desk.round && desk.round.at < desk.round.items.length) return roundView(at, desk);

  async function begin(kind, fetch) {
    const mine = (fetching = { desk, kind });
    try {
      const passed = new Set(desk.passed);
      const items = (await fetch(Math.min(ROUND + passed.size, 5000))).filter(({ id }) => !passed.has(`${kind} ${id}`));
      if (!items.length) throw new Error("Nothing is left to review there.");
      desk.round = { kind, at: 0, items: items.slice(0, ROUND).map((each) => ({ ...each, ticks: [], isTaught: false })) };
      fetching = null;
    } catch (error) {
      mine.error = error.message;
    }
  }
  const queue = () => begin("queue", async (count) => {
    const query = new URLSearchParams({ name: pool.file.name, count, ...(pool.column.trim() && { text: pool.column.trim() }) });
    return (await model.request("POST", `queue/file?${query}`, pool.file)).questions;
  });
  const audit = () => begin("audit", async (count) => (await model.request("GET", "audit", { count })).suspects);
  const isBusy = Boolean(fetching && !fetching.error);
  const starter = (kind, text, onclick, disabled) => [
    fetching?.desk === desk && fetching.kind === kind && fetching.error && h("p.message.bad", { role: "alert" }, fetching.error),
    h(".actions", {}, button(isBusy && fetching.kind === kind ? "Choosing…" : text, onclick, {
      kind: "primary", disabled: disabled || isBusy || server.isEditing,
    })),
  ];
  const taught = desk.round?.items.filter((each) => each.isTaught).length;
  return h(".view.review-start", {},
    desk.round && h("p.message", {}, `The round is over: ${taught} of ${counted(desk.round.items.length, "text")} taught.`),
    h("section.card", { "aria-label": "Queue" },
      h("div", {}, h("h2", {}, "Label new texts"),
        h("p.hint", {}, `From a file of unlabelled texts, the model chooses the ${ROUND} that it would learn most from.`)),
      field("File", pool.file ? `Chosen: ${pool.file.name}` : "Any kind that training reads",
        h("input", { type: "file", onchange: (event) => (pool.file = event.target.files[0] ?? pool.file) })),
      field("Column of text", "Only if it has an unusual name", h("input", bound(pool, "column"))),
      starter("queue", "Choose texts", queue, !pool.file)),
    h("section.card", { "aria-label": "Audit" },
      h("div", {}, h("h2", {}, "Check doubtful labels"),
        h("p.hint", {}, "Examples whose labels are disputed by models that had not seen them, or by a copy of their text.")),
      starter("audit", "Find them", audit, !model.info.examples)),
    policyCard(at));
}
