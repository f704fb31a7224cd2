"""kNN on meta-documents: the cosine between a text's best terms and each category."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lucene_mles.core.compiled import fast_kernel, uint64
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.evidence.method import Calibration
from lucene_mles.evidence.relative import RelativeMethod
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Contributions, Feature, Measure
from lucene_mles.evidence.statistics import MANY_CATEGORIES
from lucene_mles.evidence.weighting import Weighting
from lucene_mles.lucene.analysis.terms import TermCounts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Among many categories, a text's weaker terms have the longest postings and change the least.
FEW_TERMS = 40


class Knn(RelativeMethod):
    """As a method it runs the whole query; for the blend, a shorter one where that is quicker."""

    name = "knn"
    default_floor = 0.05
    floor_share = 0.15
    features = (
        Feature("saturated", Measure.SATURATED, 0.1),
        Feature("share", Measure.SHARE, 1e-9),
        # A near copy of a rare category's examples is decisive, though a fold seldom has one.
        Feature("squared", Measure.SQUARED, least=(4, 0)),
        Feature("best", Measure.BEST_SATURATED, 0.1, -np.inf, by_rarity=False),
    )
    shortlist_weight = 0.5
    nearness_weight = 1

    def query(self, counts: TermCounts) -> Rows:
        return best_entries(self._weighting(counts), self.statistics.config.query_size)

    def scores(self, batch: Batch) -> np.ndarray:
        return self._weighting.times(batch.counts, self.postings, self._blended_size)

    def contributions(self, text: Batch, category: int) -> Contributions:
        return self._shares(best_entries(self.query(text.counts), self._blended_size), category)

    def vectors(self, batch: Batch) -> "csr_array":
        return self.query(batch.counts).to_csr(self.statistics.terms)

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self._weighting.times(batch.counts, self.postings, self.statistics.config.query_size)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        return self._shares(self.query(text.counts), category)

    def matrix(self) -> Rows:
        """Each meta-document's counts x idf, at unit length."""
        meta = self.statistics.meta_documents
        return meta._replace(values=_unit_vectors(*meta, self.statistics.idf)[0])

    @property
    def lengths(self) -> np.ndarray:
        return _unit_vectors(*self.statistics.meta_documents, self.statistics.idf)[1]

    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        return self._shortlisted(self.raw_scores(batch, {}), batch.counts, shortlist)

    @cached_property
    def _blended_size(self) -> int:
        size = self.statistics.config.query_size
        return min(size, FEW_TERMS) if self.statistics.categories > MANY_CATEGORIES else size

    @cached_property
    def _weighting(self) -> Weighting:
        statistics = self.statistics
        return Weighting(statistics.idf, statistics.is_known, statistics.config.title_weight)


@fast_kernel
def _unit_vectors(
    indptr: np.ndarray, terms: np.ndarray, counts: np.ndarray, idf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values of each row's counts x idf at unit length, and the lengths they had."""
    values, lengths = np.empty(len(terms), np.float32), np.empty(len(indptr) - 1)
    for row in range(len(lengths)):
        start, stop, squares = uint64(indptr[row]), uint64(indptr[row + 1]), 0.0
        for entry in range(start, stop):
            value = values[entry] = counts[entry] * idf[uint64(terms[entry])]
            squares += value * value
        length = lengths[row] = np.sqrt(squares)
        for entry in range(start, stop):
            values[entry] /= np.float32(length)
    return values, lengths
