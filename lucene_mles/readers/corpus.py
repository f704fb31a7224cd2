"""Reads documents from files, folders and standard input, in any supported format."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from lucene_mles.core.documents import Document, clean_id
from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.readers import folders, lines
from lucene_mles.readers.datasets import Dataset
from lucene_mles.readers.fields import Columns, is_corpus_header, missing
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.labels import are_uris, split_at
from lucene_mles.readers.parquet import parquet_records
from lucene_mles.readers.records import RecordReader, document_from_record
from lucene_mles.readers.sources import STANDARD_INPUT, Location, Source, open_source
from lucene_mles.readers.tables import HEADER_SEARCH, Row, aligned, open_table

__all__ = ["FORMATS", "Columns", "document_from_record", "read_corpus", "read_json_records"]

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "fasttext", "annif-tsv", "text")

_USUAL_NAMES = Columns()
_JSON = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|\]?\s*$))')


class Part(NamedTuple):
    """A file or folder of a corpus, as it was understood. Only records have a `dataset`."""

    name: str
    format: str
    dataset: Dataset | None = None


def read_corpus(
    *sources: Location,
    columns: Columns = _USUAL_NAMES,
    format: str | None = None,
    encoding: str = "utf-8",
    need_labels: bool = False,
) -> "Corpus":
    """Stream the documents of paths, folders or "-". Without `format`, each file shows its own.

    With `need_labels`, a file that has no labels at all is an error, and a document without an id
    is named by a hash of its text, so that it keeps apart from those of other files. Otherwise
    it is named by its position among all the documents, from 1.
    """
    if format is not None and format not in FORMATS:
        hint = did_you_mean(format, FORMATS)
        raise InputError(f'`format=...`: "{format}" is not one of {", ".join(FORMATS)}.{hint}')
    return Corpus(sources, columns, format, encoding, need_labels)


class Corpus(Iterator[Document]):
    """Documents that are read as they are asked for. `parts` are the files opened so far.

    A cell for which `is_known` holds is one label, whatever punctuation is in it.
    """

    def __init__(
        self,
        sources: Sequence[Location],
        columns: Columns,
        format: str | None,
        encoding: str,
        need_labels: bool,
    ) -> None:
        self.columns = columns
        self.parts: list[Part] = []
        self.is_known: Callable[[str], bool] = lambda label: False
        self._format, self._encoding, self._need_labels = format, encoding, need_labels
        self._documents = self._numbered(chain.from_iterable(map(self._read, sources)))

    def __iter__(self) -> Iterator[Document]:
        return self._documents

    def __next__(self) -> Document:
        return next(self._documents)

    def _numbered(self, documents: Iterator[Document]) -> Iterator[Document]:
        repeats: Counter[str] = Counter()
        for number, document in enumerate(documents, 1):
            if not document.id:
                document.id = _hashed_id(document, repeats) if self._need_labels else str(number)
            yield document

    def _read(self, location: Location) -> Iterator[Document]:
        paths = [location]
        if os.fspath(location) != STANDARD_INPUT and os.path.isdir(location):  # noqa: PTH112
            folder = Path(location)
            files = folders.list_files(folder)
            if not self._format and not folders.holds_collections(folder, files):
                found = folders.folder_documents(folder, files, self._encoding, self._need_labels)
                yield from self._unnamed(str(folder), "a file per document", found)
                return
            paths = [*files]
        for path in paths:
            with open_source(path, self._encoding) as source:
                yield from self._of_file(source, self._format or _format_of(source, self.columns))

    def _of_file(self, source: Source, format: str) -> Iterator[Document]:
        if format in ("json", "jsonl"):
            prefix = f"{source.name}, line "
            records = ((f"{prefix}{line}", record) for line, record in read_objects(source))
            return self._dataset(source, "JSON").of_records(records)
        if format == "parquet":
            return self._dataset(source, "Parquet").of_records(parquet_records(source))
        if format == "annif-tsv":
            rows = ((number, line.split("\t")) for number, line in source.lines() if line.strip())
            found = lines.annif_documents(source, rows, only_uris=False)
            return self._unnamed(source.name, "Annif's TSV", found)
        if format == "text" and not self._need_labels:
            return self._unnamed(source.name, "a text per line", lines.plain_documents(source))
        if format in ("text", "fasttext"):
            found = lines.fasttext_documents(source, self._need_labels)
            return self._unnamed(source.name, "fastText", found)
        return self._of_table(source)

    def _of_table(self, source: Source) -> Iterator[Document]:
        texts = self.columns.texts
        by_number = bool(texts) and all(text.isdecimal() for text in texts)
        is_header = _is_numbered if by_number else partial(is_corpus_header, columns=self.columns)
        header, rows = open_table(source, is_header)
        if header:
            return self._dataset(source, "a table with a header").of_table(header, rows)
        top = list(islice(rows, HEADER_SEARCH))
        if top and by_number:
            header = Row(top[0].line, [str(place + 1) for place in range(len(top[0].cells))])
            below = chain(top[is_corpus_header(top[0].cells, _USUAL_NAMES) :], rows)
            dataset = self._dataset(source, "a table without a header")
            return dataset.of_table(header, aligned(source, header.cells, below))
        if not top or any(row.cells[1:] and are_uris(" ".join(row.cells[1:])) for row in top):
            found = lines.annif_documents(source, chain(top, rows), only_uris=True)
            return self._unnamed(source.name, "Annif's TSV", found)
        error = missing(next(iter(texts), None), "text", "`Columns(text=...)`", top[0].cells)
        whole = "" if self._need_labels else " To take each line as a text, give `format='text'`."
        raise InputError(f"{source.at(top[0].line)}: {error} {lines.BY_NUMBER}{whole}")

    def _dataset(self, source: Source, format: str) -> Dataset:
        dataset = Dataset(source, self.columns, self._need_labels, self.is_known)
        self.parts.append(Part(source.name, format, dataset))
        return dataset

    def _unnamed(self, name: str, format: str, documents: Iterator[Document]) -> Iterator[Document]:
        """Of the columns' options, only the separator applies to a format without columns."""
        self.parts.append(Part(name, format))
        for document in documents:
            if separator := self.columns.label_separator:
                parts = (part for label in document.labels for part in split_at(label, separator))
                document.labels = list(filter(None, dict.fromkeys(map(clean_id, parts))))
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


def _format_of(source: Source, columns: Columns) -> str:
    if source.is_workbook:
        return "xlsx"
    if source.suffix == ".parquet" or source.magic.startswith(b"PAR1\x15"):
        return "parquet"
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


def _is_numbered(cells: list[str]) -> bool:
    """Whether this is the header that pandas gives to columns without names."""
    return [cell for cell in cells if cell] == list(map(str, range(sum(map(bool, cells)))))


def _hashed_id(document: Document, repeats: Counter[str]) -> str:
    digest = document.hashed_id
    repeats[digest] += 1
    return digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"
