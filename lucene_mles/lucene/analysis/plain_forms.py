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

_SIMPLE, _ODD, _NUMBER = range(3)  # Kinds of forms.
_PARTS, _CLOSES, _QUOTES, _SMALL, _CAPITAL, _DIGIT, _OTHER = (1 << bit for bit in range(7))
_BITS = sum(
    kind * np.isin(np.arange(256), list(each.encode()))
    for kind, each in {
        _PARTS: '-/()[]{}<>*$%!?=^|~@\\"',
        _CLOSES: ".,:;'",  # Between letters or digits, these may join them.
        _QUOTES: "\"'",  # They can be part of a Hebrew word.
        _SMALL: string.ascii_lowercase,
        _CAPITAL: string.ascii_uppercase,
        _DIGIT: string.digits,
    }.items()
)
_KINDS = np.where(_BITS, _BITS, _OTHER).astype(np.uint8)
# These part words too. Each is E2 80 and one more byte.
_TYPOGRAPHIC = np.isin(np.arange(256), [each.encode()[2] for each in "\u2013—“”„…"])


def plain_rules(analyzer: Analyzer) -> tuple[bool, bool, np.ndarray]:
    """Whether numbers stay as they are; whether capitals mean nothing; and the beginnings of the
    words in which they do."""
    steps = analyzer.chain.token_filters
    lines = "\n".join(line for each in steps for file in each.files.values() for line in file)
    keeps_numbers = not re.search(r"(?m)^[0-9][0-9.,]*(\t|$)", lines)
    keeps_numbers &= all(each.name != "morfologik" for each in steps)  # Its list is out of sight.
    listed = [each.lower().encode() for each in listed_acronyms(analyzer.config)]
    heads = {chunk_at(np.frombuffer(each + PADDING, np.uint8), 0, len(each)) for each in listed}
    return keeps_numbers, Step("lowercase") in steps, np.array(list(heads), np.uint64)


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
) -> tuple[np.ndarray, np.ndarray, int, int, int]:
    """Adds the plain forms of the words from `first` on to the table of `intern_words`.

    Returns the plan for `add_terms`; the new forms; where the simple ones among those end, and then
    the odd ones; and the table's size. Simple forms are all small letters of ASCII. Numbers come
    last, as `terms_by_word` would list their terms.
    """
    written = spellings[starts[first] : starts[known]]
    forms = np.full(len(written) + len(PADDING), 32, np.uint8)
    _blank_punctuation(written, forms)
    if ignores_case:
        _lower(forms, len(written), acronyms)
    sizes = np.zeros((2, known - first), np.int64)
    for word in range(first, known):
        sizes[0, word - first] = length = starts[word + 1] - starts[word] - 1
        for at in range(starts[word], starts[word + 1] if length > LONGEST else 0):
            forms[at - starts[first]] = spellings[at]
    found, ends, total = intern_words(forms, sizes, slots, spellings, starts, known, seed)
    if total < 0:
        return np.empty((0, 2), np.int32), forms, 0, 0, total
    kinds, turns = np.full(total - first, -1, np.int8), np.full(total - first, -1, np.int32)
    for form in found:
        if form >= first:
            kinds[form - first] = _kind(spellings, starts[form], starts[form + 1] - 1, acronyms)
    listed, bounds = np.empty(2 * (starts[total] - starts[first]), np.uint8), np.empty(3, np.int64)
    turn = size = 0
    for kind in (_SIMPLE, _ODD, _NUMBER):
        for form in range(first, total):
            if min(kinds[form - first], _ODD + keeps_numbers) == kind:
                turns[form - first], turn = turn, turn + 1
                for at in range(starts[form], starts[form + 1]):
                    listed[uint64(size)], size = spellings[uint64(at)], size + 1
                if kind == _NUMBER:
                    listed[size], listed[size + 1], size = END, 32, size + 2
        bounds[kind] = size
    return _plan(turns, found, ends[:, 1], first), listed[:size], bounds[0], bounds[1], total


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


@kernel
def _blank_punctuation(words: np.ndarray, forms: np.ndarray) -> None:
    """Not before a character beyond ASCII, which may be a mark that joins what is before it."""
    after = 32
    for at in range(len(words) - 1, -1, -1):
        byte, before = words[uint64(at)], words[at - 1]  # The last is a space.
        kind = _KINDS[byte]
        is_blank = (kind & _PARTS != 0) & (after < 128) | (kind & _CLOSES != 0) & (after == 32)
        is_blank &= (kind & _QUOTES == 0) | (before < 128)
        if byte == 0xE2 and after == 0x80 and _TYPOGRAPHIC[words[at + 2]] and forms[at + 3] < 128:
            forms[at + 1], forms[at + 2], is_blank = 32, 32, True
        forms[uint64(at)] = after = 32 if is_blank else byte


@kernel
def _lower(forms: np.ndarray, size: int, acronyms: np.ndarray) -> None:
    """Each that is all letters of ASCII, and no acronym."""
    start, kinds = 0, 0
    for stop in range(size):
        if forms[uint64(stop)] != 32:
            kinds |= _KINDS[forms[uint64(stop)]]
            continue
        if kinds | _SMALL == _CAPITAL | _SMALL and not _is_listed(forms, start, stop, acronyms):
            for at in range(start, stop):
                forms[uint64(at)] |= 32
        start, kinds = stop + 1, 0


@inlined_kernel
def _is_listed(letters: np.ndarray, start: int, stop: int, acronyms: np.ndarray) -> bool:
    head = chunk_at(letters, start, stop - start) & uint64(0xDFDFDFDFDFDFDFDF)  # Either case.
    is_listed = False
    for place in range(len(acronyms)):
        is_listed |= acronyms[place] == head
    return is_listed


@inlined_kernel
def _kind(forms: np.ndarray, start: int, stop: int, acronyms: np.ndarray) -> int:
    """A number is digits, with single dots or commas between them."""
    kinds, was_digit, is_number = 0, False, stop - start <= LONGEST
    for at in range(start, stop):
        byte = forms[uint64(at)]
        is_digit = _KINDS[byte] == _DIGIT
        is_number &= is_digit | was_digit & ((byte == 44) | (byte == 46))
        kinds, was_digit = kinds | _KINDS[byte], is_digit
    is_simple = (
        (kinds == _SMALL) & (stop - start <= LONGEST) & ~_is_listed(forms, start, stop, acronyms)
    )
    return _SIMPLE if is_simple else _ODD + (is_number & was_digit)
