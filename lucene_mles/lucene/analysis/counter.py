"""Counting a model's terms in texts, from any number of threads."""

from collections import deque
from collections.abc import Sequence

from lucene_mles.core.documents import Text
from lucene_mles.core.parallel import CORES
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.lucene.analysis.word_table import MOST_NEW_WORDS, Words, WordTable


class TermCounter:
    """Lends each caller a word table of its own, so that kernels need no lock.

    Terms outside the dictionary are counted under numbers from `len(dictionary)` up, which mean
    nothing beyond one call.
    """

    def __init__(self, analyzer: Analyzer, dictionary: TermDictionary, words: Words) -> None:
        self.analyzer = analyzer
        self.dictionary = dictionary
        self._words = words
        # The table last used is lent first: it knows the latest words, and is still in the cache.
        self._idle: deque[WordTable] = deque(maxlen=CORES)

    def share_tables(self, other: "TermCounter") -> None:
        """With the counter of the model that this one's was edited from, and what it has met."""
        if self._words is other._words and self.analyzer is other.analyzer:
            self._idle = other._idle

    def count(self, texts: Sequence[Text]) -> TermCounts:
        try:
            table = self._idle.pop()
        except IndexError:
            table = WordTable(self.analyzer, self.dictionary, self._words)
        if table.dictionary is not self.dictionary:
            table.adopt(self.dictionary)
        counts = table.count(texts)  # A table that raised may be half filled, and is dropped.
        if not table.is_full and table.terms - len(self.dictionary) <= MOST_NEW_WORDS:
            self._idle.append(table)
        return counts
