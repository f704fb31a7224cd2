"""A plain search of the text and title, with a category clause and facets."""

from dataclasses import dataclass

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import definitions, finished_stamp, mappings_of
from lucene_mles.adapters.opensearch.queries import query_of
from lucene_mles.adapters.opensearch.reading import HitReader
from lucene_mles.adapters.opensearch.server import Json, call, index_named
from lucene_mles.adapters.opensearch.sources import values_at
from lucene_mles.adapters.plan import Plan
from lucene_mles.adapters.tagger import Tagger, warn_if_stale
from lucene_mles.errors import InputError


@dataclass(frozen=True)
class Match:
    id: str
    score: float
    categories: list[str]
    text: str


def search(
    client: OpenSearch,
    index: str,
    text: str,
    plan: Plan,
    tagger: Tagger,
    size: int,
) -> tuple[list[Match], dict[str, int]]:
    """The best matches, and the commonest categories of all."""
    field = tagger.fields.categories
    where, mappings = index_named(index), mappings_of(client, index)
    if not any(field in dict(definitions(mapping)) for mapping in mappings.values()):
        raise InputError(f'{where} has no field "{field}". Tag it with `opensearch.tag_index()`.')
    warn_if_stale(
        where,
        _stamps(client, index, mappings, tagger),
        tagger.predictor.version,
        "opensearch.tag_index",
    )
    reader = HitReader(mappings, tagger.columns, need_labels=False)
    words = {"multi_match": {"query": text, "fields": reader.fields}}
    body = {
        "query": query_of(client, index, words, plan, field),
        "size": size,
        "_source": [*reader.source_fields, field],
        "aggs": {"facets": {"terms": {"field": field}}},
    }
    answer = call(where, client.search, index=index, body=body, allow_partial_search_results=False)
    matches = []
    for hit in answer["hits"]["hits"]:
        categories = values_at(hit.get("_source", {}), field)
        matches.append(Match(hit["_id"], hit["_score"], categories, reader.document(hit).text))
    buckets = answer["aggregations"]["facets"]["buckets"]
    return matches, {bucket["key"]: bucket["doc_count"] for bucket in buckets}


def _stamps(client: OpenSearch, index: str, mappings: dict[str, Json], tagger: Tagger) -> list[str]:
    """The documents' own, except where a run of this version has found older ones still right."""
    fields, version = tagger.fields, tagger.predictor.version
    unconfirmed = [
        name
        for name, mapping in mappings.items()
        if not finished_stamp(mapping, fields.categories).startswith(version)
    ]
    if not unconfirmed:
        return []
    others = {
        "filter": [{"exists": {"field": fields.stamp}}, {"terms": {"_index": unconfirmed}}],
        "must_not": {"prefix": {fields.stamp: version}},
    }
    body = {"query": {"bool": others}, "size": 1, "_source": [fields.stamp]}
    found = call(index_named(index), client.search, index=index, body=body)
    return [str(hit.get("_source", {}).get(fields.stamp)) for hit in found["hits"]["hits"]]
