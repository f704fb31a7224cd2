"""Words that are typed in a term as operators, and would be read as words."""

import re
from collections.abc import Iterator

from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.rules.queries import CLOSING_QUOTES, OPENING_QUOTES
from lucene_mles.rules.rule_set import TERM_KEYS, Rule

_QUOTED = re.compile(f"[{OPENING_QUOTES}][^{CLOSING_QUOTES}]*[{CLOSING_QUOTES}]")
_IN_TERM = re.compile(r"(?<= )(and|or)(?= )")


def false_operators(rule: Rule, analyzer: Analyzer) -> Iterator[tuple[str, str]]:
    """Each key that has one, and what to say. A stop word in a term does no harm."""
    for key in TERM_KEYS:
        for term in getattr(rule, key):
            found = _IN_TERM.search(_QUOTED.sub("x", term))
            if found and (found[0] == "or" or analyzer.terms(found[0])):
                remedy = "Give each term a line, leave the word out, or put the phrase in quotes."
                yield key, f'"{found[0]}" is no operator in "{term}". {remedy}'
