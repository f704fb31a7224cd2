"""What an index is like: its mapping and settings, and the fields that tags need."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.server import Json, OpenSearchError, call, index_named
from lucene_mles.adapters.tagger import FIELD, TagFields, tenths_field
from lucene_mles.errors import InputError

META = "lucene-mles"  # In a mapping's `_meta`: by field, the stamp of the last run that finished.
_FITTING_TYPES = {
    "keyword": ("keyword",),
    "float": ("float", "double", "half_float", "scaled_float"),
}
_IN_ORDER = {"doc_values": False, "store": True}  # A derived source sorts whatever has doc values.


class Index(NamedTuple):
    """A concrete index. Its `settings` are flat, and empty if the user may not read them."""

    name: str
    mapping: Json
    settings: Json

    @property
    def has_derived_source(self) -> bool:
        return self.settings.get("index.derived_source.enabled") == "true"

    @property
    def can_index_again(self) -> bool:
        """A data stream would refuse a document that it has, and a final pipeline rework it."""
        pipeline = self.settings.get("index.final_pipeline", "_none")
        return pipeline == "_none" and "_data_stream_timestamp" not in self.mapping

    def require_whole_source(self) -> None:
        """Tagging indexes `_source` anew, so it would erase any field that is kept out of it."""
        source = self.mapping.get("_source", {})
        if not source.get("enabled", True) or source.get("includes") or source.get("excludes"):
            raise InputError(
                f"{index_named(self.name)} keeps fields out of _source, and an update would lose "
                "them. Tag the documents on their way in, with tag_actions."
            )

    def lacking(self, field: str) -> Json:
        """The tags' `properties` that it has yet to get. Raises if one that it has does not fit."""
        wanted, present = tag_mapping(field), self.mapping.get("properties", {})
        for name in sorted(wanted.keys() & present.keys()):
            needed, found = wanted[name]["type"], present[name].get("type", "object")
            if needed == "keyword" and present[name].get("index") is False:
                found = f"unindexed {found}"
            if needed == "float" and self.has_derived_source:
                needed = "stored float without doc values, which a derived source would sort"
                if _IN_ORDER.items() <= present[name].items():
                    continue
            if found not in _FITTING_TYPES.get(needed, ()):
                raise InputError(
                    f'{index_named(self.name)} maps "{name}" as {found}, and tags need {needed}. '
                    "Put them elsewhere with `field=...`, or reindex with that type."
                )
        if self.has_derived_source:
            wanted[TagFields.named(field).scores] |= _IN_ORDER
        return {name: definition for name, definition in wanted.items() if name not in present}


def tag_mapping(field: str = FIELD) -> Json:
    """The `properties` of the tags, for an index or template of your own."""
    if not re.fullmatch(r"[^\W_][\w-]*", field):
        raise InputError(f'"{field}" cannot name the tags. Use letters, digits, _ and -.')
    fields = TagFields.checked(field)
    types = dict.fromkeys((*fields, tenths_field(field)), "keyword") | {fields.scores: "float"}
    return {name: {"type": type} for name, type in types.items()}


def put_mapping(client: OpenSearch, index: str, field: str = FIELD) -> None:
    """Add the fields that `tag_actions` fills. If any index conflicts, none is changed."""
    indexes = indexes_of(client, index)
    for each in indexes:
        if each.has_derived_source:
            raise InputError(
                f"{index_named(each.name)} has a derived source, which would sort the categories "
                "apart from their scores. Tag it with `opensearch.tag_index()`."
            )
    add_properties(client, {each.name: each.lacking(field) for each in indexes})


def add_properties(client: OpenSearch, by_index: dict[str, Json]) -> None:
    for name, properties in by_index.items():
        if properties:
            body = {"properties": properties}
            call(index_named(name), client.indices.put_mapping, index=name, body=body)


def note_finished(client: OpenSearch, index: str, field: str, stamp: str) -> None:
    """The server replaces `_meta` as a whole, so the rest of it is read and written back."""
    for name, mapping in mappings_of(client, index).items():
        if finished_stamp(mapping, field) != stamp:
            meta = mapping.get("_meta", {})
            body = {"_meta": meta | {META: meta.get(META, {}) | {field: stamp}}}
            call(index_named(name), client.indices.put_mapping, index=name, body=body)


def finished_stamp(mapping: Json, field: str) -> str:
    return mapping.get("_meta", {}).get(META, {}).get(field, "")


def indexes_of(client: OpenSearch, index: str) -> list[Index]:
    mappings, get = mappings_of(client, index), client.indices.get_settings
    found = call(index_named(index), get, index=index, flat_settings=True, ignore=403)
    return [
        Index(name, mapping, found.get(name, {}).get("settings", {}))
        for name, mapping in mappings.items()
    ]


def mappings_of(client: OpenSearch, index: str) -> dict[str, Json]:
    """By each concrete index that the name, alias or pattern stands for."""
    where = index_named(index)
    found = call(where, client.indices.get_mapping, index=index, expand_wildcards="open")
    if not found:
        raise OpenSearchError(f"{where}: no open index matches. Check the name.")
    if not isinstance(found, dict) or not all(isinstance(each, dict) for each in found.values()):
        raise OpenSearchError(f"{where}: no mapping came. Check that the address is OpenSearch's.")
    return {name: each.get("mappings", {}) for name, each in found.items()}


def definitions(mapping: Json, prefix: str = "") -> Iterator[tuple[str, Json]]:
    """By name: those within objects as "article.body". An alias of a field is in no `_source`."""
    for name, definition in mapping.get("properties", {}).items():
        if definition.get("type") != "alias":
            yield prefix + name, definition
            yield from definitions(definition, f"{prefix}{name}.")


def allows_unmapped(mapping: Json) -> bool:
    """Whether `_source` may hold fields that the mapping does not name."""
    return any(
        str(each.get("dynamic")).lower().startswith("false")
        or each.get("enabled") is False
        or each.get("type") == "flat_object"
        for each in (mapping, *dict(definitions(mapping)).values())
    )
