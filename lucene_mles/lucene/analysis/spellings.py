"""Hash tables that number words or terms by their bytes, for kernels to use without the GIL."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.lucene.analysis.word_kernels import PADDING, intern_words

# Terms are listed as words are, with a space after each. Bytes that UTF-8 never has stand for their
# own whitespace, for the term with no letters, and for the end of one word's terms.
END, _EMPTY = 0xFF, 0xFE
_SPACES, _STAND_INS = b" \t\r\n", b"\xfb\xfc\xfd "
_LISTED, _UNLISTED = bytes.maketrans(_SPACES, _STAND_INS), bytes.maketrans(_STAND_INS, _SPACES)
_BYTES = np.frombuffer(_LISTED, np.uint8)


class Spellings:
    """The table of `intern_words`, which numbers from 0 in order of first occurrence."""

    size: int

    def __init__(self, listed: bytes, count: int) -> None:
        """It starts with these distinct spellings, each of which has a space after it."""
        self._seed = secrets.randbits(62)  # So that no input is slow by design.
        self._rebuild(listed, count, 1.25)

    @property
    def length(self) -> int:
        return self._starts.item(self.size)

    def listed(self, first: int = 0) -> bytes:
        return self._spellings[self._starts.item(first) : self.length].tobytes()

    def numbers(self, listed: bytes) -> np.ndarray:
        data = np.frombuffer(listed + PADDING, np.uint8)
        return self.add(intern_words, data, np.array([[len(listed)], [0]], np.int64))[0]

    def add(self, adding: Callable[..., Any], *arguments: Any) -> Any:
        """Run a kernel that is given the table last, with more room until it has enough.

        It returns its results, and then the table's new size or, lacking room, -1 less that.
        """
        while True:
            *results, size = adding(
                *arguments, self._slots, self._spellings, self._starts, self.size, self._seed
            )
            self.size = max(size, -size - 1)
            if size >= 0:
                return results
            self._rebuild(self.listed(), self.size, 2, len(self._spellings))

    def _rebuild(self, listed: bytes, count: int, growth: float, spare: int = 0) -> None:
        """At most half full when it next runs out of room."""
        slots = 1 << int(2 * growth * count + 4096).bit_length()
        self._slots = np.zeros((slots, 2), np.uint64)
        self._starts = np.zeros(slots // 2, np.int64)
        self._spellings = np.empty(len(listed) + spare + 8 * slots, np.uint8)
        self.size = 0
        self.numbers(listed)


def listed_terms(terms: Sequence[str]) -> bytes:
    listed = "\n".join([*terms, ""]).encode().translate(_LISTED)
    if all(terms):
        return listed
    return b"".join((each or bytes([_EMPTY])) + b" " for each in listed.split(b" ")[:-1])


def unlisted_terms(listed: bytes) -> list[str]:
    return listed.translate(_UNLISTED, bytes([_EMPTY])).decode().split("\n")[:-1]


@kernel
def terms_by_word(words: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Lists the terms of each of the words, and then `END`. Each word has a space after it.

    `lines` has two for each of their tokens: where it starts, in UTF-16, and its term.
    """
    listed = np.empty(len(lines) + 2 * len(words), np.uint8)
    size = at = read = passed = 0
    while True:
        start = 0 if at < len(lines) else 2 * len(words)
        while at < len(lines) and lines[uint64(at)] != 10:
            start, at = 10 * start + lines[uint64(at)] - 48, at + 1
        while passed < start and read < len(words):
            byte = words[uint64(read)]
            passed, read = passed + (byte & 0xC0 != 0x80) + (byte >= 0xF0), read + 1
            listed[uint64(size)], listed[uint64(size + 1)] = END, 32
            size += 2 * (byte == 32)
        if at >= len(lines):
            return listed[:size]
        listed[size] = _EMPTY
        size, at = size + (lines[at + 1] == 10), at + 1
        while True:
            listed[uint64(size)] = _BYTES[lines[uint64(at)]]
            size, at = size + 1, at + 1
            if lines[uint64(at - 1)] == 10:
                break
