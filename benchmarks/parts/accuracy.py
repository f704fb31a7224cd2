"""The default method beside the peers on five corpora, and what training costs."""

from collections.abc import Iterator

from benchmarks import annif_peer, harness, peers
from benchmarks.harness import Figure
from lucene_mles import Categorizer
from lucene_mles.evaluation.measures import Measures

TARGETS = {
    "reuters": {"micro-F1": 0.882, "macro-F1": 0.60, "pooled BEP": 0.885},
    "wikispeedia": {"micro-F1": 0.625},
    "debtags": {"micro-F1": 0.635},
    "banking77": {"P@1": 0.912},
    "tibkat": {"P@1": 0.48, "F1@5": 0.285},
}


def run() -> Iterator[Figure]:
    for corpus, targets in TARGETS.items():
        test = harness.documents(corpus, "test")
        texts, path = [each.text for each in test], harness.RESULTS / "models" / corpus
        seconds, megabytes = harness.isolated(harness.train, path, corpus)
        with Categorizer.open(path) as model:
            ours = model.evaluate(test, threads=2).measures
        yield from _figures(f"{corpus}, blend", ours, targets)
        yield Figure(
            f"{corpus}, blend: calibration error",
            ours.calibration_error,
            at_most=0.03 if corpus == "reuters" else None,
        )
        yield Figure(f"{corpus}, all methods: training s", seconds)
        yield Figure(
            f"{corpus}, all methods: training MB",
            megabytes,
            at_most=1000 if corpus == "reuters" else 4000,
        )
        for kind in peers.PEERS[corpus]:
            peer, peer_seconds = peers.trained(kind, corpus)
            yield from _figures(
                f"{corpus}, {kind.name}",
                peers.measure_rankings(peer.rank(texts), peer.threshold, test),
                {},
            )
            yield Figure(f"{corpus}, {kind.name}: training s", peer_seconds)
            if (corpus, kind) == ("reuters", peers.FastText):
                yield Figure(
                    "reuters: training time over fastText's", seconds / peer_seconds, at_most=1
                )
        peers.trained.cache_clear()
        if corpus == "tibkat":
            yield Figure(
                "tibkat: training time over Annif's",
                seconds / annif_peer.train(corpus),
                at_most=0.5,
            )


def _figures(name: str, measures: Measures, targets: dict[str, float]) -> Iterator[Figure]:
    values = {
        "micro-F1": measures.micro.f1,
        "macro-F1": measures.macro.f1,
        "pooled BEP": measures.pooled_bep,
        "P@1": measures.p_at_1,
        "F1@5": measures.f1_at_5,
    }
    return (Figure(f"{name}: {key}", value, targets.get(key)) for key, value in values.items())
