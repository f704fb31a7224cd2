"""Each category's threshold and rule strength, from out-of-fold evidence.

SCut alone overfits a category with three examples, and one threshold for all starves it. So its
SCut is shrunk towards a threshold shared by categories of its size.
"""

from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core.ragged import offsets
from lucene_mles.decision.hits import Ruled
from lucene_mles.decision.policy import NO_POLICY, Policy
from lucene_mles.decision.scut import INSET, best_cut
from lucene_mles.evidence.method import Scale, Thresholding

# Of equally good strengths, and without evidence, the first is taken. Odds need a stronger push.
STRENGTHS = (1.0, 0.5, 2.0, 0.25, 3.0, 0.1)
ODDS_STRENGTHS = (3.0, 2.0, 1.0, 0.5, 0.25, 0.1)
HALF_RARE = 20  # The size at which a category gets half of the rare categories' shift.
SHIFTS = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -6, -8, -10])
MACRO_WEIGHT = 0.15  # What macro-F1 counts for beside micro-F1, in choosing that shift.
MISSED_WITHOUT_RIVALS = 0.05
FEWEST_TO_FIT = 30
HIGHEST_SHARE = float(np.log(0.99))  # Rescaling needs a threshold below 1.
WIDEST = 25.0


class Thresholds(msgspec.Struct, frozen=True):
    """Per category. A strength of 0 goes with no rule.

    `levels` give the best F1, and scores are scaled by them under any policy. They also decide,
    unless the policy has a precision: then `precise` holds `assigning` and `reviewing`.
    """

    shared: tuple[float, float]  # The threshold of a large category, and a rare one's shift.
    levels: np.ndarray
    strengths: np.ndarray
    policy: Policy = NO_POLICY
    precise: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def assigning(self) -> np.ndarray:
        return self.levels if self.precise is None else self.precise[0]

    @property
    def reviewing(self) -> np.ndarray:
        """What the best guess of a text with no category must reach, for it to be for review."""
        return self.levels if self.precise is None else self.precise[1]


def shared_thresholds(shared: tuple[float, float], sizes: np.ndarray) -> np.ndarray:
    return shared[0] + shared[1] * HALF_RARE / (HALF_RARE + sizes)


def fit_shared(
    thresholding: Thresholding,
    categories: np.ndarray,
    evidence: np.ndarray,
    truth: np.ndarray,
    positives: np.ndarray,
    sizes: np.ndarray,
) -> tuple[float, float]:
    """`positives` counts each category's held-out examples, whether or not it was a candidate."""
    if truth.sum() < FEWEST_TO_FIT:
        return thresholding.default, 0.0
    overall = best_cut(evidence, truth, positives.sum(), thresholding.default).threshold
    step = 0.05 if thresholding.scale == Scale.RELATIVE else 0.2
    near = evidence > overall + step * (SHIFTS.min() - 3)
    categories, evidence, truth = categories[near], evidence[near], truth[near]

    def merit(shared: tuple[float, float]) -> float:
        passed = (
            evidence >= _clamp(shared_thresholds(shared, sizes), thresholding, False)[categories]
        )
        right = np.bincount(categories[passed & truth], minlength=len(sizes))
        counted = np.bincount(categories[passed], minlength=len(sizes)) + positives
        present = positives > 0
        return (
            right.sum() / counted.sum() + MACRO_WEIGHT * (right[present] / counted[present]).mean()
        )

    grid = product(overall + step * SHIFTS[:7] / 2, step * SHIFTS)
    threshold, shift = max(grid, key=merit)
    trust = truth.sum() / (truth.sum() + FEWEST_TO_FIT)
    return float(trust * threshold + (1 - trust) * thresholding.default), float(trust * shift)


def fit_categories(
    thresholding: Thresholding,
    ruled: Ruled,
    truth: np.ndarray,
    positives: np.ndarray,
    examples: int,
    priors: np.ndarray,
    strengths: Mapping[int, float | None],
) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds and strengths for the categories in `strengths`, in its order.

    There, 0 stands for no rule and None for a strength that is to be fitted.
    """
    wanted = np.fromiter(strengths, np.int64, len(strengths))
    fitted = np.array(
        [_strengths(thresholding)[0] if each is None else each for each in strengths.values()]
    )
    thresholds = _clamp(priors[wanted], thresholding, fitted > 0)
    order = np.argsort(ruled.categories, kind="stable")
    ends = offsets(np.bincount(ruled.categories, minlength=len(priors)))
    has_right_answer = np.bincount(ruled.categories[truth], minlength=len(priors)) > 0
    for place in np.flatnonzero(has_right_answer[wanted]):
        category = wanted[place]
        own = order[ends[category] : ends[category + 1]]
        column = Column(ruled.evidence[own], ruled.log_boosts[own], ruled.included[own], truth[own])
        fit = fit_column(
            thresholding,
            column,
            positives[category],
            examples,
            priors[category],
            strengths[category],
        )
        thresholds[place], fitted[place] = fit.threshold, fit.strength
    return thresholds.astype(np.float32), fitted.astype(np.float32)


class Column(NamedTuple):
    """One category's out-of-fold candidates that no rule vetoes."""

    evidence: np.ndarray
    log_boosts: np.ndarray
    included: np.ndarray
    truth: np.ndarray


class ColumnFit(NamedTuple):
    f1: float
    threshold: float
    strength: float
    assigned: np.ndarray


def fit_column(
    thresholding: Thresholding,
    column: Column,
    positives: int,
    examples: int,
    prior: float,
    strength: float | None,
) -> ColumnFit:
    """The best strength, unless one is given, with its shrunk SCut, from held-out `examples`.

    For a category that most of them have, F1 would be best if every text got it. So the others
    count as if they were as many. If there are none, its own weakest examples show where it ends.
    """
    cost = max(positives / max(examples - positives, 1), 1)
    if positives == examples and len(column.evidence):
        prior = max(prior, float(np.quantile(column.evidence, MISSED_WITHOUT_RIVALS)) - INSET)

    def attempt(strength: float) -> ColumnFit:
        boosted = column.evidence + np.float32(strength) * column.log_boosts
        cut = best_cut(
            np.where(column.included, WIDEST, boosted), column.truth, positives, prior, cost
        )
        own = (
            positives / (positives + thresholding.shrinkage)
            if cut.f1 and positives < examples
            else 0
        )
        if column.included.any():  # Nothing is learned by moving the threshold up to them.
            highest = np.max(boosted[~column.included], initial=prior)
            cut = cut._replace(threshold=min(cut.threshold, highest + 0.1))
        threshold = float(
            _clamp(own * cut.threshold + (1 - own) * prior, thresholding, strength > 0)
        )
        assigned = column.included | (boosted >= np.float32(threshold))
        f1 = 2 * (assigned & column.truth).sum() / max(assigned.sum() + positives, 1)
        return ColumnFit(f1, threshold, strength, assigned)

    if strength is not None:
        return attempt(strength)
    tried = _strengths(thresholding)[: None if column.log_boosts.any() else 1]
    return max(map(attempt, tried), key=lambda fit: fit.f1)


def _strengths(thresholding: Thresholding) -> tuple[float, ...]:
    return STRENGTHS if thresholding.scale == Scale.RELATIVE else ODDS_STRENGTHS


def _clamp(
    thresholds: np.ndarray | float, thresholding: Thresholding, is_boosted: np.ndarray | bool
) -> np.ndarray:
    if thresholding.scale != Scale.RELATIVE:
        return np.minimum(thresholds, WIDEST)
    return np.minimum(np.maximum(thresholds, -8), np.where(is_boosted, WIDEST, HIGHEST_SHARE))
