"""The table from whitespace-delimited words, as raw bytes, to Lucene's terms for them."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from lucene_mles.core.documents import Document, Text, text_of
from lucene_mles.core.ragged import offsets
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.cleaning import HYPHENS, MARKUP, needed_whole
from lucene_mles.lucene.analysis.plain_forms import find_plain, plain_rules
from lucene_mles.lucene.analysis.spellings import END, Spellings, listed_terms, unlisted_terms
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary, title_of
from lucene_mles.lucene.analysis.word_kernels import (
    PADDING,
    add_terms,
    count_terms,
    intern_words,
    list_terms,
)

# What a table may hold beyond its model's words before it starts afresh.
MOST_NEW_WORDS = 400_000
MOST_NEW_BYTES = 16_000_000

_ZERO = np.zeros(1, np.int64)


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

    A term outside the dictionary gets the next free number, and is listed by `new_terms`.
    """

    _tally: np.ndarray

    def __init__(self, analyzer: Analyzer, dictionary: TermDictionary, words: Words) -> None:
        self._analyzer, self._stored = analyzer, words
        self._plain_rules = plain_rules(analyzer)
        self._start_terms(dictionary)
        self.forget_words()

    @property
    def is_full(self) -> bool:
        new_words = self._words.size - len(self._stored.starts)
        new_bytes = self._words.length - len(self._stored.spellings)
        return new_words > MOST_NEW_WORDS or new_bytes > MOST_NEW_BYTES

    @property
    def terms(self) -> int:
        """How many it has numbered, the dictionary's included."""
        return self._terms.size - 1

    def new_terms(self, first: int = 0) -> list[str]:
        """Those outside the dictionary, from that number on."""
        return unlisted_terms(self._terms.listed(max(first, len(self.dictionary)) + 1))

    def adopt(self, dictionary: TermDictionary) -> None:
        """Go on with another dictionary, in which the stored words' terms have the same numbers."""
        first = self._stored.terms.max(initial=-1) + 1
        later = self._terms.listed(first + 1)
        self._start_terms(dictionary)
        numbers = np.append(np.arange(first), self._terms.numbers(later) - 1)
        own = self._word_terms[len(self._stored.terms) : self._term_starts[self._words.size]]
        own[:], self._tally = numbers[own], _with_room(self._tally, self._terms.size)

    def forget_words(self) -> None:
        """Go back to the stored words. Terms keep their numbers."""
        self._term_starts = self._stored.starts.copy()
        self._word_terms = np.pad(self._stored.terms, (0, 1))
        self._words = Spellings(self._stored.spellings, len(self._stored.starts) - 1)

    def words(self) -> Words:
        starts = self._term_starts[: self._words.size + 1]
        return Words(self._words.listed(), starts.copy(), self._word_terms[: starts[-1]])

    def count(self, texts: Sequence[Text]) -> TermCounts:
        if not self._analyzer.is_word_local:
            return self._count_whole(texts)
        return TermCounts(
            *count_terms(*self._words_of(texts), self._term_starts, self._word_terms, self._tally)
        )

    def sequences(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        """Each text's terms in order, as ragged rows."""
        if self._analyzer.is_word_local:
            numbers, ends = list_terms(*self._words_of(texts), self._term_starts, self._word_terms)
            return np.concatenate((_ZERO, ends[:, 1])), numbers
        terms = [self._analyzer.terms(text_of(text)) for text in texts]
        return offsets(list(map(len, terms))), self.number(list(chain.from_iterable(terms)))

    def number(self, terms: Sequence[str]) -> np.ndarray:
        return self._terms.numbers(listed_terms(terms)) - 1

    def _start_terms(self, dictionary: TermDictionary) -> None:
        """`END` comes first, so that with one taken off every number it is -1."""
        self.dictionary = dictionary
        self._terms = Spellings(bytes([END, 32]) + dictionary.listed, len(dictionary))
        self._tally = np.zeros(self._terms.size, np.int32)

    def _words_of(self, texts: Sequence[Text]) -> tuple[np.ndarray, np.ndarray]:
        encoded, titles = _encoded(texts)
        data, sizes = _joined(encoded, titles)
        if self._analyzer.config.clean_text and (rows := needed_whole(data, sizes[0])):
            cleaned = _encoded([_by_field(self._without_markup, texts[row]) for row in rows])
            for row, text, title in zip(rows, *cleaned, strict=True):
                encoded[row], titles[row] = text, title
            data, sizes = _joined(encoded, titles)
        analysed = self._words.size
        words, ends = self._words.add(intern_words, np.frombuffer(data, np.uint8), sizes)
        if self._words.size > analysed:
            self._analyse(analysed)
        return words, ends

    def _without_markup(self, text: str) -> str:
        return self._analyzer.cleaned(text, (MARKUP, HYPHENS))

    def _analyse(self, first: int) -> None:
        """Find the terms of the words from number `first` on."""
        plan, forms, simple, odd = self._words.add(find_plain, first, *self._plain_rules)
        listed, analyzer = forms.tobytes(), self._analyzer
        told = (
            analyzer.terms_of_simple(listed[:simple].decode()) if simple else b"",
            analyzer.terms_of_words(listed[simple:odd].decode()) if odd > simple else b"",
            listed[odd:],
        )
        numbers, known = self._terms.numbers(b"".join(told)) - 1, self._words.size
        self._term_starts = _with_room(self._term_starts, known + 1)
        self._tally = _with_room(self._tally, self._terms.size)
        while lacking := add_terms(
            numbers, plan, first, known, self._term_starts, self._word_terms
        ):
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


def _encoded(texts: Sequence[Text]) -> tuple[list[bytes], list[int]]:
    """Each text, and the length of its title or -1."""
    with suppress(TypeError, UnicodeEncodeError):  # Three times as fast, for well-formed strings.
        return list(map(str.encode, texts)), [-1] * len(texts)  # type: ignore[arg-type]
    titles = [
        -1
        if isinstance(text, str) or text.title is None
        else len(text.title.encode("utf-8", "replace"))
        for text in texts
    ]
    return [text_of(text).encode("utf-8", "replace") for text in texts], titles


def _joined(encoded: list[bytes], titles: list[int]) -> tuple[bytes, np.ndarray]:
    """The data and the sizes that `intern_words` takes."""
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
