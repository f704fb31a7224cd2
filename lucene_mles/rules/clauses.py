"""A rule's terms and expressions, parsed and passed through the model's analyser."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from lucene_mles.core import limits
from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.lucene.analysis.analyzer import Analyzer, Token
from lucene_mles.rules import queries
from lucene_mles.rules.queries import AtLeast, Not, Query, Term, Written, all_of, any_of, quoted
from lucene_mles.rules.rule_set import EXPRESSION_KEYS, TERM_KEYS, Rule
from lucene_mles.rules.terms import parse_term

Lists = Mapping[str, Sequence[str]]

# These analysers give several alternative lemmas for one word.
_LEMMATISED = {"pl", "uk"}
_SPELT = ("exact", "prefix")  # These are looked for in the cleaned text itself.


class Clause(NamedTuple):
    """One term of a list, or one whole expression."""

    key: str
    written: str
    query: Query


class Flaw(NamedTuple):
    """`malformed` has no meaning, `dead` can never match, and `slip` is not what was meant.

    Those are errors. `doubtful` is a warning.
    """

    severity: str
    key: str
    cause: str


class AnalysedRule(NamedTuple):
    clauses: list[Clause]  # Distinct within a key, and between positive and relevant.
    flaws: list[Flaw]
    fields: dict[str, str]  # Each field that is named, with the first key that names it.


def analyse_rules(rules: Sequence[Rule], lists: Lists, analyzer: Analyzer) -> list[AnalysedRule]:
    """Many rules at once, so that one call to Lucene analyses all their terms."""
    drafts = [_Draft(rule, lists) for rule in rules]
    texts = list(dict.fromkeys(text for draft in drafts for text in draft.texts))
    terms = dict(zip(texts, analyzer.terms_of_each(texts), strict=True))
    return [_Analysis(analyzer, terms, draft.flaws).of(draft) for draft in drafts]


class _Draft:
    """A rule parsed, with named lists replaced by their members."""

    def __init__(self, rule: Rule, lists: Lists) -> None:
        self._lists = lists
        self.clauses: list[Clause] = []
        self.flaws: list[Flaw] = []
        self.texts: list[str] = []
        self.fields: dict[str, str] = {}
        self._room = limits.RULE_TERMS.value
        for key in (*TERM_KEYS, *EXPRESSION_KEYS):
            self._key = key
            try:
                self.clauses += self._parse(key, getattr(rule, key)) if getattr(rule, key) else ()
            except InputError as error:
                self.flaws.append(Flaw("malformed", key, str(error)))

    def _parse(self, key: str, value: str | Sequence[str]) -> list[Clause]:
        if not isinstance(value, str):
            pairs = (pair for term in value for pair in self._members(term, parse_term(term)))
            return [Clause(key, written, query) for written, query in pairs]
        from lucene_mles.rules.expressions import parse_expression

        query, flaws = parse_expression(value)
        self.flaws += [Flaw(severity, key, cause) for cause, severity in flaws.items()]
        return [Clause(key, value, self._expanded(query))]

    def _expanded(self, query: Query) -> Query:
        if isinstance(query, Not):
            return Not(self._expanded(query.part))
        if not isinstance(query, AtLeast):
            return any_of(member for _, member in self._members("", query))
        parts: list[Query] = []
        for part in query.parts:
            if query.is_counted and isinstance(part, Written):
                parts += (member for _, member in self._members("", part))
            else:
                parts.append(self._expanded(part))
        return replace(query, parts=tuple(parts))

    def _members(self, written: str, query: Query) -> Iterator[tuple[str, Query]]:
        """A named list's terms, or else just this term. Notes what is to be analysed."""
        if not isinstance(query, Written):
            yield written, self._expanded(query)
            return
        if query.kind != "list":
            yield written, self._noted(query)
            return
        if not self._lists.get(query.text):
            hint = did_you_mean(query.text, self._lists.keys() - {query.text})
            cause = f"there is no list {quoted(query.text)}, or it is empty."
            raise InputError(cause + (hint or " Put its terms under [lists]."))
        for term in self._lists[query.text]:
            member = parse_term(term, query.field)
            if any(isinstance(x, Written) and x.kind == "list" for x in queries.leaves(member)):
                raise InputError(f"the list {quoted(query.text)} names a list. Copy its terms in.")
            yield term, self._noted(member)

    def _noted(self, query: Query) -> Query:
        for leaf in queries.leaves(query):
            assert isinstance(leaf, Written)
            self.texts.append(_spaced(leaf))
            if leaf.field:
                self.fields.setdefault(leaf.field, self._key)
        if len(self.texts) > self._room:
            limits.RULE_TERMS.check(len(self.texts), "the rule, with its lists")
        return query


class _Analysis:
    """Replaces the `Written` leaves of one rule."""

    def __init__(self, analyzer: Analyzer, terms: Mapping[str, list[str]], flaws: list[Flaw]):
        self._analyzer = analyzer
        self._terms = terms
        self._flaws = flaws
        self._key = ""

    def of(self, rule: _Draft) -> AnalysedRule:
        distinct: dict[tuple[str, Query], Clause] = {}
        for self._key, written, draft in rule.clauses:
            query = self._analysed(draft)
            tally = "positive" if self._key == "relevant" else self._key
            distinct.setdefault((tally, query), Clause(self._key, written, query))
        return AnalysedRule(list(distinct.values()), list(dict.fromkeys(self._flaws)), rule.fields)

    def _analysed(self, query: Query) -> Query:
        if isinstance(query, Written):
            return self._leaf(query)
        if isinstance(query, Not):
            return Not(self._analysed(query.part))
        assert isinstance(query, AtLeast)
        parts = tuple(dict.fromkeys(map(self._analysed, query.parts)))
        if not query.is_counted:
            return all_of(parts) if query.count == len(query.parts) else any_of(parts)
        if query.count > len(parts):
            return self._dead(
                f"@{query.count} asks for more than the {len(parts)} distinct alternatives before "
                "it, so it can never match. Lower the number, or add terms."
            )
        return AtLeast(query.count, parts)

    def _leaf(self, leaf: Written) -> Query:
        text, field, in_title = _spaced(leaf), leaf.field, leaf.field == "title"
        terms = self._terms[text]
        spelling = " ".join(self._analyzer.cleaned(text).split()) if leaf.kind in _SPELT else ""
        if leaf.kind == "exact" and spelling:
            # An analyser that looks across words may treat these differently inside a text.
            needs = [Term(term, in_title) for term in terms if self._analyzer.is_word_local]
            return queries.Exact(spelling, field, tuple(dict.fromkeys(needs)))
        if leaf.kind == "prefix":
            if re.search(r"[^\w.'’]", text) and len(self._tokens(text)) > 1:
                return self._dead(
                    f"{quoted(text + '*')} spans several words, so it can never match. Join them "
                    "with AND, and put the * on the last."
                )
            if terms or re.match(r"\w", spelling):
                return queries.Prefix(spelling.lower(), field)
        if not terms:
            return self._dead(_why_dead(leaf.text))
        is_ambiguous = self._analyzer.config.language in _LEMMATISED
        if len(terms) == 1 or (leaf.kind == "words" and not is_ambiguous):
            return all_of([queries.term_in(term, field) for term in sorted(terms)])
        tokens = self._tokens(text)
        slots = tuple(
            (position - tokens[0].position, tuple(sorted({token.term for token in stack})))
            for position, stack in groupby(tokens, lambda token: token.position)
        )
        choices = sorted({choice for _, choice in slots})
        if leaf.kind == "words" or len(slots) == 1:
            return all_of(any_of(queries.term_in(t, field) for t in each) for each in choices)
        words = tuple(any_of(Term(term, in_title) for term in choice) for choice in choices)
        return queries.Phrase(slots, leaf.slop, field, words)

    def _tokens(self, text: str) -> list[Token]:
        return self._analyzer.tokens_of_cleaned(self._analyzer.cleaned(text))

    def _dead(self, cause: str) -> Query:
        self._flaws.append(Flaw("dead", self._key, cause))
        return queries.NEVER


def _spaced(leaf: Written) -> str:
    return leaf.text if leaf.kind == "exact" else leaf.text.replace("_", " ")


def _why_dead(text: str) -> str:
    if not re.search(r"[^\W_]", text):
        return f"{quoted(text)} holds no word, so it can never match. Remove it."
    if not text.islower():
        remedy = f"Write exact:{text[:60]} to match just that spelling."
    else:
        remedy = "Remove it, or train with a configuration that keeps stop words."
    return f"{quoted(text)} holds only stop words, so it can never match. {remedy}"
