"""The measures, from hits and true labels as arrays. `docs/evaluation.md` defines each."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import HitRows

CALIBRATION_EDGES = np.linspace(0.1, 1, 10)


class Averages(msgspec.Struct, frozen=True):
    precision: float
    recall: float
    f1: float
    accuracy: float
    roc_area: float


class Measures(msgspec.Struct, frozen=True):
    documents: int
    labelled_documents: int
    micro: Averages
    macro: Averages
    pooled_bep: float
    per_category_bep: float
    map: float
    p_at_1: float
    p_at_3: float
    p_at_5: float
    f1_at_5: float
    ndcg: float
    ndcg_at_5: float
    calibration_error: float
    coverage: float


class Tally(NamedTuple):
    """Documents per category, or in all."""

    true: np.ndarray
    assigned: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, hits: HitRows, truth: Rows, categories: int) -> "Tally":
        counted = (
            truth.indices,
            hits.categories[hits.assigned],
            hits.categories[hits.assigned & is_right(hits, truth)],
        )
        return cls(*(np.bincount(each, minlength=categories) for each in counted))

    def pooled(self) -> "Tally":
        return Tally(*(each.sum(keepdims=True) for each in self))

    @property
    def precision(self) -> np.ndarray:
        return self.right / np.maximum(self.assigned, 1)

    @property
    def recall(self) -> np.ndarray:
        return self.right / np.maximum(self.true, 1)

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.right / np.maximum(self.true + self.assigned, 1)


class CalibrationBins(NamedTuple):
    pairs: np.ndarray
    mean_scores: np.ndarray
    right_shares: np.ndarray


class CoveragePoint(NamedTuple):
    """If the best guess were assigned wherever it has this score or more."""

    coverage: float
    precision: float
    score: float


def by_coverage(hits: HitRows, truth: Rows, coverages: Sequence[float]) -> list[CoveragePoint]:
    """At the highest scores that reach these coverages, or as near as any comes."""
    firsts = hits.indptr[:-1][np.diff(hits.indptr) > 0]
    firsts = firsts[np.argsort(-hits.scores[firsts], kind="stable")]
    scores, right = hits.scores[firsts], np.cumsum(is_right(hits, truth)[firsts])
    if not len(scores):
        return []
    wanted = np.ceil(np.round(np.array(coverages) * hits.size, 6)).astype(int).clip(1, len(scores))
    counts = np.unique(np.searchsorted(-scores, -scores[wanted - 1], "right"))
    columns = counts / hits.size, right[counts - 1] / counts, scores[counts - 1]
    return list(map(CoveragePoint, *(each.tolist() for each in columns)))


def is_right(hits: HitRows, truth: Rows) -> np.ndarray:
    return ragged.look_up(truth, Rows(*hits[:3])) > 0


def measure(hits: HitRows, truth: Rows, categories: int) -> Measures:
    """`hits` are rankings; a category that one leaves out ties with all such, below the rest."""
    right, documents = is_right(hits, truth), truth.size
    tally = Tally.of(hits, truth, categories)
    pooled, present = tally.pooled(), tally.true + tally.assigned > 0
    found, areas = _ranked(hits.categories, hits.scores, right, tally.true, documents)
    found_pooled, area = _ranked(
        np.zeros_like(hits.categories), hits.scores, right, pooled.true, documents * categories
    )
    bins = calibration(hits.scores, right)
    return Measures(
        documents=documents,
        labelled_documents=int((np.diff(truth.indptr) > 0).sum()),
        micro=_averages(pooled, documents * categories, area),
        macro=_averages(Tally(*(each[present] for each in tally)), documents, areas),
        pooled_bep=float(found_pooled.sum() / max(len(truth.indices), 1)),
        per_category_bep=float(found.sum() / max(len(truth.indices), 1)),
        calibration_error=float(
            bins.pairs @ np.abs(bins.mean_scores - bins.right_shares) / max(bins.pairs.sum(), 1)
        ),
        coverage=len(np.unique(ragged.row_numbers(hits.indptr)[hits.assigned])) / max(documents, 1),
        **_by_document(hits, right, np.diff(truth.indptr)),
    )


def calibration(scores: np.ndarray, right: np.ndarray) -> CalibrationBins:
    """Scores above 0.1, in bins a tenth wide."""
    counted = scores > CALIBRATION_EDGES[0]
    pairs, total, correct = (
        np.histogram(scores[counted], CALIBRATION_EDGES, weights=weights)[0]
        for weights in (None, scores[counted], right[counted].astype(float))
    )
    return CalibrationBins(pairs, total / np.maximum(pairs, 1), correct / np.maximum(pairs, 1))


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0


def _averages(tally: Tally, decisions: int, areas: np.ndarray) -> Averages:
    accuracy = 1 - (tally.true + tally.assigned - 2 * tally.right) / max(decisions, 1)
    return Averages(*map(_mean, (tally.precision, tally.recall, tally.f1, accuracy, areas)))


def _ranked(
    groups: np.ndarray, scores: np.ndarray, right: np.ndarray, true: np.ndarray, pairs: int
) -> tuple[np.ndarray, np.ndarray]:
    """Per group, the right pairs among its `true` best; and the ROC areas that are defined.

    Equal scores count as they would on average in a random order.
    """
    order = np.lexsort((-scores, groups))
    groups, scores = groups[order], scores[order]
    starts = np.flatnonzero((np.diff(groups, prepend=-1) != 0) | (np.diff(scores, prepend=-1) != 0))
    group, tied = groups[starts], np.diff(starts, append=len(order))
    right_before = ragged.offsets(right[order])
    right_tied = right_before[starts + tied] - right_before[starts]
    firsts = np.searchsorted(groups, group)
    above, right_above = starts - firsts, right_before[starts] - right_before[firsts]

    def per_group(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, values, len(true))

    found = per_group(right_tied * np.clip((true[group] - above) / tied, 0, 1))
    false = pairs - true
    false_below = false[group] - (above - right_above) - (tied - right_tied) / 2
    unlisted = (true - per_group(right_tied)) * (false - per_group(tied - right_tied))
    defined = (true > 0) & (false > 0)
    wins = per_group(right_tied * false_below) + unlisted / 2
    return found, wins[defined] / true[defined] / false[defined]


def _by_document(hits: HitRows, right: np.ndarray, true: np.ndarray) -> dict[str, float]:
    """Ranking measures, averaged over the documents that have a label."""
    labelled = true > 0
    documents = ragged.row_numbers(hits.indptr)[right]
    ranks = np.flatnonzero(right) - hits.indptr[documents] + 1
    found_so_far = np.arange(len(ranks)) - np.searchsorted(documents, documents) + 1
    true = true[labelled]
    ideal = np.cumsum(1 / np.log2(np.arange(true.max(initial=0)) + 2))

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(documents, values, len(labelled))[labelled]

    gains, listed = 1 / np.log2(ranks + 1), np.minimum(np.diff(hits.indptr)[labelled], 5)
    return {
        "map": _mean(total(found_so_far / ranks) / true),
        **{f"p_at_{k}": _mean(total(ranks <= k) / k) for k in (1, 3, 5)},
        "f1_at_5": _mean(2 * total(ranks <= 5) / (listed + true)),
        "ndcg": _mean(total(gains) / ideal[true - 1]),
        "ndcg_at_5": _mean(total(gains * (ranks <= 5)) / ideal[np.minimum(true, 5) - 1]),
    }
