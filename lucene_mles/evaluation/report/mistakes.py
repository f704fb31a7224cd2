"""The errors worth a look: pairs taken for each other, and the surest wrong decisions."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import excerpt
from lucene_mles.core.ragged import Rows
from lucene_mles.evaluation.evaluation import Evaluation
from lucene_mles.evaluation.measures import is_right
from lucene_mles.evaluation.report.passages import Piece, passages, telling_words
from lucene_mles.model.explanation import Explanation, Word, explain

PAIRS_SHOWN = 15
DOCUMENTS_PER_PAIR = 50
CASES_SHOWN = 10  # Of each kind.
CASES_PER_CATEGORY = 2
CHARACTERS_EXPLAINED = 2_000_000  # Of each kind. Books take seconds each.


class Confusion(NamedTuple):
    missed: str
    instead: str
    documents: int
    share: float  # Of the documents that truly have `missed`.
    excerpts: list[tuple[str, str]]  # Of the first few, each after its id.


class Case(NamedTuple):
    id: str
    true: list[str]
    assigned: list[str]
    explanation: Explanation
    words: list[Word]
    pieces: list[Piece]


class Mistakes:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation, hits, truth = evaluation, evaluation.hits, evaluation.truth
        self._names = evaluation.model.taxonomy.names + evaluation.unknown_labels
        scored = Rows(*hits[:3])
        self._assigned = ragged.keep(scored, hits.assigned)
        self._wrong = ragged.keep(scored, hits.assigned & ~is_right(hits, truth))
        was_found = ragged.look_up(scored._replace(values=hits.assigned), truth)
        self._missed = ragged.keep(truth._replace(values=ragged.look_up(scored, truth)), ~was_found)

    def confusions(self) -> list[Confusion]:
        size = len(self._names)
        missed, wrong = (
            each._replace(values=np.ones(len(each.indices), np.int32)).to_csr(size)
            for each in (self._missed, self._wrong)
        )
        pairs = (missed.T @ wrong).tocoo()
        true = np.bincount(self._evaluation.truth.indices, minlength=size)
        top = np.lexsort((pairs.col, pairs.row, -pairs.data))[:PAIRS_SHOWN]
        columns = (each[top].tolist() for each in (pairs.row, pairs.col, pairs.data))
        missed_by, wrong_by = self._missed.transposed(size), self._wrong.transposed(size)

        def excerpts(row: int, column: int) -> list[tuple[str, str]]:
            both = np.intersect1d(missed_by.row(row)[0], wrong_by.row(column)[0])
            documents = (self._evaluation.documents[at] for at in both[:DOCUMENTS_PER_PAIR])
            return [(each.id, excerpt(each.text)) for each in documents]

        names = self._names
        return [
            Confusion(names[row], names[column], count, count / true[row], excerpts(row, column))
            for row, column, count in zip(*columns, strict=True)
        ]

    def false_positives(self) -> list[Case]:
        """Highest score first."""
        return self._cases(self._wrong, np.argsort(-self._wrong.values, kind="stable"))

    def false_negatives(self) -> list[Case]:
        """Lowest score first, of the categories that the model could have learned."""
        is_learned = np.append(self._evaluation.model.statistics.sizes > 0, False)
        missed = ragged.keep(self._missed, is_learned.take(self._missed.indices, mode="clip"))
        return self._cases(missed, np.argsort(missed.values, kind="stable"))

    def _cases(self, errors: Rows, order: np.ndarray) -> list[Case]:
        """One per document, and few per category, so that no one cause fills the list."""
        cases: dict[int, Case] = {}
        shown: Counter[int] = Counter()
        characters, rows = 0, ragged.row_numbers(errors.indptr)
        for row, category in zip(rows[order].tolist(), errors.indices[order].tolist(), strict=True):
            if len(cases) == CASES_SHOWN or characters > CHARACTERS_EXPLAINED:
                break
            if row not in cases and shown[category] < CASES_PER_CATEGORY:
                cases[row] = self._case(row, category)
                shown[category] += 1
                characters += len(self._evaluation.documents[row].text)
        return list(cases.values())

    def _case(self, row: int, category: int) -> Case:
        evaluation, document = self._evaluation, self._evaluation.documents[row]
        (why,) = explain(
            evaluation.predictor, document, evaluation.options, evaluation.ids[category]
        )
        true, assigned = (
            [self._names[number] for number in each.row(row)[0]]
            for each in (evaluation.truth, self._assigned)
        )
        words = telling_words(why)
        pieces = passages(document.text, words, why.rules)
        return Case(document.id, true, assigned, why, words, pieces)
