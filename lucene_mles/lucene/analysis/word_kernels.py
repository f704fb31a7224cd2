"""Kernels that split UTF-8 text into words, look the words up and count their terms."""

import numpy as np

from lucene_mles.core.compiled import int64, kernel, uint64
from lucene_mles.core.intrinsics import load8, matches, prefetch, trailing_zeros

PADDING = b" " * 80  # Follows every buffer, so that 64 bytes can be read from any place in it.
LONGEST_TITLE = 400  # Bytes. A longer first line is a paragraph.
SPACES = 32, 9, 10, 13

_KEY = 12  # Bytes of a word that its slot holds.
_BLOCK = 2048  # Bytes whose words are found, then hashed, then looked up.
_MIX = np.uint64(0x9E3779B97F4A7C15)
_NUMBER = np.uint64(0xFFFFFFFF)
_BLANKS = np.uint64(0x2020202020202020)
_HEADS = np.array([256 ** min(length, 8) - 1 for length in range(_KEY + 1)], np.uint64)
_TAILS = np.array([256 ** max(length - 8, 0) - 1 for length in range(_KEY + 1)], np.uint64)


@kernel
def _is_space(byte: int) -> bool:
    return byte in SPACES


@kernel
def chunk_at(data: np.ndarray, at: int, length: int) -> np.uint64:
    """Up to eight bytes of a word. No word has a blank, so a shorter chunk equals no longer one."""
    return (load8(data, at) ^ _BLANKS) & _HEADS[uint64(min(length, 8))]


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

    The table: `slots[i]` is a word's first twelve bytes, then its number plus one; the word
    itself is at `starts[number]` in `spellings`, with a space after it. Returns the words'
    numbers; for each text the ends of its title and of itself among them; and the new number
    of known words, which is negative if the table has run out of room.

    It works in short loops, as one long one would stall on every word's unknown length.
    """
    ends, size = np.empty(2 * sizes.shape[1] + 1, np.int64), 0
    for text in range(sizes.shape[1]):  # In bytes, until the words before each are counted.
        stop, title = size + sizes[0, text], sizes[1, text]
        ends[2 * text] = _title_end(data, size, stop) if title < 0 else size + title
        ends[2 * text + 1], size = stop, stop + 1
    ends[-1] = len(data)
    words, most = np.empty(size // 2 + 1, np.int32), min(size, _BLOCK) // 2 + 33
    edges, keys = np.empty(2 * most, np.int64), np.empty((most, 4), np.uint64)
    count = found = ended = 0
    for block in range(0, size, _BLOCK):
        found = _find_edges(data, block, min(block + _BLOCK, size), edges, found)
        whole = found // 2
        _hash(data, edges, whole, slots, seed, keys)
        known = _look_up(data, edges, whole, keys, slots, spellings, starts, known, words[count:])
        if known < 0:
            break
        place = 0
        while whole and ends[ended] <= edges[2 * whole - 2]:
            while edges[uint64(2 * place)] < ends[ended]:
                place += 1
            ends[ended], ended = count + place, ended + 1
        edges[0] = edges[2 * whole]  # A word may go on into the next block.
        count, found = count + whole, found % 2
    ends[ended:] = count
    return words[:count], ends[:-1].reshape(-1, 2), known


@kernel
def _find_edges(data: np.ndarray, start: int, stop: int, edges: np.ndarray, found: int) -> int:
    """Adds the places where words begin and end to the `found` that `edges` has."""
    was_space = uint64(found == 0)
    for at in range(start, stop, 64):
        spaces = matches(data, at, SPACES)
        changes, was_space = spaces ^ (spaces << uint64(1) | was_space), spaces >> uint64(63)
        while changes:
            edges[uint64(found)] = at + int64(trailing_zeros(changes))
            changes &= changes - uint64(1)
            found += 1
    return found


@kernel
def _hash(
    data: np.ndarray, edges: np.ndarray, count: int, slots: np.ndarray, seed: int, keys: np.ndarray
) -> None:
    """Each word's key is its first eight bytes, its next four, and its slot."""
    for each in range(count):
        at = edges[uint64(2 * each)]
        length = edges[uint64(2 * each + 1)] - at
        head = chunk_at(data, at, length)
        tail = (load8(data, at + 8) ^ _BLANKS) & _TAILS[uint64(min(length, _KEY))]
        mixed = (head ^ uint64(seed)) * _MIX
        mixed = (mixed ^ (mixed >> uint64(29)) ^ tail) * _MIX
        if length > _KEY:
            for offset in range(_KEY, length, 8):
                chunk = chunk_at(data, at + offset, length - offset)
                mixed = (mixed ^ (mixed >> uint64(29)) ^ chunk) * _MIX
        slot = (mixed >> uint64(32)) & uint64(len(slots) - 1)
        prefetch(slots, int64(slot) * 2)
        keys[each, 0], keys[each, 1], keys[each, 2] = head, tail, slot


@kernel
def _look_up(
    data: np.ndarray,
    edges: np.ndarray,
    count: int,
    keys: np.ndarray,
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    known: int,
    words: np.ndarray,
) -> int:
    """Most words are short and lie in their own slot. The last column of `keys` lists the rest."""
    missed = uint64(0)
    for each in range(count):
        head, tail, slot = keys[each, 0], keys[each, 1], keys[each, 2]
        entry = slots[slot, 1]
        words[each], keys[missed, 3] = int64(entry & _NUMBER) - 1, each
        differs = (slots[slot, 0] ^ head) | ((entry >> uint64(32)) ^ tail)
        missed += uint64(differs | tail >> uint64(24) != 0)
    for each in keys[:missed, 3]:
        head, tail, slot = keys[each, 0], keys[each, 1], keys[each, 2]
        at = edges[2 * int64(each)]
        length = edges[2 * int64(each) + 1] - at
        while True:
            entry = slots[slot, 1]
            word = int64(entry & _NUMBER) - 1
            if (slots[slot, 0] ^ head) | ((entry >> uint64(32)) ^ tail) == 0:
                if length < _KEY:
                    break
                start, offset = starts[word], _KEY
                if starts[word + 1] - start == length + 1:
                    while offset < length and (
                        chunk_at(data, at + offset, length - offset)
                        == chunk_at(spellings, start + offset, length - offset)
                    ):
                        offset += 8
                    if offset >= length:
                        break
            elif entry == 0:
                word, start = known, starts[known]
                if known + 2 > len(starts) or start + length + 9 > len(spellings):
                    return -known - 1
                for offset in range(length):
                    spellings[uint64(start + offset)] = data[uint64(at + offset)]
                spellings[start + length] = 32
                known += 1
                starts[known] = start + length + 1
                slots[slot, 0], slots[slot, 1] = head, tail << uint64(32) | uint64(known)
                break
            slot = (slot + uint64(1)) & uint64(len(slots) - 1)
        words[each] = word
    return known


@kernel
def add_terms(
    numbers: np.ndarray,
    plan: np.ndarray,
    first: int,
    known: int,
    term_starts: np.ndarray,
    word_terms: np.ndarray,
) -> int:
    """Record the terms of the words from `first` to `known`, by the plan of `find_plain`.

    `numbers` has the terms of each of its turns, ended by -1. Returns the room that `word_terms`
    lacks.
    """
    turns, count = np.zeros(len(numbers) + 1, np.int64), 0
    for at in range(len(numbers)):
        turns[count + 1] = at + 1
        count += numbers[at] < 0
    end, row = term_starts[first], 0
    for word in range(known - first):
        while row < len(plan) and plan[row, 0] == word:
            source, row = plan[row, 1], row + 1
            is_old = source < first
            start = term_starts[source] if is_old else turns[source - first]
            stop = term_starts[source + 1] if is_old else turns[source - first + 1] - 1
            for entry in range(start, stop):
                if end < len(word_terms):
                    word_terms[end] = word_terms[entry] if is_old else numbers[entry]
                end += 1
        term_starts[first + word + 1] = end
    return max(end + 1 - len(word_terms), 0)


@kernel
def list_terms(
    words: np.ndarray, ends: np.ndarray, term_starts: np.ndarray, word_terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The words' terms in order, and the `ends` among those. `word_terms` has one to spare.

    Whether a word has a term or is a stop word cannot be predicted, so no branch depends on it.
    """
    size = 1
    for word in words:
        size += term_starts[uint64(word + 1)] - term_starts[uint64(word)]
    terms, moved = np.empty(size, np.int32), np.empty_like(ends)
    count, start = uint64(0), 0
    for end in range(ends.size):
        for place in range(start, ends[end // 2, end % 2]):
            word = uint64(words[uint64(place)])
            entry, stop = uint64(term_starts[word]), uint64(term_starts[word + uint64(1)])
            terms[count] = word_terms[entry]
            if stop - entry > 1:
                for more in range(uint64(1), stop - entry):
                    terms[count + more] = word_terms[entry + more]
            count += stop - entry
        moved[end // 2, end % 2], start = count, ends[end // 2, end % 2]
    return terms[: size - 1], moved


@kernel
def count_terms(
    words: np.ndarray,
    ends: np.ndarray,
    term_starts: np.ndarray,
    word_terms: np.ndarray,
    tally: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `TermCounts`. `tally` has a zero for every term, and is left that way."""
    terms, ends = list_terms(words, ends, term_starts, word_terms)
    indptr = np.zeros(len(ends) + 1, np.int64)
    counts, titled = np.empty(len(terms), np.int32), np.empty(len(terms), np.bool_)
    found = start = 0
    for text in range(len(ends)):
        title_terms = found
        for place in range(start, ends[text, 1]):
            term = terms[uint64(place)]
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
