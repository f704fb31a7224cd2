"""Seeing that corrected texts get the labels that they were taught, by the default method."""

from collections.abc import Sequence

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document, Text
from lucene_mles.core.options import Variant, checked_options
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import apply_rules, judge
from lucene_mles.evidence.corrections import Corrections
from lucene_mles.evidence.least_steps import Needs
from lucene_mles.evidence.method import Scale
from lucene_mles.evidence.shortlist import Exceptions, Shortlist
from lucene_mles.evidence.source import Batch
from lucene_mles.model.commit import Commit
from lucene_mles.model.explanation import explain
from lucene_mles.model.predictor import Predictor

MOST_KEPT = 1000  # Of all corrections, and so of the texts of one lesson.
LATEST, IN_TURN = 200, 50  # Earlier corrections to check: by each lesson, and for each new one.
ROUNDS = 12
SLACK = 0.5  # Log-odds beyond the threshold, so that later edits seldom undo a step.
_DEFAULT = checked_options()


class Unheld(msgspec.Struct, frozen=True):
    """An example whose text is still `assigned` this category, or not, against its labels."""

    id: str
    category: str
    assigned: bool
    reason: str


def mistakes(
    predictor: Predictor, texts: Batch | Sequence[Text], model: Commit, slots: np.ndarray
) -> Rows:
    """Against the labels of `model`'s slots: 1 for each that is missed, and -1 for each extra.

    A wrong guess for review is an extra. Where only one can be assigned, any of the labels will do.
    """
    batch = texts if isinstance(texts, Batch) else predictor.batch(texts)
    answers = predictor.classify_counted(batch, _DEFAULT)
    given = Rows(*answers.rows[:2], answers.rows.assigned.astype(np.int8))
    taught, size = ragged.take(model.examples.labels, slots), len(model.categories)
    wrong = taught.to_csr(size) - given.to_csr(size)
    if review := answers.review_rows:
        guesses = Rows(*review[:2], np.ones(len(review.categories), np.int8))
        wrong -= ragged.keep(guesses, ragged.look_up(taught, guesses) == 0).to_csr(size)
    found = Rows.from_csr(wrong)
    if model.policy.single_label:
        content = ragged.row_numbers(given.indptr)[ragged.look_up(taught, given) > 0]
        return ragged.keep(found, ~np.isin(ragged.row_numbers(found.indptr), content))
    return found


def mistaken(predictor: Predictor, examples: Sequence[Document], model: Commit) -> list[str]:
    """The ids of those of `model`'s examples that do not get their labels."""
    slots = np.array([model.examples.slots[each.id] for each in examples], np.int64)
    counts = np.diff(mistakes(predictor, examples, model, slots).indptr)
    return [each.id for each, count in zip(examples, counts.tolist(), strict=True) if count]


def corrected(
    before: Predictor, model: Commit, outdated: Sequence[str], new: Sequence[str], is_refit: bool
) -> tuple[Predictor, list[str]]:
    """For `model`, in which the `new` examples are corrections and the `outdated` no longer are.

    Also the ids of the corrections that gave way to a later one with nearly the same words.
    """
    predictor, old = Predictor(model), before.commit
    predictor.take_over(before)
    if is_refit:
        earlier = [old.examples.ids[slot] for slot in corrections_of(old).slots.tolist()]
        replaced = {*outdated, *new}
        new = [*(id for id in earlier if id not in replaced), *new]
    dropped, added = (_slots(model, ids) for ids in (outdated, new))
    source = corrections_of(model)
    if len(added) or np.isin(dropped, source.slots).any():
        source = source.renewed(dropped, added)
        source = source.renewed(source.slots[:-MOST_KEPT], added[:0])
    every = source.slots
    checked = every if is_refit else _due(every, len(added), model.changes.learned)
    for _ in range(ROUNDS if len(checked) else 0):
        predictor = predictor.with_source(source)
        slots = source.slots[np.isin(source.slots, checked)]
        if (needs := _needs(predictor, slots)) is None:
            break
        wrong = np.unique(slots[ragged.row_numbers(needs.indptr)[needs.amounts > 0]])
        unchecked = np.setdiff1d(source.slots, checked)
        if len(unchecked) and len(near := source.near(wrong, unchecked)):
            checked = np.append(checked, near)
        else:
            source = source.stepped(slots, needs)
    predictor = predictor.with_source(source)
    gave_way = [model.examples.ids[slot] for slot in np.setdiff1d(every, source.slots)]
    return before if predictor.commit is old else predictor, gave_way


def carried_over(before: Predictor, model: Commit, more: Sequence[str] = ()) -> Commit:
    """`model` with the corrections of `before`, and any `more`, all made to hold afresh."""
    return corrected(before, model, [], more, True)[0].commit


def unheld(predictor: Predictor, ids: Sequence[str]) -> list[Unheld]:
    if not ids:
        return []
    model, found = predictor.commit, []
    slots = _slots(model, ids)
    wrong = mistakes(predictor, model.examples.batch.take(slots), model, slots)
    for row, number, sign in zip(ragged.row_numbers(wrong.indptr), *wrong[1:], strict=True):
        document = model.examples.document(slots[row])
        (why,) = explain(predictor, document, _DEFAULT, model.categories[number])
        reason = why.reason
        if reason.startswith("its score"):
            reason += ", as a correction with nearly the same words says otherwise"
        if why.assigned or sign > 0:
            found.append(Unheld(document.id, why.id, why.assigned, reason))
    return found


def _due(slots: np.ndarray, added: int, turn: int) -> np.ndarray:
    older = max(len(slots) - added - LATEST, 0)
    turns = older // (IN_TURN * max(added, 1)) + 1
    return np.append(slots[turn % turns : older : turns], slots[older:])


def _needs(predictor: Predictor, slots: np.ndarray) -> Needs | None:
    """What would mend each mistake that no rule decides, and tip no other of these texts."""
    model, size = predictor.commit, len(predictor.commit.categories)
    batch, own = model.examples.batch.take(slots), model.thresholds[Variant(_DEFAULT.method)]
    wrong = mistakes(predictor, batch, model, slots)
    wrong = ragged.keep(wrong, (np.diff(batch.counts.indptr) > 0)[ragged.row_numbers(wrong.indptr)])
    if not len(wrong.indices):
        return None
    asked = Exceptions(wrong.indptr, wrong.indices, np.zeros(len(wrong.indices), np.int8))
    is_right = ~np.isin(np.arange(size), wrong.indices)
    candidates = predictor.evidence(
        batch, _DEFAULT.method, Shortlist(model.fit.shortlist, is_right, asked)
    )
    ruled = apply_rules(candidates, predictor.firings(batch), predictor.matcher.needs_rule)
    rows = ragged.row_numbers(ruled.indptr)
    is_ruled = np.isin(rows, rows[ruled.included]) if own.policy.single_label else ruled.included
    ruled = ragged.keep(ruled, ~is_ruled & ~is_right[ruled.categories])
    boosted = Rows(*ruled[:2], judge(ruled, own, Scale.PROBABILITY)[0])
    is_wrong = ragged.look_up(wrong, boosted) != 0
    is_label = ragged.look_up(ragged.take(model.examples.labels, slots), boosted) > 0
    signs = np.where(is_label, 1.0, -1.0)
    gaps = signs * (own.levels[boosted.indices] - boosted.values)
    amounts = np.where(is_wrong, np.maximum(gaps, 0) + SLACK, np.minimum(gaps + SLACK, 0))
    return Needs(*boosted[:2], signs, amounts) if is_wrong.any() else None


def corrections_of(model: Commit) -> Corrections:
    source = model.sources[Corrections.name]
    assert isinstance(source, Corrections)
    return source


def _slots(model: Commit, ids: Sequence[str]) -> np.ndarray:
    known = model.examples.slots
    return np.array([known[id] for id in ids if id in known], np.int64)
