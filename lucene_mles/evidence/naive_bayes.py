"""Multinomial naive Bayes, one binary classifier per category (de Campos et al., equations 1-4).

A term's log-odds for a category split in three: a part for any category that lacks the term, a
correction for those that have it (sparse), and a part that depends on the category alone.
"""

from functools import cached_property

import numpy as np

from lucene_mles.core.ragged import Rows, row_numbers
from lucene_mles.evidence.method import Calibration, Scale, TermMethod, Thresholding
from lucene_mles.evidence.source import Batch, Contributions
from lucene_mles.lucene.analysis.terms import TermCounts


class NaiveBayes(TermMethod):
    name = "nb"
    thresholding = Thresholding(Scale.ODDS, 0.0, 30)

    def query(self, counts: TermCounts) -> Rows:
        is_known = self.statistics.is_known.take(counts.terms, mode="clip")
        return Rows(counts.indptr, counts.terms, (counts.counts * is_known).astype(np.float32))

    def matrix(self) -> Rows:
        meta = self.statistics.meta_documents
        inside, everywhere = meta.values, self.statistics.totals[meta.indices]
        odds = (inside + 1.0) * (everywhere + 1) / (everywhere - inside + 1)
        return meta._replace(values=np.log(odds))

    def scores(self, batch: Batch) -> np.ndarray:
        query = self.query(batch.counts)
        texts = row_numbers(query.indptr)
        by_term = query.values * self._by_term.take(query.indices, mode="clip")
        sums = self.postings.multiply(query)
        sums += np.bincount(texts, by_term, query.size).astype(np.float32)[:, None]
        lengths = np.bincount(texts, query.values, query.size).astype(np.float32)
        sums += lengths[:, None] * self._by_category
        sums += self._prior
        return sums

    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        """Log-odds run into the hundreds, where probabilities all round to 0 or 1: damp them."""
        log_odds = features[:, 0]
        return np.sign(log_odds) * np.log1p(np.abs(log_odds))

    def contributions(self, text: Batch, category: int) -> Contributions:
        _, terms, counts = self.query(text.counts)
        dense = self._by_term.take(terms, mode="clip") + self._by_category[category]
        amounts = counts * (self.postings.column(terms, category) + dense)
        prior = float(self._prior[category])
        return Contributions(self.statistics.by_term(terms, amounts), {"prior": prior})

    @cached_property
    def _by_term(self) -> np.ndarray:
        return -np.log1p(np.append(self.statistics.totals, 0))

    @cached_property
    def _by_category(self) -> np.ndarray:
        meta, words = self.statistics.meta_documents, self.statistics.totals.sum()
        inside = np.bincount(row_numbers(meta.indptr), meta.values, meta.size)
        vocabulary = max(self.statistics.is_known.sum(), 1)
        return np.log((words - inside + vocabulary) / (inside + vocabulary)).astype(np.float32)

    @cached_property
    def _prior(self) -> np.ndarray:
        """Half an example stands in for none, which keeps the odds finite."""
        inside = self.statistics.sizes
        outside = self.statistics.documents - inside
        return np.log(np.maximum(inside, 0.5) / np.maximum(outside, 0.5)).astype(np.float32)
