"""SCut: the threshold with the best F1."""

from typing import NamedTuple

import numpy as np

from lucene_mles.core.compiled import kernel

OUTER_GAP = 0.1  # How far below the lowest evidence a threshold goes that admits everything.


class Cut(NamedTuple):
    threshold: float
    f1: float


def best_cut(evidence: np.ndarray, truth: np.ndarray, positives: int) -> Cut:
    """`positives` includes the true pairs that are not listed. No right answer gives F1 = 0."""
    contenders = np.flatnonzero(evidence >= np.min(evidence[truth], initial=np.inf) - 1)
    order = contenders[np.argsort(-evidence[contenders])]
    return Cut(*sweep(evidence[order].astype(np.float64), truth[order], int(positives)))


@kernel
def sweep(descending: np.ndarray, truth: np.ndarray, positives: int) -> tuple[float, float]:
    """The best threshold, midway between two neighbouring values, and its F1."""
    threshold, best, right = 0.0, 0.0, 0
    for place in range(len(descending)):
        right += truth[place]
        is_last = place + 1 == len(descending)
        below = descending[place] - 2 * OUTER_GAP if is_last else descending[place + 1]
        f1 = 2 * right / (place + 1 + positives)
        if below < descending[place] and f1 > best:
            threshold, best = max((descending[place] + below) / 2, descending[place] - 1), f1
    return threshold, best
