"""Documents without a label: whether they belong nowhere, and the pool of those that may not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from lucene_mles.core.documents import Document, Text
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError
from lucene_mles.evidence.linear.source import Linear
from lucene_mles.evidence.source import Kind, Training
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.model.examples import POOLED, ExampleReader, Examples

FEWEST_TO_JUDGE = 20  # Fewer cannot be told, and do little harm.
MOST_OF_EACH = 3000
MOST_POOLED = 20_000
FOLDS = 3
LEAST_SEPARATION = 0.7  # As an area under the ROC curve.


def not_labelled_yet(
    examples: Examples, categories: list[str], config: IndexConfig, no_label: str
) -> np.ndarray:
    """The slots of the documents without a label, unless they are examples of no category."""
    blank = np.flatnonzero(examples.is_document & (np.diff(examples.labels.indptr) == 0))
    if no_label == "nowhere" or (
        no_label == "auto" and not look_unfinished(examples, blank, config)
    ):
        return blank[:0]
    if no_label == "auto" and len(categories) == 1:
        raise InputError(
            f'{len(blank):,} documents have no label, and look like those of "{categories[0]}". If '
            "they truly lack it, say so with `no_label='nowhere'`; if they are not labelled yet, "
            "with `no_label='unlabelled'`."
        )
    return blank


def with_pool(
    examples: Examples, aside: np.ndarray, unlabelled: Iterable[Text], config: IndexConfig
) -> Examples:
    """With a sample of those set aside and the unlabelled ones, each named by its text.

    A text that is an example too is left out: its guess could only contradict its labels.
    """
    documents = chain(map(examples.document, aside.tolist()), unlabelled)
    if (first := next(documents, None)) is None:
        return examples
    examples = (
        examples.holding(examples.block(np.delete(np.arange(len(examples.ids)), aside)))
        if len(aside)
        else examples
    )
    taken = {
        examples.document(slot).hashed_id for slot in np.flatnonzero(examples.is_document).tolist()
    }
    sample: dict[str, Document] = {}
    for text in chain([first], documents):
        document = text if isinstance(text, Document) else Document("", text)
        if document.text.strip() and (id := document.hashed_id) not in taken:
            sample[id] = replace(document, labels=())
            sample[id].id = POOLED + id
            if len(sample) > 2 * MOST_POOLED:
                sample = dict(sorted(sample.items())[:MOST_POOLED])
    reader = ExampleReader(analyzer_for(config), examples, [])
    reader.read(document for _, document in sorted(sample.items())[:MOST_POOLED])
    return reader.finish()


def pooled(examples: Examples) -> Iterator[Document]:
    return map(
        examples.document, np.flatnonzero(np.isin(examples.kinds, [Kind.IDLE, Kind.GUESS])).tolist()
    )


def without_pooled(examples: Examples, slots: np.ndarray) -> Examples:
    """Without the unlabelled documents that have these examples' texts."""
    if not np.isin(examples.kinds, [Kind.IDLE, Kind.GUESS]).any():
        return examples
    return examples.without(POOLED + examples.document(slot).hashed_id for slot in slots.tolist())


def look_unfinished(examples: Examples, blank: np.ndarray, config: IndexConfig) -> bool:
    """Whether the slots `blank` look just like the examples that have labels.

    A classifier ranks both kinds, out of fold, by how labelled they look. If the blank ones belong
    nowhere, it tells them apart; if someone stopped labelling, it cannot.
    """
    labelled = np.flatnonzero(examples.is_document & (np.diff(examples.labels.indptr) > 0))
    if len(blank) < FEWEST_TO_JUDGE or len(labelled) < FOLDS:
        return len(blank) >= FEWEST_TO_JUDGE
    return _separation(examples, blank, labelled, config) < LEAST_SEPARATION


def _separation(
    examples: Examples, blank: np.ndarray, labelled: np.ndarray, config: IndexConfig
) -> float:
    """On samples of the two kinds, in which neither drowns the other."""
    random, size = np.random.default_rng(0), min(len(blank), len(labelled), MOST_OF_EACH)
    kinds = [
        random.permutation(each)[: max(4 * size, 200)][:MOST_OF_EACH] for each in (blank, labelled)
    ]
    slots, is_labelled = np.concatenate(kinds), np.repeat([0, 1], list(map(len, kinds)))
    scores, folds = np.zeros(len(slots)), np.arange(len(slots)) % FOLDS
    for fold in range(FOLDS):
        rest, held = (examples.batch.take(slots[each]) for each in (folds != fold, folds == fold))
        labels = Rows.of_sets(is_labelled[folds != fold, None].tolist())
        statistics = Statistics.of(config, examples.dictionary, labels.size, rest.counts, labels, 2)
        training = Training(statistics, rest, labels, np.full(labels.size, Kind.EXAMPLE))
        scores[folds == fold] = np.diff(Linear.fit(training).scores(held))[:, 0]
    blank_scores, own = np.sort(scores[is_labelled == 0]), scores[is_labelled == 1]
    below = sum(np.searchsorted(blank_scores, own, side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(blank_scores))
