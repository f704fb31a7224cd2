"""Kernels that split UTF-8 text into words, look the words up and count their terms."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from lucene_mles.core.compiled import int64, kernel, uint64

PADDING = b" " * 16  # Follows every buffer, so that eight bytes can be read from any place in it.
LONGEST_TITLE = 400  # Bytes. A longer first line is a paragraph.

_ONES = np.uint64(0x0101010101010101)
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _unaligned_load(context: Any, data: Any, at: Any) -> Any:
    """Eight bytes from any place in a byte array, as a little-endian integer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        address = builder.gep(array.data, [arguments[1]])
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, at), generate


_load8: Any = intrinsic(_unaligned_load)
_trailing_zeros: Any = trailing_zeros


@kernel
def _is_space(byte: int) -> bool:
    return byte <= 32 and (0x100002600 >> byte) & 1 == 1  # Space, tab, line feed, return.


@kernel
def _low_bytes(chunk: Any, count: Any) -> Any:
    return chunk if count >= 8 else chunk & ((uint64(1) << uint64(8 * count)) - uint64(1))


@kernel
def _word_end(data: np.ndarray, at: int) -> int:
    """The next whitespace, found eight bytes at a time."""
    while True:
        chunk = _load8(data, at)
        below_33 = (chunk - _ONES * uint64(33)) & ~chunk & (_ONES * uint64(128))
        if below_33 == 0:
            at += 8
            continue
        at += int64(_trailing_zeros(below_33) >> uint64(3))
        if _is_space(data[uint64(at)]):
            return at
        at += 1


@kernel
def _title_end(data: np.ndarray, start: int, stop: int) -> int:
    """The end of the first line, if it is short and more text follows; else `start`."""
    while start < stop and _is_space(data[start]):
        start += 1
    while start < stop and _is_space(data[stop - 1]):
        stop -= 1
    for at in range(start, min(stop, start + LONGEST_TITLE + 1)):
        if data[at] == 10:
            return at
    return start


@kernel
def intern_words(
    data: np.ndarray,
    sizes: np.ndarray,
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    known: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Number the words of texts that lie in `data` with one space after each, adding new words.

    `sizes` has their lengths, and their titles', or -1 where a short first line stands in for one.

    The table: `slots[i]` is a word's first eight bytes, then its length and number; the word
    itself is at `starts[number]` in `spellings`, with a space after it. Returns the words'
    numbers; for each text the ends of its title and of itself among them; and the new number
    of known words, which is negative if the table has run out of room.
    """
    lengths, titles = sizes[0], sizes[1]
    words = np.empty(len(data) // 2 + 1, np.int32)
    ends = np.empty((len(lengths), 2), np.int64)
    last_slot = uint64(len(slots) - 1)
    count = at = 0
    for text in range(len(lengths)):
        stop = at + lengths[text]
        title_end = _title_end(data, at, stop) if titles[text] < 0 else at + titles[text]
        title_words = count
        while at < stop:
            if _is_space(data[uint64(at)]):
                at += 1
                continue
            length = _word_end(data, at) - at
            head = _low_bytes(_load8(data, at), length)
            mixed = (head ^ uint64(seed)) * _MIX
            for offset in range(8, length, 8):
                chunk = _low_bytes(_load8(data, at + offset), length - offset)
                mixed = (mixed ^ (mixed >> uint64(29)) ^ chunk) * _MIX
            slot = ((mixed ^ (mixed >> uint64(32))) * _MIX >> uint64(32)) & last_slot
            while True:
                entry = slots[slot, 1]
                if entry == 0:
                    word, start = known, starts[known]
                    if known + 2 > len(starts) or start + length + 9 > len(spellings):
                        return words, ends, -known - 1
                    for offset in range(length):
                        spellings[start + offset] = data[at + offset]
                    spellings[start + length] = 32
                    starts[known + 1] = start + length + 1
                    slots[slot, 0] = head
                    slots[slot, 1] = uint64(length << 32 | word)
                    known += 1
                    break
                if slots[slot, 0] == head and entry >> uint64(32) == uint64(length):
                    word = int64(entry & uint64(0xFFFFFFFF))
                    difference = uint64(0)
                    for offset in range(8, length, 8):
                        chunk = _load8(data, at + offset) ^ _load8(spellings, starts[word] + offset)
                        difference |= _low_bytes(chunk, length - offset)
                    if difference == 0:
                        break
                slot = (slot + uint64(1)) & last_slot
            words[uint64(count)] = word
            count += 1
            title_words = count if at < title_end else title_words
            at += length + 1
        ends[text, 0], ends[text, 1] = title_words, count
        at = stop + 1
    return words[:count], ends, known


@kernel
def add_terms(
    numbers: np.ndarray, word: int, term_starts: np.ndarray, word_terms: np.ndarray
) -> int:
    """Record the terms of `word` and those after it, each ended by -1. Returns the next word."""
    end = term_starts[word]
    for number in numbers:
        if number < 0:
            word += 1
            term_starts[word] = end
        else:
            word_terms[end] = number
            end += 1
    return word


@kernel
def count_terms(
    words: np.ndarray,
    ends: np.ndarray,
    term_starts: np.ndarray,
    word_terms: np.ndarray,
    tally: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `TermCounts`. `tally` has a zero for every term, and is left that way."""
    size = 1
    for word in words:
        size += term_starts[uint64(word + 1)] - term_starts[uint64(word)]
    indptr = np.zeros(len(ends) + 1, np.int64)
    terms = np.empty(size, np.int32)
    counts = np.empty(size, np.int32)
    titled = np.empty(size, np.bool_)
    found = start = 0
    for text in range(len(ends)):
        title_terms = found
        for place in range(start, ends[text, 1]):
            word = words[uint64(place)]
            for entry in range(term_starts[uint64(word)], term_starts[uint64(word + 1)]):
                term = word_terms[uint64(entry)]
                terms[uint64(found)] = term
                found += tally[uint64(term)] == 0
                tally[uint64(term)] += 1
            title_terms = found if place < ends[text, 0] else title_terms
        for entry in range(indptr[text], found):
            term = terms[uint64(entry)]
            counts[uint64(entry)] = tally[uint64(term)]
            titled[uint64(entry)] = entry < title_terms
            tally[uint64(term)] = 0
        indptr[text + 1] = found
        start = ends[text, 1]
    return indptr, terms[:found], counts[:found], titled[:found]


@kernel
def list_terms(
    words: np.ndarray, ends: np.ndarray, term_starts: np.ndarray, word_terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = 0
    for word in words:
        size += term_starts[word + 1] - term_starts[word]
    indptr, terms, count = np.zeros(len(ends) + 1, np.int64), np.empty(size, np.int32), 0
    for text in range(len(ends)):
        for word in words[ends[text - 1, 1] if text else 0 : ends[text, 1]]:
            for entry in range(term_starts[word], term_starts[word + 1]):
                terms[count] = word_terms[entry]
                count += 1
        indptr[text + 1] = count
    return indptr, terms
