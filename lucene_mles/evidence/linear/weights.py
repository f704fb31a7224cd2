"""One-versus-rest SVMs over any features: training some of them again, and storing the change."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.inverted import Inverted
from lucene_mles.core.packing import unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record, read_rows, row_records, step_for
from lucene_mles.core.selection import best_places
from lucene_mles.evidence.linear.training import train_weights
from lucene_mles.evidence.source import Training

# A new example also touches the few wrong categories that come nearest to claiming it.
RIVALS = 5
LEAST_RIVAL_MARGIN = 0.2


class Weights:
    """`rows` are categories x `width` features, and `step` of them make a record."""

    def __init__(self, rows: Rows, width: int, step: int) -> None:
        self.rows, self._width, self._step = rows, width, step

    @classmethod
    def blank(cls, categories: int) -> "Weights":
        return cls(Rows.of([], np.float32), 0, step_for(categories))

    @cached_property
    def postings(self) -> Inverted:
        return Inverted.of(self.rows, self._width)

    def rivals(self, vectors: Rows) -> np.ndarray:
        found, places = [np.empty(0, np.int32)], np.empty(self.rows.size + 1, np.int32)
        for row in range(vectors.size):
            (margins,) = self.postings.multiply(ragged.span(vectors, row, row + 1))
            found.append(places[: best_places(margins, RIVALS, LEAST_RIVAL_MARGIN, places)].copy())
        return np.concatenate(found)

    def retrained(
        self, vectors: Rows, width: int, training: Training, categories: np.ndarray
    ) -> "Weights":
        """With these ascending categories made afresh, from the examples' `vectors`."""
        size = training.statistics.categories
        rows = ragged.padded(self.rows, size)
        if len(categories):

            def report(done: int) -> None:
                training.progress("Training", done, len(categories))

            fresh = train_weights(
                vectors, width, training.labels.transposed(size), categories, report
            )
            rows = ragged.replace_rows(rows, categories, fresh, size)
        return Weights(rows, width, self._step)

    def records(self, stored: "Weights | None") -> Iterator[Record]:
        if stored is None:
            yield Record("step", 0, self._step)
        yield from row_records("weights", stored.rows if stored else None, self.rows, self._step)

    @classmethod
    def read(cls, bodies: Bodies, before: "Weights | None", shape: tuple[int, int]) -> "Weights":
        rows = read_rows(
            "weights", bodies["weights"], before.rows if before else None, shape, np.float32
        )
        return cls(rows, shape[1], before._step if before else unpack(bodies["step"][0], int))

    def take_over(self, old: "Weights", is_edit: bool) -> None:
        if "postings" in vars(old).keys() - vars(self).keys():
            edited = is_edit and old.postings.edited(old.rows, self.rows, self._width)
            self.postings = edited or self.postings
