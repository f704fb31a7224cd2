"""SCut: the threshold with the best F1."""

from typing import NamedTuple

import numpy as np

from lucene_mles.core.compiled import kernel

INSET = 0.1  # How far a threshold keeps from the evidence on either side, where there is room.


class Cut(NamedTuple):
    threshold: float
    f1: float


def best_cut(
    evidence: np.ndarray, truth: np.ndarray, positives: int, near: float = 0, cost: float = 1
) -> Cut:
    """Of the thresholds with the best F1, the nearest to `near`: a wide gap does not say where.

    `positives` includes the true pairs that are not listed. Each wrong pair counts `cost` times.
    No right answer gives F1 = 0.
    """
    lowest = np.min(evidence[truth], initial=np.inf)
    contenders = np.flatnonzero(evidence >= lowest)
    order = contenders[np.argsort(-evidence[contenders])]
    descending = np.append(evidence[order], np.max(evidence[evidence < lowest], initial=-np.inf))
    return Cut(
        *_sweep(
            descending.astype(np.float64), truth[order], int(positives), float(near), float(cost)
        )
    )


@kernel
def _sweep(
    descending: np.ndarray, truth: np.ndarray, positives: int, near: float, cost: float
) -> tuple[float, float]:
    threshold, best, right = near, 0.0, 0
    for place in range(len(truth)):
        right += truth[place]
        above, below = descending[place], descending[place + 1]
        f1 = 2 * right / (right + cost * (place + 1 - right) + positives)
        inset = min((above - below) / 2, INSET)
        nearest = min(max(near, below + inset), above - inset)
        is_better = f1 > best or (f1 == best and abs(nearest - near) < abs(threshold - near))
        if below < above and right and is_better:
            threshold, best = nearest, f1
    return threshold, best
