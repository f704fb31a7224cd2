"""Cross-validation of every method."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.decision import cascade
from lucene_mles.decision.blend import Blend
from lucene_mles.decision.blend_kernels import SHORT_TEXT
from lucene_mles.decision.methods import fitted_methods
from lucene_mles.evidence.method import Calibration
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Kind, Source, Training
from lucene_mles.model import guessing, queries
from lucene_mles.model.commit import HeldOutEvidence
from lucene_mles.model.examples import Examples
from lucene_mles.model.folds import NEVER

MADE_UP_QUERIES = 400  # Of each kind in each fold, at most.
CUT_QUERIES = 16  # Of those, from texts that are short already, and so speak for themselves.
STORED_CANDIDATES = 32  # Per held-out example and variant.
FEWEST_TO_DROP = 500  # Held-out examples, for an optional source to be found wanting,
LEAST_GAIN = 0.01  # by taking less than this share off the log loss.


class Scored(NamedTuple):
    """Texts' candidates with their features, and whether each is right."""

    candidates: Rows
    truth: np.ndarray


class Validation(NamedTuple):
    """By method. `useless` are the optional sources that do not earn their cost."""

    calibrations: dict[str, Calibration]
    held_out: dict[str, HeldOutEvidence]
    useless: list[str]
    error: float  # The blend's, squared and summed.


def shortlist_size(examples: Examples, categories: int) -> int:
    """How many categories per text are finished and judged."""
    most_labels = np.diff(examples.labels.indptr).max(initial=0)
    return int(max(min(2 * categories**0.5, 64), min(most_labels, 256), 16))


def cross_validate(
    whole: Training,
    sources: Mapping[str, Source],
    folds: np.ndarray,
    shortlist: int,
    pool: Batch | None = None,
) -> Validation:
    """Of `sources`, which were fitted on the whole. Each fold guesses the labels of `pool` anew."""
    run, held = np.unique(folds[folds != NEVER]).tolist(), [np.empty(0, np.int64)]
    scored = [] if run else [_score(sources, whole, held[0], shortlist)]
    for done, fold in enumerate(run):
        whole.progress("Cross-validating", done, len(run))
        rest = whole.part(np.flatnonzero(folds != fold))
        fitted = {name: source.refitted(rest) for name, source in sources.items()}
        if pool is not None:
            rest = guessing.with_guesses(rest, fitted, pool)
            fitted = {name: source.refitted(rest) for name, source in sources.items()}
        held.append(np.flatnonzero(folds == fold))
        scored.append(_score(fitted, whole, held[-1], shortlist))
    whole.progress("Cross-validating", len(run), len(run))

    slots, calibrations, evidence, useless = np.concatenate(held), {}, {}, []
    for name, method in fitted_methods(sources).items():
        own, *made_up = zip(*(fold.pop(name) for fold in scored), strict=True)
        candidates, truths = zip(*own, *(each for kind in made_up for each in kind), strict=True)
        features, truth = ragged.stack(candidates), np.concatenate(truths)
        if isinstance(method, Blend):
            method.rests_on_guesses = not run and bool((whole.kinds == Kind.GUESS).any())
        calibrations[name] = method.calibrate(features, truth)
        if name == Blend.name and len(slots) >= FEWEST_TO_DROP and isinstance(method, Blend):
            optional = [each.name for each in sources.values() if each.is_optional]
            useless = [each for each in optional if method.gain(each, features, truth) < LEAST_GAIN]
        features = ragged.span(features, 0, len(slots))
        evidence[name] = features._replace(
            values=method.evidence(features.values, calibrations[name])
        )
    labels = ragged.take(whole.labels, slots)
    if (full := evidence.pop(cascade.FULL, None)) is not None:
        choice, evidence[Blend.name] = cascade.combined(evidence[Blend.name], full, labels)
        calibrations[Blend.name] |= calibrations.pop(cascade.FULL) | choice
    held_out = {
        name: HeldOutEvidence(
            folds != NEVER,
            best_entries(ragged.spread(each, slots, len(folds)), STORED_CANDIDATES, -np.inf),
        )
        for name, each in evidence.items()
    }
    error = cascade.squared_errors(evidence[Blend.name], labels).sum()
    return Validation(calibrations, held_out, useless, float(error))


def _score(
    sources: Mapping[str, Source], whole: Training, held: np.ndarray, shortlist: int
) -> dict[str, list[Scored]]:
    """By method: the examples `held`, and for a blend also queries made up from them."""
    methods, statistics = fitted_methods(sources), next(iter(sources.values())).statistics
    few = held[:: len(held) // MADE_UP_QUERIES + 1]
    counts = ragged.take(whole.examples.counts, few)
    is_long = np.diff(counts.indptr) >= SHORT_TEXT
    short = few[~is_long]
    cut = np.append(few[is_long], short[:: len(short) // CUT_QUERIES + 1])
    made_up = [
        (queries.cut_down(ragged.take(whole.examples.counts, cut)), cut),
        (queries.off_topic(counts, statistics), held[:0]),
    ]
    batches = [
        (whole.examples.take(held), held),
        *(
            (queries.with_texts(each, whole.examples.take(few).texts, statistics), slots)
            for each, slots in made_up
        ),
    ]

    def scored(task: tuple[str, int]) -> Scored:
        """Texts beyond their batch's slots have no label."""
        batch, slots = batches[task[1]]
        best = Shortlist.best(shortlist, statistics.sizes == 0, batch.counts.size)
        candidates = methods[task[0]].candidates(batch, best)
        labels = ragged.padded(ragged.take(whole.labels, slots), candidates.size)
        return Scored(candidates, ragged.look_up(labels, candidates) > 0)

    tasks = [
        (name, at)
        for name, each in methods.items()
        for at in range(len(batches) if isinstance(each, Blend) else 1)
    ]
    found: dict[str, list[Scored]] = {name: [] for name in methods}
    for (name, _), each in zip(tasks, in_parallel(scored, tasks), strict=True):
        found[name].append(each)
    return found
