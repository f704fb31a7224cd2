"""Which categories go on, from each text's sums, to be finished and judged."""

from typing import NamedTuple

import numpy as np

from lucene_mles.core.compiled import kernel
from lucene_mles.core.selection import best_places, highest

_OUT = np.float32(-np.inf)


class Exceptions(NamedTuple):
    """Per text, categories that go on whatever their rank or, with a verdict below 0, never."""

    indptr: np.ndarray
    categories: np.ndarray
    verdicts: np.ndarray


class Shortlist(NamedTuple):
    """The best `size` of those that need no rule to let them in, and the exceptions."""

    size: int
    needs_rule: np.ndarray
    exceptions: Exceptions

    @classmethod
    def best(cls, size: int, needs_rule: np.ndarray, texts: int) -> "Shortlist":
        """With no exceptions."""
        none = np.zeros(texts + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.int8)
        return cls(size, needs_rule, Exceptions(*none))

    @classmethod
    def exactly(cls, wanted: np.ndarray, texts: int, categories: int) -> "Shortlist":
        """These categories for every text, and no others."""
        indptr = np.arange(texts + 1) * len(wanted)
        listed = wanted.astype(np.int32)[None].repeat(texts, axis=0).ravel()
        exceptions = Exceptions(indptr, listed, np.zeros(len(listed), np.int8))
        return cls(1, np.ones(categories, bool), exceptions)


@kernel
def knows_any(ends: np.ndarray, terms: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """For each text."""
    found = np.zeros(len(ends) - 1, np.bool_)
    for text in range(len(found)):
        entry = ends[text]
        while entry < ends[text + 1] and not found[text]:
            found[text] = is_known[min(terms[entry], len(is_known) - 1)]
            entry += 1
    return found


@kernel
def choose(
    ranks: np.ndarray,
    has_evidence: np.ndarray,
    size: int,
    needs_rule: np.ndarray,
    exception_ends: np.ndarray,
    exceptions: np.ndarray,
    verdicts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's candidates, as ragged rows. A text without evidence has only exceptions."""
    texts, width = ranks.shape
    ends = np.zeros(texts + 1, np.int64)
    categories = np.empty(texts * min(size, width) + len(exceptions), np.int32)
    row, places = np.empty(width, np.float32), np.empty(width + 1, np.int32)
    count = 0
    for text in range(texts):
        for category in range(width):
            row[category] = _OUT if needs_rule[category] else ranks[text, category]
        for entry in range(exception_ends[text], exception_ends[text + 1]):
            row[exceptions[entry]] = _OUT
            if verdicts[entry] >= 0:
                categories[count] = exceptions[entry]
                count += 1
        for place in range(best_places(row, size, -np.inf, places) if has_evidence[text] else 0):
            categories[count] = places[place]
            count += 1
        ends[text + 1] = count
    return ends, categories[:count]


@kernel
def gather(sums: np.ndarray, ends: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """Candidates x 2: each one's sum, and the greatest of its text's sums."""
    gathered = np.empty((len(categories), 2), np.float32)
    for text in range(len(sums)):
        best = highest(sums[text])
        for entry in range(ends[text], ends[text + 1]):
            gathered[entry, 0], gathered[entry, 1] = sums[text, categories[entry]], best
    return gathered
