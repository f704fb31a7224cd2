"""The stored out-of-fold evidence under the current rules and labels, and thresholds from it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.options import Variant
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import Ruled, apply_rules, boost
from lucene_mles.decision.methods import thresholding_of
from lucene_mles.decision.thresholds import (
    Thresholds,
    fit_categories,
    fit_shared,
    shared_thresholds,
)
from lucene_mles.model.commit import Commit
from lucene_mles.rules.matcher import Matcher, compile_rules


class HeldOutAnswers(NamedTuple):
    """One row per example that has out-of-fold evidence."""

    slots: np.ndarray
    labels: Rows
    ruled: Ruled
    truth: np.ndarray  # For each entry of `ruled`.

    def assigned(self, thresholds: Thresholds) -> np.ndarray:
        """For each entry of `ruled`."""
        return boost(*self.ruled[1:], thresholds.levels, thresholds.strengths)[1]


class OutOfFold:
    """For some categories, or all. Their rules are matched once, for every variant."""

    def __init__(self, model: Commit, categories: Collection[str] | None = None) -> None:
        self._model, wanted = model, model.numbers if categories is None else categories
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
        return HeldOutAnswers(slots, labels, ruled, ragged.look_up(labels, Rows(*ruled[:3])) > 0)


def with_all_thresholds(model: Commit) -> Commit:
    """First those that categories of each size share, which are fitted without rules."""
    thresholds, labels, none = {}, model.examples.labels, np.empty(0, np.float32)
    for variant, (is_scored, candidates) in model.held_out.items():
        truth = ragged.look_up(labels, candidates) > 0
        held = labels.indices[np.repeat(is_scored, np.diff(labels.indptr))]
        positives = np.bincount(held, minlength=len(model.categories))
        shared = fit_shared(
            thresholding_of(variant), *candidates[1:], truth, positives, model.sizes
        )
        thresholds[variant] = Thresholds(shared, none, none)
    return with_thresholds(replace(model, thresholds=thresholds), model.numbers)


def with_thresholds(model: Commit, categories: Collection[str]) -> Commit:
    """With these categories' thresholds and strengths fitted anew. New ones must be among them."""
    size, rules = len(model.categories), model.rules_in_force.rules
    if not categories and all(len(each.levels) == size for each in model.thresholds.values()):
        return model
    strengths = {model.numbers[id]: rules[id].strength if id in rules else 0.0 for id in categories}
    out_of_fold, thresholds = OutOfFold(model, categories), {}
    for variant, old in model.thresholds.items():
        _, labels, ruled, truth = out_of_fold.answers(variant)
        positives = np.bincount(labels.indices, minlength=size)
        priors = shared_thresholds(old.shared, model.sizes)
        fitted = fit_categories(
            thresholding_of(variant), ruled, truth, positives, labels.size, priors, strengths
        )
        arrays = [np.pad(each, (0, size - len(each))) for each in (old.levels, old.strengths)]
        arrays[0][list(strengths)], arrays[1][list(strengths)] = fitted
        thresholds[variant] = Thresholds(old.shared, *arrays)
    return replace(model, thresholds=thresholds)
