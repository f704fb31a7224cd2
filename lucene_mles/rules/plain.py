"""A rule as Lucene can apply it alone: two queries on the text, and the boosts of single terms.

The queries are in the classic parser's syntax. Their words are analysed already, so each stands
in quotes, where `PARSING` only splits a phrase.
"""

import math
import re
from collections import Counter
from itertools import combinations
from typing import NamedTuple

from lucene_mles.lucene.analysis.chain import Chain, step
from lucene_mles.rules.compiling import CompiledRule
from lucene_mles.rules.queries import AtLeast, Exact, Not, Phrase, Prefix, Query, Term

TEXT, WRITTEN, EXACT = "text", "written", "exact"  # The text's terms, unstemmed words, and words.
VETO, INCLUDE, REJECTED = "veto", "include", "*:*"
PARSING = Chain((), step("pattern", pattern=r"\|"), (step("stop", words=["?"]),))
MOST_CLAUSES = 1000  # Lucene refuses a query of over 1,024.
_NOTHING = "(*:* -*:*)"


class PlainRule(NamedTuple):
    """An empty query matches nothing. `boosts` count how often each term doubles the odds."""

    veto: str = ""
    include: str = ""
    boosts: dict[str, int] = {}  # noqa: RUF012 - never changed.
    left_out: tuple[str, ...] = ()  # What acts only in Python, and why.

    @property
    def queries(self) -> dict[str, str]:
        """Those that are not empty, by the name of their stored field."""
        return {key: query for key, query in ((VETO, self.veto), (INCLUDE, self.include)) if query}


class _InexpressibleError(Exception):
    pass


def plain_rule(compiled: CompiledRule) -> PlainRule:
    """What cannot be expressed neither vetoes nor assigns."""
    if compiled.rule.action == "reject":
        return PlainRule(REJECTED)
    found: dict[str, str] = {}
    room, left_out = MOST_CLAUSES, []
    for key in ("negative", "exclude", "require", "positive", "include"):
        writer, parts = _Writer(room, uses=1 + (key == "include")), []
        for clause in (each for each in compiled.clauses if each.key == key):
            try:
                parts.append(writer.write(clause.query))
            except _InexpressibleError as error:
                if key != "negative":  # Without one of its positive terms, a rule vetoes too much.
                    left_out.append(f"{key} ({error})")
                    parts.clear()
                    break
                left_out.append(f"negative {clause.written} ({error})")
        if writer.has_fields:
            left_out.append(f"{key} in a title or field (a query has none)")
        if parts:
            found[key], room = _any(parts), writer.room
    vetoes = [found[key] for key in ("negative", "exclude") if key in found]
    if needs := [f"+{found[key]}" for key in ("require", "positive") if key in found]:
        overruled = f" -{found['include']}" if "include" in found else ""
        vetoes.append(f"(*:* -({' '.join(needs)}){overruled})")
    boosts: Counter[str] = Counter()
    for key, written, query in compiled.clauses if compiled.rule.strength != 0 else ():
        if sign := {"positive": 1, "relevant": 1, "irrelevant": -1}.get(key):
            if isinstance(query, Term) and not query.in_title:
                boosts[query.term] += sign
            else:
                left_out.append(f"the boost of {written} (only single words boost)")
    return PlainRule(
        " ".join(vetoes), found.get("include", ""), dict(boosts), tuple(dict.fromkeys(left_out))
    )


class _Writer:
    """`room` is for so many more clauses, of which each leaf takes `uses`."""

    def __init__(self, room: int, uses: int) -> None:
        self.room, self.uses, self.has_fields = room, uses, False

    def write(self, query: Query) -> str:
        if isinstance(query, AtLeast) and query.parts:
            size, count = len(query.parts), query.count
            self._take(0, math.comb(size, count) * count)
            return _any([self._all(each) for each in combinations(query.parts, count)])
        self._take(1 if isinstance(query, Term | Phrase) and not _has_field(query) else 2)
        if isinstance(query, Not):
            return f"(*:* -{self.write(query.part)})"
        self.has_fields |= _has_field(query)
        return _leaf(query)

    def _all(self, parts: tuple[Query, ...]) -> str:
        written = list(map(self.write, parts))
        return written[0] if len(parts) == 1 else f"(+{' +'.join(written)})"

    def _take(self, clauses: int, to_come: int = 0) -> None:
        if (clauses + to_come) * self.uses > self.room:
            raise _InexpressibleError(f"a rule's query holds {MOST_CLAUSES:,} clauses")
        self.room -= clauses * self.uses


def _leaf(query: Query) -> str:
    if _has_field(query):
        return _NOTHING
    if isinstance(query, Term):
        return _quoted([query.term])
    if isinstance(query, Prefix):
        start = re.sub(r"\W", r"\\\g<0>", query.text)
        return f"({start}* {WRITTEN}:{start}*)"
    if isinstance(query, Exact):
        if not all(map(str.isalnum, words := query.text.split())):
            raise _InexpressibleError("an exact term has punctuation")
        return f"{EXACT}:{_quoted(words)}"
    if isinstance(query, Phrase):
        if any(len(terms) > 1 for _, terms in query.slots):
            raise _InexpressibleError("a phrase has several readings")
        slots = {position: terms[0] for position, terms in query.slots}
        return _quoted([slots.get(at, "?") for at in range(max(slots) + 1)]) + f"~{query.slop}"
    return _NOTHING


def _has_field(query: Query) -> bool:
    return query.in_title if isinstance(query, Term) else bool(getattr(query, "field", ""))


def _any(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({' '.join(parts)})"


def _quoted(words: list[str]) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", "|".join(words)) + '"'
