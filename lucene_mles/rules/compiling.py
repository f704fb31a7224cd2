"""Rule sets made ready for matching, one cached rule at a time."""

from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.rules.circuit import Circuit
from lucene_mles.rules.clauses import Clause, Flaw, analyse_rules
from lucene_mles.rules.rule_set import Rule, RuleSet

SPARE_CACHED_RULES = 20_000


class CompiledRule(NamedTuple):
    rule: Rule
    clauses: list[Clause]
    flaws: list[Flaw]
    fields: dict[str, str]
    circuit: Circuit
    terms: list[str]


class CompiledRules(NamedTuple):
    """`terms` are the analysed terms that a matcher's dictionary must have."""

    rules: dict[str, CompiledRule]
    terms: list[str]
    analyzer: Analyzer


_caches: WeakKeyDictionary[Analyzer, dict[Hashable, CompiledRule]] = WeakKeyDictionary()


def compile_rules(rule_set: RuleSet, analyzer: Analyzer) -> CompiledRules:
    """Refuses what has no meaning. A term that merely cannot match is for `check_rules`."""
    rules = compile_each(rule_set, analyzer)
    for category, rule in rules.items():
        for flaw in rule.flaws:
            if flaw.severity == "malformed":
                raise InputError(f"[{category}] {flaw.key}: {flaw.cause}")
    terms = dict.fromkeys(term for rule in rules.values() for term in rule.terms)
    return CompiledRules(rules, list(terms), analyzer)


def compile_each(rule_set: RuleSet, analyzer: Analyzer) -> dict[str, CompiledRule]:
    """Every rule, whatever its flaws."""
    cache, lists = _caches.setdefault(analyzer, {}), rule_set.lists
    keys = {
        category: (rule, *map(lists.get, rule.list_names() if lists else ()))
        for category, rule in rule_set.rules.items()
    }
    found = {category: cache.get(key) for category, key in keys.items()}
    rules = {category: rule for category, rule in found.items() if rule}
    missing = {category: rule_set.rules[category] for category in found if category not in rules}
    analysed = analyse_rules(list(missing.values()), lists, analyzer)
    if len(cache) > len(keys) + SPARE_CACHED_RULES:
        cache = _caches[analyzer] = {keys[category]: rule for category, rule in rules.items()}
    for (category, rule), (clauses, flaws, fields) in zip(missing.items(), analysed, strict=True):
        circuit = Circuit(rule, clauses)
        terms = [source for source in circuit.inputs if isinstance(source, str)]
        rules[category] = CompiledRule(rule, clauses, flaws, fields, circuit, terms)
        # Whether a rule is malformed also depends on the limits, and its hint on the other lists.
        if all(flaw.severity != "malformed" for flaw in flaws):
            cache[keys[category]] = rules[category]
    return {category: rules[category] for category in keys}
