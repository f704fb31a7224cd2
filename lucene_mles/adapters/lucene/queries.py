"""Lucene queries, built from terms and never parsed, so no text or id can be taken for syntax."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from heapq import nlargest
from itertools import product

from lucene_mles import jvm
from lucene_mles.adapters.tagger import FIELD, TagFields
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.index.layout import lucene

# Together they stay under Lucene's 1,024 clauses, a limit that belongs to the host.
MOST_TERMS = 900
MOST_BOOSTS = 100
CACHED = 10_000  # Queries are immutable, and each costs several JNI calls to make.


@jvm.exclusive()
def text_query(text: str, analyzer: JavaObject, fields: Iterable[str]) -> JavaObject:
    """Anserini's bag of words, in each of the fields."""
    terms = java("io.anserini.analysis.AnalyzerUtils").analyze(analyzer, " " + well_formed(text))
    counts = Counter(product(terms.toArray(), fields)).most_common(MOST_TERMS)
    return combined(should=[_weighted(term_query(name, term), n) for (term, name), n in counts])


@jvm.exclusive()
def filter_query(categories: str | Iterable[str], *, field: str = FIELD) -> JavaObject:
    """Matches the documents tagged with any of the categories."""
    terms = java("java.util.ArrayList")()
    for id in [categories] if isinstance(categories, str) else categories:
        terms.add(_bytes(clean_id(id)))
    signature = "(Ljava/lang/String;Ljava/util/Collection;)V"
    return lucene("search.TermInSetQuery")(field, terms, signature=signature)


@jvm.exclusive()
def boost_query(weights: Mapping[str, float], *, field: str = FIELD) -> JavaObject:
    """Scores the sum, over these categories, of the weight times the document's score for it."""
    if not all(0 <= weight < float("inf") for weight in weights.values()):
        raise InputError(f"A category's weight is a number from 0 up, unlike {dict(weights)}.")
    best = nlargest(MOST_BOOSTS, weights, weights.__getitem__)
    return combined(should=[_weighted(_feature_query(field, id), weights[id]) for id in best])


@jvm.exclusive()
def bonus_query(query: JavaObject, least: float, bonus: float) -> JavaObject:
    """Scores `bonus` for the documents that score `least` or more for the query."""
    scores = lucene("queries.function.valuesource.QueryValueSource")(query, float("-inf"))
    source, text = "Lorg/apache/lucene/queries/function/ValueSource;", "Ljava/lang/String;"
    above = lucene("queries.function.FunctionRangeQuery")(
        scores, repr(least), None, True, True, signature=f"({source}{text}{text}ZZ)V"
    )
    return _weighted(lucene("search.ConstantScoreQuery")(above), bonus)


@lru_cache(CACHED)
@jvm.exclusive()
def term_query(field: str, term: str) -> JavaObject:
    return lucene("search.TermQuery")(lucene("index.Term")(field, _bytes(term)))


@jvm.exclusive()
def combined(**clauses: Iterable[JavaObject]) -> JavaObject:
    """A `BooleanQuery` of lists of queries under `must`, `must_not`, `should` and `filter`."""
    builder = lucene("search.BooleanQuery$Builder")()
    for name, queries in clauses.items():
        for query in queries:
            builder.add(query, _occur(name))
    return builder.build()


def _bytes(term: str) -> JavaObject:
    return lucene("util.BytesRef")(term.encode())


def _weighted(query: JavaObject, weight: float) -> JavaObject:
    return query if weight == 1 else lucene("search.BoostQuery")(query, float(weight))


@lru_cache(CACHED)
def _feature_query(field: str, id: str) -> JavaObject:
    scores = TagFields.named(field).scores
    return lucene("document.FeatureField").newLinearQuery(scores, clean_id(id), 1.0)


@cache
def _occur(name: str) -> JavaObject:
    return getattr(lucene("search.BooleanClause$Occur"), name.upper())
