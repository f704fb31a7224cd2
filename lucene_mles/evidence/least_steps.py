"""The least change to a category's weights that moves each of some texts as far as it needs.

Texts that share words move each other, so their steps are found together, by Hildreth's coordinate
ascent on the dual problem. Steps found one by one, and then added, would overshoot.
"""

from typing import NamedTuple

import numpy as np

from lucene_mles.core.compiled import kernel

# Log-odds spent on undoing other texts' steps. Texts that need more are too alike to be told apart.
MOST_COUNTERED = 30.0
TOLERANCE, MOST_SWEEPS = 0.02, 1000


class Needs(NamedTuple):
    """For each text, the log-odds by which categories must move in the direction of their `signs`.

    A negative amount is what the text can spare.
    """

    indptr: np.ndarray
    categories: np.ndarray
    signs: np.ndarray
    amounts: np.ndarray


@kernel
def least_steps(
    cosines: np.ndarray, ends: np.ndarray, texts: np.ndarray, signs: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's step, along its sign; and whether it gave way to a later text that is too alike.

    Entries are grouped by category, at `ends`. `texts` number the rows of `cosines`, oldest first.
    """
    steps, moved = np.zeros(len(texts)), np.zeros(len(texts))
    gave_way = np.zeros(len(texts), np.bool_)
    for category in range(len(ends) - 1):
        start, stop = ends[category], ends[category + 1]
        for _ in range(MOST_SWEEPS):
            is_settled = True
            for entry in range(start, stop):
                lack = -np.inf if gave_way[entry] else amounts[entry] - moved[entry]
                change = max(lack, -steps[entry])
                if abs(change) < TOLERANCE:
                    continue
                steps[entry] += change
                is_settled, rival, hardest = False, entry, 0.0
                for other in range(start, stop):
                    pull = signs[entry] * signs[other] * cosines[texts[entry], texts[other]]
                    moved[other] += change * pull
                    if steps[other] * pull < hardest:
                        rival, hardest = other, steps[other] * pull
                if change > 0 and steps[entry] > max(amounts[entry], 0) + MOST_COUNTERED:
                    gave_way[rival if texts[rival] < texts[entry] else entry] = True
            if is_settled:
                break
    return steps, gave_way
