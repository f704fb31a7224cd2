"""Fitting a model's sources, and letting cross-validation choose what is worth having."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.progress import Progress
from lucene_mles.evidence.registry import SOURCES
from lucene_mles.evidence.source import Kind, Source
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.model import guessing
from lucene_mles.model.examples import Examples
from lucene_mles.model.folds import NEVER, assign_folds
from lucene_mles.model.validation import Validation, cross_validate, shortlist_size

FEWEST_TO_JUDGE = 40  # Held-out examples. With fewer, unlabelled documents are taken on trust.


class Fitted(NamedTuple):
    examples: Examples
    sources: dict[str, Source]
    folds: np.ndarray
    shortlist: int
    validation: Validation


def fit(
    examples: Examples,
    config: IndexConfig,
    categories: int,
    settings: Mapping[str, Any],
    progress: Progress,
) -> Fitted:
    """Unlabelled documents come with their counts, and keep them only if a label is guessed."""
    is_idle = examples.kinds == Kind.IDLE
    pool = examples.batch.take(np.flatnonzero(is_idle))
    if pool.counts.size:
        counts = ragged.keep(examples.counts, np.repeat(~is_idle, np.diff(examples.counts.indptr)))
        examples = replace(examples, counts=counts)
    whole = examples.training(config, categories)._replace(settings=settings, progress=progress)
    sources = {name: source for name, kind in SOURCES.items() if (source := kind.fit(whole))}
    folds, shortlist = assign_folds(examples, categories), shortlist_size(examples, categories)
    validation = cross_validate(whole, sources, folds, shortlist)
    if validation.useless:
        sources = {name: each for name, each in sources.items() if name not in validation.useless}
        validation = cross_validate(whole, sources, folds, shortlist)
    if pool.counts.size:
        pooled = cross_validate(whole, sources, folds, shortlist, pool)
        if (folds != NEVER).sum() < FEWEST_TO_JUDGE or pooled.error < validation.error:
            progress("Guessing labels", 0, None)
            whole, validation = guessing.with_guesses(whole, sources, pool), pooled
            examples = replace(examples, counts=whole.examples.counts, labels=whole.labels)
            sources = {name: each.refitted(whole) for name, each in sources.items()}
            if (folds == NEVER).all():  # No fold has shown how guesses change the evidence.
                validation = cross_validate(whole, sources, folds, shortlist)
    return Fitted(examples, sources, folds, shortlist, validation)
