"""`mles serve` beside Annif's server on Reuters: the same requests, from the same client.

The client shares the machine with the servers, so it is as light as it can be: prepared bytes on
plain sockets. Each run beside Annif's gets a new server, which has not seen the texts.
"""

import asyncio
import json
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import httpx
import numpy as np

from benchmarks import annif_peer, harness
from benchmarks.harness import Figure
from benchmarks.server import TOKEN, served

CORPUS = "reuters"
CONNECTIONS = 16
SECONDS = 4.0
OURS, ANNIFS = f"/api/models/{CORPUS}", f"/v1/projects/{CORPUS}"


class Load(NamedTuple):
    rate: float  # Successful requests a second.
    p99: float  # Milliseconds.
    failed: int


def run() -> Iterator[Figure]:
    texts = [document.text for document in harness.documents(CORPUS, "test")]
    size = annif_peer.BATCH
    batches = [
        [{"text": text} for text in texts[start : start + size]]
        for start in range(0, len(texts) - size + 1, size)
    ]
    forms = [post_form(f"{ANNIFS}/suggest", {"text": text}) for text in texts]
    form_batches = [post_json(f"{ANNIFS}/suggest-batch", {"documents": each}) for each in batches]

    with annif_peer.serve(CORPUS) as address:
        load(address, forms, seconds=1)  # Annif imports its analyser at the first request.
        annif_single, annif_batch = load(address, forms), load(address, form_batches)
    with serve() as address:
        single = load(address, forms)
    with serve() as address:
        batch = load(address, form_batches)
        yield from compared("one document", single, annif_single, 5, most_p99=50)
        yield from compared(f"{size} documents", batch, annif_batch, 20)

        for explain in False, True:
            kind = "with" if explain else "without"
            one = [post_json(f"{OURS}/classify", {"text": t, "explain": explain}) for t in texts]
            many = [
                post_json(f"{OURS}/classify-batch", {"documents": each, "explain": explain})
                for each in batches
            ]
            for name, requests, documents in ("classify", one, 1), ("classify-batch", many, size):
                measured = load(address, requests, seconds=SECONDS / 2)
                yield Figure(f"{name}, {kind} explanations: documents/s", measured.rate * documents)
                yield Figure(f"{name}, {kind} explanations: failed", measured.failed, at_most=0)

        stop = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            commits = pool.submit(edit, address, stop)
            try:
                edited = load(address, forms, seconds=2 * SECONDS)
            finally:
                stop.set()
        yield Figure("while editing: commits", commits.result(), at_least=2)
        yield Figure("while editing: requests/s", edited.rate)
        yield Figure(f"while editing: p99 ms at {CONNECTIONS} connections", edited.p99, at_most=50)
        yield Figure("while editing: failed requests", edited.failed, at_most=0)
    yield from replicas()


def replicas() -> Iterator[Figure]:
    """What one server costs once it has answered 1,000 texts, with and without cached kernels."""
    with tempfile.TemporaryDirectory() as cache:
        runs = [("empty", CORPUS), *(("warm", each) for each in ("banking77", CORPUS, "tibkat"))]
        for state, corpus in runs:
            texts = [{"text": each.text} for each in harness.documents(corpus, "test")[:1000]]
            if state == "warm":  # Each kind of model needs a few kernels of its own.
                with serve(corpus, NUMBA_CACHE_DIR=cache):
                    pass
            with serve(corpus, NUMBA_CACHE_DIR=cache) as address:
                seconds = process_metric(address, "cpu_seconds_total")
                path = f"/api/models/{corpus}/classify"
                load(address, [post_json(path, each) for each in texts], seconds=1)
                size = process_metric(address, "resident_memory_bytes") / 1e6
            yield Figure(f"replica, {corpus}, {state} kernel cache: CPU seconds to start", seconds)
            yield Figure(f"replica, {corpus}, {state} kernel cache: resident MB", size)


def process_metric(address: str, name: str) -> float:
    page = httpx.get(f"{address}/metrics", trust_env=False).text
    return float(re.search(rf"^process_{name} (\S+)", page, re.MULTILINE)[1])


def compared(
    name: str, ours: Load, annifs: Load, factor: float, most_p99: float | None = None
) -> Iterator[Figure]:
    yield Figure(f"suggest, {name}: Annif's requests/s", annifs.rate)
    yield Figure(f"suggest, {name}: requests/s", ours.rate)
    yield Figure(f"suggest, {name}: times Annif's", ours.rate / annifs.rate, at_least=factor)
    yield Figure(f"suggest, {name}: Annif's p99 ms at {CONNECTIONS} connections", annifs.p99)
    yield Figure(
        f"suggest, {name}: p99 ms at {CONNECTIONS} connections", ours.p99, at_most=most_p99
    )
    yield Figure(f"suggest, {name}: failed, on either", ours.failed + annifs.failed, at_most=0)


@contextmanager
def serve(corpus: str = CORPUS, **settings: str) -> Iterator[str]:
    with harness.copied(corpus) as model, served(model, **settings) as address:
        yield address


def edit(address: str, stop: threading.Event) -> int:
    """Learn, set a rule and forget, without a pause. Returns the number of commits."""
    headers, rule, done = {"Authorization": f"Bearer {TOKEN}"}, None, 0
    documents = cycle(harness.documents(CORPUS, "test"))
    with httpx.Client(base_url=address + OURS, headers=headers, timeout=60, trust_env=False) as api:
        while not stop.is_set():
            document = next(documents)
            example = {"id": "edit", "text": document.text, "labels": document.labels}
            api.post("/learn", json={"documents": [example]}).raise_for_status()
            change = {"category": "wheat", "rule": {"relevant": [f"word{done}"]}, "expected": rule}
            rule = api.put("/rule", json=change).raise_for_status().json()["rule"]
            api.post("/forget", json={"ids": ["edit"]}).raise_for_status()
            done += 3
    return done


def post_form(path: str, fields: dict) -> bytes:
    return _post(path, "application/x-www-form-urlencoded", urlencode(fields))


def post_json(path: str, record: dict) -> bytes:
    return _post(path, "application/json", json.dumps(record))


def _post(path: str, media_type: str, body: str) -> bytes:
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: {media_type}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode("ascii")


def load(address: str, requests: Sequence[bytes], seconds: float = SECONDS) -> Load:
    """Each connection sends its next request as soon as it has an answer."""
    url, pending = urlsplit(address), cycle(requests)
    latencies: list[float] = []
    start = time.perf_counter()

    async def converse() -> int:
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        failed = 0
        while (sent := time.perf_counter()) < start + seconds:
            writer.write(next(pending))
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            latencies.append(time.perf_counter() - sent)
            failed += not head.startswith(b"HTTP/1.1 200")
        writer.close()
        return failed

    async def converse_on_all() -> int:
        return sum(await asyncio.gather(*(converse() for _ in range(CONNECTIONS))))

    failed = asyncio.run(converse_on_all())
    rate = (len(latencies) - failed) / (time.perf_counter() - start)
    return Load(rate, 1000 * float(np.percentile(latencies, 99)), failed)
