"""What a model holds, for people: its summary, and each category's health."""

from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from lucene_mles.core.options import METHODS, Variant
from lucene_mles.errors import InputError
from lucene_mles.evidence.links.bayesian.network import LinkNetwork
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.index.layout import FORMAT
from lucene_mles.model.commit import Changes, Commit
from lucene_mles.model.held_out import OutOfFold


class LinkInfo(msgspec.Struct, frozen=True):
    """Cross-validated micro-F1 without and with links; an unused variant falls back to the text."""

    text_f1: float
    linked_f1: float
    used: bool


class Info(msgspec.Struct, frozen=True):
    format: int
    language: str
    config: IndexConfig
    methods: tuple[str, ...]
    categories: int
    examples: int
    terms: int
    fields: tuple[str, ...]
    concepts: int
    rules: int
    links: int
    link_models: dict[str, LinkInfo]
    fitted_at: str
    fitted_examples: int
    cross_validated: int
    changes_since_fit: Changes
    bytes: int


class Category(msgspec.Struct, frozen=True):
    """Precision, recall and F1 are cross-validated, and None where there is nothing to count."""

    id: str
    label: str
    examples: int
    broader: tuple[str, ...]
    retired: bool
    has_rule: bool
    precision: float | None
    recall: float | None
    f1: float | None


def info(model: Commit, path: Path) -> Info:
    gains = model.linkage.gains if model.linkage else {}
    return Info(
        format=FORMAT,
        language=model.config.language,
        config=model.config,
        methods=METHODS,
        categories=len(model.numbers),
        examples=int(model.examples.is_document.sum()),
        terms=int(model.statistics.is_known.sum()),
        fields=model.examples.fields,
        concepts=len(model.vocabulary.concepts),
        rules=len(model.rules.rules),
        links=len(model.linkage.graph.sources) if model.linkage else 0,
        link_models={
            str(variant): LinkInfo(*gain, variant in model.thresholds)
            for variant, gain in gains.items()
        },
        fitted_at=model.fit.time,
        fitted_examples=model.fit.examples,
        cross_validated=int(model.held_out[Variant("blend")].is_scored.sum()),
        changes_since_fit=model.changes,
        bytes=directory_bytes(path),
    )


def directory_bytes(path: Path) -> int:
    total = 0
    for file in path.iterdir():
        with suppress(FileNotFoundError):  # A writer has just replaced it.
            total += file.stat().st_size
    return total


def categories(model: Commit, method: str) -> list[Category]:
    """In order of id."""
    answers, size = OutOfFold(model).answers(Variant(method)), len(model.categories)
    passed = answers.assigned(model.thresholds[Variant(method)])
    assigned, right, true = (
        np.bincount(each, minlength=size).tolist()
        for each in (
            answers.ruled.categories[passed],
            answers.ruled.categories[passed & answers.truth],
            answers.labels.indices,
        )
    )
    listed, sizes = [], model.sizes.tolist()
    for id, at in sorted(model.numbers.items()):
        concept = model.vocabulary.concepts.get(id)
        listed.append(
            Category(
                id,
                model.taxonomy.names[at],
                sizes[at],
                concept.broader if concept else (),
                bool(concept and concept.retired),
                id in model.rules.rules,
                right[at] / assigned[at] if assigned[at] else None,
                right[at] / true[at] if true[at] else None,
                2 * right[at] / (assigned[at] + true[at]) if true[at] else None,
            )
        )
    return listed


def network(model: Commit) -> tuple[LinkNetwork, list[str]]:
    """With a name for every category number, including those removed since it was learnt."""
    if model.linkage is None or model.linkage.network is None:
        raise InputError("This model has no Bayesian network. Fit one with `refit(links=...)`.")
    return model.linkage.network, [id or f"removed {at}" for at, id in enumerate(model.categories)]
