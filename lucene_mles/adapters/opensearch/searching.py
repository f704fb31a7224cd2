"""A plain search of the text and title, with a category clause and facets."""

from dataclasses import dataclass

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.mapping import field_names, mappings_of
from lucene_mles.adapters.opensearch.queries import clauses_of
from lucene_mles.adapters.opensearch.reading import HitReader
from lucene_mles.adapters.opensearch.server import call, index_named
from lucene_mles.adapters.plan import Plan
from lucene_mles.adapters.tagger import Tagger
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
    if not any(field in field_names(mapping) for mapping in mappings.values()):
        raise InputError(f'{where} has no field "{field}". Tag it with `opensearch.tag_index()`.')
    reader = HitReader(mappings, tagger.columns, need_labels=False)
    words = {"multi_match": {"query": text, "fields": reader.source_fields}}
    body = {
        "query": {"bool": {"must": words, **clauses_of(plan, field)}},
        "size": size,
        "_source": [*reader.source_fields, field],
        "aggs": {"facets": {"terms": {"field": field}}},
    }
    answer = call(where, client.search, index=index, body=body, allow_partial_search_results=False)
    matches = []
    for hit in answer["hits"]["hits"]:
        tags = hit.get("_source", {}).get(field) or []
        categories = tags if isinstance(tags, list) else [tags]
        matches.append(Match(hit["_id"], hit["_score"], categories, reader.document(hit).text))
    buckets = answer["aggregations"]["facets"]["buckets"]
    return matches, {bucket["key"]: bucket["doc_count"] for bucket in buckets}
