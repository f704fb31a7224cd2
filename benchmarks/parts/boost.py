"""What the boost does to topical queries and to known items, on Lucene and on OpenSearch.

The index holds the test documents without their first lines. Those are the known-item queries, and
the words of the categories' ids are the topical ones, judged by the test labels.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from opensearchpy import OpenSearch

from benchmarks.harness import Figure, documents, model_path
from benchmarks.parts.opensearch_stack import indexed, server
from lucene_mles import Categorizer, Document
from lucene_mles.adapters import opensearch, plan
from lucene_mles.adapters.judgments import Qrels, measure
from lucene_mles.adapters.lucene import CategorySearcher, TaggingIndexer

CORPORA = ("reuters", "debtags", "wikispeedia")
KNOWN_ITEMS = 1000  # At most, evenly spread.
FEWEST_RELEVANT = 5

Search = Callable[[str, str], list[str]]  # Of a mode and a query.
Topics = tuple[dict[str, str], Qrels]


def run() -> Iterator[Figure]:
    with server() as client:
        for corpus in CORPORA:
            bodies, topical, known = _collection(corpus)
            with Categorizer.open(model_path(corpus)) as model, TemporaryDirectory() as folder:
                with TaggingIndexer(model, folder) as indexer:
                    indexer.add_batch_dict({"id": d.id, "contents": d.contents} for d in bodies)
                with CategorySearcher(model, Path(folder)) as searcher:
                    search = partial(_on_lucene, searcher)
                    yield from _figures(f"{corpus}, Lucene", search, topical, known)
                    with patch.object(plan, "MOST_NAMED", 0):
                        gain = _ndcg(search, "boost", topical) - _ndcg(search, "none", topical)
                    yield Figure(f"{corpus}, Lucene: topical gain if no name is recognised", gain)
                with indexed(client, bodies) as index:
                    opensearch.tag_index(model, client, index)
                    client.indices.forcemerge(index=index, max_num_segments=1)
                    client.indices.refresh(index=index)
                    search = partial(_on_opensearch, model, client, index)
                    yield from _figures(f"{corpus}, OpenSearch", search, topical, known)


def _collection(corpus: str) -> tuple[list[Document], Topics, Topics]:
    parted = [(each, *each.text.partition("\n")[::2]) for each in documents(corpus, "test")]
    parted = [(each, title, body) for each, title, body in parted if body.strip()]
    members: Qrels = {}
    for each, _, _ in parted:
        for label in each.labels:
            members.setdefault(label, {})[each.id] = 1
    members = {id: each for id, each in members.items() if len(each) >= FEWEST_RELEVANT}
    names = {id: " ".join(re.findall(r"[^\W_]+", id)) for id in members}
    titles = {each.id: title for each, title, _ in parted[:: len(parted) // KNOWN_ITEMS + 1]}
    bodies = [Document(each.id, body) for each, _, body in parted]
    return bodies, (names, members), (titles, {id: {id: 1} for id in titles})


def _figures(where: str, search: Search, topical: Topics, known: Topics) -> Iterator[Figure]:
    for kind, topics, least in (("topical", topical, 0.06), ("known-item", known, -0.015)):
        plain, boosted = (_ndcg(search, mode, topics) for mode in ("none", "boost"))
        yield Figure(f"{where}: {kind} nDCG@10, BM25", plain)
        yield Figure(f"{where}: {kind} nDCG@10, boosted", boosted)
        yield Figure(f"{where}: {kind} gain", boosted - plain, at_least=least)


def _ndcg(search: Search, mode: str, topics: Topics) -> float:
    return measure(partial(search, mode), *topics)["nDCG@10"]


def _on_lucene(searcher: CategorySearcher, mode: str, query: str) -> list[str]:
    return [hit.docid for hit in searcher.search(query, mode=mode)]


def _on_opensearch(
    model: Categorizer, client: OpenSearch, index: str, mode: str, text: str
) -> list[str]:
    words = {"match": {"text": text}}
    query = opensearch.category_query(model, client, index, text, words, mode=mode)
    hits = client.search(index=index, body={"query": query, "_source": False})["hits"]["hits"]
    return [hit["_id"] for hit in hits]
