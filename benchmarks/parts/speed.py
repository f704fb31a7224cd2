"""The default method's speed beside the peers, as ratios within one run."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import median

from benchmarks import generated, harness, peers
from benchmarks.harness import Figure, first_seen, median_seconds, seconds

MLES = Path(sys.executable).with_name("mles")
# The quickest of its sound settings: no word pairs, and few dimensions.
QUICK_FASTTEXT = {"loss": "ova", "lr": 0.5, "dim": 50}
ROUNDS = 5
BULK = 100_000


def run() -> Iterator[Figure]:
    for corpus in ("reuters", "debtags", "wikispeedia", "banking77"):
        tuned = json.loads(peers.TUNED.read_text())[corpus]["fastText"]["settings"]
        fasttexts = {}
        for name, settings in (("tuned fastText", tuned), ("quick fastText", QUICK_FASTTEXT)):
            # Its speed does not depend on the epochs.
            fasttexts[name] = peers.FastText(corpus, **settings | {"epoch": 10})
            fasttexts[name].threshold = 0.4
        yield from _batches(corpus, fasttexts)
        if corpus in ("reuters", "banking77"):
            yield from _single_texts(corpus, fasttexts["tuned fastText"])
    yield from _tibkat()
    yield from _command_line()


def _batches(corpus: str, fasttexts: dict[str, peers.FastText]) -> Iterator[Figure]:
    """We are given raw text whose words we have not seen, and fastText text that is cleaned."""
    texts = harness.texts(corpus)[: 1000 if corpus == "wikispeedia" else None]
    cleaned = list(map(fasttexts["tuned fastText"].clean, texts))

    def ours(threads: int) -> float:
        return first_seen(corpus, lambda model: model.classify_batch(texts, threads=threads))

    work = {
        "one thread": lambda: ours(1),
        "two threads": lambda: ours(2),
    }
    for name, peer in fasttexts.items():
        work[name] = lambda peer=peer: seconds(lambda: peer.assign_cleaned(cleaned))
    if corpus == "reuters":
        for kind in (peers.NapkinXC, peers.ScikitLearn):
            peer = peers.trained(kind, corpus)[0]
            work[peer.name] = lambda peer=peer: seconds(lambda: peer.assign(texts))
    rounds = [{name: timed() for name, timed in work.items()} for _ in range(ROUNDS)]
    rates = {name: len(texts) / median(each[name] for each in rounds) for name in work}
    for name, rate in rates.items():
        yield Figure(f"{corpus} batch, {name}: documents/s", rate)
    for (name, bound), peer in product({"one thread": 1.5, "two threads": 2.5}.items(), fasttexts):
        yield Figure(f"{corpus} batch, {name}: times {peer}", rates[name] / rates[peer], bound)


def _single_texts(corpus: str, fasttext: peers.FastText) -> Iterator[Figure]:
    texts, rounds = harness.texts(corpus), []
    for _ in range(ROUNDS):
        with harness.warmed(corpus) as model:
            first, again = (median_seconds(model.classify, texts) for _ in range(2))
        rounds.append((first, again, median_seconds(lambda text: fasttext.assign([text]), texts)))
    first, again, theirs = map(median, zip(*rounds, strict=True))
    yield Figure(f"{corpus}, one text: median us", 1e6 * first)
    yield Figure(f"{corpus}, one text, words seen before: median us", 1e6 * again)
    yield Figure(f"{corpus}, one text, fastText with its cleaning: median us", 1e6 * theirs)
    yield Figure(f"{corpus}, one text: times fastText", theirs / first, 1)


def _tibkat() -> Iterator[Figure]:
    """Both give their five best, on all cores."""
    texts, (napkin, _) = harness.texts("tibkat"), peers.trained(peers.NapkinXC, "tibkat")
    napkin.best(texts[:1], 5)
    theirs = seconds(lambda: napkin.best(texts, 5))
    ours = first_seen("tibkat", lambda model: model.classify_batch(texts, top=5, threads=2))
    yield Figure("tibkat batch, two threads: documents/s", len(texts) / ours)
    yield Figure("tibkat batch, napkinXC: documents/s", len(texts) / theirs)
    yield Figure("tibkat batch: times napkinXC", theirs / ours, 12)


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
