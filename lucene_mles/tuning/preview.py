"""What a change of rules would fix and break, before it is saved."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document, excerpt
from lucene_mles.core.options import Variant, checked_options
from lucene_mles.core.parallel import CORES
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import labels_of
from lucene_mles.evaluation.measures import Tally
from lucene_mles.model import editing
from lucene_mles.model.commit import Commit
from lucene_mles.model.held_out import OutOfFold
from lucene_mles.model.predictor import Predictor
from lucene_mles.rules.rule_set import RuleSet


class Counts(msgspec.Struct, frozen=True):
    true: int
    assigned: int
    right: int
    precision: float
    recall: float
    f1: float


class Change(msgspec.Struct, frozen=True):
    """A document whose decision changes. `assigned` is the new one."""

    id: str
    excerpt: str
    assigned: bool


class Effect(msgspec.Struct, frozen=True):
    """On one category."""

    id: str
    label: str
    before: Counts
    after: Counts
    fixed: list[Change]
    broken: list[Change]

    def summary(self) -> str:
        return (
            f"F1 {self.before.f1:.3f} -> {self.after.f1:.3f}, "
            f"{len(self.fixed):,} fixed, {len(self.broken):,} broken"
        )


class _Decisions(NamedTuple):
    """Documents x categories."""

    truth: Rows
    assigned: Rows
    document: Callable[[int], Document]


def preview_rules(
    commit: Commit, rules: RuleSet, method: str, documents: Iterable[Document] | None = None
) -> list[Effect]:
    """For each category whose rule would change if `rules` replaced all the model's, by id.

    Measured on the labelled `documents`, or else on the examples' out-of-fold scores.
    """
    method = checked_options(method).method
    if documents is None:
        require_out_of_fold(commit, "Test the rules on a labelled corpus instead.")
    edited = editing.set_rules(commit, rules, "The rules")
    ids = sorted(rules.changed(commit.rules))
    if documents is None:
        before, after = (_out_of_fold(each, ids, method) for each in (commit, edited))
    else:
        corpus = list(documents)
        before, after = (_on_corpus(each, corpus, method) for each in (commit, edited))
    width = max(len(commit.categories), before.truth.indices.max(initial=0) + 1)
    columns = [each.transposed(width) for each in (before.truth, before.assigned, after.assigned)]

    @cache
    def change(row: int, assigned: bool) -> Change:
        document = before.document(row)
        return Change(document.id, excerpt(document.text), assigned)

    effects = []
    for id in ids:
        number = commit.numbers[id]
        true, old, new = (set(each.row(number)[0].tolist()) for each in columns)
        fixed, broken = (
            [change(row, row in new) for row in sorted(wrong - still_wrong)]
            for wrong, still_wrong in ((old ^ true, new ^ true), (new ^ true, old ^ true))
        )
        counts = _counts(true, old), _counts(true, new)
        effects.append(Effect(id, commit.taxonomy.names[number], *counts, fixed, broken))
    return effects


def require_out_of_fold(commit: Commit, advice: str) -> None:
    if not commit.held_out[Variant("blend")].is_scored.any():
        raise InputError(
            "This model has no out-of-fold scores: none of its examples has been cross-validated. "
            f"`refit()` does that once it has examples. {advice}".rstrip()
        )


def _out_of_fold(model: Commit, ids: Sequence[str], method: str) -> _Decisions:
    answers = OutOfFold(model, ids).answers(Variant(method))
    assigned = ragged.keep(
        Rows(*answers.ruled[:3]), answers.assigned(model.thresholds[Variant(method)])
    )
    return _Decisions(answers.labels, assigned, lambda row: model.document(answers.slots[row]))


def _on_corpus(model: Commit, documents: Sequence[Document], method: str) -> _Decisions:
    _, truth = labels_of(model, documents)
    hits = Predictor(model).classify(documents, checked_options(method), CORES).rows
    return _Decisions(truth, Rows(*hits[:3]), documents.__getitem__)


def _counts(true: set[int], assigned: set[int]) -> Counts:
    sizes = len(true), len(assigned), len(true & assigned)
    tally = Tally(*map(np.array, sizes))
    return Counts(*sizes, float(tally.precision), float(tally.recall), float(tally.f1))
