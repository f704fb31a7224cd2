"""What ten times the documents, categories, rules or text length costs, on generated corpora."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import generated, harness
from benchmarks.harness import Figure, seconds
from lucene_mles import Categorizer, Rule, RuleSet

BASE = {"count": 10_000, "categories": 100, "words_per_document": 50}
TESTED = 10_000


def run() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _cost(folder / "warm", BASE | {"count": 2000})
        base = _cost(folder / "base", BASE)
        for key, name in (
            ("count", "documents"),
            ("categories", "categories"),
            ("words_per_document", "text length"),
        ):
            larger = _cost(folder / key, BASE | {key: 10 * BASE[key]})
            yield Figure(
                f"ten times the {name}: times the training time", larger[0] / base[0], at_most=12
            )
            yield Figure(
                f"ten times the {name}: times the categorising time",
                larger[1] / base[1],
                at_most=12,
            )
        few, many = (_rule_cost(folder / "categories", count) for count in (100, 1000))
        yield Figure(
            "ten times the rules: times the time to set them", many[0] / few[0], at_most=12
        )
        yield Figure(
            "ten times the rules: times the categorising time", many[1] / few[1], at_most=12
        )
        taken, megabytes = harness.isolated(_million, folder / "million")
        yield Figure("training on a million short documents: s", taken)
        yield Figure("training on a million short documents: MB", megabytes, at_most=4000)
        early, late = harness.isolated(_endless, folder / "base")
        yield Figure(
            "peak memory after 10 million new words, over that after 2 million",
            late / early,
            at_most=1.25,
        )


def _cost(path: Path, shape: dict) -> tuple[float, float]:
    """Seconds to train, and to categorise as many new documents."""
    documents = list(generated.documents(**shape))
    training = seconds(lambda: Categorizer.train(path, documents).close())
    return training, _categorising(path, list(generated.documents(**shape, seed=1)))


def _categorising(path: Path, documents: list) -> float:
    with Categorizer.open(path) as model:
        model.classify("warm")
        return seconds(lambda: model.classify_batch(documents))


def _rule_cost(path: Path, count: int) -> tuple[float, float]:
    documents = list(generated.documents(TESTED, 1000, 50, seed=2))
    with Categorizer.open(path) as model:
        model.set_rules(RuleSet())
        ids = sorted(model.commit.numbers)[:count]
        rules = RuleSet(
            {
                id: Rule(relevant=tuple(each.contents.split()[:6]))
                for id, each in zip(ids, documents, strict=False)
            }
        )
        setting = seconds(lambda: model.set_rules(rules))
    return setting, _categorising(path, documents)


def _million(path: Path) -> tuple[float, float]:
    taken = seconds(
        lambda: Categorizer.train(path, generated.documents(1_000_000, 100, 20)).close()
    )
    return taken, harness.peak_megabytes()


def _endless(path: Path) -> list[float]:
    peaks = []
    with Categorizer.open(path) as model:
        for batch in range(100):
            model.classify_batch(
                " ".join(f"n{batch}x{text}x{word}" for word in range(100)) for text in range(1000)
            )
            peaks.append(harness.peak_megabytes())
    return [peaks[19], peaks[-1]]
