"""Clauses of the query DSL that prefer, or keep to, the categories of a user's query."""

from collections.abc import Sequence
from math import inf

from lucene_mles.adapters.json_lines import FIELD
from lucene_mles.adapters.opensearch.server import Json
from lucene_mles.errors import InputError
from lucene_mles.model.results import Hit


def category_filter(hits: Sequence[Hit], *, field: str = FIELD) -> Json:
    """For a `filter`: documents in any of the hits' categories. With no hits, all documents."""
    return {"terms": {field: [hit.id for hit in hits]}} if hits else {"match_all": {}}


def category_boost(hits: Sequence[Hit], *, weight: float = 2.0, field: str = FIELD) -> Json:
    """For a `should`: adds `weight` times the hit's score for each category that a document has."""
    if not 0 < weight < inf:
        raise InputError(f"The weight must be a number above 0, not {weight}.")
    clauses = [
        {"constant_score": {"filter": {"term": {field: hit.id}}, "boost": weight * hit.score}}
        for hit in hits
    ]
    return {"bool": {"should": clauses}} if clauses else {"match_none": {}}
