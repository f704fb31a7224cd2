"""What a model holds, for people: its summary, and each category's health."""

from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from lucene_mles.core.options import METHODS
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.index.layout import FORMAT
from lucene_mles.model.out_of_fold import OutOfFold
from lucene_mles.model.snapshot import Changes, Snapshot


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


def info(model: Snapshot, path: Path) -> Info:
    gains = model.linkage.gains if model.linkage else {}
    return Info(
        format=FORMAT,
        language=model.config.language,
        config=model.config,
        methods=METHODS,
        categories=len(model.numbers),
        examples=int(model.examples.is_document.sum()),
        terms=int(model.statistics.is_known.sum()),
        concepts=len(model.vocabulary.concepts),
        rules=len(model.rules.rules),
        links=len(model.linkage.graph.sources) if model.linkage else 0,
        link_models={name: LinkInfo(*gain, name in model.cuts) for name, gain in gains.items()},
        fitted_at=model.fit.time,
        fitted_examples=model.fit.examples,
        cross_validated=len(model.fit.held_out),
        changes_since_fit=model.changes,
        bytes=directory_bytes(path),
    )


def directory_bytes(path: Path) -> int:
    total = 0
    for file in path.iterdir():
        with suppress(FileNotFoundError):  # A writer has just replaced it.
            total += file.stat().st_size
    return total


def categories(model: Snapshot, method: str) -> list[Category]:
    """In order of id."""
    judged, size = OutOfFold(model).judge(method), len(model.categories)
    passed = judged.assigned(model.cuts[method])
    assigned, right, true = (
        np.bincount(each, minlength=size).tolist()
        for each in (
            judged.ruled.categories[passed],
            judged.ruled.categories[passed & judged.truth],
            judged.labels.indices,
        )
    )
    listed, sizes = [], model.sizes.tolist()
    for id, at in sorted(model.numbers.items()):
        concept = model.vocabulary.concepts.get(id)
        listed.append(
            Category(
                id,
                model.names[at],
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
