"""Short rules that mend a method's cross-validation errors."""

from collections.abc import Iterable

import msgspec
import numpy as np

from lucene_mles import ragged
from lucene_mles.model.out_of_fold import Judged, OutOfFold
from lucene_mles.model.snapshot import Snapshot, policy_of
from lucene_mles.options import checked_options
from lucene_mles.ragged import Rows
from lucene_mles.rules.compiling import compile_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.scoring.thresholds import Column, fit_column, shared_thresholds
from lucene_mles.tuning.preview import Effect, preview_rules, require_out_of_fold
from lucene_mles.tuning.search import Step, choose_terms
from lucene_mles.tuning.wording import words_for

MOST_CATEGORIES = 300
LEAST_SUPPORT = 3  # Examples that have a term.
LEAST_NET_FIXED = 2


class Suggestion(msgspec.Struct, frozen=True):
    """`rule` is the category's whole new rule: the one that it has, if any, with `added`."""

    id: str
    rule: Rule
    added: Rule
    effect: Effect


def suggest_rules(
    snapshot: Snapshot, method: str, categories: Iterable[str] | None = None
) -> list[Suggestion]:
    """For these categories, or for those with the most errors. The most useful come first."""
    method = checked_options(method).method
    require_out_of_fold(snapshot, "Rules are suggested from those scores.")
    ids = None
    if categories is not None:
        named = [categories] if isinstance(categories, str) else categories
        ids = sorted({snapshot.categories[snapshot.number(each)] for each in named})
    errors = _Errors(snapshot, method, OutOfFold(snapshot, ids).judge(method))
    worst = errors.worst() if ids is None else [snapshot.numbers[id] for id in ids]
    found = {snapshot.categories[number]: errors.remedy(number) for number in worst}
    words = words_for(snapshot, {step.term for steps in found.values() for step in steps})
    added = {id: rule for id, steps in found.items() if (rule := _rule(steps, words))}
    rules = {id: snapshot.rules.rules.get(id, Rule()).merged(rule) for id, rule in added.items()}
    proposed = RuleSet(snapshot.rules.rules | rules, snapshot.rules.lists)
    suggestions = [
        Suggestion(effect.id, rules[effect.id], added[effect.id], effect)
        for effect in preview_rules(snapshot, proposed, method)
        if _net_fixed(effect) >= LEAST_NET_FIXED and effect.after.f1 > effect.before.f1
    ]
    return sorted(suggestions, key=lambda each: -_net_fixed(each.effect))


def with_suggestions(rules: RuleSet, suggestions: Iterable[Suggestion]) -> RuleSet:
    return RuleSet(rules.rules | {each.id: each.rule for each in suggestions}, rules.lists)


def _net_fixed(effect: Effect) -> int:
    return len(effect.fixed) - len(effect.broken)


def _rule(steps: list[Step], words: dict[int, str]) -> Rule | None:
    relevant, irrelevant = (
        tuple(words[step.term] for step in steps if step.is_relevant == kind and step.term in words)
        for kind in (True, False)
    )
    return Rule(relevant=relevant, irrelevant=irrelevant) if relevant or irrelevant else None


class _Errors:
    """A method's out-of-fold answers, by category."""

    def __init__(self, model: Snapshot, method: str, judged: Judged) -> None:
        self._model, self._method, self._judged = model, method, judged
        size, (indptr, categories, *_) = len(model.categories), judged.ruled
        self._entries = Rows(indptr, categories, np.arange(len(categories))).transposed(size)
        self._positives = np.bincount(judged.labels.indices, minlength=size)
        is_wrong = judged.assigned(model.cuts[method]) != judged.truth
        self._errors = np.bincount(categories[is_wrong], minlength=size)
        self._priors = shared_thresholds(model.cuts[method].shared, model.sizes)

    def worst(self) -> list[int]:
        worst = np.argsort(-self._errors, kind="stable")[:MOST_CATEGORIES]
        return worst[self._errors[worst] >= LEAST_NET_FIXED].tolist()

    def remedy(self, number: int) -> list[Step]:
        """The terms to add: as many of the search's as raise F1."""
        model, ruled = self._model, self._judged.ruled
        rows, own = self._entries.row(number)
        column = Column(*(part[own] for part in (*ruled[2:], self._judged.truth)))
        if column.truth.sum() < LEAST_SUPPORT:
            return []
        id = model.categories[number]
        terms, holds = self._terms(id, self._judged.slots[rows])
        steps = choose_terms(column, holds.to_csr(len(rows)))
        policy, strength = policy_of(self._method), model.rules.rules.get(id, Rule()).strength
        f1s = [
            fit_column(
                policy,
                column._replace(log_boosts=step.log_boosts),
                self._positives[number],
                self._priors[number],
                strength,
            ).f1
            for step in steps
        ]
        kept = steps[: np.argmax(f1s) + 1] if steps else []
        return [step._replace(term=int(terms[step.term])) for step in kept]

    def _terms(self, id: str, slots: np.ndarray) -> tuple[np.ndarray, Rows]:
        """The terms that the category's rule could take, and which of these examples have each."""
        model = self._model
        indptr, terms, *_ = ragged.take(model.examples.counts, slots)
        support = np.bincount(terms, minlength=len(model.dictionary))
        in_rule = compile_rules(model.rules_in_force.only([id]), model.analyzer).terms
        numbers = model.dictionary.numbers
        support[[numbers[term] for term in in_rule if term in numbers]] = 0
        usable = np.flatnonzero(support >= LEAST_SUPPORT)
        usable = usable[[model.dictionary.terms[term][0].isalpha() for term in usable.tolist()]]
        holds = Rows(indptr, terms, np.ones(len(terms))).transposed(len(support))
        return usable, ragged.take(holds, usable)
