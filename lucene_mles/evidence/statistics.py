"""The term statistics that every source may score from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.core.ragged import Rows, take
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary

MANY_CATEGORIES = 2000  # Beyond this, the length of postings decides the time that a text takes.


@dataclass(frozen=True)
class Statistics:
    """Of a set of examples. One with several labels counts once in the terms' figures."""

    config: IndexConfig
    dictionary: TermDictionary
    documents: int
    frequencies: np.ndarray  # Examples per term.
    totals: np.ndarray  # Occurrences per term.
    sizes: np.ndarray  # Examples per category.
    meta_documents: Rows  # categories x terms: the summed counts of each one's examples

    @classmethod
    def of(
        cls,
        config: IndexConfig,
        dictionary: TermDictionary,
        documents: int,
        counts: TermCounts,
        labels: Rows,
        meta_documents: Rows | int,
    ) -> "Statistics":
        """Given their number, it sums the meta-documents too."""
        if isinstance(meta_documents, int):
            meta_documents = sum_examples(
                counts, labels.transposed(meta_documents), len(dictionary)
            )
        frequencies, totals = _tallies(counts.terms, counts.counts, len(dictionary))
        sizes = np.bincount(labels.indices, minlength=meta_documents.size)
        return cls(config, dictionary, documents, frequencies, totals, sizes, meta_documents)

    @property
    def categories(self) -> int:
        return len(self.sizes)

    @property
    def terms(self) -> int:
        return len(self.dictionary)

    @cached_property
    def is_known(self) -> np.ndarray:
        """Whether any example has the term, and last, False for every term beyond these."""
        return np.append(self.frequencies > 0, False)

    @cached_property
    def idf(self) -> np.ndarray:
        """From the examples, not the meta-documents."""
        return inverse_frequencies(self.frequencies, self.documents)

    def by_term(self, terms: np.ndarray, amounts: np.ndarray) -> dict[str, float]:
        """The amounts that are not 0, under their terms' spellings."""
        names, pairs = self.dictionary.terms, zip(terms.tolist(), amounts.tolist(), strict=True)
        return {names[term]: amount for term, amount in pairs if amount}


@kernel
def _tallies(terms: np.ndarray, counts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    frequencies, totals = np.zeros(size, np.int64), np.zeros(size)
    for entry in range(len(terms)):
        frequencies[uint64(terms[entry])] += 1
        totals[uint64(terms[entry])] += counts[entry]
    return frequencies, totals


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
