"""What a change of rules would fix and break, before it is saved."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.answering.pipeline import Pipeline
from lucene_mles.core import ragged
from lucene_mles.core.documents import Document
from lucene_mles.core.options import checked_options
from lucene_mles.core.parallel import CORES
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.evaluation.evaluation import labels_of
from lucene_mles.evaluation.measures import Tally
from lucene_mles.model import editing
from lucene_mles.model.inputs import texts_and_ids
from lucene_mles.model.out_of_fold import OutOfFold
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.rules.rule_set import RuleSet
from lucene_mles.tuning.wording import excerpt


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
    snapshot: Snapshot, rules: RuleSet, method: str, documents: Iterable[Document] | None = None
) -> list[Effect]:
    """For each category whose rule would change if `rules` replaced all the model's, by id.

    Measured on the labelled `documents`, or else on the examples' out-of-fold scores.
    """
    method = checked_options(method).method
    if documents is None:
        require_out_of_fold(snapshot, "Test the rules on a labelled corpus instead.")
    edited = editing.set_rules(snapshot, rules, "The rules")
    ids = sorted(rules.changed(snapshot.rules))
    if documents is None:
        before, after = (_out_of_fold(each, ids, method) for each in (snapshot, edited))
    else:
        corpus = list(documents)
        before, after = (_on_corpus(each, corpus, method) for each in (snapshot, edited))
    width = max(len(snapshot.categories), before.truth.indices.max(initial=0) + 1)
    columns = [each.transposed(width) for each in (before.truth, before.assigned, after.assigned)]

    @cache
    def change(row: int, assigned: bool) -> Change:
        document = before.document(row)
        return Change(document.id, excerpt(document.text), assigned)

    effects = []
    for id in ids:
        number = snapshot.numbers[id]
        true, old, new = (set(each.row(number)[0].tolist()) for each in columns)
        fixed, broken = (
            [change(row, row in new) for row in sorted(wrong - still_wrong)]
            for wrong, still_wrong in ((old ^ true, new ^ true), (new ^ true, old ^ true))
        )
        counts = _counts(true, old), _counts(true, new)
        effects.append(Effect(id, snapshot.names[number], *counts, fixed, broken))
    return effects


def require_out_of_fold(snapshot: Snapshot, advice: str) -> None:
    if not snapshot.examples.is_document[snapshot.fit.held_out].any():
        raise InputError(
            "This model has no out-of-fold scores: none of its examples has been cross-validated. "
            f"`refit()` does that once it has examples. {advice}".rstrip()
        )


def _out_of_fold(model: Snapshot, ids: Sequence[str], method: str) -> _Decisions:
    judged = OutOfFold(model, ids).judge(method)
    assigned = ragged.keep(Rows(*judged.ruled[:3]), judged.assigned(model.cuts[method]))
    return _Decisions(judged.labels, assigned, lambda row: model.document(judged.slots[row]))


def _on_corpus(model: Snapshot, documents: Sequence[Document], method: str) -> _Decisions:
    texts, _ = texts_and_ids(documents, False)
    _, truth = labels_of(model, documents)
    pipeline = Pipeline(model, model.scorers[method], checked_options(method))
    hits = pipeline.results(texts, [], CORES).rows
    return _Decisions(truth, Rows(*hits[:3]), documents.__getitem__)


def _counts(true: set[int], assigned: set[int]) -> Counts:
    sizes = len(true), len(assigned), len(true & assigned)
    tally = Tally(*map(np.array, sizes))
    return Counts(*sizes, float(tally.precision), float(tally.recall), float(tally.f1))
