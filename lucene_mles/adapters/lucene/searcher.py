"""Categories at query time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from itertools import compress, groupby
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from lucene_mles import jvm
from lucene_mles.adapters.lucene import queries, tags
from lucene_mles.adapters.lucene.directories import (
    calling,
    field_infos,
    leaves,
    opened,
    soft_deletes_field,
)
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import tag_entries
from lucene_mles.adapters.plan import QUERY_CATEGORIES, WEIGHT, Categories, Plan, leads, plan_query
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger, warn_if_stale
from lucene_mles.categorizer import Categorizer
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import load_config
from lucene_mles.lucene.index.layout import CONTENTS, ID, lucene
from lucene_mles.model.results import Hit
from lucene_mles.readers.fields import Columns


class SearchHit(NamedTuple):
    """Named like Pyserini's hits. `categories` has the document's scores by id, best first."""

    docid: str
    score: float
    lucene_docid: int
    categories: dict[str, float]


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
        weight: float = WEIGHT,
        depth: int = 200,
        language: str | None = None,
        columns: Columns = USUAL_COLUMNS,
    ) -> None:
        if not 0 <= weight < float("inf") or depth < 1:
            raise InputError("The weight must be a number from 0 up, and the depth from 1 up.")
        self.model, self.field, self.weight, self.depth = model, field, weight, depth
        self._method, self._tagger = method, Tagger.of(model, field, method, columns=columns)
        self._owned = ExitStack()
        self._ids: dict[str, list[list[str]]] = {}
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
            deleted = soft_deletes_field(self.reader)
            self._deleted = [lucene("search.FieldExistsQuery")(deleted)] if deleted else []
        columns = self._tagger.columns
        self._searched = columns.texts or [
            name for name in (CONTENTS, *columns.fields) if name in self._infos
        ]
        self.is_tagged = tags.is_tagged(self._infos, field)
        self._version, self._has_warned = "", False  # The model's, when last compared.

    def close(self) -> None:
        self._owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def categorize(self, query: str) -> list[Hit]:
        """The query's best few categories, whether assigned or not."""
        return self.model.classify(query, method=self._method, top=QUERY_CATEGORIES)

    def query(self, query: str, *, mode: str = "boost", within: Categories = ()) -> JavaObject:
        """The Lucene `Query` that `search` runs on a tagged index."""
        plan = self._plan(query, mode, within)
        if not self.is_tagged and (plan.filters or plan.boosts):
            raise InputError(
                f'{self._name} has no tags in "{self.field}". Run `tag_index()` on it.'
            )
        return self._query(query, plan)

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
            return self._hits(self._query(query, plan), k)
        return self._reranked(query, plan, max(k, self.depth))[:k]

    def facets(self, query: str, *, mode: str = "boost", within: Categories = ()) -> dict[str, int]:
        """How many of all the matching documents have each category, commonest first."""
        plan = self._plan(query, "none" if mode == "boost" else mode, within)
        if self.is_tagged:
            counts = self._counts(self._query(query, plan), self.field)
        else:
            counts = Counter(
                id for hit in self._reranked(query, plan, self.depth) for id in hit.categories
            )
        return dict(sorted(counts.items(), key=lambda facet: (-facet[1], facet[0])))

    def categorize_hits(self, hits: Iterable[Any]) -> list[SearchHit]:
        """The host's own hits, with their tags or else with the model's answer for their text."""
        with jvm.exclusive():
            plain = [(hit.docid, hit.score, hit.lucene_docid) for hit in hits]
        found = self._categories([number for _, _, number in plain])
        return [SearchHit(id, score, number, found[number]) for id, score, number in plain]

    def _plan(self, query: str, mode: str, within: Categories) -> Plan:
        if self.is_tagged and not self._has_warned and self.model.version != self._version:
            self._version = self.model.version
            self._has_warned = self._warn_if_stale()
        return plan_query(self.model, query, mode, within, self.weight, self._method)

    def _warn_if_stale(self) -> bool:
        """Tags without a stamp, as `add_tags` makes them, show their age only by their ids."""
        field, known = self._tagger.fields.stamp, self.model.commit.numbers
        with calling(self._failure):
            everything = lucene("search.MatchAllDocsQuery")()
            live = queries.combined(must=[everything], must_not=self._deleted)
        stamps = list(self._counts(live, field)) if tags.has_keywords(self._infos, field) else []
        if any(id not in known for ids in self._ids_in(self.field) for id in ids):
            stamps += ["" for id in self._counts(live, self.field) if id not in known]
        return warn_if_stale(self._name, stamps, self._version, "tag_index")

    def _query(self, query: str, plan: Plan) -> JavaObject:
        with calling(self._failure):
            analyzer = self._analyzer if self._host is None else self._host.get_analyzer()
            words = queries.text_query(query, analyzer, self._searched)
            filters = [queries.filter_query(ids, field=self.field) for ids in plan.filters]
            plain = queries.combined(must=[words], must_not=self._deleted, filter=filters)
            if not plan.boosts:
                return plain
            boosts = [queries.boost_query(plan.boosts, field=self.field)]
            if leads(best := [hit.score for hit in self._searcher().search(plain, 2).scoreDocs]):
                boosts.append(queries.bonus_query(words, sum(best) / 2, plan.head_start))
            return queries.combined(must=[plain], should=boosts)

    def _reranked(self, query: str, plan: Plan, depth: int) -> list[SearchHit]:
        """What `_query` would do with tags."""
        hits = [
            hit
            for hit in self._hits(self._query(query, Plan([], [], {})), depth)
            if not any(hit.categories.keys().isdisjoint(ids) for ids in plan.filters)
        ]
        bonus = plan.head_start * leads([hit.score for hit in hits[:2]])
        for place, hit in enumerate(hits):
            boost = sum(plan.boosts.get(id, 0) * each for id, each in hit.categories.items())
            hits[place] = hit._replace(score=hit.score + boost + bonus * (place == 0))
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
            tagger = self._tagger.renewed(self.model)
            entries = StoredDocuments(self.reader, self._name, tagger.columns).numbered(numbers)
            for batch in uniform_batches(entries):
                for each in tag_entries(tagger, batch):
                    found.append(dict(zip(each.categories, each.scores, strict=True)))
        return dict(zip(numbers, found, strict=True))

    def _counts(self, query: JavaObject, field: str) -> Counter[str]:
        with calling(self._failure):
            segments = tags.counter(field)(self._searcher(), query)
        total: Counter[str] = Counter()
        for ids, counts in zip(
            self._ids_in(field), map(msgspec.json.decode, segments), strict=True
        ):
            for id, count in compress(zip(ids, counts, strict=True), counts):
                total[id] += count
        return total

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

    def _ids_in(self, field: str) -> list[list[str]]:
        """Each segment's."""
        if field not in self._ids:
            with calling(self._failure):
                self._ids[field] = [tags.all_ids(each.reader(), field) for each in self._leaves]
        return self._ids[field]
