"""One category at a glance: the words that speak for it, and its typical mistakes."""

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.options import checked_options
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.out_of_fold import OutOfFold
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.tuning.wording import excerpt, words_for

TERMS_SHOWN = 20
ERRORS_SHOWN = 10


class Mistake(msgspec.Struct, frozen=True):
    """An example, with its true labels."""

    id: str
    excerpt: str
    labels: list[str]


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


def category_profile(snapshot: Snapshot, category: str, method: str) -> Profile:
    method, number = checked_options(method).method, snapshot.number(category)
    id, cuts = snapshot.categories[number], snapshot.cuts[method]
    judged = OutOfFold(snapshot, [id]).judge(method)
    rows, ruled = ragged.row_numbers(judged.ruled.indptr), judged.ruled
    evidence = np.full(len(judged.slots), -np.inf)
    evidence[rows] = ruled.evidence + cuts.strengths[number] * ruled.log_boosts
    true = ragged.row_numbers(judged.labels.indptr)[judged.labels.indices == number]
    assigned = rows[judged.assigned(cuts)]
    wrong, missed = np.setdiff1d(assigned, true), np.setdiff1d(true, assigned)
    return Profile(
        id,
        snapshot.names[number],
        int(snapshot.sizes[number]),
        len(true),
        _top_words(snapshot, number, method),
        len(wrong),
        len(missed),
        _sample(snapshot, judged.slots[wrong], -evidence[wrong]),
        _sample(snapshot, judged.slots[missed], evidence[missed]),
    )


def _top_words(model: Snapshot, number: int, method: str) -> list[str]:
    """Those that add most to the score of the category's own meta-document."""
    meta = ragged.span(model.statistics.meta_documents, number, number + 1)
    text = TermCounts(*meta, np.zeros(len(meta.indices), bool))
    terms, amounts, _ = model.scorers[method].contributions(
        text, number, model.fit.parameters[method]
    )
    best = np.argsort(-amounts, kind="stable")[:TERMS_SHOWN]
    top = terms[best[amounts[best] > 0]].tolist()
    words = words_for(model, top)
    return [words.get(term, model.dictionary.terms[term]) for term in top]


def _sample(model: Snapshot, slots: np.ndarray, keys: np.ndarray) -> list[Mistake]:
    """At even steps through the order of `keys`: the extremes alone are mostly wrong labels."""
    places = np.linspace(0, len(slots) - 1, min(len(slots), ERRORS_SHOWN)).round().astype(int)
    documents = map(model.document, slots[np.argsort(keys, kind="stable")[places]].tolist())
    return [Mistake(each.id, excerpt(each.text), list(each.labels)) for each in documents]
