"""Turns records, whether JSON objects or table rows, into documents."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from lucene_mles.core import limits
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, Fields, find_fields, missing, require_texts
from lucene_mles.readers.labels import LabelCells, labels_of, spelled
from lucene_mles.readers.sources import Source
from lucene_mles.readers.tables import Row

_ONLY_STRINGS = frozenset([str])


def document_from_record(
    record: Mapping[str, Any], columns: Columns, where: str, default_id: str
) -> Document:
    """The document in a record's fields. `where` becomes its origin and starts any error."""
    document = RecordReader(columns).document(record, where)
    document.id = document.id or default_id
    return document


def make_document(id: str, text: str, labels: Sequence[str], where: str) -> Document:
    """The document of a format that has no field names."""
    limits.DOCUMENT.check(len(text), where)
    try:
        return Document(id, text, labels, None, where)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


class RecordReader:
    """Reads the records of one file. A record without an id gives a document whose id is ""."""

    def __init__(self, columns: Columns, need_labels: bool = False) -> None:
        self.saw_labels = False
        self.names: tuple[str, ...] = ()  # Of the latest record; the next seldom differs.
        self._seen: dict[str, None] = {}  # The names of all records.
        self._fields: Fields | None = None
        self._columns = columns
        self._need_labels = need_labels
        self._longest = limits.DOCUMENT.value
        chosen = (*columns.text_names, columns.id, columns.labels)
        self._paths = [name for name in chosen if name and "." in name]

    def document(self, record: Mapping[str, Any], where: str) -> Document:
        # This runs once per document of every corpus, so the usual types are tested for inline.
        if self._paths:
            record = {**_nested(record, self._paths), **record}
        try:
            names, fields = tuple(record), self._fields
            if fields is None or names != self.names:
                fields = self.fields(names)
            text_field, title_field, id_field, label_fields, named = fields
            text = record[text_field] if text_field else ""
            id = record[id_field] if id_field else ""
            labels: list[str] = []
            for field in label_fields:
                value = record[field]
                is_plain = type(value) is list and _ONLY_STRINGS.issuperset(map(type, value))
                labels += value if is_plain else labels_of(value, self._columns.label_separator)
            document = Document(
                id if type(id) is str else spelled(id),
                text if type(text) is str else _text(text, text_field),
                labels,
                _text(record[title_field], title_field) if title_field else None,
                where,
                {part: _text(record[name], name) for part, name in named} if named else {},
            )
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if (size := len(document.text)) > self._longest:
            limits.DOCUMENT.check(size, where)
        return document

    def fields(self, names: tuple[str, ...]) -> Fields:
        self._fields = find_fields(names, self._columns, self._need_labels)
        self.names = names
        self._seen |= dict.fromkeys(names)
        self.saw_labels |= bool(self._fields.labels)
        return self._fields

    def check_complete(self, where: str) -> None:
        """Refuse a file in which no record had a chosen text, or labels that are needed."""
        try:
            if self._seen:
                require_texts(self._columns, list(self._seen))
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if self._need_labels and self.names and not self.saw_labels:
            absent = missing(self._columns.labels, "labels", "`Columns(labels=...)`", [*self._seen])
            note = ' ("category" holds predictions.)' if "category_scores" in self.names else ""
            raise InputError(f"{where}: {absent}{note}")


def table_documents(
    source: Source, header: Row, rows: Iterator[Row], columns: Columns, need_labels: bool
) -> Iterator[Document]:
    reader = RecordReader(columns, need_labels)
    splitter = LabelCells(columns.label_separator, strict=need_labels)
    names = tuple(header.cells)
    try:
        fields = reader.fields(names)
        if columns.title and not fields.title:
            raise missing(columns.title, "title", "`Columns(title=...)`", names)
    except InputError as error:
        raise InputError(f"{source.at(header.line)}: {error}") from None
    reader.check_complete(source.at(header.line))
    label_columns = [column for column, name in enumerate(names) if name in fields.labels]
    for line, cells in rows:
        cells = [cell.replace("\r\n", "\n").strip() for cell in cells]
        try:
            labels = [label for column in label_columns for label in splitter.split(cells[column])]
        except InputError as error:
            raise InputError(f"{source.at(line)}: {error}") from None
        record = dict(zip(names, cells, strict=True)) | dict.fromkeys(fields.labels, labels)
        yield reader.document(record, source.at(line))


def _text(value: object, field: str | None) -> str:
    """Text that is a string, a number, null, or a list of those, as search engines allow."""
    try:
        return "\n".join(map(spelled, value if isinstance(value, list) else [value]))
    except InputError:
        raise InputError(f'"{field}" must be text, not {str(value)[:60]}.') from None


def _nested(record: Mapping[str, Any], paths: list[str]) -> dict[str, Any]:
    """The values at those of the paths, such as "article.body", that the record has."""
    found = {}
    for path in paths:
        value: Any = record
        for key in path.split("."):
            if not isinstance(value, Mapping) or key not in value:
                break
            value = value[key]
        else:
            found[path] = value
    return found
