"""Clauses of the query DSL that prefer, or keep to, the categories of a user's query."""

from collections.abc import Sequence

from lucene_mles.adapters.opensearch.mapping import tenths_term
from lucene_mles.adapters.opensearch.server import Json
from lucene_mles.adapters.plan import WEIGHT, Plan, boosts_of
from lucene_mles.adapters.tagger import FIELD, tenths_field
from lucene_mles.model.results import Hit


def category_filter(hits: Sequence[Hit], *, field: str = FIELD) -> Json:
    """For a `filter`: documents in any of the hits' categories. With no hits, all documents."""
    return {"terms": {field: [hit.id for hit in hits]}} if hits else {"match_all": {}}


def category_boost(hits: Sequence[Hit], *, weight: float = WEIGHT, field: str = FIELD) -> Json:
    """For a `should`: each hit's boost times the document's own score for that category."""
    return _boost(boosts_of(hits, weight), field)


def clauses_of(plan: Plan, field: str) -> Json:
    """To join a `bool` query."""
    filters = [{"terms": {field: ids}} for ids in plan.filters]
    return {"filter": filters, "should": _boost(plan.boosts, field)}


def _boost(boosts: dict[str, float], field: str) -> Json:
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
