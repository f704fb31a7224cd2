"""Counting a model's terms in texts, from any number of threads."""

from collections.abc import Sequence
from queue import Empty, SimpleQueue

from lucene_mles.analysis.analyzer import Analyzer
from lucene_mles.analysis.terms import TermCounts, TermDictionary
from lucene_mles.analysis.word_table import MOST_NEW_WORDS, Words, WordTable
from lucene_mles.parallel import CORES


class TermCounter:
    """Lends each caller a word table of its own, so that kernels need no lock.

    Terms outside the dictionary are counted under numbers from `len(dictionary)` up, which mean
    nothing beyond one call.
    """

    def __init__(self, analyzer: Analyzer, dictionary: TermDictionary, words: Words) -> None:
        self.analyzer = analyzer
        self.dictionary = dictionary
        self._words = words
        self._idle: SimpleQueue[WordTable] = SimpleQueue()

    def count(self, texts: Sequence[str]) -> TermCounts:
        try:
            table = self._idle.get_nowait()
        except Empty:
            table = WordTable(self.analyzer, self.dictionary, self._words)
        counts = table.count(texts)  # A table that raised may be half filled, and is dropped.
        is_spent = table.is_full or len(table.new_terms) > MOST_NEW_WORDS
        if not is_spent and self._idle.qsize() < CORES:
            self._idle.put(table)
        return counts
