"""What a query's categories do to a search. Each search stack spells the plan as its clauses."""

import re
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lucene_mles.adapters.tagger import with_evidence
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import field_name
from lucene_mles.core.options import checked_options, one_of
from lucene_mles.errors import InputError
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Hit
from lucene_mles.model.taxonomy import Taxonomy

MODES = ("boost", "filter", "none")
WEIGHT = 2.0
QUERY_CATEGORIES = 3  # A few words seldom pass a threshold, so a boost takes the best regardless.
FEW_WORDS = 3  # A longer query asks for something particular, and its boost shrinks in step.
NAMED = 3  # How many sure matches it counts for that the query is a category's name.
MOST_NAMED = 10  # A name that more categories share says little.

Categories = str | Iterable[str]

_names: WeakKeyDictionary[Predictor, dict[str, list[str]]] = WeakKeyDictionary()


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
    boosts |= dict.fromkeys(_named_by(query, predictor), NAMED * weight)
    return Plan(hits, [chosen] if chosen else [], boosts)


def boosts_of(hits: Sequence[Hit], weight: float) -> dict[str, float]:
    if not 0 <= weight < inf:
        raise InputError(f"The weight must be a number from 0 up, not {weight}.")
    return {hit.id: weight * hit.score for hit in hits}


def _named_by(query: str, predictor: Predictor) -> list[str]:
    if predictor not in _names:
        _names[predictor] = _by_name(predictor.commit.taxonomy)
    found = _names[predictor].get(field_name(query), [])
    return found if len(found) <= MOST_NAMED else []


def _by_name(taxonomy: Taxonomy) -> dict[str, list[str]]:
    """The categories, by the words of their ids and names, and of the last part of each."""
    found: dict[str, list[str]] = {}
    for id, number in taxonomy.numbers.items():
        whole = id, taxonomy.names[number]
        parts = (re.split("[/:>]", each)[-1] for each in whole)
        for name in set(map(field_name, (*whole, *parts))) - {""}:
            found.setdefault(name, []).append(id)
    return found
