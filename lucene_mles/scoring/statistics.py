"""The term statistics that every method scores from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lucene_mles.core.ragged import Rows, take
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts

MANY_CATEGORIES = 2000  # Beyond this, the length of postings decides the time that a text takes.


@dataclass(frozen=True)
class Statistics:
    """A set of examples as the methods see it. An example with several labels counts once."""

    config: IndexConfig
    terms: int
    documents: int
    counts: TermCounts  # examples x terms
    labels: Rows  # examples x categories
    meta_documents: Rows  # categories x terms: the summed counts of each one's examples
    weights: Rows  # categories x terms: the linear model

    @property
    def categories(self) -> int:
        return self.meta_documents.size

    @cached_property
    def sizes(self) -> np.ndarray:
        """Examples per category."""
        return np.bincount(self.labels.indices, minlength=self.categories)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Examples per term."""
        return np.bincount(self.counts.terms, minlength=self.terms)

    @cached_property
    def totals(self) -> np.ndarray:
        """Occurrences per term."""
        return np.bincount(self.counts.terms, self.counts.counts, minlength=self.terms)

    @cached_property
    def is_known(self) -> np.ndarray:
        """Whether any example has the term, and last, False for every term beyond these."""
        return np.append(self.frequencies > 0, False)

    @cached_property
    def idf(self) -> np.ndarray:
        """From the examples, not the meta-documents."""
        return inverse_frequencies(self.frequencies, self.documents)


def inverse_frequencies(frequencies: np.ndarray, documents: int) -> np.ndarray:
    """With one more at the end, for every term beyond these."""
    return np.log((max(documents, 1) + 1) / np.maximum(np.append(frequencies, 0), 1))


def sum_examples(counts: TermCounts, examples: Rows, terms: int) -> Rows:
    """Meta-documents: for each row of `examples`, the sum of those examples' counts."""
    used, places = np.unique(examples.indices, return_inverse=True)
    if len(used) < counts.size:
        counts = take(counts, used)
    chosen = Rows(examples.indptr, places.astype(np.int32), examples.values.astype(np.int32))
    sums = chosen.to_csr(len(used)) @ Rows(*counts[:3]).to_csr(terms)
    sums.sort_indices()
    return Rows.from_csr(sums)
