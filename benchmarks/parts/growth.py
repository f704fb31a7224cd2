"""Models taught from next to nothing up to 4,000 examples, beside models trained afresh."""

import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import httpx

from benchmarks.harness import DATA, RESULTS, Figure, documents, micro_f1, seconds
from benchmarks.server import TOKEN, served
from lucene_mles import Categorizer, Document
from lucene_mles.model.correcting import corrections_of, mistaken

FIRST = {"banking77": 0, "reuters": 20, "debtags": 20}  # From none, it starts with its vocabulary.
SIZES = 50, 100, 200, 400, 700, 1000, 1500, 2000, 2500, 3000, 3500, 4000
BATCH = 50
MOST_F1_LOST = 0.015
PAUSE = 0.05  # Seconds between the questions that the server is asked while it learns.

Teach = Callable[[Sequence[Document]], object]


def run() -> Iterator[Figure]:
    for corpus in FIRST:
        yield Figure(f"{corpus}: micro-F1, trained afresh", _fresh(corpus, SIZES[-1]))
        yield from in_batches(corpus)
        yield from over_http(corpus)


def in_batches(corpus: str) -> Iterator[Figure]:
    with (
        tempfile.TemporaryDirectory(dir=RESULTS) as folder,
        _trained(Path(folder), corpus, FIRST[corpus]) as model,
    ):
        yield from _grown(f"{corpus}, in batches", corpus, model, model.learn, BATCH)


def over_http(corpus: str) -> Iterator[Figure]:
    name, times, stop = f"{corpus}, one at a time over HTTP", [], threading.Event()
    with (
        tempfile.TemporaryDirectory(dir=RESULTS) as folder,
        _trained(Path(folder, corpus), corpus, FIRST[corpus]) as model,
        served(model.path) as address,
        httpx.Client(
            base_url=f"{address}/api/models/{corpus}",
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=600,
            trust_env=False,
        ) as api,
        ThreadPoolExecutor(1) as pool,
    ):

        def teach(lesson: Sequence[Document]) -> None:
            times.append(seconds(partial(_post_lesson, api, lesson)))

        waits = pool.submit(_ask, api, documents(corpus, "test"), stop)
        try:
            yield from _grown(name, corpus, model, teach, 1)
        finally:
            stop.set()
    yield Figure(f"{name}: median ms of a lesson", 1000 * statistics.median(times))
    yield Figure(f"{name}: longest lesson, s", max(times))
    yield Figure(
        f"{name}: p99 ms of answers", 1000 * statistics.quantiles(waits.result(), n=100)[-1]
    )
    yield Figure(f"{name}: slowest answer, ms", 1000 * max(waits.result()))


def _grown(name: str, corpus: str, model: Categorizer, teach: Teach, step: int) -> Iterator[Figure]:
    examples, test, losses = _sample(corpus), documents(corpus, "test"), []
    for start, stop in pairwise((FIRST[corpus], *SIZES)):
        for first in range(start, stop, step):
            teach(examples[first : min(first + step, stop)])
        losses.append(_fresh(corpus, stop) - (f1 := micro_f1(model, test)))
    yield Figure(f"{name}: micro-F1", f1)
    yield Figure(f"{name}: most lost at any size", max(losses), at_most=MOST_F1_LOST)
    commit = model.commit
    corrections = [commit.document(slot) for slot in corrections_of(commit).slots]
    unheld = mistaken(model.predictor, corrections, commit)
    yield Figure(f"{name}: share of corrections that hold", 1 - len(unheld) / len(corrections))


def _post_lesson(api: httpx.Client, lesson: Sequence[Document]) -> None:
    examples = [
        {"id": each.id, "title": each.title, "text": each.contents, "labels": each.labels}
        for each in lesson
    ]
    api.post("/learn", json={"documents": examples}).raise_for_status()


def _ask(api: httpx.Client, texts: Sequence[Document], stop: threading.Event) -> list[float]:
    """Seconds for each answer. A failed one ends the benchmark."""
    chance, waits = random.Random(0), []
    while not stop.wait(PAUSE):
        start = time.perf_counter()
        api.post("/classify", json={"text": chance.choice(texts).text}).raise_for_status()
        waits.append(time.perf_counter() - start)
    return waits


@cache
def _sample(corpus: str) -> list[Document]:
    return random.Random(0).sample(documents(corpus, "train"), SIZES[-1])


def _trained(path: Path, corpus: str, size: int) -> Categorizer:
    vocabulary = None if FIRST[corpus] else DATA / corpus / "vocab.tsv"
    return Categorizer.train(path, _sample(corpus)[:size], vocab=vocabulary)


@cache
def _fresh(corpus: str, size: int) -> float:
    with tempfile.TemporaryDirectory() as folder, _trained(Path(folder), corpus, size) as model:
        return micro_f1(model, documents(corpus, "test"))
