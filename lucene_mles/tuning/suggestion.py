"""Short rules that mend a method's cross-validation errors."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.options import Variant, checked_options
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.methods import thresholding_of
from lucene_mles.decision.thresholds import Column, fit_column, shared_thresholds
from lucene_mles.model.commit import Commit
from lucene_mles.model.held_out import HeldOutAnswers, OutOfFold
from lucene_mles.rules.compiling import compile_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.preview import Effect, preview_rules, require_out_of_fold
from lucene_mles.tuning.search import KEYS, choose_terms
from lucene_mles.tuning.wording import words_for

MOST_CATEGORIES = 300
LEAST_SUPPORT = 3  # Examples that have a term.
LEAST_NET_FIXED = 2
DEVIATIONS = 1.5  # By which the net number fixed must stand out from luck.


class Suggestion(msgspec.Struct, frozen=True):
    """`rule` is the category's whole new rule: the one that it has, if any, with `added`."""

    id: str
    rule: Rule
    added: Rule
    effect: Effect

    def comment(self, method: str) -> str:
        """For a rules file. It names the new terms where the rule has others too."""
        terms = ", ".join((*self.added.relevant, *self.added.irrelevant))
        what = "Suggested" if self.rule == self.added else f"Added {terms}"
        return f"{what} for {method}: out of fold, {self.effect.summary()}."


def suggest_rules(
    commit: Commit, method: str, categories: Iterable[str] | None = None
) -> list[Suggestion]:
    """For these categories, or for those with the most errors. The most useful come first."""
    method = checked_options(method).method
    require_out_of_fold(commit, "Rules are suggested from those scores.")
    ids = None
    if categories is not None:
        named = [categories] if isinstance(categories, str) else categories
        ids = sorted({commit.categories[commit.taxonomy.number(each)] for each in named})
    errors = _Errors(commit, Variant(method), OutOfFold(commit, ids).answers(Variant(method)))
    worst = errors.worst() if ids is None else [commit.numbers[id] for id in ids]
    found = {commit.categories[number]: errors.remedy(number) for number in worst}
    words = words_for(commit, {each.term for terms in found.values() for each in terms})
    added = {id: rule for id, terms in found.items() if (rule := _rule(terms, words)) != Rule()}
    rules = {id: commit.rules.rules.get(id, Rule()).merged(rule) for id, rule in added.items()}
    proposed = RuleSet(commit.rules.rules | rules, commit.rules.lists)
    suggestions = [
        Suggestion(effect.id, rules[effect.id], added[effect.id], effect)
        for effect in preview_rules(commit, proposed, method)
        if _helps(effect)
    ]
    return sorted(suggestions, key=lambda each: -_net_fixed(each.effect))


def with_suggestions(rules: RuleSet, suggestions: Iterable[Suggestion]) -> RuleSet:
    return RuleSet(rules.rules | {each.id: each.rule for each in suggestions}, rules.lists)


def _net_fixed(effect: Effect) -> int:
    return len(effect.fixed) - len(effect.broken)


def _helps(effect: Effect) -> bool:
    """Luck alone would fix about as many as it breaks, give or take the root of their sum."""
    luck = (len(effect.fixed) + len(effect.broken)) ** 0.5
    is_clear = _net_fixed(effect) >= max(LEAST_NET_FIXED, DEVIATIONS * luck)
    return is_clear and effect.after.f1 > effect.before.f1


class _Term(NamedTuple):
    key: str
    in_title: bool
    term: int


def _rule(terms: list[_Term], words: dict[int, str]) -> Rule:
    relevant, irrelevant = (
        tuple(
            "title:" * each.in_title + words[each.term]
            for each in terms
            if each.key == key and each.term in words
        )
        for key in KEYS
    )
    return Rule(relevant=relevant, irrelevant=irrelevant)


class _Errors:
    """A method's out-of-fold answers, by category."""

    def __init__(self, model: Commit, variant: Variant, answers: HeldOutAnswers) -> None:
        self._model, self._variant, self._answers = model, variant, answers
        size, (indptr, categories, *_) = len(model.categories), answers.ruled
        self._entries = Rows(indptr, categories, np.arange(len(categories))).transposed(size)
        self._positives = np.bincount(answers.labels.indices, minlength=size)
        is_wrong = answers.assigned(model.thresholds[variant]) != answers.truth
        self._errors = np.bincount(categories[is_wrong], minlength=size)
        self._priors = shared_thresholds(model.thresholds[variant].shared, model.sizes)

    def worst(self) -> list[int]:
        worst = np.argsort(-self._errors, kind="stable")[:MOST_CATEGORIES]
        return worst[self._errors[worst] >= LEAST_NET_FIXED].tolist()

    def remedy(self, number: int) -> list[_Term]:
        """The terms to add: as many of the search's as raise F1."""
        model, ruled = self._model, self._answers.ruled
        rows, own = self._entries.row(number)
        column = Column(*(part[own] for part in (*ruled[2:], self._answers.truth)))
        if column.truth.sum() < LEAST_SUPPORT:
            return []
        id = model.categories[number]
        terms, in_title, holds = self._terms(id, self._answers.slots[rows])
        steps = choose_terms(column, holds.to_csr(len(rows)))
        thresholding, strength = (
            thresholding_of(self._variant),
            model.rules.rules.get(id, Rule()).strength,
        )
        f1s = [
            fit_column(
                thresholding,
                column._replace(log_boosts=step.log_boosts),
                self._positives[number],
                len(self._answers.slots),
                self._priors[number],
                strength,
            ).f1
            for step in steps
        ]
        kept = steps[: np.argmax(f1s) + 1] if steps else []
        return [_Term(key, bool(in_title[at]), int(terms[at])) for at, key, _ in kept]

    def _terms(self, id: str, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray, Rows]:
        """The terms that the rule could take, anywhere or in the title; and those x `slots`."""
        model, size = self._model, len(self._model.dictionary)
        indptr, terms, _, titled = ragged.take(model.examples.counts, slots)
        anywhere = Rows(indptr, terms, np.ones(len(terms)))
        holds = ragged.stack(
            [each.transposed(size) for each in (anywhere, ragged.keep(anywhere, titled))]
        )
        common = np.flatnonzero(np.diff(holds.indptr) >= LEAST_SUPPORT)
        in_rule = set(compile_rules(model.rules_in_force.only([id]), model.analyzer).terms)
        names = map(model.dictionary.terms.__getitem__, (common % size).tolist())
        usable = common[[name[:1].isalpha() and name not in in_rule for name in names]]
        return usable % size, usable >= size, ragged.take(holds, usable)
