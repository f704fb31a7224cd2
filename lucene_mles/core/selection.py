"""Kernels that pick the best few of many. Of equal values, the earlier wins."""

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.core.ragged import Rows


@kernel
def best_places(values: np.ndarray, count: int, floor: float, places: np.ndarray) -> int:
    """Fill `places` with those of the best `count` values above `floor`, in order of place.

    `places` has room for all values. Returns how many were chosen. The cut is found by bisection,
    whose counting passes are vectorised; a heap's branches cost several times as much.
    """
    low, high, above = np.float32(floor), np.float32(floor), 0
    size = len(values)
    if size > 16 * count:  # No fewer than `count` values reach the least of `count` maxima.
        stride, least = size // count, np.float32(np.inf)
        for start in range(0, stride * count, stride):
            most = values[start]
            for place in range(start, start + stride):
                most = max(most, values[uint64(place)])
            least = min(least, most)
        low = max(low, np.nextafter(least, np.float32(-np.inf)))
    bottom = np.float32(np.inf)
    for place in range(size):
        places[uint64(above)] = place
        above += values[place] > low
    if above <= count:
        return above
    pool = np.empty(above, np.float32)
    for entry in range(above):
        pool[entry] = values[uint64(places[entry])]
        high, bottom = max(high, pool[entry]), min(bottom, pool[entry])
    low, over_high = np.nextafter(bottom, np.float32(-np.inf)), 0
    while over_high < count:
        middle = low * np.float32(0.5) + high * np.float32(0.5)
        if not low < middle < high:
            break
        over = 0
        for entry in range(above):
            over += pool[entry] > middle
        if over > count:
            low = middle
        else:
            high, over_high = middle, over
    chosen, ties = 0, count - over_high
    for entry in range(above):
        is_tie = (low < pool[entry]) & (pool[entry] <= high) & (ties > 0)
        ties -= is_tie
        places[uint64(chosen)] = places[entry]
        chosen += is_tie | (pool[entry] > high)
    return chosen


def best_entries(rows: Rows, count: int, floor: float = 0.0) -> Rows:
    """The best `count` entries above `floor` of each row."""
    return Rows(*keep_best(*rows, count, floor))


@kernel
def keep_best(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, count: int, floor: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ends = np.zeros_like(indptr)
    best_indices, best_values = np.empty_like(indices), np.empty_like(values)
    places = np.empty(len(values) + 1, np.int32)
    for row in range(len(indptr) - 1):
        start, end = indptr[row], ends[row]
        chosen = best_places(values[start : indptr[row + 1]], count, floor, places)
        for entry in range(chosen):
            best_indices[uint64(end + entry)] = indices[uint64(start + places[entry])]
            best_values[uint64(end + entry)] = values[uint64(start + places[entry])]
        ends[row + 1] = end + chosen
    return ends, best_indices[: ends[-1]], best_values[: ends[-1]]
