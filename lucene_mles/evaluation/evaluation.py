"""One method's answers for a labelled corpus, and their measures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document
from lucene_mles.core.options import Options
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import HitRows, with_ancestors
from lucene_mles.errors import InputError
from lucene_mles.evaluation.measures import CoveragePoint, Measures, Tally, by_coverage, measure
from lucene_mles.model.commit import Commit
from lucene_mles.model.predictor import Predictor

RANKING_DEPTH = 200
COVERAGES = tuple(step / 100 for step in range(1, 101))


class CategoryMeasures(msgspec.Struct, frozen=True):
    id: str
    label: str
    true: int
    assigned: int
    right: int
    precision: float
    recall: float
    f1: float


def labels_of(model: Commit, documents: Sequence[Document]) -> tuple[list[str], Rows]:
    """The model's categories and then the labels that it lacks; and documents x those."""
    if not any(document.labels for document in documents):
        raise InputError("No document has a label, so there is nothing to evaluate against.")
    unknown = sorted({label for each in documents for label in each.labels} - model.numbers.keys())
    numbers = model.numbers | {id: at for at, id in enumerate(unknown, len(model.categories))}
    truth = Rows.of_sets([[numbers[label] for label in each.labels] for each in documents])
    return model.categories + unknown, truth


@dataclass(frozen=True)
class Evaluation:
    """`ids` are the model's categories, then labels that it lacks, which count as missed."""

    predictor: Predictor
    options: Options
    documents: Sequence[Document]
    ids: list[str]
    truth: Rows
    hits: HitRows
    review: float = 0  # The share of the documents that are for review.

    @classmethod
    def run(
        cls, predictor: Predictor, options: Options, documents: Sequence[Document], threads: int
    ) -> "Evaluation":
        model = predictor.commit
        deep = replace(options, top=max(RANKING_DEPTH, model.fit.shortlist + 1))
        results = predictor.classify(documents, deep, threads)
        review = sum(map(bool, results.reviews())) / max(len(documents), 1)
        return cls(
            predictor, options, documents, *labels_of(model, documents), results.rows, review
        )

    @property
    def model(self) -> Commit:
        return self.predictor.commit

    @property
    def method(self) -> str:
        """With the link model, as in "blend+neighbours", if it was used."""
        return str(self.predictor.variant(self.options))

    @property
    def unknown_labels(self) -> list[str]:
        return self.ids[len(self.model.categories) :]

    @cached_property
    def measures(self) -> Measures:
        in_use = np.cumsum([bool(id) for id in self.ids]) - 1
        hits = self.hits._replace(categories=in_use[self.hits.categories])
        return measure(
            hits, self.truth._replace(indices=in_use[self.truth.indices]), int(in_use[-1]) + 1
        )

    @cached_property
    def hierarchical_f1(self) -> float | None:
        """Micro-F1 once labels and assignments include their ancestors; None with no hierarchy."""
        lineages = self.model.taxonomy.lineages
        if len(lineages.indices) == lineages.size:
            return None
        unknown = Rows.of_sets([[at] for at in range(lineages.size, len(self.ids))])
        lineages = ragged.stack([lineages, unknown])
        true = with_ancestors(HitRows(*self.truth, self.truth.values > 0), lineages)
        assigned = with_ancestors(ragged.keep(self.hits, self.hits.assigned), lineages)
        return float(Tally.of(assigned, Rows(*true[:3]), len(self.ids)).pooled().f1[0])

    @cached_property
    def categories(self) -> list[CategoryMeasures]:
        """Those that are true or assigned at least once, largest first."""
        tally = Tally.of(self.hits, self.truth, len(self.ids))
        columns = (each.tolist() for each in (*tally, tally.precision, tally.recall, tally.f1))
        rows = map(
            CategoryMeasures, self.ids, self.model.taxonomy.names + self.unknown_labels, *columns
        )
        return sorted(
            (row for row in rows if row.true or row.assigned), key=lambda row: (-row.true, row.id)
        )

    def by_coverage(self, coverages: Sequence[float] = COVERAGES) -> list[CoveragePoint]:
        return by_coverage(self.hits, self.truth, coverages)

    def named_measures(self) -> dict[str, float]:
        """The measures under the names that people know them by."""
        m = self.measures
        named: dict[str, float] = {}
        for kind, averages in (("micro", m.micro), ("macro", m.macro)):
            names = (
                f"{kind} {name}" for name in ("precision", "recall", "F1", "accuracy", "ROC area")
            )
            named |= dict(zip(names, msgspec.structs.astuple(averages), strict=True))
        named |= {
            "pooled BEP": m.pooled_bep,
            "per-category BEP": m.per_category_bep,
            "MAP by document": m.map,
        }
        named |= {"P@1": m.p_at_1, "P@3": m.p_at_3, "P@5": m.p_at_5, "F1@5": m.f1_at_5}
        named |= {"nDCG": m.ndcg, "nDCG@5": m.ndcg_at_5, "calibration error": m.calibration_error}
        named["coverage"] = m.coverage
        if self.predictor.has_review:
            named["for review"] = self.review
        return named | (
            {} if self.hierarchical_f1 is None else {"hierarchical F1": self.hierarchical_f1}
        )

    def to_dict(self) -> dict[str, Any]:
        """Everything, ready to be written as JSON."""
        return {
            "method": self.method,
            **msgspec.to_builtins(self.measures),
            "hierarchical_f1": self.hierarchical_f1,
            "review": self.review,
            "precision_by_coverage": [point._asdict() for point in self.by_coverage()],
            "unknown_labels": self.unknown_labels,
            "categories": msgspec.to_builtins(self.categories),
        }
