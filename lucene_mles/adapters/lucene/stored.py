"""The documents that an index still holds: as stored text, as raw JSON, or as term vectors."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from lucene_mles import jvm
from lucene_mles.adapters.lucene import loops
from lucene_mles.adapters.lucene.directories import (
    calling,
    deleted_in,
    field_infos,
    leaves,
    reporting,
    segment_reader,
)
from lucene_mles.adapters.lucene.loops import OBJECT, STRING
from lucene_mles.adapters.tagger import without_tags
from lucene_mles.core.documents import Document, batches
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.handles import argument, call, in_order, repeat
from lucene_mles.lucene.index.layout import CONTENTS
from lucene_mles.readers.fields import Columns, find_fields
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.tables import listed

RAW = "raw"
SEARCH_FOR_TEXT = 10_000  # An index with no text in this many documents is taken to have none.


class Entry(NamedTuple):
    """A document of the index. It has `terms` only where it has no text."""

    number: int
    document: Document
    terms: dict[str, int] | None
    has_labels: bool

    @property
    def text(self) -> str:
        return self.document.text


def uniform_batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """In order, each with only texts or only term vectors."""
    for _, run in groupby(entries, lambda entry: entry.terms is None):
        yield from batches(run)


class StoredDocuments:
    """Reads an open `IndexReader`, which stays the caller's."""

    def __init__(
        self, reader: JavaObject, name: str, columns: Columns, need_labels: bool = False
    ) -> None:
        self.name = name
        self.records = RecordReader(columns, need_labels)
        self._reader, self._columns = reader, columns
        self._fields = tuple(field_infos(reader))
        self._text_field = (*columns.texts, CONTENTS)[0]
        self._has_text = False
        self._textless = 0

    def live(self) -> Iterator[Entry]:
        """Every document that is not deleted, numbered as in the whole index."""
        for context in leaves(self._reader):
            yield from self.of_segment(context)
        self.require_text()

    def of_segment(self, context: JavaObject) -> Iterator[Entry]:
        with calling(f"{self.name} cannot be read"):
            leaf, base = segment_reader(context), context.docBase
            size, deleted, vectors = leaf.maxDoc(), deleted_in(context), leaf.termVectors()
            # Unlike `storedFields`, this unpacks each block of documents only once.
            stored = leaf.getFieldsReader().getMergeInstance()
        for start in range(0, size, 64):
            numbers = [at for at in range(start, min(start + 64, size)) if at not in deleted]
            yield from self._entries(stored, vectors, numbers, base)

    def numbered(self, numbers: list[int]) -> list[Entry]:
        with calling(f"{self.name} cannot be read"):
            stored, vectors = self._reader.storedFields(), self._reader.termVectors()
        entries = self._entries(stored, vectors, numbers, 0)
        self.require_text()
        return entries

    def require_text(self) -> None:
        """Raise if documents were read, and not one had any text or terms."""
        if self._textless and not self._has_text:
            raise InputError(
                f'{self.name} has neither stored text nor term vectors for "{self._text_field}" '
                f"(its fields are {listed(self._fields)}). Name another field with "
                "`Columns(text=...)`, "
                "or index the collection again with -storeRaw, -storeContents or -storeDocvectors."
            )

    def _entries(
        self, stored: JavaObject, vectors: JavaObject, numbers: list[int], base: int
    ) -> list[Entry]:
        with reporting(f"{self.name} cannot be read"):
            found = zip(numbers, _stored_fields()(stored, numbers), strict=True)
            return [self._entry(fields, vectors, at, base) for at, fields in found]

    def _entry(
        self, fields: list[dict[str, str]], vectors: JavaObject, at: int, base: int
    ) -> Entry:
        record, markup = self._record(fields)
        terms = None
        if self._holds_text(record):
            self._has_text = True
        else:
            with jvm.exclusive():
                vector = vectors.get(at, self._text_field)
            terms = None if vector is None else _term_counts()(vector, None)
            record[self._text_field] = "" if terms else markup
            self._has_text |= bool(terms or markup)
            self._textless += 1
            if self._textless >= SEARCH_FOR_TEXT:
                self.require_text()
        document = self.records.document(record, f"{self.name}, document {base + at}")
        document.id = document.id or str(base + at)
        has_labels = bool(document.labels or self.records.fields(self.records.names).labels)
        return Entry(base + at, document, terms, has_labels)

    def _record(self, fields: list[dict[str, str]]) -> tuple[dict[str, Any], str]:
        """The raw JSON's fields with the stored ones over them; and any raw that is not JSON."""
        values: dict[str, list[str]] = {}
        for field in fields:
            for name, value in field.items():
                if value is not None:
                    values.setdefault(name, []).append(value)
        own = {name: each[0] if len(each) == 1 else each for name, each in values.items()}
        raw = own.pop(RAW, "") if self._text_field != RAW else ""
        parsed = _json_object(raw) if isinstance(raw, str) else None
        # Anserini stores "" for an array, which the raw JSON still has.
        record = own | (parsed or {}) | {name: value for name, value in own.items() if value}
        for name in _predictions(tuple(record), tuple(own), self._fields):
            if name != self._columns.labels:  # Predictions become labels only when they are named.
                del record[name]
        return record, "" if parsed is not None else str(raw)

    def _holds_text(self, record: dict[str, Any]) -> bool:
        is_path = "." in self._text_field and self._text_field not in self._fields
        if self._text_field in record or is_path:
            return True
        try:
            texts = Columns(self._columns.text, fields=self._columns.fields)
            found = find_fields(tuple(record), texts, False)
            return bool(found.text or found.named)
        except InputError:
            return False


def _json_object(raw: str) -> dict[str, Any] | None:
    if not raw.lstrip().startswith("{"):
        return None
    try:
        return msgspec.json.decode(raw)
    except (ValueError, RecursionError):
        try:
            return json.loads(raw, strict=False)
        except (ValueError, RecursionError):
            return None


@lru_cache(256)
def _predictions(
    names: tuple[str, ...], stored: tuple[str, ...], indexed: tuple[str, ...]
) -> set[str]:
    """The names that a model wrote, in the raw JSON or in the index."""
    return {*names} - {*without_tags(names)} | {*names} & {*stored} - {*without_tags(indexed)}


@cache
@jvm.exclusive()
def _stored_fields() -> Callable[..., list[Any]]:
    """(`StoredFields`, numbers) -> for each document, a {name: text or None} for each value."""
    name = call(f"{STRING} lucene.index.IndexableField.name()", argument(0))
    text = call(f"{STRING} lucene.index.IndexableField.stringValue()", argument(0))
    pair = f"java.util.Map java.util.Collections.singletonMap({OBJECT}, {OBJECT})"
    read = "lucene.document.Document lucene.index.StoredFields.document(int)"
    document = call(read, argument(1), argument(0))
    return loops.for_each(loops.mapped(document, call(pair, name, text, static=True)))


@cache
@jvm.exclusive()
def _term_counts() -> Callable[..., dict[str, int]]:
    """(`Terms`, None) -> each term's count."""
    walk, out, owner = argument(0), argument(1), "lucene.index.TermsEnum"
    term = loops.as_text(call(f"lucene.util.BytesRef {owner}.term()", walk))
    count = call(f"long {owner}.totalTermFreq()", walk)
    loop = repeat(
        loops.exists(call(f"lucene.util.BytesRef {owner}.next()", walk)),
        call(f"{OBJECT} java.util.Map.put({OBJECT}, {OBJECT})", out, term, count),
    )
    start = call(f"{owner} lucene.index.Terms.iterator()", argument(0))
    empty = call("void java.util.LinkedHashMap.new()")
    return loops.answering(loops.given(in_order(loop, out), start, empty))
