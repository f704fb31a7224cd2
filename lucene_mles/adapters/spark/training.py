"""Training on a DataFrame: the executors analyse and count, and the driver fits."""

import pickle
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame

from lucene_mles.adapters.spark.rows import documents_in, record_column
from lucene_mles.adapters.tagger import USUAL_COLUMNS
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import Document, batches
from lucene_mles.errors import MlesError
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig, load_config
from lucene_mles.lucene.analysis.terms import TermDictionary
from lucene_mles.lucene.analysis.word_table import Words, WordTable
from lucene_mles.model.concepts import with_acronyms
from lucene_mles.model.examples import AnalysedBatch
from lucene_mles.model.inputs import Location, vocabulary_of
from lucene_mles.readers.fields import Columns

DOCUMENTS_AT_ONCE = 10_000


def train_dataframe(
    path: Location,
    frame: DataFrame,
    *,
    columns: Columns = USUAL_COLUMNS,
    language: str | None = None,
    config: IndexConfig | Location = "default",
    keep_texts: bool = True,
    **options: Any,
) -> Categorizer:
    """`Categorizer.train`, whose other options this takes, on the rows of a DataFrame.

    Without `keep_texts`, only ids, labels and term counts reach the driver and the model.
    """
    settings = load_config(config, language)
    options["vocab"] = vocabulary_of(options.get("vocab"), settings.language)
    settings = with_acronyms(settings, options["vocab"])  # The executors must analyse alike.
    records = frame.select(record_column(frame, columns, need_labels=True))

    def count(parts: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        documents = (each for part in parts for each in documents_in(part.column(0), columns))
        try:
            for batch in batches(documents, DOCUMENTS_AT_ONCE):
                yield _packed(_analysed(batch, settings, keep_texts))
        except MlesError as error:  # For the driver to raise: Spark would retry, then bury it.
            yield _packed(error)

    with closing(_collected(records.mapInArrow(count, "packed binary"))) as analysed:
        return Categorizer.train(path, analysed, config=settings, **options)


def _analysed(documents: list[Document], config: IndexConfig, keep_texts: bool) -> AnalysedBatch:
    """A table that starts empty numbers the terms by their place in `new_terms`."""
    table = WordTable(analyzer_for(config), TermDictionary(), Words.empty())
    counts = table.count(documents)
    if not keep_texts:
        documents = [replace(document, contents="", title="", fields={}) for document in documents]
    return AnalysedBatch(documents, table.new_terms(), counts)


def _packed(item: AnalysedBatch | MlesError) -> pa.RecordBatch:
    return pa.record_batch({"packed": [pickle.dumps(item)]})


def _collected(counted: DataFrame) -> Generator[AnalysedBatch, None, None]:
    """All partitions are counted at once, and then fetched one by one."""
    counted.persist(StorageLevel.DISK_ONLY)
    try:
        counted.count()
        for row in counted.toLocalIterator(prefetchPartitions=True):
            item = pickle.loads(row.packed)
            if isinstance(item, MlesError):
                raise item
            yield item
    finally:
        counted.unpersist()
