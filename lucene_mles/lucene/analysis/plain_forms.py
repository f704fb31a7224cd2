"""Words that differ only in capitals and the punctuation round them have the same terms.

So Lucene is asked only about plain forms: `(Oil),` is `oil`. That spares it half of all new words.
"""

import numpy as np

from lucene_mles.core.compiled import kernel
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.chain import Step
from lucene_mles.lucene.analysis.recipe import listed_acronyms
from lucene_mles.lucene.analysis.word_kernels import PADDING, chunk_at, intern_words

LONGEST = 64  # Bytes. Lucene cuts much longer tokens by their place.

_OPENS, _CLOSES, _QUOTES, _LETTERS = (
    np.isin(np.arange(256), list(each))
    for each in (  # A dot opens .NET.
        b"\"'([{<*-/$",
        b"\"')]}>*-/%.,:;!?",
        b"\"'",  # They can end a Hebrew word.
        bytes(range(65, 91)) + bytes(range(97, 123)),
    )
)


def case_rule(analyzer: Analyzer) -> tuple[bool, np.ndarray]:
    """Whether capitals mean nothing; and the sorted beginnings of the words in which they do."""
    listed = [each.lower().encode() for each in listed_acronyms(analyzer.config)]
    heads = {chunk_at(np.frombuffer(each + PADDING, np.uint8), 0, len(each)) for each in listed}
    return Step("lowercase") in analyzer.chain.token_filters, np.array(sorted(heads), np.uint64)


@kernel
def find_plain(
    first: int,
    ignores_case: bool,
    acronyms: np.ndarray,
    slots: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    known: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Adds the plain forms of the words from `first` on to the table of `intern_words`.

    Returns each word's plain form, those added included; the spellings of the words that are their
    own; and the number of known words, or what says that there is no room.
    """
    forms, size = np.full(starts[known] - starts[first] + len(PADDING), 32, np.uint8), 0
    for word in range(first, known):
        start, stop = starts[word], starts[word + 1] - 1
        is_short = stop - start <= LONGEST
        while is_short and stop - start > 1 and _CLOSES[spellings[stop - 1]]:
            if _QUOTES[spellings[stop - 1]] and spellings[stop - 2] > 127:
                break
            stop -= 1
        while is_short and stop - start > 1 and _OPENS[spellings[start]]:
            if spellings[start + 1] > 127:  # It may be a mark that joins what is before it.
                break
            start += 1
        length, is_letters = stop - start, is_short and ignores_case
        for at in range(start, stop):
            is_letters &= _LETTERS[spellings[at]]
        for at in range(length):
            forms[size + at] = spellings[start + at] | 32 * is_letters
        head = chunk_at(forms, size, length)
        place = np.searchsorted(acronyms, head)
        if place < len(acronyms) and acronyms[place] == head:
            for at in range(length):
                forms[size + at] = spellings[start + at]
        size += length + 1
    sizes = np.array([[size], [0]])
    found, _, total = intern_words(forms, sizes, slots, spellings, starts, known, seed)
    plain = np.arange(first, max(total, first))
    if total < 0:
        return plain, forms, total
    plain[: len(found)] = found
    asked, size = np.empty(starts[total] - starts[first], np.uint8), 0
    for word in range(first, total):
        if plain[word - first] == word:
            for at in range(starts[word], starts[word + 1]):
                asked[size] = spellings[at]
                size += 1
    return plain, asked[:size], total
