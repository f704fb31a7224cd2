"""The Bayesian OR gate (de Campos et al., section 2.2). Its raw score is -log p(not category)."""

import numpy as np

from lucene_mles.core.ragged import Rows, row_numbers
from lucene_mles.evidence.relative import RelativeMethod
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch
from lucene_mles.lucene.analysis.terms import TermCounts

GREATEST_WEIGHT = 0.999


class OrGate(RelativeMethod):
    name = "or-gate"
    default_floor = 1e-9
    floor_share = 0.6

    def query(self, counts: TermCounts) -> Rows:
        return Rows(counts.indptr, counts.terms, np.ones(len(counts.terms), np.float32))

    def matrix(self) -> Rows:
        """Equation 5. Its product over h != k is the product over all h, less k's factor."""
        meta, totals = self.statistics.meta_documents, self.statistics.totals
        category = row_numbers(meta.indptr)
        inside, everywhere = meta.values, totals[meta.indices]
        words, own_words = totals.sum(), np.bincount(category, inside, meta.size)[category]
        own_terms = np.diff(meta.indptr)[category]
        # The maxima matter only to a category's sole term, whose factor is divided out again.
        factors = np.log(
            np.maximum(own_words - inside, 1)
            * words
            / (np.maximum(words - everywhere, 1) * own_words)
        )
        others = np.exp(np.bincount(category, factors, meta.size)[category] - factors)
        weights = inside / (own_terms * everywhere) * others
        return meta._replace(values=-np.log1p(-np.minimum(weights, GREATEST_WEIGHT)))

    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        """Probabilities per term of the text, so that one floor serves texts of any length."""
        ends, categories, sums = super()._candidates(batch, shortlist)
        lengths = np.repeat(np.diff(batch.counts.indptr).clip(1), np.diff(ends)).astype(np.float32)
        return Rows(ends, categories, -np.expm1(-sums) / lengths[:, None])
