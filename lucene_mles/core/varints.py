"""Rows of whole numbers as bytes, seven bits at a time, as Lucene writes its own."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lucene_mles.core.compiled import int64, kernel, uint64
from lucene_mles.core.ragged import offsets


def encode(indptr: np.ndarray, numbers: np.ndarray, *, as_gaps: bool) -> list[bytes]:
    """One string per row of int32. Gaps are shorter where a row ascends."""
    data, ends = _encode(indptr, numbers, as_gaps)
    return [data[start:stop].tobytes() for start, stop in pairwise(ends.tolist())]


def decode(rows: Sequence[bytes], *, as_gaps: bool) -> tuple[np.ndarray, np.ndarray]:
    """The `indptr` and the numbers. Any bytes at all give some numbers."""
    data = np.frombuffer(b"".join(rows), np.uint8)
    return _decode(data, offsets(list(map(len, rows))), as_gaps)


@kernel
def _encode(
    indptr: np.ndarray, numbers: np.ndarray, as_gaps: bool
) -> tuple[np.ndarray, np.ndarray]:
    data, ends, at = np.empty(5 * len(numbers), np.uint8), np.zeros_like(indptr), 0
    for row in range(len(indptr) - 1):
        previous = 0
        for number in numbers[indptr[row] : indptr[row + 1]]:
            rest = (number - previous) & 0xFFFFFFFF
            previous = number * as_gaps
            while rest >= 128:
                data[at] = rest & 127 | 128
                rest >>= 7
                at += 1
            data[at] = rest
            at += 1
        ends[row + 1] = at
    return data, ends


@kernel
def _decode(data: np.ndarray, ends: np.ndarray, as_gaps: bool) -> tuple[np.ndarray, np.ndarray]:
    count = 0
    for at in range(len(data)):
        count += data[at] < 128
    numbers, indptr, count = np.empty(count + 1, np.int32), np.zeros_like(ends), 0
    for row in range(len(ends) - 1):
        number = shift = 0
        for at in range(ends[row], ends[row + 1]):  # Without branches, which would be mispredicted.
            byte = int64(data[uint64(at)])
            goes_on = byte >> 7
            number += (byte & 127) << shift
            numbers[uint64(count)] = number
            count += 1 - goes_on
            shift = (shift + 7) & 63 & -goes_on
            number &= -(goes_on | as_gaps)
        indptr[row + 1] = count
    return indptr, numbers[:count]
