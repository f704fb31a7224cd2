"""A DataFrame's rows as documents, by the names and rules that hold for files."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types

from lucene_mles.adapters.tagger import chosen_fields
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, missing
from lucene_mles.readers.records import RecordReader

WHERE = "The DataFrame"


def record_column(frame: DataFrame, columns: Columns, need_labels: bool) -> Column:
    """A struct of only the columns that make a document, which is all that has to reach Python."""
    if not isinstance(frame, DataFrame):
        raise InputError(f"This takes a Spark DataFrame, not {type(frame).__name__}.")
    paths = dict(_paths(frame.schema, ()))
    try:
        names = _chosen(tuple(paths), columns, need_labels)
    except InputError as error:
        raise InputError(f"{WHERE}: {error}") from None
    chosen = [functions.col(paths[name]).alias(name) for name in names]
    return functions.struct(*chosen)


def documents_in(records: pa.StructArray, columns: Columns) -> Iterator[Document]:
    reader = RecordReader(columns)
    for record in records.to_pylist():
        yield reader.document(record, WHERE)


def quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"


def _chosen(names: tuple[str, ...], columns: Columns, need_labels: bool) -> list[str]:
    found = chosen_fields(names, columns, need_labels)
    id, labels = found.id, found.labels
    if need_labels and not id:  # Rows have no order to number them by.
        raise missing(columns.id, "id", "`Columns(id=...)`", names)
    return [*found.text_names, *(filter(None, (id, *labels)) if need_labels else ())]


def _paths(schema: types.StructType, parents: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each column's name, such as article.body within a struct, and Spark's quoting of it."""
    for field in schema.fields:
        path = (*parents, field.name)
        yield ".".join(path), ".".join(map(quoted, path))
        if isinstance(field.dataType, types.StructType):
            yield from _paths(field.dataType, path)
