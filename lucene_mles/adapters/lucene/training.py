"""An index as a training corpus."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lucene_mles.adapters.lucene.directories import opened
from lucene_mles.adapters.lucene.side_labels import read_labels
from lucene_mles.adapters.lucene.stored import Entry, StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import analysed, compare_analysis
from lucene_mles.adapters.tagger import USUAL_COLUMNS
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.model.examples import AnalysedBatch
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.sources import Location
from lucene_mles.readers.tables import listed

log = logging.getLogger("lucene_mles")


def read_index(
    index: Location,
    *,
    labels: Location | None = None,
    columns: Columns = USUAL_COLUMNS,
    encoding: str = "utf-8",
    config: IndexConfig | None = None,
) -> Iterator[Document | AnalysedBatch]:
    """Stream an index's labelled documents, for `Categorizer.train` or `learn`.

    Labels come from the side file `labels`, or else from a stored field or the raw JSON. Given the
    model's `config`, it folds the accents of term vectors as the model would, and warns of
    those that another analyser seems to have made.
    """
    path = Path(index)
    side = read_labels(labels, columns, encoding) if labels else None
    analyzer, is_compared = analyzer_for(config) if config else None, False
    with opened(path) as reader:
        stored = StoredDocuments(reader, str(path), columns, need_labels=side is None)
        entries = _own_labels(stored) if side is None else _side_labels(stored, side, str(labels))
        for batch in uniform_batches(entries):
            if batch[0].terms is None:
                yield from (entry.document for entry in batch)
                continue
            if analyzer and not is_compared:
                compare_analysis(batch, analyzer, stored.name)
                is_compared = True
            yield analysed(batch, analyzer)


def read_texts(index: Location, *, columns: Columns = USUAL_COLUMNS) -> Iterator[Document]:
    """The documents whose text the index stores, labelled or not, for `Categorizer.queue`."""
    with opened(Path(index)) as reader:
        for entry in StoredDocuments(reader, str(index), columns).live():
            if entry.terms is not None:
                raise InputError(
                    f"{entry.document.where} has a term vector but no stored text for a person to "
                    "read. Use the collection that was indexed."
                )
            yield entry.document


def _own_labels(stored: StoredDocuments) -> Iterator[Entry]:
    yield from (entry for entry in stored.live() if entry.has_labels)
    if not stored.records.saw_labels:
        raise InputError(
            f"{stored.name} stores no labels; a document has {listed(stored.records.names)}, and "
            "a model's own tags do not count. Name the field with `Columns(labels=...)`, or give "
            "a file "
            "of ids and labels with `labels=...`."
        )


def _side_labels(stored: StoredDocuments, side: dict[str, list[str]], name: str) -> Iterator[Entry]:
    unseen = dict.fromkeys(side)
    for entry in stored.live():
        if (id := entry.document.id) in side:
            unseen.pop(id, None)
            yield entry._replace(document=replace(entry.document, labels=side[id]))
    if len(unseen) == len(side):
        raise InputError(
            f"{name}: none of its ids ({listed(list(side)[:3])}) is in {stored.name}. "
            "Check that the first column, or `Columns(id=...)`, holds the index's ids."
        )
    if unseen:
        examples = listed(list(unseen)[:3])
        log.warning("%s: the index lacks %d of its ids, such as %s.", name, len(unseen), examples)
