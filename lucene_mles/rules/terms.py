"""The entries of term lists, parsed into `Written` leaves."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lucene_mles.core.documents import field_name
from lucene_mles.rules.queries import CLOSING_QUOTES, OPENING_QUOTES, Query, Written, all_of
from lucene_mles.rules.rule_set import LIST_REFERENCE, TERM_KEYS, RuleSet

URL = r"(?:[a-zA-Z]+://|mailto:|urn:)"
FIELD = rf"(?!{URL})(?=[\d_]*[^\W\d_])\w+:"  # It holds a letter, which 10:30 does not.

_QUOTED = f"[{OPENING_QUOTES}]([^{CLOSING_QUOTES}*]*)[{CLOSING_QUOTES}]"
_PHRASE = re.compile(_QUOTED + "(?:~([0-9]{1,9}))?")
_FIELDS = re.compile(rf"{_QUOTED}|(?<![^\s(+-])(?<!\S[+-])(?P<names>(?:{FIELD}\s*)+)")
_HAS_SYNTAX = re.compile(f"[:*{OPENING_QUOTES}]")


def parse_term(term: str, field: str = "") -> Query:
    """Anything that is not clearly syntax is words. A field reaches as far as the next one."""
    if not _HAS_SYNTAX.search(term):
        return Written("words", term, field)
    marks = [mark for mark in _FIELDS.finditer(term) if mark["names"]]
    ends = [*(mark.start() for mark in marks), len(term)]
    parts = [_part([], term[: ends[0]].strip(), field)] if ends[0] else []
    for mark, end in zip(marks, ends[1:], strict=True):
        names = re.findall(r"\w+", mark["names"])
        parts.append(_part(names, term[mark.end() : end].strip(), field))
    return all_of(parts)


def innermost(names: Iterable[str], outer: str = "") -> str:
    """The field that a run such as `title:exact:` names. `contents:` narrows nothing."""
    fields = (field_name(name) for name in names if name != "exact")
    return [outer, *(field for field in fields if field != "contents")][-1]


def with_colons_escaped(rule_set: RuleSet) -> RuleSet:
    """Rules of format 1, where only a leading title:, exact: or list: in a term was syntax."""

    def escaped(term: str) -> str:
        body = re.sub(r"^(?:(?:title|exact):\s*)*", "", term)
        head = term.removesuffix(body)
        is_list = "exact:" not in head and LIST_REFERENCE.fullmatch(body)
        is_changed = "\\:" in body or any(mark["names"] for mark in _FIELDS.finditer(body))
        return head + body.replace(":", "\\:") if is_changed and not is_list else term

    rules = {
        id: replace(rule, **{key: tuple(map(escaped, getattr(rule, key))) for key in TERM_KEYS})
        for id, rule in rule_set.rules.items()
    }
    return RuleSet(rules, {name: tuple(map(escaped, t)) for name, t in rule_set.lists.items()})


def _part(names: list[str], body: str, field: str) -> Query:
    if names[-1:] == ["list"] and "exact" not in names:
        return Written("list", body, innermost(names[:-1], field))
    body, field = body.replace("\\:", ":"), innermost(names, field)
    phrase = _PHRASE.fullmatch(body)
    if "exact" in names:
        return Written("exact", phrase[1] if phrase else body, field)
    if phrase:
        return Written("phrase", phrase[1], field, int(phrase[2] or 0))
    words = body.replace("_", " ").split()
    prefixes = dict.fromkeys(word for word in words if re.fullmatch(r"[^*]*[^\s*]\*", word))
    parts = [Written("prefix", word[:-1], field) for word in prefixes]
    rest = " ".join(word for word in words if word not in prefixes)
    return all_of([*parts, Written("words", rest, field)] if rest or not parts else parts)
