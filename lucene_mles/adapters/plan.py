"""What a query's categories do to a search. Each search stack spells the plan as its clauses."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import one_of
from lucene_mles.errors import InputError
from lucene_mles.model.results import Hit

MODES = ("boost", "filter", "none")
WEIGHT = 2.0
QUERY_CATEGORIES = 3  # A few words seldom pass a threshold, so a boost takes the best regardless.

Categories = str | Iterable[str]


class Plan(NamedTuple):
    """A hit needs a category from each of the `filters`.

    It gains the sum, over the `boosts`, of the boost times its own score for that category.
    """

    categories: list[Hit]  # The query's.
    filters: list[list[str]]
    boosts: dict[str, float]


def plan_query(
    model: Categorizer,
    query: str,
    mode: str = "boost",
    within: Categories = (),
    weight: float = WEIGHT,
    method: str | None = None,
    top: int | None = None,
) -> Plan:
    """With `top`, that many of the query's best categories count, in either mode."""
    if one_of(mode, MODES, "mode") == "boost":
        top = QUERY_CATEGORIES if top is None else top
    hits = model.classify(query, method=method, top=top) if mode != "none" else []
    taxonomy, within = model.commit.taxonomy, [within] if isinstance(within, str) else within
    chosen = [taxonomy.ids[taxonomy.number(id)] for id in within]
    own = [hit.id for hit in hits if mode == "filter"]
    boosts = boosts_of(hits if mode == "boost" else [], weight)
    return Plan(hits, [ids for ids in (chosen, own) if ids], boosts)


def boosts_of(hits: Sequence[Hit], weight: float) -> dict[str, float]:
    if not 0 <= weight < inf:
        raise InputError(f"The weight must be a number from 0 up, not {weight}.")
    return {hit.id: weight * hit.score for hit in hits}
