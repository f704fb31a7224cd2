"""Learning from examples as they come, so that a taught model is as good as a trained one."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document
from lucene_mles.core.options import Variant
from lucene_mles.core.progress import Progress
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.model import correcting, editing, training
from lucene_mles.model.commit import Changes, Commit, HeldOutEvidence
from lucene_mles.model.copies import latest_originals
from lucene_mles.model.correcting import Unheld
from lucene_mles.model.examples import AnalysedBatch, ExampleReader
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.unlabelled import look_unfinished, without_pooled

# A refit is due when this share of the examples has changed; or when a category has doubled, by
# at least so many examples, or in a large model by this share of all.
STALE_SHARE = 0.1
# In a small model a few examples shift the calibration, and a refit is quick: the share shrinks.
SMALL_MODEL, FEWEST_STALE = 400, 2
FEWEST_NEW, LEAST_NEW_SHARE = 5, 0.0005
KIND_WEIGHTS = np.array([1, 0.02, 1, 1, 0.02])  # What a slot of each kind counts for, in the size.
MOST_BLANK_SHARE = 0.1
PASSES = 3  # A lesson may tip one of its own texts that was right before it.


class Lesson(msgspec.Struct, frozen=True):
    """What `learn` did. `replaced` are those of `ids` that the model already had.

    `unheld` are the labels that a corrected text still does not get, or still gets wrongly.
    `contradicted` are examples with the same text as one of these and other labels, and
    corrections that gave way to a later one with nearly the same words.
    """

    ids: list[str]
    replaced: list[str]
    new_categories: list[str]
    unheld: list[Unheld]
    contradicted: list[str]
    refitted: bool


def learn(
    before: Predictor,
    documents: Iterable[Document | AnalysedBatch],
    no_label: str,
    progress: Progress,
) -> tuple[Predictor, Lesson]:
    """An id that the model has is replaced; a label that it lacks becomes a category."""
    old = before.commit
    reader = ExampleReader(old.analyzer, old.examples, old.categories)
    reader.read(documents)
    ids, examples = reader.ids, reader.finish()
    slots = np.array([examples.slots[id] for id in ids], np.int64)
    examples = without_pooled(examples, slots)
    edited = replace(old.with_taxonomy(reader.categories), examples=examples)
    _require_finished(edited, slots, no_label)
    latest = slots[-correcting.MOST_KEPT :]
    taught = [*map(examples.document, latest)]
    corrections = correcting.mistaken(before, taught, edited)
    contradicted = _contradicted(edited, latest)

    labels = ragged.padded(old.examples.labels, examples.labels.size)
    changed = np.union1d(
        slots[slots >= len(old.examples.ids)], ragged.changed_rows(labels, examples.labels)
    )
    changed = np.intersect1d(changed, slots)
    if refitted := len(changed) > 0 and _is_stale(edited, len(changed)):
        edited = training.refit(edited, None, progress, keep_unused=True)
    elif len(changed):
        edited = editing.settled(old, _with_held_out(before, edited), Changes(learned=len(changed)))
    else:
        edited = old
    outdated = [*contradicted, *(examples.ids[slot] for slot in changed)]
    kept = [each for each in taught if each.id in edited.examples.slots]
    for _ in range(PASSES):
        after, gave_way = correcting.corrected(before, edited, outdated, corrections, refitted)
        wrong = correcting.mistaken(after, kept, after.commit)
        if (either := {*corrections, *wrong}) == set(corrections):
            break
        corrections = [each.id for each in taught if each.id in either]
    return after, Lesson(
        ids,
        [id for id in ids if id in old.examples.slots],
        reader.categories[len(old.categories) :],
        correcting.unheld(after, wrong),
        list(dict.fromkeys(contradicted + gave_way)),
        refitted,
    )


def _require_finished(model: Commit, slots: np.ndarray, no_label: str) -> None:
    """A few examples of no category are corrections, however much they look like the others."""
    examples = model.examples
    blank = slots[np.diff(examples.labels.indptr)[slots] == 0]
    is_many = len(blank) > MOST_BLANK_SHARE * (examples.is_document.sum() - len(blank))
    if no_label != "nowhere" and is_many and look_unfinished(examples, blank, model.config):
        raise InputError(
            f"{len(blank):,} of these documents have no label, and look like those that have one. "
            "Leave out any that are not labelled yet; or if they truly belong to no category, "
            "say so with `no_label='nowhere'`. Nothing was learned."
        )


def _is_stale(model: Commit, learned: int) -> bool:
    fit, labels = model.fit, model.examples.labels
    size = KIND_WEIGHTS[model.examples.kinds[: fit.slots]].sum()
    most = min(STALE_SHARE * size, max(STALE_SHARE * size * size / SMALL_MODEL, FEWEST_STALE))
    if learned + model.changes.learned + model.changes.forgotten > most:
        return True
    new = np.bincount(labels.indices[labels.indptr[fit.slots] :], minlength=len(model.categories))
    least = max(FEWEST_NEW, LEAST_NEW_SHARE * size)
    return bool((np.minimum(new, model.sizes) >= np.maximum(model.sizes - new, least)).any())


def _contradicted(model: Commit, slots: np.ndarray) -> list[str]:
    ids, texts, labels = model.examples.ids, model.examples.packed_texts, model.examples.labels
    taught = {texts[slot]: set(labels.row(slot)[0]) for slot in slots.tolist() if texts[slot]}
    twins = compress(range(len(texts)), map(taught.__contains__, texts))
    return [
        ids[slot]
        for slot in twins
        if model.examples.is_document[slot] and set(labels.row(slot)[0]) != taught[texts[slot]]
    ]


def _with_held_out(before: Predictor, model: Commit) -> Commit:
    """New examples join the cross-validation, as scored by the model that has not seen them yet.

    A copy of an older example takes that one's scores. Methods that the blend does not use wait for
    the refit, since they would first have to build their matrices.
    """
    old, start, size = before.commit, len(before.commit.examples.ids), len(model.examples.ids)
    if size == start:
        return model
    added = model.examples.batch.span(start, size)
    twins = latest_originals(old.examples.counts, added.counts)
    is_copy = twins < start
    places = np.where(is_copy, twins, np.arange(start, size))
    shortlist = Shortlist.best(old.fit.shortlist, old.statistics.sizes == 0, size - start)
    held_out = {}
    for variant, (is_scored, rows) in old.held_out.items():
        source = old.sources.get(variant.method)
        is_ready = variant == Variant(variant.method) and (source is None or bool(source.features))
        fresh = (
            before.evidence(added, variant.method, shortlist)
            if is_ready
            else Rows.of([], np.float32)
        )
        own = ragged.take(ragged.padded(ragged.stack([rows, fresh]), size), places)
        own_scored = np.append(is_scored, np.full(size - start, is_ready))[places]
        held_out[variant] = HeldOutEvidence(
            np.append(is_scored, own_scored), ragged.stack([rows, own])
        )
    return replace(model, held_out=held_out)
