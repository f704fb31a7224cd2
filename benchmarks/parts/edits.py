"""How soon an edit is durable and visible, and what many edits do to a model."""

import random
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks.harness import RESULTS, Figure, copied, documents, micro_f1, model_path, seconds
from lucene_mles import Categorizer, Document
from lucene_mles.rules.rule_set import Rule

MOST_MILLISECONDS = {"reuters": 250, "tibkat": 2000}
TIMED_EDITS = {"reuters": 40, "tibkat": 8}
MANY_EDITS = 1000
MOST_GROWTH = 1.25
MOST_F1_LOST = 0.01

Edit = Callable[[Categorizer], None]


def run() -> Iterator[Figure]:
    for corpus in MOST_MILLISECONDS:
        yield from _latencies(corpus)
    yield from _after_many_edits()
    yield from _half_and_half()


def _latencies(corpus: str) -> Iterator[Figure]:
    """From the call until an answer comes from the new commit. Each kind is practised once."""
    chance, text = random.Random(0), documents(corpus, "test")[0].text
    examples = chance.sample(documents(corpus, "test"), TIMED_EDITS[corpus] + 1)
    kinds = {"correction": map(_correction, examples), "rule change": map(_rule_change, examples)}
    with copied(corpus) as path, Categorizer.open(path) as model, Categorizer.open(path) as other:
        for kind, edits in kinds.items():
            here, there = [], []
            for edit in edits:
                here.append(seconds(partial(edit, model)) + seconds(partial(model.classify, text)))
                there.append(here[-1] + seconds(partial(other.classify, text)))
                assert other.rules == model.rules
                assert other.commit.changes == model.commit.changes
            for where, times in (("by the writer", here), ("by a second reader", there)):
                for name, summary in (("median", statistics.median), ("worst", max)):
                    yield Figure(
                        f"{corpus}: {kind} seen {where}, {name} ms",
                        1000 * summary(times[1:]),
                        at_most=MOST_MILLISECONDS[corpus],
                    )


def _after_many_edits() -> Iterator[Figure]:
    """Changed rules; then new, relabelled and unlearned examples. Each is a commit of its own."""
    chance, test = random.Random(0), documents("reuters", "test")
    labelled = [each for each in documents("reuters", "train") if each.labels]
    with copied("reuters") as path, Categorizer.open(path) as model:
        for each in chance.sample(labelled, MANY_EDITS // 10):
            _rule_change(each)(model)
        pairs = zip(
            chance.sample(test, MANY_EDITS), chance.sample(labelled, MANY_EDITS), strict=True
        )
        for new, old in pairs:
            relabelled = Document(old.id, old.contents, new.labels, old.title)
            edits = [_correction(new), _correction(relabelled), _forgetting(old)]
            chance.choices(edits, [4, 3, 2])[0](model)
        examples = [model.commit.document(at) for at in model.commit.examples.slots.values()]
        with Categorizer.train(path.with_name("fresh"), examples) as fresh:
            fresh.set_rules(model.rules.only(fresh.commit.numbers))
            kept = model.info().bytes / fresh.info().bytes
            ratios = {
                "size on disk": _own_bytes(model) / _own_bytes(fresh),
                "time to categorise": _time_ratio(model, fresh, [each.text for each in test]),
            }
    yield Figure("reuters: size with kept versions, over a fresh model's", kept, at_most=2)
    for name, ratio in ratios.items():
        name = f"reuters: {name} after {MANY_EDITS:,} corrections, over a fresh model's"
        yield Figure(name, ratio, at_most=MOST_GROWTH)


def _half_and_half() -> Iterator[Figure]:
    train, test = documents("reuters", "train"), documents("reuters", "test")
    with Categorizer.open(model_path("reuters")) as whole:
        expected = micro_f1(whole, test)
    with (
        tempfile.TemporaryDirectory(dir=RESULTS) as folder,
        Categorizer.train(folder, train[: len(train) // 2]) as model,
    ):
        model.learn(train[len(train) // 2 :])
        found = micro_f1(model, test)
    yield Figure("reuters: micro-F1, trained on all", expected)
    name = "reuters: micro-F1, trained on half and taught the rest"
    yield Figure(name, found, at_least=round(expected - MOST_F1_LOST, 4))


def _correction(document: Document) -> Edit:
    return lambda model: model.learn([document])


def _forgetting(document: Document) -> Edit:
    return lambda model: model.unlearn([document.id])


def _rule_change(document: Document) -> Edit:
    """The document's longest words become the rule of one of its categories."""
    words = sorted(filter(str.isalpha, dict.fromkeys(document.text.split())), key=len)
    rule = Rule(relevant=tuple(words[-3:]), note=document.id)

    def edit(model: Categorizer) -> None:
        known = model.commit.numbers
        model.set_rule(next(id for id in (*document.labels, *known) if id in known), rule)

    return edit


def _own_bytes(model: Categorizer) -> int:
    return sum(file.stat().st_size for file in model.files().values())


def _time_ratio(model: Categorizer, other: Categorizer, texts: Sequence[str]) -> float:
    """Of their best rounds, taken in turn."""
    rounds = [[seconds(partial(m.classify_batch, texts)) for m in (model, other)] for _ in range(9)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return ours / theirs
