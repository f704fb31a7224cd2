"""From examples to scorers, and cross-validation of every method."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.ragged import Rows
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.examples import Examples
from lucene_mles.model.folds import NEVER
from lucene_mles.scoring.linear import Linear
from lucene_mles.scoring.linear_training import train_weights
from lucene_mles.scoring.methods import SCORERS, scorers_for
from lucene_mles.scoring.shortlist import Exceptions, Shortlist
from lucene_mles.scoring.statistics import Statistics, sum_examples

Progress = Callable[[str, int, int | None], None]  # The stage, the work done, and its total.

SHORT_COPIES = 400  # About so many of a fold's examples are also scored cut down to a query,
SHORT_LENGTHS = (2, 9)  # of this many terms.
FEWEST_OFF_TOPIC = 4


def no_progress(stage: str, done: int, total: int | None) -> None:
    """Shows nothing."""


def blank_statistics(
    config: IndexConfig,
    terms: int,
    documents: int,
    counts: TermCounts,
    labels: Rows,
    categories: int,
) -> Statistics:
    """With empty meta-documents and weights, for `retrain` to fill."""
    meta_documents, weights = (
        ragged.padded(Rows.of([], kind), categories) for kind in (np.int32, np.float32)
    )
    return Statistics(config, terms, documents, counts, labels, meta_documents, weights)


def retrain(
    statistics: Statistics,
    categories: np.ndarray,
    report: Callable[[int], None] = lambda done: None,
) -> Statistics:
    """With the meta-documents and linear weights of these ascending categories made afresh."""
    if not len(categories):
        return statistics
    size, terms = statistics.categories, statistics.terms
    members = statistics.labels.transposed(size)
    meta = sum_examples(statistics.counts, ragged.take(members, categories), terms)
    blocks, done = [], 0
    for block in train_weights(
        Linear(statistics).query(statistics.counts), terms, members, categories
    ):
        blocks.append(block)
        done += block.size
        report(done)
    return replace(
        statistics,
        meta_documents=ragged.replace_rows(statistics.meta_documents, categories, meta, size),
        weights=ragged.replace_rows(statistics.weights, categories, ragged.stack(blocks), size),
    )


def shortlist_size(examples: Examples, categories: int) -> int:
    """How many categories per text are finished and judged."""
    most_labels = np.diff(examples.labels.indptr).max(initial=0)
    return int(max(min(2 * categories**0.5, 64), min(most_labels, 256), 16))


def cross_validate(
    whole: Statistics, folds: np.ndarray, shortlist: int, progress: Progress
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, Rows]]:
    """The held-out slots, and by method its fitted parameters and its evidence for those slots."""
    run = np.unique(folds[folds != NEVER]).tolist()
    slots = [np.flatnonzero(folds == fold) for fold in run]
    short = [held[:: len(held) // SHORT_COPIES + 1] for held in slots]
    scored = []
    for number, fold in enumerate(run):

        def report(done: int, before: int = number * whole.categories) -> None:
            progress("Cross-validating", before + done, len(run) * whole.categories)

        rest = _trained_on(whole, np.flatnonzero(folds != fold), report)
        held, queries = (ragged.take(whole.counts, each[number]) for each in (slots, short))
        scored.append(_score(rest, held, _as_queries(queries, whole.terms), shortlist))
    held_out, parameters, evidence = np.concatenate([np.empty(0, np.int64), *slots]), {}, {}
    for name, kind in SCORERS.items():
        if not run:
            parameters[name], evidence[name] = kind.default_parameters, Rows.of([], np.float32)
            continue
        features = ragged.stack([fold.pop(name) for fold in scored])
        labels, fitted_on = [ragged.take(whole.labels, held_out)], features
        if name == "blend":
            labels += [
                ragged.padded(ragged.take(whole.labels, each), 2 * len(each)) for each in short
            ]
            fitted_on = ragged.stack([features, *(fold["short"] for fold in scored)])
        truth = ragged.look_up(ragged.stack(labels), fitted_on) > 0
        parameters[name] = kind.fit(fitted_on, truth)
        evidence[name] = features._replace(values=kind.finish(features.values, parameters[name]))
    return held_out, parameters, evidence


def _trained_on(whole: Statistics, slots: np.ndarray, report: Callable[[int], None]) -> Statistics:
    counts, labels = ragged.take(whole.counts, slots), ragged.take(whole.labels, slots)
    blank = blank_statistics(
        whole.config, whole.terms, len(slots), counts, labels, whole.categories
    )
    return retrain(blank, np.arange(whole.categories), report)


def _score(
    statistics: Statistics, held: TermCounts, queries: TermCounts, shortlist: int
) -> dict[str, Rows]:
    scorers, closed = scorers_for(statistics), statistics.sizes == 0
    tasks = {name: (scorer, held) for name, scorer in scorers.items()}
    tasks["short"] = scorers["blend"], queries

    def score(name: str) -> Rows:
        scorer, counts = tasks[name]
        return scorer.candidates(counts, Shortlist(shortlist, closed, Exceptions.none(counts.size)))

    order = sorted(tasks, key=lambda name: name in ("blend", "short"))  # After their parts.
    return dict(zip(order, in_parallel(score, order), strict=True))


def _as_queries(counts: TermCounts, unknown: int) -> TermCounts:
    """Each text's first or most frequent few terms; then as many off-topic queries.

    Each of those, which deserve no category, has one term from the texts among unknown ones.
    """
    random, rows = np.random.default_rng(0), ragged.row_numbers(counts.indptr)
    lengths = random.integers(*SHORT_LENGTHS, counts.size)
    counts = counts._replace(terms=counts.terms[np.lexsort((-counts.counts * (rows % 2), rows))])
    firsts = ragged.keep(counts, np.arange(len(rows)) - counts.indptr[rows] < lengths[rows])
    indptr = ragged.offsets(
        np.append(np.diff(firsts.indptr), np.maximum(lengths, FEWEST_OFF_TOPIC))
    )
    terms = np.append(firsts.terms, np.full(indptr[-1] - len(firsts.terms), unknown, np.int32))
    terms[indptr[counts.size : -1]] = random.choice(np.append(counts.terms, unknown), counts.size)
    return TermCounts(indptr, terms, np.ones_like(terms), np.zeros(len(terms), bool))
