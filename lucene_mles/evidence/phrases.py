"""Linear SVMs over the pieces of short texts: stop words, word pairs and parts of words.

The parts carry typing errors, unseen inflections and compounds. There are five times as many
pieces as terms, so a model of long texts, which gains least, goes without.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.core.documents import Text, text_of
from lucene_mles.core.packing import unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record, require
from lucene_mles.evidence.linear.weights import Weights
from lucene_mles.evidence.source import (
    Batch,
    Contributions,
    Feature,
    Kind,
    Measure,
    Source,
    Training,
)
from lucene_mles.evidence.statistics import inverse_frequencies
from lucene_mles.lucene.analysis.pieces import KINDS, PAIR, Pieces, pieces_of, splitter_for

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST_TEXTS = 24  # Terms, on average.
# Pieces take ten times the time and memory of terms, and so many examples leave few words unseen.
MOST_TERMS_IN_ALL = 2_000_000
KIND_WEIGHTS = np.array([1, 0.6, 0.6], np.float32)  # Of terms, pairs and triples.
IDF_POWER = 0.2
LENGTH = 1.2
KEYS_PER_RECORD = 4096
WARMING_TEXTS = 2000


class Phrases(Source):
    """A piece's number is its place in `keys`. Its `idf` stays as it was when first met."""

    name = "phrases"
    features = (
        Feature("margin", Measure.SCORE),
        Feature("saturated", Measure.SATURATED, 0.3),
        Feature("share", Measure.SHARE, 0.1),
        Feature("best", Measure.BEST, least=-np.inf),
    )
    shortlist_weight = 1.5
    nearness_weight = 0.4
    least_telling = 0.25
    is_optional = True

    def __init__(
        self, training: Training, keys: np.ndarray, idf: np.ndarray, weights: Weights
    ) -> None:
        super().__init__(training.statistics)
        self._training, self.keys, self.idf, self.weights = training, keys, idf, weights
        self.splitter = splitter_for(training.statistics.config)

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """Names decide only where there are no examples. A term vector has no pieces."""
        counts, is_example = training.examples.counts, training.kinds == Kind.EXAMPLE
        rows = np.flatnonzero(is_example if is_example.any() else training.kinds == Kind.NAME)
        size = ragged.take(counts, rows).counts.sum()
        if not 0 < size <= min(LONGEST_TEXTS * len(rows), MOST_TERMS_IN_ALL):
            return None
        fitted = cls._on(training, _pieces_of(training, training.examples.texts))
        return fitted if len(fitted.keys) else None

    def refitted(self, training: Training) -> Self:
        assert training.examples.slots is not None
        refitted = self._on(training, ragged.take(self._pieces, training.examples.slots))
        refitted._pieces = self._pieces
        return refitted

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        more = _pieces_of(training, added.texts)
        keys = np.unique(more.keys[_numbers(more.keys, *self._table) < 0])
        idf = np.full(len(keys), np.log(training.statistics.documents + 1), np.float32)
        new = type(self)(
            training, np.append(self.keys, keys), np.append(self.idf, idf), self.weights
        )
        new._pieces = ragged.stack([self._pieces, more])
        changed = np.union1d(changed, self.weights.rivals(self._vectors(more)))
        new.weights = self.weights.retrained(
            new._vectors(_active(new._pieces, training)), len(new.keys), training, changed
        )
        return new

    def vectors(self, batch: Batch) -> "csr_array":
        return self._vectors(self._split(batch)).to_csr(len(self.keys)) / LENGTH

    def scores(self, batch: Batch) -> np.ndarray:
        return self.weights.postings.multiply(self._vectors(self._split(batch)))

    def contributions(self, text: Batch, category: int) -> Contributions:
        """What a term's parts contribute is the term's."""
        tokens = self.splitter.analyzer.tokens(text.texts[0])
        keys, named = pieces_of([token.term for token in tokens])
        _, numbers, values = self._vectors(Pieces(np.array([0, len(keys)]), keys))
        amounts = np.zeros(len(self.keys) + 1)
        amounts[numbers] = values * self.weights.postings.column(numbers, category)
        own = _numbers(keys, *self._table)
        _, places, repeats = np.unique(own, return_inverse=True, return_counts=True)
        terms: dict[str, float] = defaultdict(float)
        spans: dict[str, dict[tuple[int, int], None]] = defaultdict(dict)
        for key, (place, spelling), amount in zip(
            keys.tolist(), named, (amounts[own] / repeats[places]).tolist(), strict=True
        ):
            is_pair, last = key & 3 == PAIR, tokens[place]
            terms[term := spelling if is_pair else last.term] += amount
            spans[term][tokens[place - is_pair].start, last.end] = None
        return Contributions(dict(terms), {}, {term: list(each) for term, each in spans.items()})

    def records(self, stored: Self | None) -> Iterator[Record]:
        new = np.arange(len(stored.keys) if stored else 0, len(self.keys))
        for block in np.unique(new // KEYS_PER_RECORD).tolist():
            at = slice(block * KEYS_PER_RECORD, (block + 1) * KEYS_PER_RECORD)
            yield Record("keys", block, (self.keys[at], self.idf[at]))
        yield from self.weights.records(stored.weights if stored else None)

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        keys, idf = (
            (before.keys, before.idf)
            if before
            else (np.empty(0, np.uint64), np.empty(0, np.float32))
        )
        first = min(bodies["keys"], default=len(keys)) * KEYS_PER_RECORD
        blocks = [(keys[:first], idf[:first])]
        blocks += (unpack(body, tuple[np.ndarray, np.ndarray]) for body in bodies["keys"].values())
        keys, idf = map(np.concatenate, zip(*blocks, strict=True))
        require(
            (keys.dtype, idf.dtype, keys.shape) == (np.uint64, np.float32, idf.shape), "bad phrases"
        )
        require(keys.ndim == 1 and (keys & np.uint64(3) < len(KIND_WEIGHTS)).all(), "bad phrases")
        shape = training.statistics.categories, len(keys)
        weights = Weights.read(bodies, before.weights if before else None, shape)
        read = cls(training, keys, idf, weights)
        if before is None:  # So that first answers need not ask Lucene about common words.
            read.splitter.split(training.examples.texts[:WARMING_TEXTS])
        return read

    def take_over(self, old: Self, is_edit: bool) -> None:
        self.weights.take_over(old.weights, is_edit)
        _ = self._table, self._scales

    @classmethod
    def _on(cls, training: Training, pieces: Pieces) -> Self:
        active, size = _active(pieces, training), training.statistics.categories
        keys = np.sort(active.keys)
        keys = keys[np.flatnonzero(np.diff(keys, prepend=~keys[:1]))]
        _, numbers, _ = _weigh(*active, *_hashed(keys), np.ones(len(keys) + len(KINDS), np.float32))
        frequencies = np.bincount(numbers, minlength=len(keys))
        idf = inverse_frequencies(frequencies, training.statistics.documents)[:-1].astype(
            np.float32
        )
        new = cls(training, keys, idf, Weights.blank(size))
        new._pieces = pieces
        new.weights = new.weights.retrained(
            new._vectors(active), len(keys), training, np.arange(size)
        )
        return new

    def _split(self, batch: Batch) -> Pieces:
        if (
            batch.slots is not None
            and "_pieces" in vars(self)
            and batch.slots.max(initial=0) < len(self._pieces.indptr) - 1
        ):
            return ragged.take(self._pieces, batch.slots)
        return self.splitter.split(batch.texts)

    def _vectors(self, pieces: Pieces) -> Rows:
        return Rows(*_weigh(*pieces, *self._table, self._scales))

    @cached_property
    def _pieces(self) -> Pieces:
        """By slot. Only edits need them, so they are not stored."""
        return _pieces_of(self._training, self._training.examples.texts)

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray]:
        return _hashed(self.keys)

    @cached_property
    def _scales(self) -> np.ndarray:
        """Of each piece, and then of an unknown one of each kind, which counts as the rarest."""
        rarest = np.log(self.statistics.documents + 1) ** IDF_POWER * KIND_WEIGHTS
        known = self.idf**IDF_POWER * KIND_WEIGHTS[self.keys & np.uint64(3)]
        return np.append(known, rarest).astype(np.float32)


def _pieces_of(training: Training, texts: Sequence[Text]) -> Pieces:
    """Of the last examples. A concept's last line is its definition, and is left out: the stop
    words in it would speak for the category."""
    kinds = training.kinds[len(training.kinds) - len(texts) :].tolist()
    own = [
        text_of(text).rpartition("\n")[0] if kind == Kind.NAME else text
        for text, kind in zip(texts, kinds, strict=True)
    ]
    return splitter_for(training.statistics.config).split(own)


def _active(pieces: Pieces, training: Training) -> Pieces:
    return ragged.keep(pieces, np.repeat(training.kinds > Kind.IDLE, np.diff(pieces.indptr)))


@kernel
def _hashed(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table with open addressing: keys, and their numbers or -1."""
    size = 4 << int(np.log2(len(keys) + 1))
    held, numbers = np.zeros(size, np.uint64), np.full(size, -1, np.int32)
    for number, key in enumerate(keys):
        slot = _slot(key, held, numbers)
        held[slot], numbers[slot] = key, number
    return held, numbers


@kernel
def _slot(key: np.uint64, held: np.ndarray, numbers: np.ndarray) -> np.uint64:
    mask = uint64(len(held) - 1)
    slot = (key >> uint64(32)) & mask
    while held[slot] != key and numbers[slot] >= 0:
        slot = (slot + uint64(1)) & mask
    return slot


@kernel
def _numbers(keys: np.ndarray, held: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    found = np.empty(len(keys), np.int32)
    for place, key in enumerate(keys):
        found[place] = numbers[_slot(key, held, numbers)]
    return found


@fast_kernel
def _weigh(
    indptr: np.ndarray, keys: np.ndarray, held: np.ndarray, numbers: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's known pieces, once each. Unknown ones count towards its length."""
    ends, found = np.zeros_like(indptr), np.empty(len(keys), np.int32)
    values, count, unknown = np.empty(len(keys), np.float32), 0, len(scales) - len(KIND_WEIGHTS)
    own = _numbers(keys, held, numbers)
    for text in range(len(indptr) - 1):
        seen = np.full(4 << int(np.log2(indptr[text + 1] - indptr[text] + 1)), -1, np.int32)
        squares, mask = np.float32(1e-9), len(seen) - 1
        for entry in range(indptr[text], indptr[text + 1]):
            number = own[entry]
            if number < 0:
                squares += scales[unknown + int(keys[entry] & uint64(3))] ** 2
                continue
            slot = number & mask
            while seen[slot] >= 0 and seen[slot] != number:
                slot = (slot + 1) & mask
            if seen[slot] < 0:
                seen[slot], found[count], values[count] = number, number, scales[number]
                squares += scales[number] ** 2
                count += 1
        values[ends[text] : count] *= np.float32(LENGTH) / np.sqrt(squares)
        ends[text + 1] = count
    return ends, found[:count], values[:count]
