"""A text cut down to its opening and the places of its evidence, with that evidence marked."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lucene_mles.model.explanation import Explanation, Word
from lucene_mles.rules.findings import Finding

WORDS_EACH_WAY = 6
OPENING = 320
CONTEXT = 70  # Characters on each side of a word.
MOST_CHARACTERS = 750
STRONG, NEGLIGIBLE = 0.5, 0.04  # Shares of the greatest contribution.
MARKS = ("", "for", "for strong", "against", "against strong", "rule")
GAP = " … "


class Piece(NamedTuple):
    text: str
    mark: str  # One of `MARKS`.


def telling_words(explanation: Explanation) -> list[Word]:
    """The strongest for the category, then the strongest against it."""
    least = NEGLIGIBLE * max((abs(word.contribution) for word in explanation.words), default=0)
    up = [word for word in explanation.words if word.contribution > least]
    down = [word for word in reversed(explanation.words) if word.contribution < -least]
    return up[:WORDS_EACH_WAY] + down[:WORDS_EACH_WAY]


def passages(text: str, words: Sequence[Word], findings: Sequence[Finding]) -> list[Piece]:
    words = sorted(words, key=lambda word: -abs(word.contribution))
    evidence = [(finding.spans, "rule") for finding in findings]
    for word in words:
        is_strong = abs(word.contribution) >= STRONG * abs(words[0].contribution)
        side = "for" if word.contribution > 0 else "against"
        evidence.append((word.spans, side + " strong" * is_strong))
    marks = np.zeros(len(text), np.int8)
    for spans, mark in reversed(evidence):
        for start, end in spans:
            marks[start:end] = MARKS.index(mark)
    shown = _shown(text, [spans[0][0] for spans, _ in evidence if spans])
    pieces, following = [], 0
    for mark, run in groupby(np.flatnonzero(shown).tolist(), lambda place: marks[place]):
        characters = []
        for place in run:
            characters.append(GAP * (place != following) + text[place])
            following = place + 1
        pieces.append(Piece("".join(characters), MARKS[mark]))
    return pieces + [Piece(GAP, "")] * (following < len(text))


def _shown(text: str, places: Sequence[int]) -> np.ndarray:
    """For each character: the opening, then the surroundings of as many places as fit."""
    shown = np.full(len(text), len(text) <= MOST_CHARACTERS)
    shown[: _word_end(text, OPENING)] = True
    for place in places:
        if not shown[place : place + 1].all() and shown.sum() < MOST_CHARACTERS:
            start = _word_end(text, place - CONTEXT) if place > CONTEXT else 0
            shown[start : _word_end(text, place + CONTEXT)] = True
    return shown


def _word_end(text: str, place: int) -> int:
    """The next space, if it is near: some scripts have none."""
    return max(text.find(" ", place, place + 20), place)
