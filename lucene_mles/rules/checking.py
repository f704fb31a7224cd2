"""What is wrong or doubtful in a rule set, before it is saved."""

import html
import re
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import NamedTuple

from lucene_mles.core import limits
from lucene_mles.core.documents import field_name
from lucene_mles.errors import LimitError, did_you_mean
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.rules.clauses import Clause, Flaw
from lucene_mles.rules.compiling import CompiledRule, compile_each
from lucene_mles.rules.queries import (
    CLOSING_QUOTES,
    NEVER,
    OPENING_QUOTES,
    AtLeast,
    Not,
    Phrase,
    Query,
    TextQuery,
    leaves,
    quoted,
)
from lucene_mles.rules.rule_set import EXPRESSION_KEYS, TERM_KEYS, RuleSet

MOST_HINTS = 20  # Each compares a name with every category.

_OPERATOR = re.compile(r"[a-z].* (OR|NOT) |^NOT .*[a-z]")  # A name in capitals is no expression.
_QUOTED = re.compile(f"(?<!\\w)[{OPENING_QUOTES}][^{CLOSING_QUOTES}]*[{CLOSING_QUOTES}]")
_QUOTE = re.compile(f"(?<!\\w)[{OPENING_QUOTES}]|(?<!\\d)[{CLOSING_QUOTES}](?!\\w)")  # Not 12".
_SEPARATOR = re.compile(r";|,(?!\d)")


class Problem(NamedTuple):
    """An error stops the rules from being set; a warning does not."""

    is_error: bool
    message: str


def check_rules(
    rule_set: RuleSet,
    analyzer: Analyzer,
    categories: Collection[str],
    origin: str,
    names: Mapping[str, str] = {},
    fields: Collection[str] = (),
) -> list[Problem]:
    """Problems in the order of the rules. `names` helps someone who wrote a name for an id.

    `fields` are those of the model's documents, beside the title and the contents.
    """
    known_fields = list(dict.fromkeys(["title", *map(field_name, fields), "contents"]))
    problems, known, hints = [], set(categories), 0
    for category, compiled in compile_each(rule_set, analyzer).items():
        where = f"{origin}, [{category}]"
        if category not in known:
            hints += 1
            hint = _meant(category, categories, names) if hints <= MOST_HINTS else ""
            remedy = hint or " Add the category, or remove its rule."
            problems.append(Problem(True, f"{where}: the model has no such category.{remedy}"))
        flaws = *_unknown_fields(compiled, known_fields), *compiled.flaws, *_slips(compiled)
        for severity, key, cause in (*flaws, *_contradictions(compiled)):
            problems.append(Problem(severity != "doubtful", f"{where} {key}: {cause}"))
    used = {name for rule in rule_set.rules.values() for name in rule.list_names()}
    for name in rule_set.lists:
        if name not in used:
            cause = f"no rule uses this list. Refer to it as list:{name}, or remove it."
            problems.append(Problem(False, f"{origin}, [lists] {name}: {cause}"))
    return problems


def _meant(category: str, ids: Collection[str], names: Mapping[str, str]) -> str:
    for id in ids:
        if id in names and names[id].casefold() == category.casefold():
            return f' That is a name; write its id, "{id}".'
        if id.lstrip("0") == category or id.endswith((f"/{category}", f"#{category}")):
            return f' Did you mean "{id}"?'
    if hint := did_you_mean(category, ids):
        return hint
    hint = did_you_mean(category, names.values())
    owners = (id for id, name in names.items() if hint.endswith(f' "{name}"?'))
    return next((f'{hint} Its id is "{id}".' for id in owners), "")


def _unknown_fields(compiled: CompiledRule, known: list[str]) -> Iterator[Flaw]:
    for field, key in compiled.fields.items():
        if field not in known:
            hint = did_you_mean(field, [*known, "exact", "list"])
            hint = hint or f" Its fields are {', '.join(known)}."
            cause = f"the model has no field {quoted(field)}.{hint}"
            yield Flaw("slip", key, f"{cause} Write \\: for a colon that is part of the text.")


def _slips(compiled: CompiledRule) -> Iterator[Flaw]:
    """These are not refused in compiling, so that a model that was saved with one still opens."""
    proximities: set[Query] = set()
    for key, written, query in compiled.clauses:
        unquoted = _QUOTED.sub("", written) if key in TERM_KEYS else ""
        if _QUOTE.search(unquoted):
            yield Flaw("slip", key, f"{quoted(written)} has a quotation mark with no partner.")
        elif _SEPARATOR.search(html.unescape(unquoted)):
            cause = f"{quoted(written)} is one term, whose words must all occur. Give each term"
            yield Flaw("slip", key, f"{cause} an entry of its own, or leave the punctuation out.")
        proximities.update(x for x in leaves(query) if isinstance(x, Phrase) and x.slop)
        try:
            if proximities:
                limits.PROXIMITIES.check(len(proximities), "the rule, with its lists")
        except LimitError as error:
            yield Flaw("slip", key, str(error))
            return


def _contradictions(compiled: CompiledRule) -> Iterator[Flaw]:
    rule = compiled.rule
    if rule.action == "reject":
        if unused := [key for key in (*TERM_KEYS, *EXPRESSION_KEYS) if getattr(rule, key)]:
            cause = f'"reject" always vetoes, so these have no effect: {", ".join(unused)}.'
            yield Flaw("doubtful", "action", cause)
        return
    if rule.strength == 0 and (rule.relevant or rule.irrelevant):
        yield Flaw("doubtful", "strength", "at 0, relevant and irrelevant terms have no effect.")
    if rule.negative or rule.exclude:
        yield from _vetoed(compiled)
    lowering = {clause.query for clause in compiled.clauses if clause.key == "irrelevant"}
    for key, written, query in compiled.clauses:
        if key in ("positive", "relevant") and lowering and query in lowering and query != NEVER:
            cause = f"{quoted(written)} is also an irrelevant term, after analysis. Keep one."
            yield Flaw("doubtful", key, cause)
        if key in TERM_KEYS and _OPERATOR.search(written):
            cause = f"{quoted(written)} is one term, whose words must all occur. An operator"
            yield Flaw("doubtful", key, f"{cause} belongs in include, require or exclude.")
        if key in EXPRESSION_KEYS and not compiled.flaws and _is_impossible(query):
            cause = f"{quoted(written)} both needs and forbids a term, so it can never match."
            yield Flaw("dead", key, f"{cause} Words with the same stem are the same term.")
        if key in ("include", "exclude") and _holds_on_nothing(query):
            cause = f"{quoted(written)} matches every text that has none of its terms."
            yield Flaw("doubtful", key, f"{cause} Join it with AND to a term that must occur.")


def _vetoed(compiled: CompiledRule) -> Iterator[Flaw]:
    """Clauses that cannot hold without a veto. It is an error if nothing else lets a text pass."""
    vetoes = {
        _unordered(option): clause
        for clause in compiled.clauses
        if clause.key in ("negative", "exclude")
        for option in _options(clause.query)
    }

    def veto_of(clause: Clause) -> Clause | None:
        found = [_implied(option, vetoes) for option in _options(clause.query)]
        return found[0] if found and all(found) else None

    wanted = [c for c in compiled.clauses if c.key not in ("negative", "exclude", "irrelevant")]
    pairs = [(clause, veto_of(clause)) for clause in wanted]
    is_open = any(clause.key == "positive" and not veto for clause, veto in pairs)
    for (key, written, _), veto in pairs:
        if veto:
            is_fatal = key in EXPRESSION_KEYS or (key == "positive" and not is_open)
            cause = (
                f"every text with {quoted(written)} is vetoed by {veto.key} {quoted(veto.written)}."
                " Remove one, or make the veto narrower."
            )
            yield Flaw("dead" if is_fatal else "doubtful", key, cause)


def _implied(query: Query, vetoes: Mapping[Hashable, Clause]) -> Clause | None:
    return next(filter(None, map(vetoes.get, map(_unordered, _necessities(query)))), None)


def _unordered(query: Query) -> Hashable:
    """The same for `a AND b` as for `b AND a`."""
    if isinstance(query, AtLeast):
        return query.count, frozenset(map(_unordered, query.parts))
    return query


def _options(query: Query) -> list[Query]:
    """Conditions of which any one is enough."""
    if isinstance(query, AtLeast) and query.count == 1:
        return [option for part in query.parts for option in _options(part)]
    return [query]


def _necessities(query: Query) -> list[Query]:
    """Conditions that hold whenever this one does."""
    parts: tuple[Query, ...] = query.needs if isinstance(query, TextQuery) else ()
    if isinstance(query, AtLeast) and query.count == len(query.parts):
        parts = query.parts
    return [query, *(need for part in parts for need in _necessities(part))]


def _is_impossible(query: Query) -> bool:
    """Whether the query, or an alternative in it, needs something that it also forbids."""
    for option in _options(query):
        needs = set(_necessities(option))
        if any(needs.intersection(_options(need.part)) for need in needs if isinstance(need, Not)):
            return True
    return False


def _holds_on_nothing(query: Query) -> bool:
    if isinstance(query, Not):
        return not _holds_on_nothing(query.part)
    return isinstance(query, AtLeast) and sum(map(_holds_on_nothing, query.parts)) >= query.count
