"""What makes a correction hold, where retraining on it was not enough.

Each is a passive-aggressive step (Crammer et al., 2006): the least change to a category's weights
that brings the example over its threshold. It favours the example's rarer words, so it carries
over to texts like it, and hardly to others.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.inverted import Inverted
from lucene_mles.core.packing import unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record, require_indices, require_rows
from lucene_mles.evidence.least_steps import Needs, least_steps
from lucene_mles.evidence.source import (
    Batch,
    Contributions,
    Feature,
    Measure,
    Source,
    Training,
)
from lucene_mles.evidence.weighting import Weighting
from lucene_mles.lucene.analysis.terms import TermCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

IDF_POWER = 2
NEAR = 0.5  # As a cosine.


class Corrections(Source):
    """`slots` are the examples that corrected the model, oldest first.

    `steps` has a row for each: the log-odds that it adds to its own text, by category.
    """

    name = "corrections"
    shortlist_weight = 0.25

    def __init__(self, training: Training, slots: np.ndarray, steps: Rows) -> None:
        super().__init__(training.statistics)
        self._training, self.slots, self.steps = training, slots, steps
        if len(steps.indices):
            self.features = (Feature("log-odds", Measure.SCORE, by_rarity=False, fixed=1),)

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls(training, np.empty(0, np.int64), Rows.of([], np.float32))

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        """An example that is gone takes its steps along, and so does a category."""
        kept = np.flatnonzero(np.diff(training.examples.counts.indptr)[self.slots])
        steps = ragged.keep(self.steps, training.statistics.sizes[self.steps.indices] > 0)
        return type(self)(training, self.slots[kept], ragged.take(steps, kept))

    def renewed(self, dropped: np.ndarray, added: np.ndarray) -> Self:
        """Without the slots `dropped`; and with those `added` as the latest, with no steps yet."""
        kept = np.flatnonzero(~np.isin(self.slots, np.append(dropped, added)))
        slots = np.append(self.slots[kept], added)
        return type(self)(
            self._training, slots, ragged.padded(ragged.take(self.steps, kept), len(slots))
        )

    def stepped(self, slots: np.ndarray, needs: Needs) -> Self:
        """With the further steps that these corrections, oldest first, need.

        If some cannot hold beside a later one, they are dropped instead, and no step is taken.
        """
        rows, size = ragged.row_numbers(needs.indptr), self.statistics.categories
        involved, texts = np.unique(rows, return_inverse=True)
        vectors, order = self._vectors(slots[involved]), np.argsort(needs.categories, kind="stable")
        steps, gave_way = least_steps(
            (vectors @ vectors.T).toarray(),
            ragged.offsets(np.unique(needs.categories, return_counts=True)[1]),
            *(each[order] for each in (texts, needs.signs, needs.amounts)),
        )
        if gave_way.any():
            return self.renewed(slots[rows[order[gave_way]]], slots[:0])
        signed = (needs.signs * steps[np.argsort(order)]).astype(np.float32)
        places = np.flatnonzero(np.isin(self.slots, slots))
        more = ragged.spread(Rows(*needs[:2], signed), places, len(self.slots))
        total = Rows.from_csr(self.steps.to_csr(size) + more.to_csr(size))
        return type(self)(self._training, self.slots, total)

    def near(self, slots: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Those of the `others` that steps for these corrections would move much."""
        cosines = (self._vectors(others) @ self._vectors(slots).T).toarray()
        return others[(cosines >= NEAR).any(axis=1)]

    def recognises(self, counts: TermCounts) -> np.ndarray:
        """Whether each text has the same terms as one of the corrections."""
        if not len(self.slots):
            return np.zeros(counts.size, bool)
        return np.array([each in self._term_sets for each in _term_sets(counts)], bool)

    def scores(self, batch: Batch) -> np.ndarray:
        return self._weighting.times(batch.counts, self._postings)

    def contributions(self, text: Batch, category: int) -> Contributions:
        _, terms, values = self._weighting(text.counts)
        amounts = values * self._postings.column(terms, category)
        return Contributions(self.statistics.by_term(terms, amounts), {})

    def records(self, stored: Self | None) -> Iterator[Record]:
        if stored is None or len(stored.slots) or len(self.slots):
            yield Record("steps", 0, (self.slots, self.steps))

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        if not bodies["steps"]:
            return cls.fit(training)
        slots, steps = unpack(bodies["steps"][0], tuple[np.ndarray, Rows])
        require_indices("corrections", slots, training.labels.size)
        require_rows("corrections", steps, len(slots), training.statistics.categories, np.float32)
        return cls(training, slots, steps)

    def take_over(self, old: Self, is_edit: bool) -> None:
        if self.features:
            _ = self._postings

    @cached_property
    def _term_sets(self) -> set[frozenset[int]]:
        counts = ragged.take(self._training.examples.counts, self.slots)
        return set(filter(None, _term_sets(counts)))

    @cached_property
    def _weighting(self) -> Weighting:
        """Words that the model lacks do not dilute the others."""
        known = self.statistics.is_known
        return Weighting(self.statistics.idf**IDF_POWER * known, known)

    @cached_property
    def _postings(self) -> Inverted:
        size, terms = self.statistics.categories, self.statistics.terms
        weights = self.steps.to_csr(size).T.tocsr() @ self._vectors(self.slots)
        return Inverted.of(Rows.from_csr(weights), terms)

    def _vectors(self, slots: np.ndarray) -> "csr_array":
        counts = ragged.take(self._training.examples.counts, slots)
        return self._weighting(counts).to_csr(self.statistics.terms)


def _term_sets(counts: TermCounts) -> list[frozenset[int]]:
    terms = counts.terms.tolist()
    return [frozenset(terms[start:stop]) for start, stop in pairwise(counts.indptr.tolist())]
