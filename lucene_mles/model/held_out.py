"""The stored out-of-fold evidence under the current rules and labels, and thresholds from it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.options import Variant
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import ASSIGNED, FOR_REVIEW, Ruled, apply_rules, judge
from lucene_mles.decision.methods import thresholding_of
from lucene_mles.decision.policy import Policy, precise_thresholds, review_thresholds
from lucene_mles.decision.thresholds import (
    Thresholds,
    fit_categories,
    fit_shared,
    shared_thresholds,
)
from lucene_mles.evidence.method import Scale
from lucene_mles.model.commit import Commit
from lucene_mles.rules.matcher import Matcher, compile_rules


class HeldOutAnswers(NamedTuple):
    """One row per example that has out-of-fold evidence."""

    slots: np.ndarray
    labels: Rows
    ruled: Ruled
    truth: np.ndarray  # For each entry of `ruled`.
    scale: Scale

    def assigned(self, thresholds: Thresholds) -> np.ndarray:
        """For each entry of `ruled`."""
        return judge(self.ruled, thresholds, self.scale)[1] == ASSIGNED


class OutOfFold:
    """For some categories, or all. Their rules are matched once, for every variant.

    Under a single-label policy each category's fate hangs on the others', so all are there.
    """

    def __init__(self, model: Commit, categories: Collection[str] | None = None) -> None:
        self._model = model
        wanted = model.numbers if categories is None or model.policy.single_label else categories
        compiled = compile_rules(model.rules_in_force.only(wanted), model.analyzer)
        dictionary = model.dictionary.extended(compiled.terms)
        matcher = Matcher(compiled, dictionary, model.numbers, len(model.categories))
        self._firings, self._needs_rule = (
            matcher.match(*model.examples.batch[:2]),
            matcher.needs_rule,
        )
        self._is_wanted = np.zeros(len(model.categories), bool)
        self._is_wanted[[model.numbers[id] for id in wanted]] = True

    def answers(self, variant: Variant) -> HeldOutAnswers:
        is_scored, candidates = self._model.held_out[variant]
        slots = np.flatnonzero(is_scored)
        candidates = ragged.take(
            ragged.keep(candidates, self._is_wanted[candidates.indices]), slots
        )
        ruled = apply_rules(candidates, ragged.take(self._firings, slots), self._needs_rule)
        labels = ragged.take(self._model.examples.labels, slots)
        truth = ragged.look_up(labels, Rows(*ruled[:3])) > 0
        return HeldOutAnswers(slots, labels, ruled, truth, thresholding_of(variant).scale)


class Outcome(msgspec.Struct, frozen=True):
    """The default method under the policy, on the `examples` that are cross-validated.

    `coverage` is the share of them that get a category, and `review` the share for review.
    """

    examples: int
    precision: float | None
    recall: float
    coverage: float
    review: float
    is_met: bool


def outcome(model: Commit) -> Outcome:
    variant = Variant("blend")
    slots, labels, ruled, truth, scale = OutOfFold(model).answers(variant)
    verdicts = judge(ruled, model.thresholds[variant], scale)[1]
    right, size = truth[verdicts == ASSIGNED], max(len(slots), 1)
    precision, target = float(right.mean()) if len(right) else None, model.policy.precision
    return Outcome(
        len(slots),
        precision,
        int(right.sum()) / max(len(labels.indices), 1),
        len(np.unique(ragged.row_numbers(ruled.indptr)[verdicts == ASSIGNED])) / size,
        int((verdicts == FOR_REVIEW).sum()) / size,
        target is None or (precision or 0) >= target,
    )


def with_all_thresholds(model: Commit, policy: Policy) -> Commit:
    """First those that categories of each size share, which are fitted without rules."""
    thresholds, labels, none = {}, model.examples.labels, np.empty(0, np.float32)
    for variant, (is_scored, candidates) in model.held_out.items():
        truth = ragged.look_up(labels, candidates) > 0
        held = labels.indices[np.repeat(is_scored, np.diff(labels.indptr))]
        positives = np.bincount(held, minlength=len(model.categories))
        shared = fit_shared(
            thresholding_of(variant), *candidates[1:], truth, positives, model.sizes
        )
        thresholds[variant] = Thresholds(shared, none, none, policy)
    return with_thresholds(replace(model, thresholds=thresholds), model.numbers)


def with_thresholds(model: Commit, categories: Collection[str]) -> Commit:
    """With these categories' thresholds and strengths fitted anew. New ones must be among them.

    A precision is a promise about all categories together, so any edit renews its thresholds.
    """
    size, rules = len(model.categories), model.rules_in_force.rules
    is_complete = all(len(each.levels) == size for each in model.thresholds.values())
    is_precise = model.policy.precision is not None
    if not categories and is_complete and not is_precise:
        return model
    strengths = {model.numbers[id]: rules[id].strength if id in rules else 0.0 for id in categories}
    out_of_fold, thresholds = OutOfFold(model, None if is_precise else categories), {}
    for variant, old in model.thresholds.items():
        _, labels, ruled, truth, _ = answers = out_of_fold.answers(variant)
        positives = np.bincount(labels.indices, minlength=size)
        priors = shared_thresholds(old.shared, model.sizes)
        fitted = fit_categories(
            thresholding_of(variant), ruled, truth, positives, labels.size, priors, strengths
        )
        arrays = [np.pad(each, (0, size - len(each))) for each in (old.levels, old.strengths)]
        arrays[0][list(strengths)], arrays[1][list(strengths)] = fitted
        new = Thresholds(old.shared, arrays[0], arrays[1], old.policy)
        thresholds[variant] = _made_precise(new, answers)
    return replace(model, thresholds=thresholds)


def with_policy(model: Commit, policy: Policy) -> Commit:
    thresholds = {
        variant: msgspec.structs.replace(each, policy=policy, precise=None)
        for variant, each in model.thresholds.items()
    }
    return with_thresholds(replace(model, thresholds=thresholds), ())


def _made_precise(own: Thresholds, answers: HeldOutAnswers) -> Thresholds:
    """A sole label may go below the best F1's threshold, which spares a person that text."""
    if own.policy.precision is None:
        return own
    reviewing, ruled = review_thresholds(own.levels, answers.scale), answers.ruled
    floors = reviewing if own.policy.single_label else own.levels
    widest = msgspec.structs.replace(own, precise=(floors, reviewing))
    boosted, verdicts = judge(ruled, widest, answers.scale)
    tags = ruled.categories, np.where(ruled.included, np.inf, boosted), answers.truth
    categories, evidence, truth = (each[verdicts == ASSIGNED] for each in tags)
    assigning = precise_thresholds(categories, evidence, truth, floors, own.policy)
    return msgspec.structs.replace(own, precise=(assigning, reviewing))
