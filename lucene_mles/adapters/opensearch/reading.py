"""An index's hits as documents."""

from collections.abc import Generator
from typing import Any

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import allows_unmapped, definitions, mappings_of
from lucene_mles.adapters.opensearch.scanning import (
    PAGE_SIZE,
    Query,
    Scan,
    clause_of,
    point_in_time,
)
from lucene_mles.adapters.opensearch.server import Json, index_named
from lucene_mles.adapters.opensearch.sources import value_at, values_at
from lucene_mles.adapters.tagger import USUAL_COLUMNS, chosen_fields, without_tags
from lucene_mles.core.documents import Document, clean_id
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, plain_name
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.tables import listed


def read_index(
    client: OpenSearch, index: str, *, columns: Columns = USUAL_COLUMNS, query: Query | None = None
) -> Generator[Document, None, None]:
    """The documents that have the label field, to train on, learn or evaluate.

    One without the field has not been labelled yet; one with an empty list has no category.
    """
    reader = HitReader(mappings_of(client, index), columns, need_labels=True)
    has_labels = has_text = False
    with point_in_time(client, index) as scan:
        reader.require_unmapped(scan)
        for hits in scan.pages(clause_of(query), reader.source_fields, PAGE_SIZE):
            for document in map(reader.document, filter(reader.is_labelled, hits)):
                has_labels, has_text = True, has_text or bool(document.text)
                yield document
    if not has_text:
        role = "text" if has_labels else "labels"
        raise InputError(
            f"{scan.where}: no document{' that matches the query' * bool(query)} has {role} in "
            f"its _source. Name the field to read with `Columns({role}=...)`."
        )


class HitReader:
    """Chooses the fields by each index's mapping, since any one document may lack some."""

    def __init__(self, mappings: dict[str, Json], columns: Columns, need_labels: bool) -> None:
        self._columns, self._need_labels = columns, need_labels
        self._labels: dict[str, tuple[str, ...]] = {}
        # By index and field, the paths that fill it: its own, then those with a `copy_to` it.
        self._paths: dict[str, dict[str, list[str]]] = {}
        self._readers = {index: RecordReader(columns) for index in mappings}
        self._unmapped: set[str] = set()
        for index, mapping in mappings.items():
            try:
                self._choose(index, mapping)
            except InputError as error:
                raise InputError(f"{index_named(index)}: {error}") from None
        chosen = [field for fields in self._paths.values() for field in fields.items()]
        self.fields = sorted({name for name, _ in chosen})
        self.source_fields = sorted({path for _, paths in chosen for path in paths})

    def require_unmapped(self, scan: Scan) -> None:
        """Only the documents can show whether a name that the mapping lacks is misspelt."""
        unseen = sorted(self._unmapped)
        for hits in scan.pages(clause_of(None), unseen, PAGE_SIZE) if unseen else ():
            for source in (hit.get("_source", {}) for hit in hits):
                if not (unseen := [name for name in unseen if value_at(source, name) is None]):
                    return
        if unseen:
            raise InputError(f"{scan.where}: no document has {listed(unseen)}. Check the name.")

    def is_labelled(self, hit: Json) -> bool:
        names = self._labels.get(hit["_index"], ())
        return any(self._value(hit, name) is not None for name in names)

    def document(self, hit: Json) -> Document:
        index, where = hit["_index"], where_of(hit)
        if index not in self._paths:
            raise InputError(f"{where}: the index is newer than this run. Run it again.")
        record = {name: self._value(hit, name) for name in self._paths[index]}
        document = self._readers[index].document(record, where)
        document.id = document.id or clean_id(hit["_id"])
        return document

    def _value(self, hit: Json, name: str) -> Any:
        source, paths = hit.get("_source", {}), self._paths[hit["_index"]][name]
        filled = [value for path in paths for value in values_at(source, path)] if paths[1:] else []
        return filled or value_at(source, name)

    def _choose(self, index: str, mapping: Json) -> None:
        columns, mapped = self._columns, dict(definitions(mapping))
        untagged, named = without_tags(mapped), (*columns.text_names, columns.id, columns.labels)
        names = [name for name in mapped if name in untagged or name in named]
        note = " (Predicted tags are left out.)" * (self._need_labels and len(names) < len(mapped))
        if allows_unmapped(mapping):
            known = set(map(plain_name, mapped))
            names += (unmapped := [n for n in named if n and plain_name(n) not in known])
            self._unmapped |= {*unmapped} - {*columns.fields}
        try:
            found = chosen_fields(tuple(names), columns, self._need_labels)
        except InputError as error:
            raise InputError(f"{error}{note}") from None
        self._labels[index] = labels = found.labels if self._need_labels else ()
        chosen = list(filter(None, (*found.text_names, columns.id and found.id, *labels)))
        spare = [name for name in untagged if name not in (*chosen, found.id, *found.labels)]
        self._paths[index] = {
            name: [name, *(each for each in spare if name in mapped[each].get("copy_to", ()))]
            for name in chosen
        }


def where_of(hit: Json) -> str:
    return f'Index "{hit["_index"]}", document "{hit["_id"]}"'
