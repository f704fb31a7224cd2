"""The pieces of short texts: their terms with the stop words, pairs of those, and letter triples.

A piece is a 64-bit key, whose lowest bits are its kind. Kernels make the keys from the terms'
letters, so Lucene is still asked about each distinct word only once.
"""

from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.core.documents import Text
from lucene_mles.core.parallel import CORES
from lucene_mles.core.ragged import offsets, row_numbers
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import MOST_NEW_WORDS, Words, WordTable

TERM, PAIR, TRIPLE = KINDS = range(3)
EDGE = "_"  # Stands before and after a term, in its triples.
MOST_TERMS = 200  # Of a text. A model of short texts has no use for the rest of a long one.
LONGEST_SPLIT = 40  # Letters. A longer term is a code or an address, and has no triples.
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Pieces(NamedTuple):
    """Each text's keys, term by term: the term, its pair with the one before, and its triples."""

    indptr: np.ndarray
    keys: np.ndarray


class Splitter:
    """Any thread may use it, and any model with its configuration."""

    def __init__(self, config: IndexConfig) -> None:
        self.analyzer = analyzer_for(replace(config, stop_words=False, word_pairs=False))
        self._idle: deque[tuple[WordTable, np.ndarray, np.ndarray]] = deque(maxlen=CORES)

    def split(self, texts: Sequence[Text]) -> Pieces:
        try:
            table, starts, letters = self._idle.pop()
        except IndexError:
            table = WordTable(self.analyzer, TermDictionary(), Words.empty())
            starts, letters = np.zeros(1024, np.int64), np.empty(1024, np.uint32)
        known = table.terms
        indptr, terms = table.sequences(texts)
        if (size := table.terms) > known:
            ends, spelt = _spelt(table.new_terms(known))
            starts = _with(starts, known, starts[known] + ends)
            letters = _with(letters, starts[known], spelt)
        pieces = Pieces(*_split(indptr, terms, starts, letters))
        if not table.is_full and size <= MOST_NEW_WORDS:
            self._idle.append((table, starts, letters))
        return pieces

    def spellings(self, texts: Sequence[Text]) -> dict[int, str]:
        """The letters of each piece of these texts, by its key."""
        table = WordTable(self.analyzer, TermDictionary(), Words.empty())
        indptr, numbers = table.sequences(texts)
        terms = table.new_terms()
        _, keys = _split(indptr, numbers, *_spelt(terms))
        numbers = numbers[np.arange(len(numbers)) - indptr[row_numbers(indptr)] < MOST_TERMS]
        kinds = keys & np.uint64(3)
        starts = np.flatnonzero(kinds == TERM)
        distinct, firsts = np.unique(keys, return_index=True)
        places = np.searchsorted(starts, firsts, "right") - 1
        # A term's triples come last, so they are counted from its end.
        left = np.append(starts[1:], len(keys))[places] - firsts
        columns = distinct, kinds[firsts], numbers[places - 1], numbers[places], left
        return {
            key: f"{EDGE}{terms[own]}{EDGE}"[-2 - back :][:3]
            if kind == TRIPLE
            else f"{terms[before]} " * (kind == PAIR) + terms[own]
            for key, kind, before, own, back in zip(*(x.tolist() for x in columns), strict=True)
        }


@cache
def splitter_for(config: IndexConfig) -> Splitter:
    return Splitter(config)


def pieces_of(terms: Sequence[str]) -> tuple[np.ndarray, list[tuple[int, str]]]:
    """For one text's terms: its keys, and for each the place of its last term and its spelling."""
    numbers = np.arange(len(terms), dtype=np.int32)
    _, keys = _split(np.array([0, len(terms)]), numbers, *_spelt(terms))
    named, place, start = [], -1, 0
    for kind in (keys & np.uint64(3)).tolist():
        place, start = (place + 1, 0) if kind == TERM else (place, start + (kind == TRIPLE))
        term = terms[place]
        triple = f"{EDGE}{term}{EDGE}"[start - 1 : start + 2]
        named.append((place, (term, f"{terms[place - 1]} {term}", triple)[kind]))
    return keys, named


def _spelt(terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    letters = np.frombuffer(bytearray("".join(terms).encode("utf-32-le")), np.uint32)
    return offsets(list(map(len, terms))), letters


def _with(array: np.ndarray, start: int, values: np.ndarray) -> np.ndarray:
    if (stop := start + len(values)) > len(array):
        array = np.resize(array, 2 * stop)
    array[start:stop] = values
    return array


@kernel
def _key(first: np.uint64, second: np.uint64, kind: int) -> np.uint64:
    mixed = (first ^ (first >> uint64(31))) * _MIX + second
    return ((mixed ^ (mixed >> uint64(29))) * _MIX) >> uint64(2) << uint64(2) | uint64(kind)


@kernel
def _split(
    indptr: np.ndarray, terms: np.ndarray, starts: np.ndarray, letters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    room, edge = 0, uint64(ord(EDGE))
    for text in range(len(indptr) - 1):
        for term in terms[indptr[text] : min(indptr[text + 1], indptr[text] + MOST_TERMS)]:
            room += min(starts[term + 1] - starts[term], LONGEST_SPLIT) + 2
    ends, keys, count = np.zeros_like(indptr), np.empty(room, np.uint64), 0
    for text in range(len(indptr) - 1):
        previous = uint64(0)
        for entry in range(indptr[text], min(indptr[text + 1], indptr[text] + MOST_TERMS)):
            start, stop, whole = starts[terms[entry]], starts[terms[entry] + 1], uint64(1)
            for at in range(start, stop):
                whole = (whole ^ uint64(letters[at])) * _MIX + (whole >> uint64(32))
            keys[count] = _key(whole, uint64(0), TERM)
            count += 1
            if entry > indptr[text]:
                keys[count] = _key(previous, whole, PAIR)
                count += 1
            previous, window = whole, edge << uint64(21) | uint64(letters[start])
            for at in range(start + 1, stop + 1 if stop - start <= LONGEST_SPLIT else 0):
                letter = uint64(letters[at]) if at < stop else edge
                window = (window << uint64(21) | letter) & uint64(2**63 - 1)
                keys[count] = _key(window, uint64(0), TRIPLE)
                count += 1
        ends[text + 1] = count
    return ends, keys[:count]
