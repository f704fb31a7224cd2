"""What a query's categories do to a search. Each search stack spells the plan as its clauses."""

import re
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from lucene_mles.adapters.tagger import with_evidence
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import field_name
from lucene_mles.core.options import checked_options, one_of
from lucene_mles.errors import InputError
from lucene_mles.model.results import Hit
from lucene_mles.model.taxonomy import Taxonomy

MODES = ("boost", "filter", "none")
WEIGHT = 2.0
QUERY_CATEGORIES = 3  # A few words seldom pass a threshold, so a boost takes the best regardless.
FEW_WORDS = 3  # A longer query asks for something particular, and its boost shrinks in step.
NAMED = 3  # How many sure matches it counts for that the query is a category's name.
MOST_NAMED = 10  # A name that more categories share says little.

Categories = str | Iterable[str]

_names: tuple[Taxonomy | None, dict[str, list[str]]] = None, {}  # Of the latest taxonomy.


class Plan(NamedTuple):
    """A hit needs a category from each of the `filters`.

    It gains the sum, over the `boosts`, of the boost times its own score for that category. The
    one best match for the words alone, if it `leads`, gains the `head_start` too.
    """

    categories: list[Hit]  # The query's.
    filters: list[list[str]]
    boosts: dict[str, float]

    @property
    def head_start(self) -> float:
        """No other hit can gain more, so a document that is sought by its own words stays first."""
        return sum(self.boosts.values())


def leads(scores: Sequence[float]) -> bool:
    """Whether the first of these falling scores is ahead of the second by more than rounding."""
    return len(scores) > 1 and scores[0] - scores[1] > 1e-5 * abs(scores[0])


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
    if one_of(mode, MODES, "mode") == "boost" and top is None:
        top = QUERY_CATEGORIES
    predictor, options = model.predictor, checked_options(method, top)
    hits = [] if mode == "none" else with_evidence(predictor.classify([query], options).hits())
    taxonomy, within = predictor.commit.taxonomy, [within] if isinstance(within, str) else within
    chosen = [taxonomy.ids[taxonomy.number(id)] for id in within]
    if mode != "boost":
        return Plan(hits, [ids for ids in (chosen, [hit.id for hit in hits]) if ids], {})
    share = min(1, FEW_WORDS / (field_name(query).count("_") + 1))
    boosts = {id: share * boost for id, boost in boosts_of(hits, weight).items()}
    boosts |= dict.fromkeys(named_by(query, taxonomy), NAMED * weight)
    return Plan(hits, [chosen] if chosen else [], boosts)


def boosts_of(hits: Sequence[Hit], weight: float) -> dict[str, float]:
    if not 0 <= weight < inf:
        raise InputError(f"The weight must be a number from 0 up, not {weight}.")
    return {hit.id: weight * hit.score for hit in hits}


def named_by(query: str, taxonomy: Taxonomy) -> list[str]:
    """The categories whose id or name, or its last part, has just the query's words."""
    global _names
    known, by_name = _names
    if known is not taxonomy:
        by_name = {}
        for id, number in taxonomy.numbers.items():
            whole = id, taxonomy.names[number]
            for name in {*map(field_name, whole), *(field_name(_last(each)) for each in whole)}:
                by_name.setdefault(name, []).append(id)
        by_name.pop("", None)
        _names = taxonomy, by_name
    found = by_name.get(field_name(query), [])
    return found if len(found) <= MOST_NAMED else []


def _last(path: str) -> str:
    return re.split("[/:>]", path)[-1]
