"""Made-up queries, from which the blend learns what a short text and an off-topic one look like."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Text
from lucene_mles.evidence.source import Batch, LazyTexts
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.lucene.analysis.word_table import Words, WordTable

SHORT_LENGTHS = (1, 9)  # Terms.
FEWEST_OFF_TOPIC = 4


def cut_down(counts: TermCounts) -> TermCounts:
    """Each text's first few terms, or for every other one its most frequent; a third at most."""
    rows = ragged.row_numbers(counts.indptr)
    lengths = np.random.default_rng(0).integers(*SHORT_LENGTHS, counts.size)
    lengths = np.minimum(lengths, np.diff(counts.indptr) // 3 + 1)
    counts = counts._replace(terms=counts.terms[np.lexsort((-counts.counts * (rows % 2), rows))])
    return _once_each(
        *ragged.keep(counts, np.arange(len(rows)) - counts.indptr[rows] < lengths[rows])[:2]
    )


def off_topic(counts: TermCounts, statistics: Statistics) -> TermCounts:
    """Queries that deserve no category: a term or two from any of the texts, among unknown ones."""
    random, size, unknown = np.random.default_rng(0), counts.size, statistics.terms
    lengths = np.maximum(random.integers(*SHORT_LENGTHS, size), FEWEST_OFF_TOPIC)
    indptr, known = ragged.offsets(lengths), np.append(counts.terms, unknown)
    terms = np.full(indptr[-1], unknown, np.int32)
    terms[indptr[:-1]] = random.choice(known, size)
    return _once_each(indptr, terms)


def with_texts(queries: TermCounts, texts: Sequence[Text], statistics: Statistics) -> Batch:
    """A term is spelt as its shortest word in `texts`; an unknown one as some word, jumbled.

    The choice must not depend on the order in which the words were met.
    """

    @cache
    def plainest() -> tuple[dict[int, bytes], list[bytes]]:
        table = WordTable(analyzer_for(statistics.config), statistics.dictionary, Words.empty())
        table.sequences(texts)
        words = table.words()
        spellings, single = words.spellings.split(b" "), np.flatnonzero(np.diff(words.starts) == 1)
        pairs = zip(words.terms[words.starts[single]].tolist(), single.tolist(), strict=True)
        ranked = sorted((-len(spellings[word]), spellings[word], term) for term, word in pairs)
        by_term = {term: word for _, word, term in ranked}
        return by_term, list(by_term.values()) or [b""]

    def text_at(row: int) -> str:
        random, (by_term, every) = np.random.default_rng(row), plainest()

        def spelt(term: int) -> str:
            if term in by_term:
                return by_term[term].decode()
            return "".join(random.permutation(list(every[random.integers(len(every))].decode())))

        return " ".join(
            map(spelt, queries.terms[queries.indptr[row] : queries.indptr[row + 1]].tolist())
        )

    return Batch(queries, LazyTexts(text_at, np.arange(queries.size)))


def _once_each(indptr: np.ndarray, terms: np.ndarray) -> TermCounts:
    return TermCounts(indptr, terms, np.ones_like(terms), np.zeros(len(terms), bool))
