"""Rows of unequal length in flat arrays: SciPy's CSR layout, without its cost per object."""

import weakref
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from operator import call, is_
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from lucene_mles.core.compiled import kernel, uint64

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

    def transposed(self, columns: int) -> "Rows":
        return Rows.from_csr(self.to_csr(columns).T.tocsr())

    @classmethod
    def from_csr(cls, matrix: "csr_array") -> "Rows":
        indices = matrix.indices.astype(np.int32, copy=False)
        return cls(matrix.indptr.astype(np.int64), indices, matrix.data)

    @classmethod
    def of_sets(cls, rows: Sequence[Sequence[int]]) -> "Rows":
        """From each row's indices; every value is 1."""
        indices = np.array([index for row in rows for index in row], np.int32)
        return cls(offsets(list(map(len, rows))), indices, np.ones(len(indices), np.int8))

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


def replace_rows(rows: Ragged, numbers: np.ndarray, new: Ragged, size: int) -> Ragged:
    """`size` rows: `new` at the ascending `numbers`, the others as they were or else empty."""
    rows, pieces, start = padded(rows, size), [], 0
    breaks = np.flatnonzero(np.diff(numbers, prepend=-2, append=size + 1) > 1).tolist()
    for first, last in pairwise(breaks):
        pieces += [span(rows, start, numbers[first]), span(new, first, last)]
        start = numbers[last - 1] + 1
    return stack([*pieces, span(rows, start, size)])


def padded(rows: Ragged, size: int) -> Ragged:
    """With empty rows added, up to `size`."""
    return type(rows)(np.pad(rows[0], (0, size + 1 - len(rows[0])), "edge"), *rows[1:])


def spread(rows: Ragged, numbers: np.ndarray, size: int) -> Ragged:
    """`size` rows: these at `numbers`, and the others empty."""
    places = np.full(size, len(numbers))
    places[numbers] = np.arange(len(numbers))
    return take(padded(rows, len(numbers) + 1), places)


def look_up(table: Rows, wanted: Rows) -> np.ndarray:
    """For each entry of `wanted`, the value of its index in the same row of `table`, or 0."""
    keys, held = (
        row_numbers(rows.indptr).astype(np.int64) << 32 | rows.indices for rows in (wanted, table)
    )
    order = np.argsort(held, kind="stable")
    places = np.searchsorted(held[order], keys)
    is_found = np.append(held[order], -1)[places] == keys
    values = np.zeros((len(keys), *table.values.shape[1:]), table.values.dtype)
    values[is_found] = table.values[order[places[is_found]]]
    return values


def changed_items(old: list[str], new: list[str]) -> np.ndarray:
    """The places of `new` that differ from `old`, or lie beyond it."""
    added = np.arange(len(old), len(new))
    if old is new or old == new[: len(old)]:
        return added
    return np.append(np.flatnonzero([*map(str.__ne__, old, new)]), added)


def changed_rows(old: Rows, new: Rows) -> np.ndarray:
    """The numbers of the rows that differ, of equally many. No array may ever change."""
    if old.indices is new.indices and old.values is new.values:
        return np.flatnonzero(np.diff(old.indptr) != np.diff(new.indptr))
    arrays = *old[1:], *new[1:]
    for references, ends, found in _compared.copy():
        is_same = all(map(is_, map(call, references), arrays))
        if is_same and all(map(np.array_equal, ends, (old.indptr, new.indptr))):
            return found
    found = np.flatnonzero(_differ(*old, *new))
    _compared.append((tuple(map(weakref.ref, arrays)), (old.indptr, new.indptr), found))
    return found


# Each edit asks about its large matrices three times: to answer, for records, and for postings.
_compared: deque[tuple[tuple[Any, ...], tuple[np.ndarray, ...], np.ndarray]] = deque(maxlen=16)


@kernel
def _differ(
    ends: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    other_ends: np.ndarray,
    other_indices: np.ndarray,
    other_values: np.ndarray,
) -> np.ndarray:
    found = np.empty(len(ends) - 1, np.bool_)
    for row in range(len(found)):
        at, other, length = uint64(ends[row]), uint64(other_ends[row]), ends[row + 1] - ends[row]
        differs = length != other_ends[row + 1] - other_ends[row]
        for entry in range(uint64(0 if differs else length)):
            differs |= indices[at + entry] != other_indices[other + entry]
            differs |= values[at + entry] != other_values[other + entry]
        found[row] = differs
    return found


@kernel
def occurrences(indices: np.ndarray, size: int) -> np.ndarray:
    """Of each index below `size`. NumPy's `bincount` would first copy them to 64 bits."""
    found = np.zeros(size, np.int64)
    for index in indices:
        found[uint64(index)] += 1
    return found
