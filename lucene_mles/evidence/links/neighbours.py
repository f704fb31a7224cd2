"""The `neighbours` link model: neighbours' ids and labels as evidence beside the text's.

A linear model reads a document's links as if they were its terms: one per neighbour and direction,
and one per neighbour's category and direction. Its margin, and each category's degree-weighted
share among the labelled neighbours, are features of a logistic model that also sees the text's
evidence. Only true labels are used; predicted ones would carry a document's own label back to it.
"""

from functools import cached_property

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.postings import Postings
from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.linear.training import train_weights
from lucene_mles.evidence.links.neighbourhoods import Neighbourhoods
from lucene_mles.evidence.method import DENSE_CELLS
from lucene_mles.evidence.shortlist import gather
from lucene_mles.evidence.statistics import inverse_frequencies
from lucene_mles.evidence.weighting import Weighting
from lucene_mles.lucene.analysis.terms import TermCounts

IDF_POWER = 0.5


class NeighbourWeights(msgspec.Struct, dict=True):
    """The linear model. Term 2n + side is node n; after all nodes come the categories."""

    nodes: int
    documents: int
    frequencies: np.ndarray
    weights: Rows

    @classmethod
    def fit(cls, around: Neighbourhoods, labels: Rows, nodes: int) -> "NeighbourWeights":
        categories = around.labels.shape[1]
        counts, terms = _link_terms(around, nodes), 2 * (nodes + categories)
        frequencies = np.bincount(counts.terms, minlength=terms).astype(np.int32)
        untrained = cls(nodes, counts.size, frequencies, labels)
        weights = train_weights(
            untrained._weighting(counts),
            terms,
            labels.transposed(categories),
            np.arange(categories),
        )
        return cls(nodes, counts.size, frequencies, weights)

    def features(self, around: Neighbourhoods, candidates: Rows) -> np.ndarray:
        """A row per candidate: three columns of the linear model, and four for each direction."""
        margin, best = self._margins(around, candidates).T
        columns = [margin, np.sqrt(margin.clip(0)), best]
        documents = ragged.row_numbers(candidates.indptr)
        is_labelled = np.diff(around.labels.indptr) > 0
        for side in around.sides:
            weighted = side.multiply(around.weights * is_labelled).tocsr()
            total = weighted.sum(axis=1)[documents]
            mass = ragged.look_up(Rows.from_csr(weighted @ around.labels), candidates)
            share = mass / np.maximum(total, 1e-9)
            columns += [share, np.sqrt(share), np.log1p(mass), total > 0]
        return np.column_stack(columns).astype(np.float32)

    def pulls(self, around: Neighbourhoods, category: int) -> list[np.ndarray]:
        """For one document, per side: how much each neighbour adds to the category's margin."""
        _, terms, values = self._weighting(_link_terms(around, self.nodes))
        amounts = np.zeros(2 * (self.nodes + around.labels.shape[1]) + 2)
        if category < self.weights.size:
            amounts[terms] = values * self._postings.column(terms, category)
        pulls = []
        for number, side in enumerate(around.sides):
            linked = side.toarray()[0]
            by_label = amounts[2 * self.nodes + number : -2 : 2] / (linked @ around.labels).clip(1)
            pulls.append(linked * (amounts[2 * around.nodes + number] + around.labels @ by_label))
        return pulls

    @cached_property
    def _weighting(self) -> Weighting:
        idf = inverse_frequencies(self.frequencies, self.documents) ** IDF_POWER
        return Weighting(idf, np.append(self.frequencies > 0, False))

    @cached_property
    def _postings(self) -> Postings:
        """With one empty category more, which stands for any that is newer than this model."""
        return Postings.invert(
            ragged.padded(self.weights, self.weights.size + 1), len(self.frequencies)
        )

    def _margins(self, around: Neighbourhoods, candidates: Rows) -> np.ndarray:
        queries = self._weighting(_link_terms(around, self.nodes))
        step, blocks = DENSE_CELLS // (self.weights.size + 1) + 1, []
        for start in range(0, max(queries.size, 1), step):
            sums = self._postings.multiply(ragged.span(queries, start, start + step))
            ends, categories, _ = ragged.span(candidates, start, start + step)
            blocks.append(gather(sums, ends, np.minimum(categories, self.weights.size)))
        return np.concatenate(blocks)


def _link_terms(around: Neighbourhoods, nodes: int) -> TermCounts:
    from scipy.sparse import csr_array

    shape = around.sides[0].shape[0], 2 * (nodes + around.labels.shape[1])
    total = csr_array(shape, dtype=np.float32)
    for number, side in enumerate(around.sides):
        by_id = Rows(side.indptr, around.nodes[side.indices].astype(np.int32), side.data)
        by_label = Rows.from_csr(side @ around.labels)
        for rows, first in ((ragged.keep(by_id, by_id.indices >= 0), 0), (by_label, nodes)):
            total += rows._replace(indices=2 * (first + rows.indices) + number).to_csr(shape[1])
    indptr, terms, counts = Rows.from_csr(total.sorted_indices())
    return TermCounts(indptr, terms, counts.astype(np.int32), np.zeros(len(terms), bool))
