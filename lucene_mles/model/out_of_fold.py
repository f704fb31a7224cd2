"""The stored out-of-fold evidence under the current rules and labels, and the cuts it gives."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.model.snapshot import Snapshot, Trial, policy_of
from lucene_mles.rules.matcher import Matcher, compile_rules
from lucene_mles.scoring.decision import Ruled, apply_rules
from lucene_mles.scoring.thresholds import Cuts, fit_categories, fit_shared, shared_thresholds


class Judged(NamedTuple):
    """One row per held-out example that the model still has."""

    slots: np.ndarray
    labels: Rows
    ruled: Ruled
    truth: np.ndarray  # For each entry of `ruled`.

    def assigned(self, cuts: Cuts) -> np.ndarray:
        """For each entry of `ruled`."""
        _, categories, evidence, log_boosts, included = self.ruled
        return included | (
            evidence + cuts.strengths[categories] * log_boosts >= cuts.thresholds[categories]
        )


class OutOfFold:
    """For some categories, or all. Their rules are matched once, for every variant."""

    def __init__(self, model: Snapshot, categories: Collection[str] | None = None) -> None:
        self._model = model
        if categories is None:
            matcher = model.matcher
        else:
            compiled = compile_rules(model.rules_in_force.only(categories), model.analyzer)
            dictionary = model.dictionary.extended(compiled.terms)
            matcher = Matcher(compiled, dictionary, model.numbers, len(model.categories))
        slots = model.fit.held_out
        counts = ragged.take(model.examples.counts, slots)
        self._firings = matcher.match(counts, model.examples.texts(slots))
        self._closed = matcher.closed
        self._is_wanted = np.zeros(len(model.categories), bool)
        wanted = model.numbers if categories is None else categories
        self._is_wanted[[model.numbers[id] for id in wanted]] = True

    def judge(self, variant: str) -> Judged:
        model = self._model
        rows, candidates = model.trials[variant]
        candidates = ragged.keep(candidates, self._is_wanted[candidates.indices])
        present = np.flatnonzero(model.examples.is_document[model.fit.held_out[rows]])
        rows, candidates = rows[present], ragged.take(candidates, present)
        ruled = apply_rules(candidates, ragged.take(self._firings, rows), self._closed)
        slots = model.fit.held_out[rows]
        labels = ragged.take(model.examples.labels, slots)
        return Judged(slots, labels, ruled, ragged.look_up(labels, Rows(*ruled[:3])) > 0)


def shared_cuts(model: Snapshot, variant: str, trial: Trial) -> Cuts:
    """The thresholds that categories of each size share, fitted without rules."""
    labels = ragged.take(model.examples.labels, model.fit.held_out[trial.rows])
    _, categories, evidence = trial.candidates
    truth = ragged.look_up(labels, trial.candidates) > 0
    positives = np.bincount(labels.indices, minlength=len(model.categories))
    shared = fit_shared(policy_of(variant), categories, evidence, truth, positives, model.sizes)
    return Cuts(shared, np.empty(0, np.float32), np.empty(0, np.float32))


def recut(model: Snapshot, categories: Collection[str]) -> Snapshot:
    """With these categories' thresholds and strengths fitted anew. New ones must be among them."""
    size, rules = len(model.categories), model.rules_in_force.rules
    if not categories and all(len(cuts.thresholds) == size for cuts in model.cuts.values()):
        return model
    strengths = {model.numbers[id]: rules[id].strength if id in rules else 0.0 for id in categories}
    out_of_fold, cuts = OutOfFold(model, categories), {}
    for variant, old in model.cuts.items():
        _, labels, ruled, truth = out_of_fold.judge(variant)
        positives = np.bincount(labels.indices, minlength=size)
        priors = shared_thresholds(old.shared, model.sizes)
        fitted = fit_categories(policy_of(variant), ruled, truth, positives, priors, strengths)
        arrays = [np.pad(each, (0, size - len(each))) for each in (old.thresholds, old.strengths)]
        arrays[0][list(strengths)], arrays[1][list(strengths)] = fitted
        cuts[variant] = Cuts(old.shared, *arrays)
    return replace(model, cuts=cuts)
