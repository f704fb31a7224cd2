"""The points of the report's plots."""

from typing import NamedTuple

import numpy as np

from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evaluation.measures import CoveragePoint, calibration, is_right

STEPS = 200


class Curves(NamedTuple):
    """Over all (document, category) pairs."""

    precision_by_recall: list[tuple[float, float]]
    decisions: tuple[float, float]  # Recall and precision at the model's thresholds.
    calibration: list[tuple[float, float, int]]  # A bin's mean score, share right, and pairs.
    precision_by_coverage: list[CoveragePoint]  # Of each document's best guess.
    covered: tuple[float, float]  # Coverage and precision at the model's thresholds.

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Curves":
        scores, micro = evaluation.hits.scores, evaluation.measures.micro
        right = is_right(evaluation.hits, evaluation.truth)
        bins = zip(*(each.tolist() for each in calibration(scores, right)), strict=True)
        return cls(
            precision_by_recall(scores, right, len(evaluation.truth.indices)),
            (micro.recall, micro.precision),
            [(score, share, pairs) for pairs, score, share in bins if pairs],
            evaluation.by_coverage(),
            (evaluation.measures.coverage, micro.precision),
        )


def precision_by_recall(
    scores: np.ndarray, right: np.ndarray, true: int
) -> list[tuple[float, float]]:
    """At the highest threshold that reaches each step of recall."""
    if not right.any():
        return []
    ranked, ranked_right = np.sort(-scores), np.sort(-scores[right])
    cuts = np.unique(ranked_right[np.arange(STEPS + 1) * (len(ranked_right) - 1) // STEPS])
    found, listed = (np.searchsorted(each, cuts, "right") for each in (ranked_right, ranked))
    return list(zip((found / true).tolist(), (found / listed).tolist(), strict=True))
