"""An index's hits as documents."""

from collections.abc import Generator
from typing import Any

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import field_names, mappings_of
from lucene_mles.adapters.opensearch.scanning import PAGE_SIZE, Query, clause_of, point_in_time
from lucene_mles.adapters.opensearch.server import Json, index_named
from lucene_mles.adapters.tagger import USUAL_COLUMNS, without_tags
from lucene_mles.core.documents import Document, clean_id
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, find_fields, missing, require_texts
from lucene_mles.readers.records import RecordReader


def read_index(
    client: OpenSearch, index: str, *, columns: Columns = USUAL_COLUMNS, query: Query | None = None
) -> Generator[Document, None, None]:
    """The documents that have the label field, to train on, learn or evaluate.

    One without the field has not been labelled yet; one with an empty list has no category.
    """
    reader, count = HitReader(mappings_of(client, index), columns, need_labels=True), 0
    with point_in_time(client, index) as scan:
        for hits in scan.pages(clause_of(query), reader.source_fields, PAGE_SIZE):
            for hit in filter(reader.is_labelled, hits):
                count += 1
                yield reader.document(hit)
    if not count:
        raise InputError(
            f"{scan.where}: no document{' that matches the query' * bool(query)} has labels in "
            "its _source. Name the field that holds them with `Columns(labels=...)`."
        )


class HitReader:
    """Chooses the fields by each index's mapping, since any one document may lack some."""

    def __init__(self, mappings: dict[str, Json], columns: Columns, need_labels: bool) -> None:
        self._columns = columns
        self._labels: dict[str, tuple[str, ...]] = {}
        self._names: dict[str, list[str]] = {}
        self._readers: dict[str, RecordReader] = {}
        for index, mapping in mappings.items():
            try:
                self._choose(index, list(field_names(mapping)), need_labels)
            except InputError as error:
                raise InputError(f"{index_named(index)}: {error}") from None
        self.source_fields = sorted({name for names in self._names.values() for name in names})

    def is_labelled(self, hit: Json) -> bool:
        source, names = hit.get("_source", {}), self._labels.get(hit["_index"], ())
        return any(_value_at(source, name) is not None for name in names)

    def document(self, hit: Json) -> Document:
        index, source, where = hit["_index"], hit.get("_source", {}), where_of(hit)
        if index not in self._names:
            raise InputError(f"{where}: the index is newer than this run. Run it again.")
        record = {name: _value_at(source, name) for name in self._names[index]}
        document = self._readers[index].document(record, where)
        document.id = document.id or clean_id(hit["_id"])
        return document

    def _choose(self, index: str, mapped: list[str], need_labels: bool) -> None:
        columns, untagged = self._columns, without_tags(mapped)
        named = (*columns.text_names, columns.id, columns.labels)
        names = tuple(name for name in mapped if name in untagged or name in named)
        require_texts(columns, names)
        found = find_fields(names, columns, need_labels)
        title, id, labels = found.title, found.id, found.labels
        if columns.title and not title:
            raise missing(columns.title, "title", "`Columns(title=...)`", names)
        if need_labels and not labels:
            note = " (Predicted tags are left out.)" * (len(names) < len(mapped))
            raise InputError(
                f"{missing(columns.labels, 'labels', '`Columns(labels=...)`', names)}{note}"
            )
        self._labels[index] = labels = labels if need_labels else ()
        self._names[index] = list(filter(None, (*found.text_names, columns.id and id, *labels)))
        self._readers[index] = RecordReader(columns)


def where_of(hit: Json) -> str:
    return f'Index "{hit["_index"]}", document "{hit["_id"]}"'


def _value_at(value: Any, path: str) -> Any:
    """OpenSearch takes "a.b" to mean b in the object a, in a list of objects, or a key "a.b"."""
    if isinstance(value, list):
        found = [each for item in value if (each := _value_at(item, path)) is not None]
        return [leaf for each in found for leaf in (each if isinstance(each, list) else [each])]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    inside = (
        _value_at(value[key], path[len(key) + 1 :]) for key in value if path.startswith(f"{key}.")
    )
    return next((each for each in inside if each is not None), None)
