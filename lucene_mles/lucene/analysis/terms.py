"""Terms by number, and texts as counts of them."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lucene_mles.core.documents import Text, text_of
from lucene_mles.lucene.analysis.spellings import listed_terms
from lucene_mles.lucene.analysis.word_kernels import LONGEST_TITLE


class TermCounts(NamedTuple):
    """Each text's distinct terms in order of first occurrence, as ragged rows."""

    indptr: np.ndarray  # int64
    terms: np.ndarray  # int32
    counts: np.ndarray  # int32
    titled: np.ndarray  # bool: the term occurs in the title

    @property
    def size(self) -> int:
        return len(self.indptr) - 1

    @classmethod
    def empty(cls) -> "TermCounts":
        nothing = np.empty(0, np.int32)
        return cls(np.zeros(1, np.int64), nothing, nothing, np.empty(0, bool))


class TermDictionary:
    """A model's terms. Immutable; an extension keeps every number."""

    def __init__(self, terms: Iterable[str] = (), numbers: dict[str, int] | None = None) -> None:
        self.terms = list(terms)
        self.numbers = numbers or dict(zip(self.terms, range(len(self.terms)), strict=True))

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def listed(self) -> bytes:
        return listed_terms(self.terms)

    def extended(self, terms: Iterable[str]) -> "TermDictionary":
        new = [term for term in dict.fromkeys(terms) if term not in self.numbers]
        if not new:
            return self
        added = {term: number for number, term in enumerate(new, len(self))}
        extended = TermDictionary(self.terms + new, self.numbers | added)
        extended.listed = self.listed + listed_terms(new)
        return extended


def title_of(text: Text) -> str:
    """Where no title is known, a short first line that more follows. It begins the whole text."""
    if not isinstance(text, str) and text.title is not None:
        return text.title
    stripped = (whole := text_of(text)).lstrip(" \t\n\r")
    line, newline, _ = stripped.rstrip(" \t\n\r").partition("\n")
    is_title = newline and len(line.encode(errors="replace")) <= LONGEST_TITLE
    return whole[: len(whole) - len(stripped) + len(line)] if is_title else ""
