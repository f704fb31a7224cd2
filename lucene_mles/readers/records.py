"""Turns records, whether JSON objects or table rows, into documents."""

import logging
from collections.abc import Sequence
from typing import Any

from lucene_mles.core import limits
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.readers.fields import Columns, Fields, find_fields, missing, require_texts
from lucene_mles.readers.labels import labels_of, spelled
from lucene_mles.readers.paths import Record, finders, leaves

log = logging.getLogger(__name__)

_ONLY_STRINGS = frozenset([str])


def document_from_record(record: Record, columns: Columns, where: str, default_id: str) -> Document:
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
        self.labels_of = labels_of
        self._fields: Fields | None = None
        self._columns = columns
        self._need_labels = need_labels
        self._longest = limits.DOCUMENT.value
        self._paths = finders([*columns.text_names, *filter(None, (columns.id, columns.labels))])
        self._first: Record = {}
        self._seen: dict[str, str] = {}  # The names of all records, with their first origins.
        self._labelled: dict[str, bool] = {}  # Those beside labels, and whether they hold them.

    def document(self, record: Record, where: str) -> Document:
        # This runs once per document of every corpus, so the usual types are tested for inline.
        try:
            if self._paths:
                record = self.with_paths(record)
            names, fields = tuple(record), self._fields
            if fields is None or names != self.names:
                self._first = self._first or record
                fields = self.fields(names, where)
            text_field, title_field, id_field, label_fields, named = fields
            text = record[text_field] if text_field else ""
            id = record[id_field] if id_field else ""
            labels: list[str] = []
            separator = self._columns.label_separator
            for field in label_fields:
                value = record[field]
                is_plain = type(value) is list and _ONLY_STRINGS.issuperset(map(type, value))
                labels += value if is_plain and not separator else self.labels_of(value, separator)
            document = Document(
                id if type(id) is str else spelled(id),
                text if type(text) is str else _text(text, text_field),
                labels,
                _text(record[title_field], title_field) if title_field else None,
                where,
                {part: _text(record[name], name) for part, name in named} if named else {},
            )
        except InputError as error:
            raise InputError(f"{where}: {error}{self._nested_names(error)}") from None
        if (size := len(document.text)) > self._longest:
            limits.DOCUMENT.check(size, where)
        return document

    def with_paths(self, record: Record) -> dict[str, Any]:
        """The record, and its values at the chosen paths under those paths' names."""
        found = dict(record)
        for name, find in self._paths.items():
            found |= {} if name in record else find(record)
        return found

    def fields(self, names: tuple[str, ...], where: str = "") -> Fields:
        self._fields = fields = find_fields(names, self._columns, self._need_labels)
        self.names = names
        self.saw_labels |= bool(fields.labels)
        for name in names:
            self._seen.setdefault(name, where)
            if fields.labels:
                self._labelled[name] = name in fields.labels
        return fields

    def check_complete(self, where: str) -> None:
        """Refuse a file in which no record had a chosen text, or labels that are needed."""
        try:
            if self._seen:
                require_texts(self._columns, list(self._seen))
            if self._need_labels and self._seen and not self.saw_labels:
                error = missing(self._columns.labels, "labels", "`Columns(labels=...)`", self._seen)
                note = ' ("category" holds predictions.)' * ("category_scores" in self._seen)
                raise InputError(f"{error}{note}")
        except InputError as error:
            raise InputError(f"{where}: {error}{self._nested_names(error)}") from None
        strays = [name for name in self._seen if name not in self._labelled and self._need_labels]
        for name in strays[:100]:
            note = f'{self._seen[name]}: this record has no labels, but a field "{name}".'
            if hint := did_you_mean(name, filter(self._labelled.get, self._labelled)):
                raise InputError(f"{note}{hint} Rename the field, or add an empty list of labels.")
            if name in strays[:3]:
                log.warning("%s It is an example of no category.", note)

    def _nested_names(self, error: InputError) -> str:
        nested = [f'"{path}"' for path in leaves(self._first) if path not in self._first]
        is_wanted = nested and "`Columns(" in str(error)
        return f" Paths within them: {', '.join(nested[:30])}." if is_wanted else ""


def _text(value: object, field: str | None) -> str:
    """Text that is a string, a number, null, or a list of those, as search engines allow."""
    try:
        return "\n".join(map(spelled, value if isinstance(value, list) else [value]))
    except InputError:
        raise InputError(
            f'"{field}" must be text, not {str(value)[:60]}. Give the path to the text with '
            "`Columns(text=...)`."
        ) from None
