"""Kernels that pick the best few of many. Of equal values, the earlier wins."""

import numpy as np

from lucene_mles.core.compiled import int64, kernel, uint64
from lucene_mles.core.intrinsics import LANES, exceeding, ones, trailing_zeros
from lucene_mles.core.ragged import Rows

_TINY, _LARGEST = np.finfo(np.float32).smallest_normal, np.finfo(np.float32).max


@kernel
def best_places(values: np.ndarray, count: int, floor: float, places: np.ndarray) -> int:
    """Fill `places` with those of the best `count` values above `floor`, in order of place.

    `places` has room for all values. Returns how many were chosen. The cut is found by bisection,
    whose counting passes are vectorised; a heap's branches cost several times as much.
    """
    low = high = np.float32(floor)
    ties = 0
    if _count_above(values, low) > count:
        low, high, ties = _cut(values, count, low)
    chosen, whole = 0, len(values) - len(values) % LANES
    for start in range(0, len(values), LANES):
        bits = exceeding(values, start, low) if start < whole else _last_exceeding(values, low)
        while bits:
            place = start + int64(trailing_zeros(bits))
            bits &= bits - uint64(1)
            is_tie = values[uint64(place)] <= high
            places[uint64(chosen)] = place
            chosen += (ties > 0) | (not is_tie)
            ties -= is_tie
    return min(chosen, count)


@kernel
def _cut(values: np.ndarray, count: int, low: np.float32) -> tuple[np.float32, np.float32, int]:
    """The best are all above a high bound, and so many of those between a low one and that."""
    high, above = min(highest(values), _LARGEST), 0
    while above < count:
        # Zeros are the usual ties, and halving would take a hundred steps to close in on them.
        middle = low * np.float32(0.5) + high * np.float32(0.5)
        if low < 0 < high:
            middle = np.float32(0)
        elif high == 0:
            middle = -_TINY
        elif low < 2 * high - 1 and high < 0:
            middle = max(np.float32(2 * high - 1), -_LARGEST)
        if not low < middle < high:
            break
        over = _count_above(values, middle)
        if over > count:
            low = middle
        else:
            high, above = middle, over
    if above == count:
        return high, high, 0
    return low, high, count - above


@kernel
def highest(values: np.ndarray) -> np.float32:
    """Or 0, if that is more. Floats above zero order as their bits, which vectorises."""
    bits, top = values.view(np.int32), np.int32(0)
    for place in range(len(values)):
        top = max(top, bits[place])
    return np.int32(top).view(np.float32)


@kernel
def _count_above(values: np.ndarray, bound: np.float32) -> int:
    count = ones(_last_exceeding(values, bound))
    for start in range(0, len(values) - LANES + 1, LANES):
        count += ones(exceeding(values, start, bound))
    return count


@kernel
def _last_exceeding(values: np.ndarray, bound: np.float32) -> np.uint64:
    """`exceeding`, for the values after the last whole `LANES`."""
    size, bits = len(values), uint64(0)
    if size >= LANES:
        bits = exceeding(values, size - LANES, bound) >> uint64(LANES - size % LANES)
    for place in range(size if size < LANES else 0):
        bits |= uint64(values[place] > bound) << uint64(place)
    return bits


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
