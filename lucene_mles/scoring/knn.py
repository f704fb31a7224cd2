"""kNN on meta-documents: the cosine between a text's best terms and each category."""

from functools import cached_property

import numpy as np

from lucene_mles.analysis.terms import TermCounts
from lucene_mles.ragged import Rows, row_numbers
from lucene_mles.scoring.relative import RelativeMethod
from lucene_mles.scoring.selection import best_entries
from lucene_mles.scoring.weighting import Weighting


class Knn(RelativeMethod):
    name = "knn"
    default_parameters = np.array([0.05], np.float32)
    floor_share = 0.15

    def query(self, counts: TermCounts) -> Rows:
        return best_entries(self._weighting(counts), self.statistics.config.query_size)

    def matrix(self) -> Rows:
        """Each meta-document's counts x idf, at unit length."""
        meta = self.statistics.meta_documents
        lengths = np.repeat(self.lengths.astype(np.float32), np.diff(meta.indptr))
        return meta._replace(values=self._tf_idf() / lengths)

    @cached_property
    def lengths(self) -> np.ndarray:
        meta = self.statistics.meta_documents
        return np.sqrt(np.bincount(row_numbers(meta.indptr), self._tf_idf() ** 2, meta.size))

    @cached_property
    def _weighting(self) -> Weighting:
        statistics = self.statistics
        return Weighting(statistics.idf, statistics.is_known, statistics.config.title_weight)

    def _tf_idf(self) -> np.ndarray:
        meta = self.statistics.meta_documents
        return meta.values.astype(np.float32) * self.statistics.idf.astype(np.float32)[meta.indices]
