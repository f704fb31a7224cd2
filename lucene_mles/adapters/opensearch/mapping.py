"""An index's mapping: the fields that it has, and those that tags need."""

import re
from collections.abc import Iterator

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.server import Json, OpenSearchError, call, index_named
from lucene_mles.adapters.tagger import FIELD, TagFields, Tags, tenths_field
from lucene_mles.errors import InputError

_FITTING_TYPES = {
    "keyword": ("keyword",),
    "float": ("float", "double", "half_float", "scaled_float"),
}


def tag_mapping(field: str = FIELD) -> Json:
    """The `properties` of the tags, for an index or template of your own."""
    if not re.fullmatch(r"[^\W_][\w-]*", field):
        raise InputError(f'"{field}" cannot name the tags. Use letters, digits, _ and -.')
    fields = TagFields.checked(field)
    types = dict.fromkeys((*fields, tenths_field(field)), "keyword") | {fields.scores: "float"}
    return {name: {"type": type} for name, type in types.items()}


def tenths_term(id: str, tenths: int) -> str:
    """Keywords need no script, allow any id, and make one field however many categories."""
    return f"{id} {tenths}"


def source_of(tags: Tags, fields: TagFields, old: Json) -> Json:
    """The values for `tag_mapping`, to lay over the `old` source."""
    pairs = zip(tags.categories, tags.scores, strict=True)
    tenths = [tenths_term(id, round(10 * score)) for id, score in pairs]
    cleared = {fields.review: None} if fields.review in old else {}
    return cleared | fields.record(tags) | {tenths_field(fields.categories): tenths}


def require_replaceable(source: Json, fields: TagFields, where: str) -> None:
    filled = [name for name in fields if source.get(name) not in (None, [])]
    if fields.scores in source and filled in ([fields.stamp], [fields.stamp, fields.review]):
        return  # A model's, with no category.
    fields.require_free(filled, where, can_overwrite=True)


def put_mapping(client: OpenSearch, index: str, field: str = FIELD) -> None:
    """Add the tags' fields where they are missing. If any index conflicts, none is changed."""
    wanted, mappings = tag_mapping(field), mappings_of(client, index)
    lacking = {name: _lacking(name, mapping, wanted) for name, mapping in mappings.items()}
    for name, properties in lacking.items():
        if properties:
            body = {"properties": properties}
            call(index_named(name), client.indices.put_mapping, index=name, body=body)


def mappings_of(client: OpenSearch, index: str) -> dict[str, Json]:
    """By each concrete index that the name, alias or pattern stands for."""
    where = index_named(index)
    found = call(where, client.indices.get_mapping, index=index, expand_wildcards="open")
    if not found:
        raise OpenSearchError(f"{where}: no open index matches. Check the name.")
    if not isinstance(found, dict) or not all(isinstance(each, dict) for each in found.values()):
        raise OpenSearchError(f"{where}: no mapping came. Check that the address is OpenSearch's.")
    return {name: each.get("mappings", {}) for name, each in found.items()}


def field_names(mapping: Json, prefix: str = "") -> Iterator[str]:
    """Those within objects as "article.body". An alias of a field is in no `_source`."""
    for name, definition in mapping.get("properties", {}).items():
        if definition.get("type") != "alias":
            yield prefix + name
            yield from field_names(definition, f"{prefix}{name}.")


def require_whole_source(index: str, mapping: Json) -> None:
    """An update indexes `_source` anew, so it would erase any field that is kept out of it."""
    source = mapping.get("_source", {})
    if not source.get("enabled", True) or source.get("includes") or source.get("excludes"):
        raise InputError(
            f"{index_named(index)} keeps fields out of _source, and an update would lose them. "
            "Tag the documents on their way in, with tag_actions."
        )


def _lacking(index: str, mapping: Json, wanted: Json) -> Json:
    present = mapping.get("properties", {})
    for name in sorted(wanted.keys() & present.keys()):
        needed, found = wanted[name]["type"], present[name].get("type", "object")
        is_unindexed = needed == "keyword" and present[name].get("index") is False
        if found not in _FITTING_TYPES[needed] or is_unindexed:
            raise InputError(
                f'{index_named(index)} maps "{name}" as {"unindexed " * is_unindexed}{found}, and '
                f"tags need {needed}. Put them elsewhere with `field=...`, or reindex with that "
                "type."
            )
    return {name: definition for name, definition in wanted.items() if name not in present}
