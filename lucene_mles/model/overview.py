"""What a model holds, for people: its summary, and each category's health."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from lucene_mles.core.options import METHODS, Variant
from lucene_mles.decision.cascade import SHARE_ASKED
from lucene_mles.decision.policy import Policy
from lucene_mles.errors import InputError
from lucene_mles.evidence.links.bayesian.network import LinkNetwork
from lucene_mles.evidence.source import Kind
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.index.layout import FORMAT
from lucene_mles.model.commit import Changes, Commit
from lucene_mles.model.held_out import Outcome, OutOfFold, outcome
from lucene_mles.model.settings import Settings

FEWEST_TO_JUDGE = 5


class LinkInfo(msgspec.Struct, frozen=True):
    """Cross-validated micro-F1 without and with links; an unused variant falls back to the text."""

    text_f1: float
    linked_f1: float
    used: bool


class EncoderInfo(msgspec.Struct, frozen=True):
    """`share_encoded` is of the cross-validated examples: 0 where it showed no gain."""

    name: str
    revision: str
    checksum: str
    share_encoded: float


class Info(msgspec.Struct, frozen=True):
    format: int
    language: str
    config: IndexConfig
    methods: tuple[str, ...]
    categories: int
    examples: int
    terms: int
    fields: tuple[str, ...]
    evidence: list[str]
    encoder: EncoderInfo | None
    unlabelled: int
    guessed: int
    concepts: int
    rules: int
    links: int
    link_models: dict[str, LinkInfo]
    fitted_at: str
    fitted_examples: int
    cross_validated: int
    changes_since_fit: Changes
    bytes: int
    policy: Policy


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


class Summary(msgspec.Struct, frozen=True):
    """How well the default method does out of fold, and what in the examples stands in its way.

    `contradictions` counts the texts that are repeated with other labels.
    """

    f1: float | None
    of_no_category: int
    set_aside: int
    contradictions: int
    is_single_label: bool
    too_small: list[str]
    on_every_example: list[str]
    outcome: Outcome | None  # Of the policy, if there is one.


def info(model: Commit, path: Path) -> Info:
    gains = model.linkage.gains if model.linkage else {}
    encoder, kinds, calibration = (
        Settings.of(model).encoder,
        model.examples.kinds,
        model.fit.calibrations["blend"],
    )
    return Info(
        format=FORMAT,
        language=model.config.language,
        config=model.config,
        methods=METHODS,
        categories=len(model.numbers),
        examples=int(model.examples.is_document.sum()),
        terms=int(model.statistics.is_known.sum()),
        fields=model.examples.fields,
        evidence=[name for name, source in model.sources.items() if source.features],
        encoder=EncoderInfo(
            encoder.name, encoder.revision, encoder.checksum, calibration[SHARE_ASKED]
        )
        if encoder
        else None,
        unlabelled=int(np.isin(kinds, [Kind.IDLE, Kind.GUESS]).sum()),
        guessed=int((kinds == Kind.GUESS).sum()),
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
        policy=model.policy,
    )


def directory_bytes(path: Path) -> int:
    total = 0
    for file in path.iterdir():
        with suppress(FileNotFoundError):  # A writer has just replaced it.
            total += file.stat().st_size
    return total


def categories(model: Commit, method: str) -> list[Category]:
    """In order of id."""
    assigned, right, true = (each.tolist() for each in _tallies(model, method))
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


def summary(model: Commit) -> Summary:
    examples, sizes = model.examples, model.sizes
    slots = np.flatnonzero(examples.is_document).tolist()
    labels: dict[bytes, set[bytes]] = defaultdict(set)
    for slot in slots:
        labels[examples.packed_texts[slot]].add(np.sort(examples.labels.row(slot)[0]).tobytes())
    counts = np.diff(examples.labels.indptr)[slots]
    assigned, right, true = (each.sum() for each in _tallies(model, "blend"))
    return Summary(
        float(2 * right / (assigned + true)) if true else None,
        int((counts == 0).sum()),
        model.fit.set_aside,
        sum(len(each) > 1 for text, each in labels.items() if text),
        bool(len(slots) and (counts == 1).all()),
        [id for id, at in sorted(model.numbers.items()) if sizes[at] < FEWEST_TO_JUDGE],
        [id for id, at in sorted(model.numbers.items()) if sizes[at] == len(slots) > 0],
        outcome(model) if model.policy else None,
    )


def _tallies(model: Commit, method: str) -> list[np.ndarray]:
    """Per category, the held-out examples that are assigned it, rightly so, and that have it.

    All are 0 for one that the folds did not know, or that they saw on every example.
    """
    answers, size = OutOfFold(model).answers(Variant(method)), len(model.categories)
    passed, categories = (
        answers.assigned(model.thresholds[Variant(method)]),
        answers.ruled.categories,
    )
    counted = categories[passed], categories[passed & answers.truth], answers.labels.indices
    tallies = [np.bincount(each, minlength=size) for each in counted]
    is_judged = (np.arange(size) < model.fit.categories) & (tallies[2] < len(answers.slots))
    return [each * is_judged for each in tallies]


def network(model: Commit) -> tuple[LinkNetwork, list[str]]:
    """With a name for every category number, including those removed since it was learnt."""
    if model.linkage is None or model.linkage.network is None:
        raise InputError("This model has no Bayesian network. Fit one with `refit(links=...)`.")
    return model.linkage.network, [id or f"removed {at}" for at, id in enumerate(model.categories)]
