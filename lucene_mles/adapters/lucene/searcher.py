"""Categories at query time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from lucene_mles import jvm
from lucene_mles.adapters.json_lines import FIELD, USUAL_COLUMNS
from lucene_mles.adapters.lucene import queries, tags
from lucene_mles.adapters.lucene.directories import calling, field_infos, leaves, opened
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import classify_entries
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import checked_options, one_of
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import load_config
from lucene_mles.lucene.index.layout import CONTENTS, ID, lucene
from lucene_mles.model.results import Hit
from lucene_mles.readers.fields import Columns

MODES = ("boost", "filter", "none")
QUERY_CATEGORIES = 3  # A few words seldom pass a threshold, so a boost takes the best regardless.
Categories = str | Iterable[str]


class SearchHit(NamedTuple):
    """Named like Pyserini's hits. `categories` has the document's scores by id, best first."""

    docid: str
    score: float
    lucene_docid: int
    categories: dict[str, float]


class _Plan(NamedTuple):
    """A hit needs a category from each of the `filters`."""

    text: JavaObject
    filters: list[list[str]]
    boosts: dict[str, float]


class CategorySearcher:
    """Searches an index directory, or the index of a `LuceneSearcher`, with a model's categories.

    A host's searcher lends its reader, and its analyser and similarity as they are at each call.
    It is never changed or closed. If the index has no tags, the best `depth` matches of each query
    are categorised on the spot, and filters, boosts and facets apply to those.
    """

    def __init__(
        self,
        model: Categorizer,
        index: Any,
        *,
        field: str = FIELD,
        method: str | None = None,
        weight: float = 2.0,
        depth: int = 200,
        language: str | None = None,
        columns: Columns = USUAL_COLUMNS,
    ) -> None:
        if not 0 <= weight < float("inf") or depth < 1:
            raise InputError("The weight must be a number from 0 up, and the depth from 1 up.")
        self.model, self.field, self.weight, self.depth = model, field, weight, depth
        self._options, self._columns = checked_options(method), columns
        self._owned = ExitStack()
        if isinstance(index, str | PathLike):
            config = load_config(language=language or model.commit.config.language)
            self._host, self._name, self._analyzer = None, str(index), analyzer_for(config).stock
            self.reader = self._owned.enter_context(opened(Path(index)))
        else:
            self._host, self._name = getattr(index, "object", index), "The searcher's index"
            with jvm.exclusive():
                if not hasattr(self._host, "get_similarity"):
                    raise InputError(f"{index!r} is neither a directory nor a LuceneSearcher.")
                self.reader = self._host.reader
        self._failure = f"{self._name} could not be searched"
        with calling(self._failure):
            self._infos, self._leaves = field_infos(self.reader), leaves(self.reader)
            self._bases = [context.docBase for context in self._leaves]
        self.is_tagged = tags.is_tagged(self._infos, field)

    def close(self) -> None:
        self._owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def categorize(self, query: str) -> list[Hit]:
        """The query's best few categories, whether assigned or not."""
        return self.model.classify(query, method=self._options.method, top=QUERY_CATEGORIES)

    def query(self, query: str, *, mode: str = "boost", within: Categories = ()) -> JavaObject:
        """The Lucene `Query` that `search` runs on a tagged index."""
        plan = self._plan(query, mode, within)
        if not self.is_tagged and (plan.filters or plan.boosts):
            raise InputError(
                f'{self._name} has no tags in "{self.field}". Run `tag_index()` on it.'
            )
        return self._query(plan)

    def search(
        self, query: str, k: int = 10, *, mode: str = "boost", within: Categories = ()
    ) -> list[SearchHit]:
        """The best documents that have any of the categories `within`, if some are given.

        The query's own categories raise scores ("boost"), restrict the hits to the assigned ones
        if there are any ("filter"), or do nothing ("none").
        """
        if k < 1:
            raise InputError(f"The number of hits is a whole number from 1 up, not {k}.")
        plan = self._plan(query, mode, within)
        if self.is_tagged or not (plan.filters or plan.boosts):
            return self._hits(self._query(plan), k)
        return self._reranked(plan, max(k, self.depth))[:k]

    def facets(self, query: str, *, mode: str = "boost", within: Categories = ()) -> dict[str, int]:
        """How many of all the matching documents have each category, commonest first."""
        plan = self._plan(query, mode, within)._replace(boosts={})
        if self.is_tagged:
            counts = self._counts(self._query(plan))
        else:
            counts = Counter(
                id for hit in self._reranked(plan, self.depth) for id in hit.categories
            )
        return dict(sorted((+counts).items(), key=lambda facet: (-facet[1], facet[0])))

    def categorize_hits(self, hits: Iterable[Any]) -> list[SearchHit]:
        """The host's own hits, with their tags or else with the model's answer for their text."""
        with jvm.exclusive():
            plain = [(hit.docid, hit.score, hit.lucene_docid) for hit in hits]
        found = self._categories([number for _, _, number in plain])
        return [SearchHit(id, score, number, found[number]) for id, score, number in plain]

    def _plan(self, query: str, mode: str, within: Categories) -> _Plan:
        hits = self.categorize(query) if one_of(mode, MODES, "mode") != "none" else []
        model, within = self.model.commit, [within] if isinstance(within, str) else within
        chosen = [model.categories[model.taxonomy.number(id)] for id in within]
        assigned = [hit.id for hit in hits if hit.assigned and mode == "filter"]
        boosts = {hit.id: self.weight * hit.score for hit in hits if mode == "boost"}
        with calling(self._failure):
            analyzer = self._analyzer if self._host is None else self._host.get_analyzer()
            text = queries.text_query(query, analyzer, (*self._columns.texts, CONTENTS)[0])
        return _Plan(text, [ids for ids in (chosen, assigned) if ids], boosts)

    def _query(self, plan: _Plan) -> JavaObject:
        return queries.combined(
            must=[plan.text],
            filter=[queries.filter_query(ids, field=self.field) for ids in plan.filters],
            should=[queries.boost_query(plan.boosts, field=self.field)] if plan.boosts else [],
        )

    def _reranked(self, plan: _Plan, depth: int) -> list[SearchHit]:
        """What `_query` would do with tags."""
        hits = []
        for hit in self._hits(plan.text, depth):
            if not any(hit.categories.keys().isdisjoint(ids) for ids in plan.filters):
                boost = sum(plan.boosts.get(id, 0) * each for id, each in hit.categories.items())
                hits.append(hit._replace(score=hit.score + boost))
        return sorted(hits, key=lambda hit: -hit.score)

    def _hits(self, query: JavaObject, k: int) -> list[SearchHit]:
        with calling(self._failure):
            top = self._searcher().search(query, min(k, 2**31 - 1), self._order, True).scoreDocs
            scored, stored = [(hit.doc, hit.score) for hit in top], self.reader.storedFields()
            ids = [stored.document(number).get(ID) or str(number) for number, _ in scored]
        found = self._categories([number for number, _ in scored])
        return [
            SearchHit(id, score, number, found[number])
            for id, (number, score) in zip(ids, scored, strict=True)
        ]

    def _categories(self, numbers: list[int]) -> dict[int, dict[str, float]]:
        numbers, found = sorted(set(numbers)), []
        if self.is_tagged:
            for place, run in groupby(numbers, lambda at: bisect_right(self._bases, at) - 1):
                documents = [number - self._bases[place] for number in run]
                with calling(self._failure):
                    found += tags.read_tags(self._leaves[place], documents, self.field)
        else:
            entries = StoredDocuments(self.reader, self._name, self._columns).numbered(numbers)
            for batch in uniform_batches(entries):
                results = classify_entries(self.model, batch, self._options)
                found += [{hit.id: hit.score for hit in hits} for hits in results]
        return dict(zip(numbers, found, strict=True))

    def _counts(self, query: JavaObject) -> Counter[str]:
        """By document or by category, whichever takes fewer calls. Anserini has no facet module."""
        with calling(self._failure):
            searcher = self._searcher()
            total = searcher.count(query)
            if total <= 4 * len(self._tag_queries):
                numbers = [hit.doc for hit in searcher.search(query, max(total, 1)).scoreDocs]
                return Counter(id for each in self._categories(numbers).values() for id in each)
            return Counter(
                {
                    id: searcher.count(queries.combined(filter=[query, tagged]))
                    for id, tagged in self._tag_queries.items()
                }
            )

    def _searcher(self) -> JavaObject:
        signature = "(Lorg/apache/lucene/index/IndexReader;)V"
        searcher = lucene("search.IndexSearcher")(self.reader, signature=signature)
        if self._host is None:
            searcher.setSimilarity(lucene("search.similarities.BM25Similarity")(0.9, 0.4))
        else:
            searcher.setSimilarity(self._host.get_similarity())
        return searcher

    @cached_property
    def _order(self) -> JavaObject:
        """By score, then as Anserini does by id, if the index has that doc value."""
        if ID not in self._infos or self._infos[ID].getDocValuesType().name() != "BINARY":
            return lucene("search.Sort").RELEVANCE
        by_id = lucene("search.SortField")(ID, lucene("search.SortField$Type").STRING_VAL)
        return lucene("search.Sort")(lucene("search.SortField").FIELD_SCORE, by_id)

    @cached_property
    def _tag_queries(self) -> dict[str, JavaObject]:
        found = {}
        for context in self._leaves:
            values = lucene("index.DocValues").getSortedSet(context.reader(), self.field)
            for ordinal in range(values.getValueCount()):
                if (id := values.lookupOrd(ordinal).utf8ToString()) not in found:
                    found[id] = queries.term_query(self.field, id)
        return found
