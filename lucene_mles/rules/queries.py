"""What terms and expressions become: trees of conditions on a text."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct

OPENING_QUOTES = '"“”„«'
CLOSING_QUOTES = '"“”»'


class Written(Struct, frozen=True, gc=False):
    """A leaf before analysis. `words` all occur anywhere; a `list`'s text is its name.

    Here and below, a `field` of "" is the whole text.
    """

    kind: Literal["words", "phrase", "prefix", "exact", "list"]
    text: str
    field: str = ""
    slop: int = 0


class Term(Struct, frozen=True, gc=False):
    """An analysed term: the only leaf that term counts can decide, anywhere or in the title."""

    term: str
    in_title: bool = False


class Phrase(Struct, frozen=True):
    """Lucene's phrase query. A slot is a relative position and the terms that may fill it."""

    slots: tuple[tuple[int, tuple[str, ...]], ...]
    slop: int
    field: str
    needs: tuple["Query", ...]  # Conditions on term counts that are part of this one.


class Prefix(Struct, frozen=True):
    """The lower-case beginning of a word or of its term."""

    text: str
    field: str
    needs: tuple["Query", ...] = ()


class Exact(Struct, frozen=True):
    """Whole words, spelled just so."""

    text: str
    field: str
    needs: tuple["Query", ...]


class AtLeast(Struct, frozen=True):
    """`count` of the parts hold: one for OR, all for AND. `is_counted` if its author wrote @n."""

    count: int
    parts: tuple["Query", ...]
    is_counted: bool = False


class Not(Struct, frozen=True):
    part: "Query"


TextQuery = Phrase | Prefix | Exact
Query = Written | Term | TextQuery | AtLeast | Not

NEVER = AtLeast(1, ())


def term_in(term: str, field: str) -> Query:
    """Counts know only the title, so a term in another field is a phrase of one word."""
    if field in ("", "title"):
        return Term(term, bool(field))
    return Phrase(((0, (term,)),), 0, field, (Term(term),))


def all_of(parts: Iterable[Query]) -> Query:
    distinct = tuple(dict.fromkeys(parts))
    return distinct[0] if len(distinct) == 1 else AtLeast(len(distinct), distinct)


def any_of(parts: Iterable[Query]) -> Query:
    distinct = tuple(dict.fromkeys(parts))
    return distinct[0] if len(distinct) == 1 else AtLeast(1, distinct)


def leaves(query: Query) -> Iterator[Query]:
    if isinstance(query, AtLeast):
        for part in query.parts:
            yield from leaves(part)
    elif isinstance(query, Not):
        yield from leaves(query.part)
    else:
        yield query


def quoted(text: str) -> str:
    """A term or expression as a message shows it."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'
