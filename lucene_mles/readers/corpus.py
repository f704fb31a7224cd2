"""Reads documents from files, folders and standard input, in any supported format."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.readers import folders, lines
from lucene_mles.readers.fields import Columns, is_corpus_header, missing
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.labels import are_uris
from lucene_mles.readers.records import RecordReader, document_from_record, table_documents
from lucene_mles.readers.sources import STANDARD_INPUT, ZIP, Location, Source, open_source
from lucene_mles.readers.tables import HEADER_SEARCH, open_table

__all__ = ["FORMATS", "Columns", "document_from_record", "read_corpus", "read_json_records"]

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "fasttext", "annif-tsv", "text")

_USUAL_NAMES = Columns()
_JSON = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|\]?\s*$))')


def read_corpus(
    *sources: Location,
    columns: Columns = _USUAL_NAMES,
    format: str | None = None,
    encoding: str = "utf-8",
    need_labels: bool = False,
) -> Iterator[Document]:
    """Stream the documents of paths, folders or "-". Without `format`, each file shows its own.

    With `need_labels`, a file that has no labels at all is an error, and a document without an id
    is named by a hash of its text, so that it keeps apart from those of other files. Otherwise
    it is named by its position among all the documents, from 1.
    """
    if format is not None and format not in FORMATS:
        hint = did_you_mean(format, FORMATS)
        raise InputError(f'`format=...`: "{format}" is not one of {", ".join(FORMATS)}.{hint}')
    documents = chain.from_iterable(
        _read(location, columns, format, encoding, need_labels) for location in sources
    )
    repeats: Counter[str] = Counter()
    for number, document in enumerate(documents, 1):
        if not document.id:
            document.id = _hashed_id(document, repeats) if need_labels else str(number)
        yield document


def read_json_records(
    source: Location, columns: Columns = _USUAL_NAMES, encoding: str = "utf-8"
) -> Iterator[tuple[dict[str, Any], Document]]:
    """Each object of a JSON file as it was parsed, with its document."""
    reader = RecordReader(columns)
    with open_source(source, encoding) as opened:
        for number, (line, record) in enumerate(read_objects(opened), 1):
            document = reader.document(record, opened.at(line))
            document.id = document.id or str(number)
            yield record, document
        reader.check_complete(opened.name)


def _read(
    location: Location, columns: Columns, format: str | None, encoding: str, need_labels: bool
) -> Iterator[Document]:
    paths = [location]
    if os.fspath(location) != STANDARD_INPUT and os.path.isdir(location):  # noqa: PTH112
        folder = Path(location)
        files = folders.list_files(folder)
        if not format and not folders.holds_collections(folder, files):
            yield from folders.folder_documents(folder, files, encoding, need_labels)
            return
        paths = [*files]
    for path in paths:
        with open_source(path, encoding) as source:
            yield from _documents(
                source, format or _format_of(source, columns), columns, need_labels
            )


def _format_of(source: Source, columns: Columns) -> str:
    if source.magic.startswith(ZIP):
        return "xlsx"
    opening = source.opening
    if source.suffix in (".jsonl", ".ndjson", ".json") or _JSON.match(opening):
        return "json"
    if opening.startswith("__label__"):
        return "fasttext"
    cells = [cell.strip(' "\r\n') for cell in re.split("[\t,;]", opening)]
    is_header = sum(is_corpus_header([cell], columns) for cell in cells) > 1
    has_subjects = "\t" in opening and are_uris(opening.partition("\t")[2])
    is_table = is_header or has_subjects or columns.text or opening.startswith("sep=")
    if is_table or source.suffix in (".csv", ".tsv", ".tab", ".xlsx"):
        return "csv"
    return "fasttext"  # Which is plain text, as long as no line has a label.


def _documents(
    source: Source, format: str, columns: Columns, need_labels: bool
) -> Iterator[Document]:
    if format in ("json", "jsonl"):
        return _json_documents(source, columns, need_labels)
    if format == "annif-tsv":
        rows = ((number, line.split("\t")) for number, line in source.lines() if line.strip())
        return lines.annif_documents(source, rows, only_uris=False)
    if format == "text" and not need_labels:
        return lines.plain_documents(source)
    if format in ("text", "fasttext"):
        return lines.fasttext_documents(source, need_labels)
    return _tabular_documents(source, columns, need_labels)


def _json_documents(source: Source, columns: Columns, need_labels: bool) -> Iterator[Document]:
    reader, prefix = RecordReader(columns, need_labels), f"{source.name}, line "
    for line, record in read_objects(source):
        yield reader.document(record, f"{prefix}{line}")
    reader.check_complete(source.name)


def _tabular_documents(source: Source, columns: Columns, need_labels: bool) -> Iterator[Document]:
    header, rows = open_table(source, partial(is_corpus_header, columns=columns))
    if header:
        return table_documents(source, header, rows, columns, need_labels)
    top = list(islice(rows, HEADER_SEARCH))
    if not top or any(are_uris(" ".join(row.cells[1:])) for row in top):
        return lines.annif_documents(source, chain(top, rows), only_uris=True)
    error = missing(next(iter(columns.texts), None), "text", "`Columns(text=...)`", top[0].cells)
    raise InputError(
        f"{source.at(top[0].line)}: {error} If the file has no header, add one, or give "
        "`format='annif-tsv'` (text, tab, labels) or `format='text'`."
    )


def _hashed_id(document: Document, repeats: Counter[str]) -> str:
    digest = document.hashed_id
    repeats[digest] += 1
    return digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"
