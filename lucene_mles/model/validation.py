"""Cross-validation of every method."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.progress import Progress
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.decision.blend import Blend
from lucene_mles.decision.methods import methods_of
from lucene_mles.evidence.method import Calibration, Method
from lucene_mles.evidence.registry import SOURCES
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, LazyTexts, Report, Source, Training
from lucene_mles.evidence.statistics import Statistics, sum_examples
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.model.commit import HeldOutEvidence
from lucene_mles.model.examples import Examples
from lucene_mles.model.folds import NEVER

SHORT_COPIES = 400  # About so many of a fold's examples are also scored cut down to a query,
SHORT_LENGTHS = (2, 9)  # of this many terms.
FEWEST_OFF_TOPIC = 4
STORED_CANDIDATES = 32  # Per held-out example and variant.


class Scored(NamedTuple):
    """Texts' candidates with their features, and whether each is right."""

    candidates: Rows
    truth: np.ndarray


def training_on(
    config: IndexConfig, dictionary: TermDictionary, examples: Batch, labels: Rows, categories: int
) -> Training:
    counts = examples.counts
    meta = sum_examples(counts, labels.transposed(categories), len(dictionary))
    statistics = Statistics.of(config, dictionary, counts.size, counts, labels, meta)
    return Training(statistics, examples, labels)


def fit_sources(training: Training, report: Report = lambda done: None) -> dict[str, Source]:
    return {name: kind.fit(training, report) for name, kind in SOURCES.items()}


def shortlist_size(examples: Examples, categories: int) -> int:
    """How many categories per text are finished and judged."""
    most_labels = np.diff(examples.labels.indptr).max(initial=0)
    return int(max(min(2 * categories**0.5, 64), min(most_labels, 256), 16))


def cross_validate(
    whole: Training,
    methods: dict[str, Method],
    folds: np.ndarray,
    shortlist: int,
    progress: Progress,
) -> Iterator[tuple[str, Calibration, HeldOutEvidence]]:
    """For each of `methods`, which were fitted on the whole."""
    run, size = np.unique(folds[folds != NEVER]).tolist(), whole.statistics.categories
    slots = [np.flatnonzero(folds == fold) for fold in run]
    scored = []
    for number, fold in enumerate(run):

        def report(done: int, before: int = number * size) -> None:
            progress("Cross-validating", before + done, len(run) * size)

        rest = np.flatnonzero(folds != fold)
        scored.append(score_fold(whole, rest, slots[number], shortlist, report))
    if not run:  # Calibration then has nothing to go by, and keeps to its defaults.
        scored.append(_score(methods, whole, np.empty(0, np.int64), shortlist))
    held = np.concatenate([np.empty(0, np.int64), *slots])
    for name, method in methods.items():
        own, short = zip(*(fold.pop(name) for fold in scored), strict=True)
        candidates, truths = zip(*own, *filter(None, short), strict=True)
        calibration = method.calibrate(ragged.stack(candidates), np.concatenate(truths))
        features = ragged.stack(candidates[: len(own)])
        evidence = features._replace(values=method.evidence(features.values, calibration))
        by_slot = ragged.spread(evidence, held, len(folds))
        pruned = best_entries(by_slot, STORED_CANDIDATES, -np.inf)
        yield name, calibration, HeldOutEvidence(folds != NEVER, pruned)


def score_fold(
    whole: Training, rest: np.ndarray, held: np.ndarray, shortlist: int, report: Report
) -> dict[str, tuple[Scored, Scored | None]]:
    """By method, trained on `rest`: the examples `held`; for the blend, also as queries."""
    (statistics, examples, labels) = whole
    part = examples.take(rest), ragged.take(labels, rest)
    training = training_on(statistics.config, statistics.dictionary, *part, statistics.categories)
    methods = methods_of(fit_sources(training, report))
    return _score(methods, whole._replace(statistics=training.statistics), held, shortlist)


def _score(
    methods: dict[str, Method], whole: Training, held: np.ndarray, shortlist: int
) -> dict[str, tuple[Scored, Scored | None]]:
    def scored(method: Method, batch: Batch, slots: np.ndarray) -> Scored:
        """Texts beyond `slots` have no label."""
        best = Shortlist.best(shortlist, whole.statistics.sizes == 0, batch.counts.size)
        candidates = method.candidates(batch, best)
        labels = ragged.padded(ragged.take(whole.labels, slots), candidates.size)
        return Scored(candidates, ragged.look_up(labels, candidates) > 0)

    few, examples = held[:: len(held) // SHORT_COPIES + 1], whole.examples.take(held)
    queries = _as_queries(whole.examples.take(few).counts, whole.statistics.dictionary)
    tasks = [
        *((each, examples, held) for each in methods.values()),
        (methods[Blend.name], queries, few),
    ]
    *own, short = in_parallel(lambda task: scored(*task), tasks)
    return {
        name: (each, short if name == Blend.name else None)
        for name, each in zip(methods, own, strict=True)
    }


def _as_queries(counts: TermCounts, dictionary: TermDictionary) -> Batch:
    """Each text's first or most frequent few terms; then as many off-topic queries.

    Each of those, which deserve no category, has one term from the texts among unknown ones.
    """
    random, rows = np.random.default_rng(0), ragged.row_numbers(counts.indptr)
    lengths, unknown = random.integers(*SHORT_LENGTHS, counts.size), len(dictionary)
    counts = counts._replace(terms=counts.terms[np.lexsort((-counts.counts * (rows % 2), rows))])
    firsts = ragged.keep(counts, np.arange(len(rows)) - counts.indptr[rows] < lengths[rows])
    indptr = ragged.offsets(
        np.append(np.diff(firsts.indptr), np.maximum(lengths, FEWEST_OFF_TOPIC))
    )
    terms = np.append(firsts.terms, np.full(indptr[-1] - len(firsts.terms), unknown, np.int32))
    terms[indptr[counts.size : -1]] = random.choice(np.append(counts.terms, unknown), counts.size)

    def text_at(row: int) -> str:
        own = terms[indptr[row] : indptr[row + 1]].tolist()
        return " ".join(dictionary.terms[term] for term in own if term < unknown)

    queries = TermCounts(indptr, terms, np.ones_like(terms), np.zeros(len(terms), bool))
    return Batch(queries, LazyTexts(text_at, np.arange(queries.size)))
