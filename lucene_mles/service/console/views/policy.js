// The decision policy: what it asks, and what it leaves for review.

import { bound, field, figure, h, percent } from "../dom.js";
import { tell } from "../parts/messages.js";
import { panel } from "../parts/panel.js";
import { askToEdit, editButton } from "../parts/unlock.js";

const asPercent = (share) => String(Number((100 * share).toFixed(4)));

/** Empty if there is none. */
export const policyText = ({ single_label, precision }) =>
  [single_label && "at most one category", precision && `a precision of at least ${asPercent(precision)}%`].filter(Boolean).join(", and ");

export function policyCard({ model }) {
  const asked = policyText(model.info.policy);
  const summary = model.read("summary", {}, (ask) => ask("GET", "summary"));
  return h("section.card", { "aria-label": "Policy" },
    h("header", {},
      h("div", {}, h("h2", {}, "Decision policy"),
        h("p.hint", {}, asked ? `It asks for ${asked}.` : "There is none: each category's threshold is set for the best F1.")),
      editButton("Change", () => changePolicy(model))),
    panel(summary, ({ f1, outcome }) => f1 !== null && [
      h("dl.figures", {}, figure("F1", percent(f1, 1)), outcome && [
        figure("Precision", percent(outcome.precision, 1)),
        figure("Texts tagged", percent(outcome.coverage, 1)),
        figure("For review", percent(outcome.review, 1)),
      ]),
      h("p.hint", {}, "Cross-validated, by the default method."),
      outcome?.is_met === false && h("p.message.warning", {}, "The examples do not show that this precision can be met."),
    ]));
}

function changePolicy(model) {
  const { single_label, precision } = model.info.policy;
  const form = { single_label, precision: precision ? asPercent(precision) : "" };
  return askToEdit({
    title: "Decision policy", action: "Save",
    body: () => [
      h("label.choice", {}, h("input", { type: "checkbox", checked: form.single_label, onchange: (event) => (form.single_label = event.target.checked) }),
        "At most one category for a text"),
      field("Least precision, in percent", "A text whose best guess misses it is for review",
        h("input", { inputmode: "decimal", placeholder: "None", ...bound(form, "precision") })),
    ],
    async submit() {
      const typed = form.precision.replace("%", "").trim();
      if (typed && !(/^\d+(\.\d+)?$/.test(typed) && typed >= 1 && typed < 100)) {
        throw new Error(`“${typed}” is not a percentage from 1 up to below 100, such as 95.`);
      }
      await model.edit("PUT", "policy", { single_label: form.single_label, precision: typed ? Number((typed / 100).toFixed(6)) : null });
      tell("Policy saved. It is in force now.");
    },
  });
}
