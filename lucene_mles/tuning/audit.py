"""Examples that are probably labelled wrongly: those that cross-validation disputes."""

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import excerpt
from lucene_mles.core.options import Variant, checked_count
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import judge
from lucene_mles.model.commit import Commit
from lucene_mles.model.copies import originals
from lucene_mles.model.held_out import HeldOutAnswers, OutOfFold
from lucene_mles.tuning.preview import require_out_of_fold

SUREST = 8.0  # Log-odds. A label that is not even a candidate counts as this unlikely.
VOTE = 2.0  # The log-odds that twice as many copies are worth.
COPIES_NAMED = 10


class Copy(msgspec.Struct, frozen=True):
    id: str
    labels: list[str]


class Suspect(msgspec.Struct, frozen=True):
    """An example with its given `labels` and its `likely` ones, best first.

    `score` ranks suspects, from 0 to 1. `copies` have nearly the same text and other labels.
    """

    id: str
    score: float
    labels: list[str]
    likely: list[str]
    excerpt: str
    copies: list[Copy]


def audit(model: Commit, count: int) -> list[Suspect]:
    count, copies = checked_count(count), _Copies(model)
    if not copies.groups:
        require_out_of_fold(model, "")
    answers = OutOfFold(model).answers(Variant("blend"))
    boosted = judge(answers.ruled, model.thresholds[Variant("blend")], answers.scale)[0]
    log_odds = np.where(answers.ruled.included, SUREST, boosted.clip(-SUREST, SUREST))
    candidates = Rows(*answers.ruled[:2], log_odds)
    disputes = np.zeros(len(model.examples.ids))
    disputes[answers.slots] = _disputes(model, answers, candidates)
    disputes = copies.weighed(disputes)
    by_slot = ragged.spread(candidates, answers.slots, len(disputes))
    suspects: list[Suspect] = []
    for slot in np.argsort(-disputes, kind="stable")[: (disputes > 0).sum()].tolist():
        document, others = model.document(slot), copies.of(slot)
        likely, labels = _likely(model, *by_slot.row(slot)), list(document.labels)
        if others and (set(likely) == set(labels) or not len(by_slot.row(slot)[0])):
            likely = others[0].labels
        if set(likely) != set(labels):
            score, text = disputes[slot] / (disputes[slot] + SUREST / 2), excerpt(document.text)
            suspects.append(Suspect(document.id, float(score), labels, likely, text, others))
        if len(suspects) == count:
            break
    return suspects


def _disputes(model: Commit, answers: HeldOutAnswers, candidates: Rows) -> np.ndarray:
    """For each example, the log-odds to be gained by dropping a label, adding one, or both.

    A model cannot know a category from a few examples, so its doubt of that label counts for less.
    """
    labels, size = answers.labels, len(answers.slots)
    given = ragged.look_up(candidates._replace(values=candidates.values + SUREST), labels) - SUREST
    found = np.bincount(labels.indices, given > 0, len(model.categories))
    recall = found / (np.bincount(labels.indices, minlength=len(found)) + 1)
    against, lacking = np.zeros(size), np.zeros(size)
    np.maximum.at(
        against, ragged.row_numbers(labels.indptr), -given * recall[labels.indices] ** 0.5
    )
    others = ragged.keep(candidates, ~answers.truth)
    np.maximum.at(lacking, ragged.row_numbers(others.indptr), others.values)
    return against + lacking


def _likely(model: Commit, categories: np.ndarray, log_odds: np.ndarray) -> list[str]:
    """Those above the thresholds of the best F1; else the best, if every example has a label."""
    order = np.argsort(-log_odds, kind="stable")
    ranked = categories[order]
    likely = ranked[log_odds[order] >= model.thresholds[Variant("blend")].levels[ranked]]
    counts = np.diff(model.examples.labels.indptr)[model.examples.is_document]
    if not len(likely) and counts.all():
        likely = ranked[:1]
    is_single = model.policy.single_label or counts.max() == 1
    return [model.categories[at] for at in likely[: 1 if is_single else None].tolist()]


class _Copies:
    """`groups` are the examples, by their labels, of each text that has more than one set."""

    def __init__(self, model: Commit) -> None:
        self._model, examples = model, model.examples
        slots = np.flatnonzero(examples.is_document)
        self._originals = np.arange(len(examples.ids))
        self._originals[slots] = slots[originals(ragged.take(examples.counts, slots))]
        groups: dict[int, dict[frozenset[int], list[int]]] = {}
        for slot in np.flatnonzero(np.bincount(self._originals)[self._originals] > 1).tolist():
            group = groups.setdefault(self._originals[slot], {})
            group.setdefault(self._labels(slot), []).append(slot)
        self.groups = {original: each for original, each in groups.items() if len(each) > 1}

    def weighed(self, disputes: np.ndarray) -> np.ndarray:
        """Copies speak against each other, but for those that the model, or their number, backs."""
        disputes = disputes.copy()
        for group in self.groups.values():
            backed, *others = sorted(
                group.values(), key=lambda side: disputes[side].mean() - VOTE * np.log2(len(side))
            )
            for side in others:
                margin = VOTE * len(backed) / (len(backed) + len(side))
                disputes[side] = np.maximum(disputes[side], disputes[backed].max()) + margin
        return disputes

    def of(self, slot: int) -> list[Copy]:
        own, group = self._labels(slot), self.groups.get(self._originals[slot], {})
        sides = sorted((side for labels, side in group.items() if labels != own), key=len)
        others = [other for side in reversed(sides) for other in side[:COPIES_NAMED]]
        documents = map(self._model.document, others[:COPIES_NAMED])
        return [Copy(each.id, list(each.labels)) for each in documents]

    def _labels(self, slot: int) -> frozenset[int]:
        return frozenset(self._model.examples.labels.row(slot)[0].tolist())
