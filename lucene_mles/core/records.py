"""The parts that a commit is stored in, and the checks that reading them needs.

Kernels do not check their indices, so whatever reads an array for one must.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged, varints
from lucene_mles.core.packing import unpack
from lucene_mles.core.ragged import Rows

Bodies = Mapping[str, dict[int, msgspec.Raw]]  # By kind, then by number. No kind is missing.

RECORDS_PER_MATRIX = 2048  # At most, when it is first written.


class Record(NamedTuple):
    """It replaces any of its kind and number. The body is anything that `pack` takes."""

    kind: str
    number: int
    body: object


class _Block(NamedTuple):
    first: int
    indices: list[bytes]  # Varints, as gaps.
    values: np.ndarray


def row_records(kind: str, old: Rows | None, new: Rows, step: int) -> Iterator[Record]:
    """A matrix in blocks of `step` rows: those that differ from `old`, which had the same step."""
    if old is new:
        return
    changed = np.arange(old.size if old else 0, new.size)
    if old is not None:
        changed = np.append(changed, ragged.changed_rows(ragged.padded(old, new.size), new))
    for number in np.unique(changed // step).tolist():
        indptr, indices, values = ragged.span(new, number * step, (number + 1) * step)
        block = _Block(number * step, varints.encode(indptr, indices, as_gaps=True), values)
        yield Record(kind, number, block)


def step_for(rows: int) -> int:
    """Few enough records to be read quickly, and small enough for an edit to rewrite."""
    return rows // RECORDS_PER_MATRIX + 1


def read_rows(
    what: str,
    bodies: Mapping[int, msgspec.Raw],
    before: Rows | None,
    shape: tuple[int, int],
    dtype: type,
) -> Rows:
    """What `row_records` wrote, over any rows from `before`."""
    if before is not None and not bodies and before.size == shape[0]:
        return before
    blocks = [unpack(body, _Block) for body in bodies.values()]
    ranges = [first + np.arange(len(indices)) for first, indices, _ in blocks]
    numbers = np.concatenate([np.empty(0, np.int64), *ranges])
    require_all_new(what, numbers, before.size if before else 0, shape[0])
    rows = Rows(
        *varints.decode([row for block in blocks for row in block.indices], as_gaps=True),
        np.concatenate([np.empty(0, dtype), *(block.values for block in blocks)]),
    )
    require_rows(what, rows, len(numbers), shape[1], dtype)
    return ragged.replace_rows(before, numbers, rows, shape[0]) if before else rows


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_all_new(what: str, numbers: np.ndarray, known: int, size: int) -> None:
    """That ascending numbers below `size` include all from `known` on."""
    is_in_order = (np.diff(numbers, prepend=-1, append=size) > 0).all()
    require(is_in_order and (numbers >= known).sum() == size - known, f"{what} are missing")


def require_rows(
    what: str, rows: tuple, size: int, columns: int, *kinds: type, pointers: type = np.int64
) -> None:
    """`kinds` are the types of the arrays that follow the indices."""
    indptr, indices, *values = rows
    require(indptr.dtype == pointers and indptr.shape == (size + 1,), f"wrong number of {what}")
    is_ascending = indptr[0] == 0 and (indptr[:-1] <= indptr[1:]).all()
    require(is_ascending and indptr[-1] == len(indices), f"bad row lengths in {what}")
    for array, kind in zip([indices, *values], [np.int32, *kinds], strict=True):
        require(array.dtype == kind and array.shape == (len(indices),), f"bad values in {what}")
    require_indices(what, indices, columns)


def require_indices(what: str, indices: np.ndarray, size: int) -> None:
    require(indices.dtype.kind == "i" and indices.ndim == 1, f"bad indices in {what}")
    unsigned = indices.view(f"u{indices.itemsize}")  # Negative numbers become large ones.
    require(not len(indices) or unsigned.max() < size, f"an index out of range in {what}")


def require_floats(what: str, array: np.ndarray, *shape: int) -> None:
    require(array.dtype.kind == "f" and array.shape == shape, f"wrong number of {what}")
