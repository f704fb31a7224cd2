"""Which examples are held out together in cross-validation."""

import zlib

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.model.copies import originals
from lucene_mles.model.examples import Examples

FOLDS = 5
NEVER = -1
# Beyond these, fewer folds are run: more would cost time and memory and change nothing.
MOST_HELD_OUT = 50_000
MOST_HELD_OUT_PAIRS = 200_000_000  # Examples x categories.
FEWEST_TO_GROUP = 2_000
RAREST_SHARED = 10


def assign_folds(examples: Examples, categories: int) -> np.ndarray:
    """Each example's fold, or `NEVER`. Examples are dealt out in order of their labels."""
    folds = np.full(len(examples.ids), NEVER, np.int8)
    # Whatever copies a text goes with it, or a fold would be tested on what it was trained on.
    documents, copied = np.flatnonzero(examples.is_document), np.arange(len(folds))
    copied[documents] = documents[
        originals(ragged.take(examples.counts, documents), examples.dictionary)
    ]
    is_original = examples.is_document & (copied == np.arange(len(folds)))
    slots = np.flatnonzero(is_original & ~_is_sole_example(examples.labels, copied))
    first_labels = np.append(examples.labels.indices, -1)[examples.labels.indptr[slots]]
    slots = slots[np.argsort(first_labels, kind="stable")]
    folds[slots] = np.arange(len(slots)) % FOLDS
    if len(slots) >= FEWEST_TO_GROUP:
        _, firsts, groups = np.unique(_groups(examples)[slots], True, True)
        folds[slots] = folds[slots[firsts]][groups]
    folds, slots = folds[copied], np.flatnonzero(folds[copied] != NEVER)
    affordable = min(MOST_HELD_OUT, MOST_HELD_OUT_PAIRS // max(categories, 1))
    folds[folds >= max(FOLDS * affordable // max(len(slots), 1), 1)] = NEVER
    held = np.flatnonzero(folds != NEVER)
    folds[np.random.default_rng(0).permutation(held)[MOST_HELD_OUT:]] = NEVER
    return folds


def _is_sole_example(labels: Rows, copied: np.ndarray) -> np.ndarray:
    """Held out, the only example of all its categories can teach nothing but pessimism."""
    pairs = np.unique(copied[ragged.row_numbers(labels.indptr)] << 32 | labels.indices)
    shared = ragged.keep(labels, np.bincount(pairs & 0xFFFFFFFF)[labels.indices] > 1)
    return (np.diff(labels.indptr) > 0) & (np.diff(shared.indptr) == 0)


def _groups(examples: Examples) -> np.ndarray:
    """A min-hash of each example's rare terms, so that texts on one event tend to share a fold.

    An example whose twin is in the training folds makes a model look surer than it should be.
    """
    counts, dictionary = examples.counts, examples.dictionary
    frequencies = np.bincount(counts.terms, minlength=len(dictionary))
    is_rare = (frequencies > 1) & (frequencies <= RAREST_SHARED)
    hashes = np.zeros(len(dictionary), np.int64)
    hashes[is_rare] = [
        zlib.crc32(dictionary.terms[term].encode()) for term in np.flatnonzero(is_rare)
    ]
    rare = ragged.keep(counts, is_rare[counts.terms])
    groups = np.arange(counts.size) + 2**32
    np.minimum.at(groups, ragged.row_numbers(rare.indptr), hashes[rare.terms])
    return groups
