"""Tags and other values in a document's `_source`."""

from typing import Any

from lucene_mles.adapters.opensearch.server import Json
from lucene_mles.adapters.tagger import STAMP, TagFields, Tags, tenths_field


def source_of(tags: Tags, fields: TagFields, old: Json, by_id: bool = False) -> Json:
    """The values for `tag_mapping`, to lay over the `old` source.

    `by_id` is the order in which a derived source gives them.
    """
    pairs = list(zip(tags.categories, tags.scores, strict=True))
    if by_id:
        pairs.sort()
        tags = tags._replace(categories=[id for id, _ in pairs], scores=[each for _, each in pairs])
    tenths = [tenths_term(id, round(10 * score)) for id, score in pairs]
    cleared = {fields.review: None} if fields.review in old else {}
    return cleared | fields.record(tags) | {tenths_field(fields.categories): tenths}


def tenths_term(id: str, tenths: int) -> str:
    """Keywords need no script, allow any id, and make one field however many categories."""
    return f"{id} {tenths}"


def require_replaceable(source: Json, fields: TagFields, where: str) -> None:
    if not STAMP.fullmatch(str(source.get(fields.stamp))):
        filled = [name for name in fields if source.get(name) not in (None, [])]
        fields.require_free(filled, where, can_overwrite=True)


def values_at(source: Json, path: str) -> list[Any]:
    return _listed(value_at(source, path))


def value_at(value: Any, path: str) -> Any:
    """OpenSearch takes "a.b" to mean b in the object a, in a list of objects, or a key "a.b"."""
    if isinstance(value, list):
        return [leaf for item in value for leaf in values_at(item, path)]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    inside = (
        value_at(value[key], path[len(key) + 1 :]) for key in value if path.startswith(f"{key}.")
    )
    return next((each for each in inside if each is not None), None)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
