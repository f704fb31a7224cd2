"""Labels by document id, from a file beside the index."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.datasets import Dataset
from lucene_mles.readers.fields import Columns, is_corpus_header
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.sources import Location, Source, open_source
from lucene_mles.readers.tables import Row, open_table

_NO_TEXT = "(no text)"  # The corpus readers want a text column.


def read_labels(file: Location, columns: Columns, encoding: str) -> dict[str, list[str]]:
    """From JSON Lines, or a table with a header or of ids and labels. An id may come again."""
    labels: dict[str, list[str]] = {}
    columns = replace(columns, text=_NO_TEXT, title=None, fields=())
    with open_source(file, encoding) as source:
        is_json = not source.is_workbook and source.opening.lstrip()[:1] in ("{", "[")
        for document in (_objects if is_json else _rows)(source, columns):
            if not document.id:
                raise InputError(
                    f"{document.origin}: no id. Name its column with `Columns(id=...)`."
                )
            labels.setdefault(document.id, []).extend(document.labels)
        if not any(labels.values()):
            raise InputError(f"{source.name} has no labels. A line is an id, a tab and its labels.")
    return labels


def _objects(source: Source, columns: Columns) -> Iterator[Document]:
    records = ((source.at(line), record | {_NO_TEXT: ""}) for line, record in read_objects(source))
    return Dataset(source, columns, need_labels=True).of_records(records)


def _rows(source: Source, columns: Columns) -> Iterator[Document]:
    header, rows = open_table(source, partial(_is_header, columns=columns))
    if header is None:
        header = Row(1, ["id", "labels"])
        columns = replace(columns, id=None, labels=None)
        rows = (Row(line, [cells[0], _joined(cells[1:], columns)]) for line, cells in rows)
    padded = (Row(line, [*cells, ""]) for line, cells in rows)
    header = Row(header.line, [*header.cells, _NO_TEXT])
    return Dataset(source, columns, need_labels=True).of_table(header, padded)


def _is_header(cells: list[str], columns: Columns) -> bool:
    """Beside columns of 0 and 1, the id's is the only known name."""
    return is_corpus_header(cells, columns) or "".join(cells[:1]).lower() == "id"


def _joined(cells: list[str], columns: Columns) -> str:
    return (columns.label_separator or ";").join(filter(None, cells))
