"""Choose each peer's settings and threshold for micro-F1, on a fifth of the training split.

python -m benchmarks.tuning [CORPUS...] writes them to `benchmarks/tuned.json`.
"""

import json
import sys

import numpy as np

from benchmarks import harness, peers


def best_cut(peer: peers.Peer, corpus: str) -> tuple[float, float]:
    """The best micro-F1, and the threshold that gives it."""
    held_out = harness.documents(corpus, "test")
    rankings = peer.rank([each.text for each in held_out])
    pairs = [
        (score, label in document.labels)
        for document, ranking in zip(held_out, rankings, strict=True)
        for label, score in ranking
    ]
    scores, truth = np.array(sorted(pairs, key=lambda pair: -pair[0])).T
    wanted = sum(len(each.labels) for each in held_out)
    f1 = 2 * np.cumsum(truth) / (np.arange(1, len(truth) + 1) + wanted)
    cuts = np.flatnonzero(np.diff(scores))
    best = cuts[f1[cuts].argmax()]
    return round(float(f1[best]), 4), float(scores[best : best + 2].mean())


def main() -> None:
    for corpus in sys.argv[1:] or peers.PEERS:
        part = corpus + harness.TUNING
        for kind in peers.PEERS[corpus]:
            tried = [(*best_cut(kind(part, **each), part), each) for each in kind.candidates]
            print(corpus, kind.name, *tried, sep="\n  ", flush=True)
            _, threshold, settings = max(tried, key=lambda each: each[0])
            tuned = json.loads(peers.TUNED.read_text())
            tuned.setdefault(corpus, {})[kind.name] = {"settings": settings, "threshold": threshold}
            peers.TUNED.write_text(json.dumps(tuned, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
