"""Rows of unequal length in flat arrays: SciPy's CSR layout, without its cost per object."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Rows(NamedTuple):
    """Row i is `indices[indptr[i]:indptr[i + 1]]` (int32), with the same slice of `values`."""

    indptr: np.ndarray  # int64
    indices: np.ndarray
    values: np.ndarray

    @property
    def size(self) -> int:
        return len(self.indptr) - 1

    def row(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(self.indptr[number], self.indptr[number + 1])
        return self.indices[span], self.values[span]

    def to_csr(self, columns: int) -> "csr_array":
        """A view that shares this memory: SciPy operations that sort in place need a copy."""
        from scipy.sparse import csr_array

        indptr = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return csr_array((self.values, self.indices, indptr), shape=(self.size, columns))

    @classmethod
    def from_csr(cls, matrix: "csr_array") -> "Rows":
        indices = matrix.indices.astype(np.int32, copy=False)
        return cls(matrix.indptr.astype(np.int64), indices, matrix.data)

    @classmethod
    def of(cls, rows: Sequence[tuple[np.ndarray, np.ndarray]], dtype: type) -> "Rows":
        """From one (indices, values) pair per row."""
        return cls(
            offsets([len(indices) for indices, _ in rows]),
            np.concatenate([np.empty(0, np.int32), *(indices for indices, _ in rows)]),
            np.concatenate([np.empty(0, dtype), *(values for _, values in rows)]),
        )


# Any named tuple of an `indptr` followed by arrays of one entry each.
Ragged = TypeVar("Ragged", bound=tuple)


def offsets(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """The `indptr` of rows with these lengths."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def row_numbers(indptr: np.ndarray) -> np.ndarray:
    """The row of each entry."""
    return np.repeat(np.arange(len(indptr) - 1, dtype=np.int32), np.diff(indptr))


def span(rows: Ragged, start: int, stop: int) -> Ragged:
    """Consecutive rows, as views."""
    indptr = rows[0][start : stop + 1]
    return type(rows)(indptr - indptr[0], *(part[indptr[0] : indptr[-1]] for part in rows[1:]))


def take(rows: Ragged, numbers: np.ndarray) -> Ragged:
    """The given rows, in the given order."""
    starts = rows[0][numbers]
    lengths = rows[0][numbers + 1] - starts
    indptr = offsets(lengths)
    entries = np.repeat(starts - indptr[:-1], lengths) + np.arange(indptr[-1])
    return type(rows)(indptr, *(part[entries] for part in rows[1:]))


def keep(rows: Ragged, wanted: np.ndarray) -> Ragged:
    """The same rows with only the entries where `wanted` is true."""
    return type(rows)(offsets(wanted)[rows[0]], *(part[wanted] for part in rows[1:]))


def stack(blocks: Sequence[Ragged]) -> Ragged:
    """The rows of one or more blocks, one block after another."""
    if len(blocks) == 1:
        return blocks[0]
    indptrs, *parts = zip(*blocks, strict=True)
    indptr = offsets(np.concatenate([np.diff(indptr) for indptr in indptrs]))
    return type(blocks[0])(indptr, *map(np.concatenate, parts))
