"""A sparse term-by-column matrix, and the one kernel that multiplies queries by it."""

from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import fast_kernel, int64, kernel, uint64
from lucene_mles.core.intrinsics import prefetch
from lucene_mles.core.ragged import Rows

# A term in more than one column in this many is stored densely: adding a whole row with vector
# instructions is then quicker than scattering its entries.
DENSE_SHARE = 8
FEWEST_DENSE = 6


class Postings(NamedTuple):
    """A term's entries are its sparse row, or else row `dense_rows[term]` of `dense`."""

    indptr: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    dense_rows: np.ndarray
    dense: np.ndarray

    @classmethod
    def invert(cls, vectors: Rows, terms: int) -> "Postings":
        """From one row of (term, weight) per column."""
        lengths = ragged.occurrences(vectors.indices, terms)
        is_dense = lengths > max(vectors.size // DENSE_SHARE, FEWEST_DENSE)
        dense_rows = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)
        indptr = np.zeros(terms + 1, np.int64)
        np.cumsum(np.where(is_dense, 0, lengths), out=indptr[1:])
        postings = cls(
            indptr,
            np.empty(indptr[-1], np.int32),
            np.empty(indptr[-1], np.float32),
            dense_rows,
            np.zeros((is_dense.sum(), vectors.size), np.float32),
        )
        _fill(vectors.indptr, vectors.indices, np.asarray(vectors.values, np.float32), *postings)
        return postings

    def multiply(self, queries: Rows) -> np.ndarray:
        """Queries x columns, dense: the caller keeps the number of queries small."""
        return multiply(*queries, *self)

    def column(self, terms: np.ndarray, column: int) -> np.ndarray:
        """One column's weight for each of these terms."""
        return _column(terms, column, *self)


@kernel
def _column(
    terms: np.ndarray,
    column: int,
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    dense_rows: np.ndarray,
    dense: np.ndarray,
) -> np.ndarray:
    found = np.zeros(len(terms))
    for place, term in enumerate(terms):
        if term < len(dense_rows) and dense_rows[term] >= 0:
            found[place] = dense[dense_rows[term], column]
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
) -> None:
    free = starts.copy()
    for column in range(len(indptr) - 1):
        for entry in range(indptr[column], indptr[column + 1]):
            term = terms[entry]
            if dense_rows[term] >= 0:
                dense[dense_rows[term], column] = values[entry]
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
) -> np.ndarray:
    """Each query's terms are first sorted into dense and sparse ones, without a branch, so that
    their postings are on the way from memory together."""
    width, longest = dense.shape[1], 0
    sums = np.zeros((len(indptr) - 1, width), np.float32)
    for query in range(len(sums)):
        longest = max(longest, indptr[query + 1] - indptr[query])
    places, scales = np.empty((3, longest + 4), np.int64), np.empty((2, longest + 4), np.float32)
    for query in range(len(sums) if len(dense_rows) else 0):
        full = sparse = uint64(0)
        for entry in range(uint64(indptr[query]), uint64(indptr[query + 1])):
            is_known = terms[entry] < len(dense_rows)
            term = uint64(terms[entry] if is_known else 0)
            row, start, stop = dense_rows[term], starts[term], starts[term + uint64(1)]
            prefetch(columns, start)
            prefetch(weights, start)
            places[0, full], places[1, sparse], places[2, sparse] = row, start, stop
            scales[0, full] = scales[1, sparse] = values[entry]
            full += uint64(is_known & (row >= 0))
            sparse += uint64(is_known & (stop > start))
        for spare in range(full, full + uint64(3)):
            places[0, spare], scales[0, spare] = 0, 0
        for at in range(0, int64(full), 4):
            a, b = uint64(places[0, at]), uint64(places[0, at + 1])
            c, d = uint64(places[0, at + 2]), uint64(places[0, at + 3])
            p, q, r, s = scales[0, at], scales[0, at + 1], scales[0, at + 2], scales[0, at + 3]
            for column in range(width):
                pair = p * dense[a, column] + q * dense[b, column]
                sums[query, column] += pair + r * dense[c, column] + s * dense[d, column]
        for each in range(sparse):
            value = scales[1, each]
            for place in range(uint64(places[1, each]), uint64(places[2, each])):
                sums[query, uint64(columns[place])] += value * weights[place]
    return sums
