"""Texts that are copies of each other, or nearly. A model that has seen one has seen them all."""

import zlib

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary

LEAST_OVERLAP = 0.8  # Shared terms, as a share of the terms of either.
BANDS, BINS_PER_BAND = 4, 4


def originals(counts: TermCounts, dictionary: TermDictionary | None = None) -> np.ndarray:
    """For each text, an earlier one that it copies, or else itself.

    With the dictionary, which takes longer, the result does not depend on the terms' numbers.
    """
    terms = np.arange(counts.terms.max(initial=0) + 1)
    if dictionary is not None:
        terms = np.fromiter(map(zlib.crc32, map(str.encode, dictionary.terms)), np.int64)
    found = np.arange(counts.size)
    for keys in _sketches(counts.indptr, counts.terms, terms):
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        _confirm(counts.indptr, counts.terms, firsts[groups], found, len(terms))
    while (found[found] != found).any():
        found = found[found]
    return found


def latest_originals(earlier: TermCounts, latest: TermCounts) -> np.ndarray:
    """`originals` of texts that follow the earlier, without comparing those with each other."""
    is_used = np.zeros(latest.terms.max(initial=0) + 2, np.bool_)
    is_used[latest.terms] = True
    near = np.flatnonzero(_are_within(earlier.indptr, earlier.terms, is_used))
    found = originals(ragged.stack([ragged.take(earlier, near), latest]))[len(near) :]
    return np.append(near, earlier.size + np.arange(latest.size))[found]


@kernel
def _are_within(indptr: np.ndarray, terms: np.ndarray, is_used: np.ndarray) -> np.ndarray:
    """Whether enough of each text's terms are used for it to be a copy. The last term is not."""
    found = np.empty(len(indptr) - 1, np.bool_)
    for text in range(len(found)):
        entry, stop = indptr[text], indptr[text + 1]
        spare = (1 - LEAST_OVERLAP) * (stop - entry) + 1
        while entry < stop and spare > 0:
            spare -= not is_used[uint64(min(terms[entry], len(is_used) - 1))]
            entry += 1
        found[text] = spare > 0
    return found


@kernel
def _sketches(indptr: np.ndarray, terms: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Bands x texts, by one-permutation min-hashing. Near copies agree in some band."""
    keys = np.zeros((BANDS, len(indptr) - 1), np.uint64)
    least, mix = np.empty(BANDS * BINS_PER_BAND, np.uint64), uint64(0x9E3779B97F4A7C15)
    for text in range(len(indptr) - 1):
        least[:] = ~uint64(0)
        for term in terms[indptr[text] : indptr[text + 1]]:
            mixed = uint64(hashes[term] + 1) * mix
            mixed = (mixed ^ (mixed >> uint64(29))) * mix
            place = (mixed >> uint64(40)) % uint64(len(least))
            least[place] = min(least[place], mixed & uint64(2**40 - 1))
        for place in range(len(least)):
            filled = place  # A short text leaves bins empty, and each takes the next one's value.
            while least[filled % len(least)] == ~uint64(0) and filled < place + len(least):
                filled += 1
            band = place % BANDS
            keys[band, text] = (keys[band, text] ^ least[filled % len(least)]) * mix
    return keys


@kernel
def _confirm(
    indptr: np.ndarray, terms: np.ndarray, suspects: np.ndarray, found: np.ndarray, size: int
) -> None:
    marks = np.full(size, -1, np.int32)
    for text, other in enumerate(suspects):
        if other < found[text]:
            own, theirs = (
                terms[indptr[text] : indptr[text + 1]],
                terms[indptr[other] : indptr[other + 1]],
            )
            marks[own] = text
            shared = np.sum(marks[theirs] == text)
            if shared and shared >= LEAST_OVERLAP * (len(own) + len(theirs) - shared):
                found[text] = other
