"""One category at a glance: the words that speak for it, and its typical mistakes."""

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import excerpt
from lucene_mles.core.options import Variant, checked_options
from lucene_mles.decision.methods import methods_of
from lucene_mles.evidence.source import Batch
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.commit import Commit
from lucene_mles.model.held_out import OutOfFold
from lucene_mles.tuning.wording import words_for

TERMS_SHOWN = 20
ERRORS_SHOWN = 10


class Mistake(msgspec.Struct, frozen=True):
    """An example, with its true labels and those that cross-validation gave it."""

    id: str
    excerpt: str
    labels: list[str]
    given: list[str]


class Profile(msgspec.Struct, frozen=True):
    """The mistakes are out of fold, and a sample of their counts, from the surest to the closest.

    `cross_validated` counts the category's examples that have out-of-fold scores.
    """

    id: str
    label: str
    examples: int
    cross_validated: int
    terms: list[str]
    false_positive_count: int
    false_negative_count: int
    false_positives: list[Mistake]
    false_negatives: list[Mistake]


class CrossValidation:
    """What one method decided of each example when it had not seen it, under today's rules."""

    def __init__(self, commit: Commit, method: str) -> None:
        self._commit, self._method = commit, checked_options(method).method
        self._thresholds = commit.thresholds[Variant(self._method)]
        self._answers = OutOfFold(commit).answers(Variant(self._method))
        self._passed = self._answers.assigned(self._thresholds)

    def given(self, slot: int) -> list[str] | None:
        """None if the example has not been cross-validated."""
        slots, ruled = self._answers.slots, self._answers.ruled
        if (row := np.searchsorted(slots, slot)) == len(slots) or slots[row] != slot:
            return None
        own = slice(*ruled.indptr[row : row + 2])
        return [self._commit.categories[at] for at in ruled.categories[own][self._passed[own]]]

    def profile(self, category: str, shown: int = ERRORS_SHOWN) -> Profile:
        commit, (slots, labels, ruled, *_) = self._commit, self._answers
        number = commit.taxonomy.number(category)
        is_own = ruled.categories == number
        rows, strength = (
            ragged.row_numbers(ruled.indptr)[is_own],
            self._thresholds.strengths[number],
        )
        evidence = np.full(len(slots), -np.inf)
        evidence[rows] = ruled.evidence[is_own] + strength * ruled.log_boosts[is_own]
        true = ragged.row_numbers(labels.indptr)[labels.indices == number]
        assigned = rows[self._passed[is_own]]
        wrong, missed = np.setdiff1d(assigned, true), np.setdiff1d(true, assigned)
        return Profile(
            commit.categories[number],
            commit.taxonomy.names[number],
            int(commit.sizes[number]),
            len(true),
            _top_words(commit, number, self._method),
            len(wrong),
            len(missed),
            self._sample(slots[wrong], -evidence[wrong], shown),
            self._sample(slots[missed], evidence[missed], shown),
        )

    def _sample(self, slots: np.ndarray, keys: np.ndarray, shown: int) -> list[Mistake]:
        """At even steps through the order of `keys`: the extremes alone are mostly wrong labels."""
        places = np.linspace(0, len(slots) - 1, min(len(slots), shown)).round().astype(int)
        chosen = slots[np.argsort(keys, kind="stable")[places]].tolist()
        return [
            Mistake(each.id, excerpt(each.text), list(each.labels), self.given(slot) or [])
            for slot, each in zip(chosen, map(self._commit.document, chosen), strict=True)
        ]


def _top_words(model: Commit, number: int, method: str) -> list[str]:
    """Those that add most to the score of the category's own meta-document."""
    meta = ragged.span(model.statistics.meta_documents, number, number + 1)
    counts = TermCounts(*meta, np.zeros(len(meta.indices), bool))
    text = Batch(counts, [" ".join(model.dictionary.terms[term] for term in meta.indices.tolist())])
    amounts, *_ = methods_of(model.sources)[method].explain(
        text, number, model.fit.calibrations[method]
    )
    numbers = model.dictionary.numbers
    best = sorted(amounts.keys() & numbers.keys(), key=lambda term: (-amounts[term], term))
    top = [numbers[term] for term in best[:TERMS_SHOWN] if amounts[term] > 0]
    words = words_for(model, top)
    return [words.get(term, model.dictionary.terms[term]) for term in top]
