"""A word has the terms of its plain forms: its parts between punctuation, without capitals.

`(Oil-fired),` is `oil` and `fired`, and most such forms are known. A number is its own term. So
Lucene is asked about a third of all new words.
"""

import re
import string

import numpy as np

from lucene_mles.core.compiled import inlined_kernel, kernel, uint64
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.chain import Step
from lucene_mles.lucene.analysis.recipe import listed_acronyms
from lucene_mles.lucene.analysis.spellings import END
from lucene_mles.lucene.analysis.word_kernels import PADDING, chunk_at, intern_words

LONGEST = 200  # Bytes. Lucene cuts longer tokens by their place.

_PARTS, _CLOSES, _QUOTES, _LETTERS, _DIGITS = (
    np.isin(np.arange(256), list(each.encode()))
    for each in (
        '-/()[]{}<>*$%!?=^|~@\\"',
        ".,:;'",  # Between letters or digits, these may join them.
        "\"'",  # They can be part of a Hebrew word.
        string.ascii_letters,
        string.digits,
    )
)
# These part words too. Each is E2 80 and one more byte.
_TYPOGRAPHIC = np.isin(np.arange(256), [each.encode()[2] for each in "\u2013—“”„…"])


def plain_rules(analyzer: Analyzer) -> tuple[bool, bool, np.ndarray]:
    """Whether numbers stay as they are; whether capitals mean nothing; and the sorted beginnings of
    the words in which they do."""
    steps = analyzer.chain.token_filters
    lines = "\n".join(line for each in steps for file in each.files.values() for line in file)
    keeps_numbers = not re.search(r"(?m)^[0-9][0-9.,]*(\t|$)", lines)
    keeps_numbers &= all(each.name != "morfologik" for each in steps)  # Its list is out of sight.
    listed = [each.lower().encode() for each in listed_acronyms(analyzer.config)]
    heads = {chunk_at(np.frombuffer(each + PADDING, np.uint8), 0, len(each)) for each in listed}
    return keeps_numbers, Step("lowercase") in steps, np.array(sorted(heads), np.uint64)


@kernel
def find_plain(
    first: int,
    keeps_numbers: bool,
    ignores_case: bool,
    acronyms: np.ndarray,
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    known: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Adds the plain forms of the words from `first` on to the table of `intern_words`.

    Returns what `add_terms` is to do; the new forms that Lucene must be asked about; the terms of
    the others, listed as `terms_by_word` does; and the table's size.
    """
    size = starts[known] - starts[first]
    forms, sizes = (
        np.full(size + len(PADDING), 32, np.uint8),
        np.zeros((2, known - first), np.int64),
    )
    for word in range(first, known):
        start, stop = starts[word] - starts[first], starts[word + 1] - starts[first] - 1
        sizes[0, word - first] = stop - start
        for at in range(start, stop):
            forms[uint64(at)] = spellings[uint64(starts[first] + at)]
        if stop - start <= LONGEST:
            _blank_punctuation(forms, start, stop)
            if ignores_case:
                _lower(forms, start, stop, acronyms)
    found, ends, total = intern_words(forms, sizes, slots, spellings, starts, known, seed)
    if total < 0:
        return np.empty((0, 2), np.int32), forms, forms, total
    turns, length = np.full(total - first, -1, np.int32), starts[total] - starts[first]
    asked, numbers = np.empty(length, np.uint8), np.empty(2 * length, np.uint8)
    turn = size = length = 0
    for is_number in (False, True):
        for form in found:
            if form < first or turns[form - first] >= 0:
                continue
            start, stop = starts[form], starts[form + 1]
            if is_number:
                numbers[length : length + stop - start] = spellings[start:stop]
                length += stop - start + 2
                numbers[length - 2], numbers[length - 1] = END, 32
            elif keeps_numbers and _is_number(spellings, start, stop - 1):
                continue
            else:
                for at in range(start, stop):
                    asked[uint64(size)] = spellings[uint64(at)]
                    size += 1
            turns[form - first], turn = turn, turn + 1
    return _plan(turns, found, ends[:, 1], first), asked[:size], numbers[:length], total


@kernel
def _plan(turns: np.ndarray, forms: np.ndarray, ends: np.ndarray, first: int) -> np.ndarray:
    """Rows of a new word and a source of its terms: an old word or, from `first` on, a turn."""
    plan, size = np.empty((len(turns) + len(forms), 2), np.int32), 0
    for word in range(len(turns)):
        if turns[word] >= 0:
            plan[size, 0], plan[size, 1] = word, first + turns[word]
            size += 1
        elif word < len(ends):
            for entry in range(ends[word - 1] if word else 0, ends[word]):
                form = forms[entry]
                plan[size, 0] = word
                plan[size, 1] = form if form < first else first + turns[form - first]
                size += 1
    return plan[:size]


@inlined_kernel
def _blank_punctuation(word: np.ndarray, start: int, stop: int) -> None:
    """Not before a character beyond ASCII, which may be a mark that joins what is before it."""
    for at in range(stop - 1, start - 1, -1):
        byte, after = word[uint64(at)], word[uint64(at + 1)]
        if (_PARTS[byte] and after < 128) or (_CLOSES[byte] and after == 32):
            if not (_QUOTES[byte] and at > start and word[at - 1] > 127):
                word[at] = 32
        elif byte == 0xE2 and after == 0x80 and _TYPOGRAPHIC[word[at + 2]] and word[at + 3] < 128:
            word[at] = word[at + 1] = word[at + 2] = 32


@inlined_kernel
def _lower(word: np.ndarray, start: int, stop: int, acronyms: np.ndarray) -> None:
    """Each part that is all letters of ASCII, and no acronym."""
    begin, is_letters = start, True
    for at in range(start, stop + 1):
        if word[uint64(at)] != 32:
            is_letters &= _LETTERS[word[uint64(at)]]
            continue
        if is_letters and at > begin:
            # As a chunk, a small letter is the capital of the same name.
            head = chunk_at(word, begin, at - begin) & uint64(0xDFDFDFDFDFDFDFDF)
            place = np.searchsorted(acronyms, head)
            if place == len(acronyms) or acronyms[place] != head:
                for letter in range(begin, at):
                    word[uint64(letter)] |= 32
        begin, is_letters = at + 1, True


@inlined_kernel
def _is_number(word: np.ndarray, start: int, stop: int) -> bool:
    """Digits, with single dots or commas between them."""
    was_digit = False
    for at in range(start, stop):
        byte = word[uint64(at)]
        if not (_DIGITS[byte] or (was_digit and byte in (44, 46))):
            return False
        was_digit = _DIGITS[byte]
    return was_digit and stop - start <= LONGEST
