"""The table from whitespace-delimited words, as raw bytes, to Lucene's terms for them."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lucene_mles.core.documents import Document, Text, text_of
from lucene_mles.core.ragged import offsets
from lucene_mles.errors import JavaError
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.cleaning import HYPHENS, MARKUP, needed_whole
from lucene_mles.lucene.analysis.plain_forms import case_rule, find_plain
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary, title_of
from lucene_mles.lucene.analysis.word_kernels import (
    PADDING,
    add_terms,
    count_terms,
    intern_words,
    list_terms,
)

# What a table may hold beyond its model's words before it starts afresh.
MOST_NEW_WORDS = 500_000
MOST_NEW_BYTES = 16_000_000


class Words(NamedTuple):
    """A table's contents as a model stores them: word i has `terms[starts[i]:starts[i + 1]]`."""

    spellings: bytes  # Each word, then a space.
    starts: np.ndarray
    terms: np.ndarray

    @classmethod
    def empty(cls) -> "Words":
        return cls(b"", np.zeros(1, np.int32), np.empty(0, np.int32))


class WordTable:
    """Counts terms. For one thread at a time.

    A term outside the dictionary gets the next free number, and is listed in `new_terms`.
    """

    def __init__(self, analyzer: Analyzer, dictionary: TermDictionary, words: Words) -> None:
        self._analyzer = analyzer
        self.dictionary = dictionary
        self._stored = words
        self._seed = secrets.randbits(62)  # So that no input is slow by design.
        self._case_rule = case_rule(analyzer)
        self.new_terms: dict[str, int] = {}
        self._tally = np.zeros(len(dictionary) + 1, np.int32)
        self._known = 0
        self.forget_words()

    @property
    def is_full(self) -> bool:
        new_words = self._known - len(self._stored.starts)
        new_bytes = self._starts.item(self._known) - len(self._stored.spellings)
        return new_words > MOST_NEW_WORDS or new_bytes > MOST_NEW_BYTES

    def forget_words(self) -> None:
        """Go back to the stored words. Terms keep their numbers."""
        self._term_starts = self._stored.starts.copy()
        self._word_terms = self._stored.terms.copy()
        self._rebuild(self._stored.spellings, len(self._stored.starts) - 1, 1.25)

    def words(self) -> Words:
        starts = self._term_starts[: self._known + 1]
        return Words(self._spelt(self._known), starts.copy(), self._word_terms[: starts[-1]])

    def count(self, texts: Sequence[Text]) -> TermCounts:
        if not self._analyzer.is_word_local:
            return self._count_whole(texts)
        return TermCounts(
            *count_terms(*self._words_of(texts), self._term_starts, self._word_terms, self._tally)
        )

    def sequences(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's terms in order, as ragged rows."""
        if self._analyzer.is_word_local:
            return list_terms(*self._words_of(texts), self._term_starts, self._word_terms)
        terms = [self._analyzer.terms(text_of(text)) for text in texts]
        return offsets(list(map(len, terms))), self.number(list(chain.from_iterable(terms)))

    def _words_of(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        data, sizes = _joined(texts)
        if self._analyzer.config.clean_text and (rows := needed_whole(data, sizes[0])):
            texts = list(texts)
            for row in rows:
                texts[row] = _by_field(self._without_markup, texts[row])
            data, sizes = _joined(texts)
        analysed = self._known
        words, ends = self._add(intern_words, np.frombuffer(data, np.uint8), sizes)
        if self._known > analysed:
            self._analyse(analysed)
        return words, ends

    def number(self, terms: Sequence[str]) -> np.ndarray:
        """The analyser's boundary is -1."""
        known, new, first = self.dictionary.numbers.get, self.new_terms, len(self.dictionary)
        boundary = self._analyzer.boundary
        numbers = [
            -1
            if term == boundary
            else number
            if (number := known(term)) is not None
            else new.setdefault(term, first + len(new))
            for term in terms
        ]
        return np.array(numbers, np.int32)

    def _without_markup(self, text: str) -> str:
        return self._analyzer.cleaned(text, (MARKUP, HYPHENS))

    def _add(self, kernel: Callable[..., Any], *arguments: Any) -> tuple[np.ndarray, np.ndarray]:
        """Run a kernel that adds words, with more room until it has enough."""
        while True:
            one, other, known = kernel(
                *arguments, self._slots, self._spellings, self._starts, self._known, self._seed
            )
            if known >= 0:
                self._known = known
                return one, other
            self._rebuild(self._spelt(-known - 1), -known - 1, 2, len(self._spellings))

    def _rebuild(self, spellings: bytes, count: int, growth: float, spare_bytes: int = 0) -> None:
        """A new hash table of these words, at most half full when it next runs out of room."""
        slots = 1 << int(2 * growth * count + 4096).bit_length()
        self._slots = np.zeros((slots, 2), np.uint64)
        self._starts = np.zeros(slots // 2, np.int64)
        self._spellings = np.empty(len(spellings) + spare_bytes + 8 * slots, np.uint8)
        self._known = 0
        data = np.frombuffer(spellings + PADDING, np.uint8)
        self._add(intern_words, data, np.array([[len(spellings)], [0]], np.int64))

    def _spelt(self, count: int) -> bytes:
        return self._spellings[: self._starts.item(count)].tobytes()

    def _analyse(self, first: int) -> None:
        """Find the terms of the words from number `first` on."""
        plain, asked = self._add(find_plain, first, *self._case_rule)
        numbers = self.number(
            self._analyzer.terms_of_words(asked.tobytes().decode()) if len(asked) else ()
        )
        self._term_starts = _with_room(self._term_starts, self._known + 1)
        self._tally = _with_room(self._tally, len(self.dictionary.terms) + len(self.new_terms))
        while lacking := add_terms(numbers, first, plain, self._term_starts, self._word_terms):
            if lacking < 0:
                raise JavaError("Lucene's analyser lost the boundary between two words.")
            self._word_terms = _with_room(self._word_terms, len(self._word_terms) + lacking)

    def _count_whole(self, texts: Sequence[Text]) -> TermCounts:
        lengths, titled = [], []
        terms: list[str] = []
        counts: list[int] = []
        for written in texts:
            text = _by_field(self._analyzer.cleaned, written)
            tally = Counter(self._analyzer.terms_of_cleaned(text_of(text)))
            title = set(self._analyzer.terms_of_cleaned(title_of(text)))
            lengths.append(len(tally))
            terms += tally
            counts += tally.values()
            titled += [term in title for term in tally]
        columns = self.number(terms), np.array(counts, np.int32), np.array(titled, bool)
        return TermCounts(offsets(lengths), *columns)


def _joined(texts: Sequence[Text]) -> tuple[bytes, np.ndarray]:
    """The data and the sizes that `intern_words` takes."""
    encoded = [text_of(text).encode("utf-8", "replace") for text in texts]
    titles = [
        -1
        if isinstance(text, str) or text.title is None
        else len(text.title.encode("utf-8", "replace"))
        for text in texts
    ]
    return b" ".join([*encoded, PADDING]), np.array([list(map(len, encoded)), titles], np.int64)


def _by_field(clean: Callable[[str], str], text: Text) -> Text:
    """Neither markup nor a hyphen reaches from one field into the next."""
    if isinstance(text, str) or text.title is None:
        return clean(text_of(text))
    rest = "\n".join(map(clean, (*text.fields.values(), text.contents)))
    return Document("", rest, title=clean(text.title))


def _with_room(array: np.ndarray, size: int) -> np.ndarray:
    if size <= len(array):
        return array
    return np.concatenate([array, np.zeros(size, array.dtype)])
