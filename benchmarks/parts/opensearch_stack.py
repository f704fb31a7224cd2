"""Reuters beside a `more_like_this` vote, and the speed of tagging an OpenSearch index.

Uses the server in MLES_TEST_OPENSEARCH, or else starts one with `.ci/opensearch`.
"""

import os
import subprocess
import time
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from opensearchpy import OpenSearch, helpers

from benchmarks.harness import Figure, documents, isolated, model_path, seconds
from lucene_mles import Categorizer, Document
from lucene_mles.adapters.opensearch import connect, tag_index, tag_mapping
from lucene_mles.core.documents import batches

SCRIPT = Path(__file__).parents[2] / ".ci" / "opensearch"
EVERY = 3  # The sample is every third labelled test story.
WARM_UP = 500
NEIGHBOURS = 15
QUERIES_AT_ONCE = 100
MAPPING = {"text": {"type": "text", "analyzer": "english"}, "labels": {"type": "keyword"}}


def run() -> Iterator[Figure]:
    path, train, sample = model_path("reuters"), documents("reuters", "train"), _sample()
    ours, our_speed = isolated(_categorise, path)
    with server() as client, indexed(client, train) as index:
        _votes(client, index, train[:WARM_UP])
        start = time.perf_counter()
        votes = _votes(client, index, sample)
        their_speed = len(sample) / (time.perf_counter() - start)
        theirs = _precision(votes, sample)
        yield Figure("more_like_this vote, Reuters sample: P@1", theirs)
        yield Figure("more_like_this vote: documents/s", their_speed)
        yield Figure("Ours, same sample: P@1", ours)
        yield Figure("Ours, first pass, one thread: documents/s", our_speed)
        yield Figure("P@1 above the vote's", ours - theirs, at_least=1 / len(sample))
        yield Figure("Times as fast as the vote", our_speed / their_speed, at_least=50)

        with Categorizer.open(path) as model:
            tag_index(model, client, index, method="knn")  # Warms up the server's update path.
            taken = seconds(lambda: tag_index(model, client, index))
        yield Figure("Tagging an index in place: documents/s", len(train) / taken)


def _sample() -> list[Document]:
    return [each for each in documents("reuters", "test") if each.labels][::EVERY]


def _categorise(path: Path) -> tuple[float, float]:
    """P@1 and documents/s, on text that the model has not seen."""
    sample = _sample()
    texts = [each.text for each in sample]
    with Categorizer.open(path) as model:
        model.classify_batch(documents("reuters", "train")[:WARM_UP], top=1)
        start = time.perf_counter()
        best = [hits[0].id if hits else None for hits in model.classify_batch(texts, top=1)]
        return _precision(best, sample), len(sample) / (time.perf_counter() - start)


def _votes(client: OpenSearch, index: str, stories: Sequence[Document]) -> list[str | None]:
    """Each story's best category, by its neighbours' scores. The server may use every core."""
    best = []
    for batch in batches(stories, QUERIES_AT_ONCE):
        body = [line for each in batch for line in ({}, _neighbours_query(each.text))]
        for answer in client.msearch(index=index, body=body)["responses"]:
            votes: Counter[str] = Counter()
            for hit in answer["hits"]["hits"]:
                votes.update(dict.fromkeys(hit.get("fields", {}).get("labels", ()), hit["_score"]))
            best.append(max(votes, key=votes.__getitem__, default=None))
    return best


def _neighbours_query(text: str) -> dict[str, object]:
    """With the default frequency limits, a short story would have no query at all."""
    like = {"fields": ["text"], "like": text, "min_term_freq": 1, "min_doc_freq": 1}
    return {
        "query": {"more_like_this": like | {"minimum_should_match": "1"}},
        "size": NEIGHBOURS,
        "stored_fields": "_none_",
        "docvalue_fields": ["labels"],
        "track_total_hits": False,
    }


def _precision(best: Iterable[str | None], sample: Sequence[Document]) -> float:
    return sum(id in each.labels for id, each in zip(best, sample, strict=True)) / len(sample)


@contextmanager
def server() -> Iterator[OpenSearch]:
    given = os.environ.get("MLES_TEST_OPENSEARCH")
    try:
        url = given or subprocess.check_output([SCRIPT, "start"], text=True).strip()
        with closing(connect(url)) as client:
            yield client
    finally:
        if not given:
            subprocess.run([SCRIPT, "stop"], check=True)


@contextmanager
def indexed(client: OpenSearch, stories: Sequence[Document]) -> Iterator[str]:
    index = f"mles-benchmark-{uuid.uuid4().hex}"
    settings = {"number_of_shards": 1, "number_of_replicas": 0}
    mappings = {"properties": MAPPING | tag_mapping()}
    client.indices.create(index=index, body={"settings": settings, "mappings": mappings})
    try:
        actions = ({"_id": each.id, "text": each.text, "labels": each.labels} for each in stories)
        helpers.bulk(client, actions, index=index)
        client.indices.forcemerge(index=index, max_num_segments=1)
        client.indices.refresh(index=index)
        yield index
    finally:
        client.indices.delete(index=index)
