"""Clauses of the query DSL that prefer, or keep to, the categories of a user's query."""

from collections.abc import Sequence

from opensearchpy import OpenSearch

from lucene_mles.adapters.opensearch.server import Json, call, index_named
from lucene_mles.adapters.opensearch.sources import tenths_term
from lucene_mles.adapters.plan import WEIGHT, Categories, Plan, boosts_of, leads, plan_query
from lucene_mles.adapters.tagger import FIELD, tenths_field, with_evidence
from lucene_mles.categorizer import Categorizer
from lucene_mles.model.results import Hit


def category_filter(hits: Sequence[Hit], *, field: str = FIELD) -> Json:
    """For a `filter`: documents in any of the hits' categories. With no hits, all documents."""
    return {"terms": {field: [hit.id for hit in hits]}} if hits else {"match_all": {}}


def category_boost(hits: Sequence[Hit], *, weight: float = WEIGHT, field: str = FIELD) -> Json:
    """For a `should`: each hit's boost times the document's own score for that category."""
    return boost_clause(boosts_of(with_evidence(hits), weight), field)


def category_query(
    model: Categorizer,
    client: OpenSearch,
    index: str,
    text: str,
    words: Json,
    *,
    mode: str = "boost",
    within: Categories = (),
    weight: float = WEIGHT,
    field: str = FIELD,
    method: str | None = None,
) -> Json:
    """The whole query for a user's `text`, round your own clause for its `words`.

    A boost first asks the index for the best match of `words`, so as to keep that first.
    """
    plan = plan_query(model, text, mode, within, weight, method)
    return query_of(client, index, words, plan, field)


def query_of(client: OpenSearch, index: str, words: Json, plan: Plan, field: str) -> Json:
    plain = {"must": words, "filter": [{"terms": {field: ids}} for ids in plan.filters]}
    if not plan.boosts:
        return {"bool": plain}
    body = {"query": {"bool": plain}, "size": 2, "_source": False, "track_total_hits": False}
    best = call(index_named(index), client.search, index=index, body=body)["hits"]["hits"]
    clauses = [boost_clause(plan.boosts, field)]
    if leads([hit["_score"] for hit in best]):
        leader = {"bool": {"filter": [{"term": {key: best[0][key]}} for key in ("_index", "_id")]}}
        clauses.append({"constant_score": {"filter": leader, "boost": plan.head_start}})
    return {"bool": plain | {"should": clauses}}


def boost_clause(boosts: dict[str, float], field: str) -> Json:
    clauses = [_scaled(id, boost, field) for id, boost in boosts.items()]
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}


def _scaled(id: str, boost: float, field: str) -> Json:
    """A document that matches no function, as a sure one or one without tenths, gains it all."""
    functions = [
        {"filter": {"term": {tenths_field(field): tenths_term(id, tenths)}}, "weight": tenths / 10}
        for tenths in range(10)
    ]
    tagged = {"constant_score": {"filter": {"term": {field: id}}, "boost": boost}}
    return {"function_score": {"query": tagged, "functions": functions, "score_mode": "first"}}
