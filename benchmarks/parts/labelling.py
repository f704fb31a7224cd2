"""The audit beside cleanlab, the queue beside random labels, and the queue on a large pool."""

import random
import time
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure, trained
from lucene_mles import Categorizer
from lucene_mles.core.options import Variant
from lucene_mles.core.vocabulary import UNTAGGED, Concept, Vocabulary

SEEDS = 1, 2, 3
AUDITED, CHANGED = 5_000, 250
ROUND, MEASURED = 100, (100, 500, 700, 1_000)
POOL_SHARE = 0.8  # Each seed has its own pool, since the queue itself draws no lots.
LARGE_POOL = 1_000_000


def run() -> Iterator[Figure]:
    yield from audit_figures()
    yield from queue_figures("banking77")
    yield from queue_figures("reuters")
    yield from pool_figures()


def audit_figures() -> Iterator[Figure]:
    ours, theirs = map(mean, zip(*map(_audited, SEEDS), strict=True))
    yield Figure(f"banking77, audit: changed labels among the first {CHANGED}", ours, 0.8)
    yield Figure("banking77, cleanlab's best ranking of the same scores", theirs)


def queue_figures(corpus: str) -> Iterator[Figure]:
    chance, queued = (
        np.mean([_taught(corpus, seed, by_queue) for seed in SEEDS], axis=0)
        for by_queue in (False, True)
    )
    for labels, (p_at_1, f1), ours in zip(MEASURED, chance, queued, strict=True):
        least = chance[-1, 0] if (corpus, labels) == ("banking77", 700) else p_at_1
        yield Figure(f"{corpus}, {labels} random labels: P@1", p_at_1)
        yield Figure(f"{corpus}, {labels} queued labels: P@1", ours[0], least)
        if corpus == "reuters":
            yield Figure(f"{corpus}, {labels} random labels: micro-F1", f1)
            yield Figure(f"{corpus}, {labels} queued labels: micro-F1", ours[1])


def pool_figures() -> Iterator[Figure]:
    path = harness.model_path("banking77")
    _, small = harness.isolated(_streamed, path, LARGE_POOL // 10)
    seconds, large = harness.isolated(_streamed, path, LARGE_POOL)
    yield Figure(f"queue, {LARGE_POOL:,} queries: CPU s", seconds)
    yield Figure(f"queue, {LARGE_POOL // 10:,} queries: MB", small)
    yield Figure(f"queue, {LARGE_POOL:,} queries: MB", large, at_most=1.25 * small)


def _audited(seed: int) -> tuple[float, float]:
    from cleanlab.rank import get_label_quality_scores

    chance = random.Random(seed)
    documents = chance.sample(harness.documents("banking77", "train"), AUDITED)
    labels = sorted({each.labels[0] for each in documents})
    for at, each in enumerate(documents[:CHANGED]):
        others = [label for label in labels if label not in each.labels]
        documents[at] = replace(each, labels=[chance.choice(others)])
    changed = {each.id for each in documents[:CHANGED]}
    with trained(documents) as model:
        ours, commit = [each.id for each in model.audit(CHANGED)], model.commit
    log_odds = commit.held_out[Variant("blend")].candidates
    scores = log_odds._replace(values=1 / (1 + np.exp(-log_odds.values.astype(float))))
    dense = scores.to_csr(len(labels)).toarray() + 1e-9
    dense /= dense.sum(axis=1, keepdims=True)
    rankings = (
        np.argsort(get_label_quality_scores(commit.examples.labels.indices, dense, method=method))
        for method in ("self_confidence", "normalized_margin", "confidence_weighted_entropy")
    )
    theirs = ([commit.examples.ids[slot] for slot in each[:CHANGED]] for each in rankings)
    found = [len(changed.intersection(each)) / CHANGED for each in (ours, *theirs)]
    return found[0], max(found[1:])


def _taught(corpus: str, seed: int, by_queue: bool) -> list[tuple[float, float]]:
    """P@1 and micro-F1 at each of `MEASURED`, starting from the categories' names."""
    train, found = harness.documents(corpus, "train"), []
    pool = {
        each.id: each for each in random.Random(seed).sample(train, int(POOL_SHARE * len(train)))
    }
    ids = sorted({label for each in train for label in each.labels})
    names = Vocabulary({id: Concept(id, {UNTAGGED: id.replace("_", " ")}) for id in ids})
    with trained(vocab=names) as model:
        for labels in range(ROUND, MEASURED[-1] + 1, ROUND):
            asked = model.queue(pool.values(), ROUND) if by_queue else [*pool.values()][:ROUND]
            model.learn([pool.pop(each.id) for each in asked], no_label="nowhere")
            if labels in MEASURED:
                measures = model.evaluate(harness.documents(corpus, "test")).measures
                found.append((measures.p_at_1, measures.micro.f1))
    return found


def _streamed(path: str, size: int) -> tuple[float, float]:
    texts, start = harness.texts("banking77"), time.process_time()
    with Categorizer.open(path) as model:
        model.queue(f"{texts[at % len(texts)]} {at // len(texts)}" for at in range(size))
    return time.process_time() - start, harness.peak_megabytes()
