"""Terms and texts as people read them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.model.commit import Commit

CHARACTERS_SEARCHED = 2_000

_RULE_SYNTAX = re.compile(r'[\s_:*"\\]')


def words_for(model: Commit, terms: Collection[int]) -> dict[int, str]:
    """For each term that has one, a word that analyses to it alone and is safe in a rule.

    The word table has no frequencies, but a common word is in it in many cases and punctuations.
    """
    names, wanted = model.dictionary.terms, np.fromiter(terms, np.int64, len(terms))
    seen = Counter((term, _bare(word)) for term, word in _in_table(model, wanted))
    if not model.analyzer.is_word_local:
        seen.update((term, _bare(word)) for term, word in _in_texts(model, wanted))
    tried = sorted(seen, key=lambda pair: (-seen[pair], len(pair[1])))
    tried += [
        (term, word.strip(".,;:()\"'"))
        for term, word in _in_table(model, wanted)
        if not names[term].isascii()
    ]
    tried += [(term, names[term]) for term in wanted.tolist()]
    tried = [(term, word) for term, word in tried if word and not _RULE_SYNTAX.search(word)]
    words: dict[int, str] = {}
    analysed = model.analyzer.terms_of_each([word for _, word in tried])
    for (term, word), found in zip(tried, analysed, strict=True):
        if found == [names[term]]:
            words.setdefault(term, word)
    return words


def _in_table(model: Commit, wanted: np.ndarray) -> Iterator[tuple[int, str]]:
    spellings, starts, terms = model.examples.words
    entries = np.flatnonzero(np.isin(terms, wanted))
    places = np.searchsorted(starts, entries, "right") - 1
    spaces = np.append(-1, np.flatnonzero(np.frombuffer(spellings, np.uint8) == ord(" ")))
    for term, place in zip(terms[entries].tolist(), places.tolist(), strict=True):
        if starts[place + 1] - starts[place] == 1:
            yield term, spellings[spaces[place] + 1 : spaces[place + 1]].decode(errors="replace")


def _in_texts(model: Commit, wanted: np.ndarray) -> Iterator[tuple[int, str]]:
    """For analysers that keep no word table: from the example in which each term comes soonest."""
    counts = model.examples.counts
    entries = np.flatnonzero(np.isin(counts.terms, wanted))
    slots = ragged.row_numbers(counts.indptr)[entries]
    order = np.argsort(entries - counts.indptr[slots], kind="stable")
    firsts = order[np.unique(counts.terms[entries[order]], return_index=True)[1]]
    numbers = {model.dictionary.terms[term]: term for term in wanted.tolist()}
    for slot in np.unique(slots[firsts]).tolist():
        text = model.examples.document(slot).text[:CHARACTERS_SEARCHED]
        for token in model.analyzer.tokens(text):
            if token.term in numbers:
                yield numbers[token.term], text[token.start : token.end]


def _bare(word: str) -> str:
    marks = "".join(each for each in word if unicodedata.category(each)[0] in "PSCZ")
    return word.strip(marks).lower()
