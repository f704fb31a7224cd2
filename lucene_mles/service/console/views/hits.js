// One category of an answer: its tick, its score and its threshold.

import { h } from "../dom.js";

export const isVetoed = (why) => why.rules.some((found) => found.effect === "veto");

/** As many as tell the score from the threshold. */
const digits = ({ score, threshold }) => [2, 3, 4, 5, 6].find((n) => score.toFixed(n) !== threshold.toFixed(n)) ?? 2;

/** `verdict` is cross-validation's, where that was an error. */
export function hit(why, { isTicked, isSelected, isForReview, verdict, ontick, onselect }) {
  const onchange = (event) => ontick(event.target.checked);
  return h(`li.${why.assigned ? "assigned" : ""}`, { key: why.id },
    h("input", { type: "checkbox", checked: isTicked, onchange, "aria-label": `${why.label} is right` }),
    h("button", { type: "button", onclick: onselect, title: `${why.label}\n${why.id}`, "aria-pressed": isSelected },
      h("span.name", {}, h("bdi", {}, why.label),
        verdict ? h("span.badge.warning", { title: "In cross-validation" }, verdict) : why.assigned && h("span.badge.good", {}, "assigned"),
        isForReview && h("span.badge.warning", {}, "for review"),
        isVetoed(why) ? h("span.badge.bad", {}, "vetoed") : why.rules.length > 0 && h("span.badge", {}, "rule")),
      h("span.amount", {}, why.score.toFixed(digits(why)), h("small", {}, ` / ${why.threshold.toFixed(digits(why))}`)),
      h("span.bar", {}, h("span", { style: { width: `${100 * why.score}%` } }),
        h("i", { style: { left: `${100 * why.threshold}%` } }))));
}
