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


def category_profile(commit: Commit, category: str, method: str) -> Profile:
    method, number = checked_options(method).method, commit.taxonomy.number(category)
    id, thresholds = commit.categories[number], commit.thresholds[Variant(method)]
    answers = OutOfFold(commit, [id]).answers(Variant(method))
    rows, ruled = ragged.row_numbers(answers.ruled.indptr), answers.ruled
    evidence = np.full(len(answers.slots), -np.inf)
    evidence[rows] = ruled.evidence + thresholds.strengths[number] * ruled.log_boosts
    true = ragged.row_numbers(answers.labels.indptr)[answers.labels.indices == number]
    assigned = rows[answers.assigned(thresholds)]
    wrong, missed = np.setdiff1d(assigned, true), np.setdiff1d(true, assigned)
    return Profile(
        id,
        commit.taxonomy.names[number],
        int(commit.sizes[number]),
        len(true),
        _top_words(commit, number, method),
        len(wrong),
        len(missed),
        _sample(commit, answers.slots[wrong], -evidence[wrong]),
        _sample(commit, answers.slots[missed], evidence[missed]),
    )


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


def _sample(model: Commit, slots: np.ndarray, keys: np.ndarray) -> list[Mistake]:
    """At even steps through the order of `keys`: the extremes alone are mostly wrong labels."""
    places = np.linspace(0, len(slots) - 1, min(len(slots), ERRORS_SHOWN)).round().astype(int)
    documents = map(model.document, slots[np.argsort(keys, kind="stable")[places]].tolist())
    return [Mistake(each.id, excerpt(each.text), list(each.labels)) for each in documents]
