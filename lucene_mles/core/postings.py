"""A sparse term-by-column matrix, and the one kernel that multiplies queries by it."""

import math
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.core.intrinsics import STRIP, prefetch, sum_strips
from lucene_mles.core.ragged import Rows

# A term in more than one column in this many is stored densely: adding a whole row with vector
# instructions is then quicker than scattering its entries.
DENSE_SHARE = 8
FEWEST_DENSE = 3
# Dense rows that are wider than this outgrow the processor's cache. So all queries take their turn
# at a tile of so many strips before the next is fetched.
WIDEST_WHOLE, TILE = 1024, 4


class Postings(NamedTuple):
    """A term's entries are its sparse row, or else row `dense_rows[term]` of `dense`.

    That is strips x rows x `STRIP` columns. The last overlaps the one before, to end at `width`.
    """

    indptr: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    dense_rows: np.ndarray
    dense: np.ndarray
    width: int

    @classmethod
    def invert(cls, vectors: Rows, terms: int) -> "Postings":
        """From one row of (term, weight) per column."""
        lengths = ragged.occurrences(vectors.indices, terms)
        is_dense = (lengths > max(vectors.size // DENSE_SHARE, FEWEST_DENSE)) & (
            vectors.size >= STRIP
        )
        dense_rows = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)
        indptr = np.zeros(terms + 1, np.int64)
        np.cumsum(np.where(is_dense, 0, lengths), out=indptr[1:])
        postings = cls(
            indptr,
            np.empty(indptr[-1], np.int32),
            np.empty(indptr[-1], np.float32),
            dense_rows,
            _aligned_zeros((-(-vectors.size // STRIP), int(is_dense.sum()), STRIP)),
            vectors.size,
        )
        _fill(vectors.indptr, vectors.indices, np.asarray(vectors.values, np.float32), *postings)
        return postings

    def multiply(self, queries: Rows) -> np.ndarray:
        """Queries x columns, dense: the caller keeps the number of queries small."""
        return multiply(*queries, *self)

    def column(self, terms: np.ndarray, column: int) -> np.ndarray:
        """One column's weight for each of these terms."""
        return _column(terms, column, *self)


def _aligned_zeros(shape: tuple[int, int, int]) -> np.ndarray:
    """They begin with a line of the processor's cache."""
    spare = np.zeros(math.prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: math.prod(shape)].reshape(shape)


@kernel
def _column(
    terms: np.ndarray,
    column: int,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    dense_rows: np.ndarray,
    dense: np.ndarray,
    width: int,
) -> np.ndarray:
    found, strip = np.zeros(len(terms)), column // STRIP
    for place, term in enumerate(terms):
        if term < len(dense_rows) and dense_rows[term] >= 0:
            found[place] = dense[
                strip, dense_rows[term], column - min(strip * STRIP, width - STRIP)
            ]
        elif term < len(dense_rows):
            for at in range(starts[term], starts[term + 1]):
                found[place] += weights[at] * (columns[at] == column)
    return found


@kernel
def _fill(
    indptr: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    dense_rows: np.ndarray,
    dense: np.ndarray,
    width: int,
) -> None:
    free = starts.copy()
    for column in range(len(indptr) - 1):
        for entry in range(indptr[column], indptr[column + 1]):
            term = terms[entry]
            if dense_rows[term] >= 0:
                if column // STRIP < len(dense) - 1:
                    dense[column // STRIP, dense_rows[term], column % STRIP] = values[entry]
                if column >= width - STRIP:
                    dense[-1, dense_rows[term], column - width] = values[entry]
            else:
                columns[free[term]] = column
                weights[free[term]] = values[entry]
                free[term] += 1


@fast_kernel
def multiply(
    indptr: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    dense_rows: np.ndarray,
    dense: np.ndarray,
    width: int,
) -> np.ndarray:
    """Each query's terms are first sorted into dense and sparse ones, without a branch, so that
    their postings are on the way from memory together."""
    queries, (strips, rows, _) = len(indptr) - 1, dense.shape
    if not len(dense_rows):
        return np.zeros((queries, width), np.float32)
    together, tile = (max(queries, 1), TILE) if width > WIDEST_WHOLE else (1, max(strips, 1))
    room, sums = 0, np.empty((queries, width), np.float32)
    for first in range(0, queries, together):
        room = max(room, indptr[first + together] - indptr[first])
    offsets, scales = np.empty(room + 1, np.int64), np.empty(room + 1, np.float32)
    spans, factors = np.empty((room + 1, 2), np.int64), np.empty(room + 1, np.float32)
    ends = np.zeros((together + 1, 2), np.int64)
    for first in range(0, queries, together):
        full = sparse = uint64(0)
        for query in range(together):
            for entry in range(uint64(indptr[first + query]), uint64(indptr[first + query + 1])):
                is_known = terms[entry] < len(dense_rows)
                term = uint64(terms[entry] if is_known else 0)
                row, start, stop = dense_rows[term], starts[term], starts[term + uint64(1)]
                prefetch(columns, start)
                prefetch(weights, start)
                offsets[full], spans[sparse, 0], spans[sparse, 1] = row * STRIP, start, stop
                scales[full] = factors[sparse] = values[entry]
                full += uint64(is_known & (row >= 0))
                sparse += uint64(is_known & (stop > start))
            ends[query + 1, 0], ends[query + 1, 1] = full, sparse
        for column in range(width if width < STRIP else 0):
            sums[first, column] = 0
        for left in range(0, strips if width >= STRIP else 0, tile):
            for query in range(together):
                own, at = (ends[query, 0], ends[query + 1, 0]), (first + query) * width
                for strip in range(left, min(left + tile, strips)):
                    place = at + min(strip * STRIP, width - STRIP)
                    sum_strips(sums, place, dense, strip * rows * STRIP, offsets, scales, own)
        for query in range(together):
            line = uint64(first + query)
            for each in range(uint64(ends[query, 1]), uint64(ends[query + 1, 1])):
                factor = factors[each]
                for entry in range(uint64(spans[each, 0]), uint64(spans[each, 1])):
                    sums[line, uint64(columns[entry])] += factor * weights[entry]
    return sums
