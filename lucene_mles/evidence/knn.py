"""kNN on meta-documents: the cosine between a text's best terms and each category."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.core.postings import multiply
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries, keep_best
from lucene_mles.evidence.method import Calibration
from lucene_mles.evidence.relative import RelativeMethod
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Contributions, Feature, Measure
from lucene_mles.evidence.statistics import MANY_CATEGORIES
from lucene_mles.evidence.weighting import Weighting, weigh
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
        return self._cosines(batch.counts, self._blended_size)

    def contributions(self, text: Batch, category: int) -> Contributions:
        return self._shares(best_entries(self.query(text.counts), self._blended_size), category)

    def vectors(self, batch: Batch) -> "csr_array":
        return self.query(batch.counts).to_csr(self.statistics.terms)

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self._cosines(batch.counts, self.statistics.config.query_size)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        return self._shares(self.query(text.counts), category)

    def matrix(self) -> Rows:
        """Bare counts, so that an edit, which changes every idf, leaves most postings alone."""
        return self.statistics.meta_documents

    @cached_property
    def lengths(self) -> np.ndarray:
        return _lengths(*self.statistics.meta_documents, self.statistics.idf)

    def take_over(self, old: Self, is_edit: bool) -> None:
        if "postings" in vars(old).keys() - vars(self).keys():
            rows = old.matrix(), self.matrix()
            edited = is_edit and old.postings.edited(*rows, self.statistics.terms)
            self.postings, _ = edited or self.postings, self._scales

    def _cosines(self, counts: TermCounts, size: int) -> np.ndarray:
        idf, inverse_lengths = self._scales
        sums = self.postings.apply(_products, *counts, *self._weighting.arrays, size, idf)
        sums *= inverse_lengths
        return sums

    def _shares(self, query: Rows, category: int) -> Contributions:
        idf, inverse_lengths = self._scales
        values = query.values * idf[query.indices] * inverse_lengths[category]
        return super()._shares(query._replace(values=values), category)

    @cached_property
    def _scales(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each term, and of each category."""
        inverse_lengths = (self.lengths > 0) / self.lengths.clip(1e-9)
        return self.statistics.idf.astype(np.float32), inverse_lengths.astype(np.float32)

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
def _lengths(
    indptr: np.ndarray, terms: np.ndarray, counts: np.ndarray, idf: np.ndarray
) -> np.ndarray:
    """Of each row's counts x idf."""
    squares = np.zeros(len(indptr) - 1)
    for row in range(len(squares)):
        for entry in range(uint64(indptr[row]), uint64(indptr[row + 1])):
            squares[row] += np.float64(counts[entry] * idf[uint64(terms[entry])]) ** 2
    return np.sqrt(squares)


@kernel
def _products(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    titled: np.ndarray,
    signed_idf: np.ndarray,
    shape: np.ndarray,
    size: int,
    idf: np.ndarray,
    *postings: np.ndarray,
) -> np.ndarray:
    values = weigh(indptr, terms, counts, titled, signed_idf, shape)
    indptr, terms, values = keep_best(indptr, terms, values, size, 0.0)
    for entry in range(len(terms)):
        values[entry] *= idf[uint64(terms[entry])]
    return multiply(indptr, terms, values, *postings)
