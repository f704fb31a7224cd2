"""kNN on meta-documents: the cosine between a text's best terms and each category."""

from functools import cached_property

import numpy as np

from lucene_mles.core.compiled import fast_kernel, uint64
from lucene_mles.core.ragged import Rows
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.scoring.relative import RelativeMethod
from lucene_mles.scoring.selection import best_entries
from lucene_mles.scoring.weighting import Weighting


class Knn(RelativeMethod):
    name = "knn"
    default_parameters = np.array([0.05], np.float32)
    floor_share = 0.15

    def query(self, counts: TermCounts) -> Rows:
        return best_entries(self.weighting(counts), self.statistics.config.query_size)

    def matrix(self) -> Rows:
        """Each meta-document's counts x idf, at unit length."""
        meta = self.statistics.meta_documents
        return meta._replace(values=_unit_vectors(*meta, self.statistics.idf)[0])

    @property
    def lengths(self) -> np.ndarray:
        return _unit_vectors(*self.statistics.meta_documents, self.statistics.idf)[1]

    @cached_property
    def weighting(self) -> Weighting:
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
