"""The default method's speed beside the peers, as ratios within one run."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks import generated, harness, peers
from benchmarks.harness import Figure, first_seen, median_seconds, seconds

MLES = Path(sys.executable).with_name("mles")
ROUNDS = 7
BULK = 100_000


def run() -> Iterator[Figure]:
    yield from _reuters()
    yield from _tibkat()
    yield from _command_line()


def _reuters() -> Iterator[Figure]:
    texts = harness.texts("reuters")
    fasttext, napkin, scikit = (
        peers.trained(kind, "reuters")[0]
        for kind in (peers.FastText, peers.NapkinXC, peers.ScikitLearn)
    )
    work = {
        "blend, one thread": lambda: first_seen(
            "reuters", lambda model: model.classify_batch(texts)
        ),
        "blend, two threads": lambda: first_seen(
            "reuters", lambda model: model.classify_batch(texts, threads=2)
        ),
        "knn, one thread": lambda: first_seen(
            "reuters", lambda model: model.classify_batch(texts, method="knn")
        ),
        **{
            peer.name: lambda peer=peer: seconds(lambda: peer.assign(texts))
            for peer in (fasttext, napkin, scikit)
        },
    }
    rounds = [{name: timed() for name, timed in work.items()} for _ in range(ROUNDS)]
    rates = {name: len(texts) / median(each[name] for each in rounds) for name in work}
    for name, rate in rates.items():
        yield Figure(f"reuters batch, {name}: documents/s", rate)
    for name, bound in (
        ("blend, one thread", 2),
        ("blend, two threads", 3.5),
        ("knn, one thread", 2),
    ):
        yield Figure(
            f"reuters batch, {name}: times fastText", rates[name] / rates["fastText"], bound
        )
    with harness.warmed("reuters") as model:
        first = median_seconds(model.classify, texts)
        again = median_seconds(model.classify, texts)
        warm = median(seconds(lambda: model.classify_batch(texts)) for _ in range(ROUNDS))
    yield Figure(
        "reuters batch, blend, one thread, words seen before: documents/s", len(texts) / warm
    )
    yield Figure("one story, blend: median us", 1e6 * first)
    yield Figure("one story, blend, words seen before: median us", 1e6 * again)
    for peer in (fasttext, scikit, napkin):
        theirs = median_seconds(lambda text, peer=peer: peer.assign([text]), texts)
        yield Figure(f"one story, {peer.name}: median us", 1e6 * theirs)
    yield Figure("one story, blend: times napkinXC", theirs / first, 10)


def _tibkat() -> Iterator[Figure]:
    """Both give their five best, on all cores."""
    texts, (napkin, _) = harness.texts("tibkat"), peers.trained(peers.NapkinXC, "tibkat")
    napkin.best(texts[:1], 5)
    theirs = seconds(lambda: napkin.best(texts, 5))
    ours = first_seen("tibkat", lambda model: model.classify_batch(texts, top=5, threads=2))
    yield Figure("tibkat batch, blend, two threads: documents/s", len(texts) / ours)
    yield Figure("tibkat batch, napkinXC: documents/s", len(texts) / theirs)
    yield Figure("tibkat batch: times napkinXC", theirs / ours, 5)


def _command_line() -> Iterator[Figure]:
    path = harness.model_path("reuters")

    def command(*arguments: object, times: int = 3) -> float:
        line = [MLES, *map(str, arguments)]
        return median_seconds(
            lambda _: subprocess.run(line, stdout=subprocess.DEVNULL, check=True), range(times)
        )

    yield Figure("mles --help: s", command("--help"), at_most=0.3)
    yield Figure(
        "mles classify TEXT: s",
        start := command("classify", path, "wheat exports rose"),
        at_most=2.5,
    )
    texts = list(generated.with_new_words(harness.texts("reuters"), BULK))
    with tempfile.TemporaryDirectory() as scratch:
        lines = (json.dumps({"id": str(at), "contents": text}) for at, text in enumerate(texts))
        (file := Path(scratch) / "stories.jsonl").write_text("\n".join(lines))
        bulk = command("classify", path, "--input", file, "--json", "--threads", 1) - start
    library = median(
        first_seen("reuters", lambda model: model.classify_batch(texts)) for _ in range(3)
    )
    yield Figure("mles classify --input, 100,000 stories, one thread: documents/s", BULK / bulk)
    yield Figure("mles classify --input: time over classify_batch's", bulk / library, at_most=2)
