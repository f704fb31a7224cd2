import math
from functools import cache

import pytest

from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.counter import TermCounter
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import Words
from lucene_mles.rules.matcher import PASS, VETO, Matcher, compile_rules
from lucene_mles.rules.rule_set import Rule, RuleSet


class Bench:
    """A matcher with the dictionary and counter that a model would give it."""

    def __init__(self, rules, lists=None, known=(), **config):
        self.analyzer = analyzer_for(IndexConfig(**config))
        compiled = compile_rules(RuleSet(rules, lists or {}), self.analyzer)
        dictionary = TermDictionary(known).extended(compiled.terms)
        self.ids = ["without a rule", *rules]
        numbers = {category: number for number, category in enumerate(self.ids)}
        self.matcher = Matcher(compiled, dictionary, numbers, len(numbers))
        self.count = TermCounter(self.analyzer, dictionary, Words.empty()).count

    def outcomes(self, texts, stored=None):
        """For each text, every category's verdict and boost."""
        firings = self.matcher.match(self.count(texts), texts if stored is None else stored)
        defaults = [(VETO if closed else PASS, 1.0) for closed in self.matcher.needs_rule]
        rows = []
        for start, stop in zip(firings.indptr, firings.indptr[1:], strict=False):
            row = list(defaults)
            for category, log_boost, verdict in zip(
                *(a[start:stop] for a in firings[1:]), strict=True
            ):
                assert row[category] is defaults[category], "listed twice"
                row[category] = (int(verdict), round(math.exp(log_boost), 4))
                assert row[category] != defaults[category], "listed though nothing changed"
            rows.append(dict(zip(self.ids, row, strict=True)))
        return rows


@pytest.fixture(scope="session")
def bench():
    return Bench


@pytest.fixture(scope="session")
def matching():
    """The texts that an expression, or a tuple of terms, matches."""

    @cache
    def bench_for(query, **config):
        rule = Rule(exclude=query) if isinstance(query, str) else Rule(negative=query)
        return Bench({"c": rule}, {"cereals": ("wheat", "corn", "durum wheat", "rye")}, **config)

    def matching(query, texts, **config):
        one = bench_for(query, **config)
        found = [row["c"][0] == VETO for row in one.outcomes(texts)]
        assert found == [bool(one.matcher.findings(text, "c")) for text in texts]
        return [text for text, is_found in zip(texts, found, strict=True) if is_found]

    return matching
