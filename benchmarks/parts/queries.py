"""Short texts, few examples and names alone: with and without an encoder and unlabelled text."""

import random
from collections import Counter
from collections.abc import Iterator
from statistics import mean

from benchmarks import harness
from benchmarks.harness import ENCODER, Figure, documents, seconds, trained
from benchmarks.typical import names_of
from lucene_mles import Categorizer, Document
from lucene_mles.evidence.encoder.runtime import identify, runtime_of

SEEDS = 3
OTHERS = "reuters", "wikispeedia", "debtags"
HELD_OUT_CATEGORIES = 15


def run() -> Iterator[Figure]:
    yield from _banking()
    yield from _held_out_categories()
    yield from _long_texts()


def _banking() -> Iterator[Figure]:
    train, test = documents("banking77", "train"), documents("banking77", "test")
    names, pool = harness.DATA / "banking77" / "vocab.tsv", [each.text for each in train]
    targets = {None: (0.912, 0.73, None, None), ENCODER: (0.935, 0.85, 0.62, 0.68)}
    for encoder, (whole, ten, alone, pooled) in targets.items():
        name = f"banking77, {'encoder' if encoder else 'default'}"
        with trained(train, encoder=encoder) as model:
            if encoder:
                yield from _encoder_speed(model, [each.text for each in test])
            yield Figure(f"{name}, all examples: P@1", _p_at_1(model, test), whole)
            yield Figure(f"{name}: queries with a right tag", _tagged(model, test, rightly=True))
            yield Figure(
                f"{name}: other corpora's titles tagged", _tagged(model, _titles()), None, 0.15
            )
        found = []
        for seed in range(SEEDS):
            with trained(_each(train, 10, seed), encoder=encoder) as model:
                found.append(_p_at_1(model, test))
        yield Figure(f"{name}, 10 each, mean of {SEEDS} samples: P@1", mean(found), ten)
        for case, unlabelled, bound in (("names", (), alone), ("names, unlabelled", pool, pooled)):
            with trained(vocab=names, encoder=encoder, unlabelled=unlabelled) as model:
                yield Figure(f"{name}, {case}: P@1", _p_at_1(model, test), bound)
    for corpus in OTHERS:
        with Categorizer.open(harness.model_path(corpus)) as model:
            yield Figure(f"{corpus}: Banking77's queries tagged", _tagged(model, test), None, 0.15)


def _encoder_speed(model: Categorizer, texts: list[str]) -> Iterator[Figure]:
    runtime = runtime_of(identify(ENCODER))
    model.classify_batch([each.text for each in documents("banking77", "train")[:200]])
    ours = seconds(lambda: model.classify_batch(texts))
    runtime.encode.cache_clear()
    each = seconds(lambda: list(map(runtime.encode, texts)))
    yield Figure("banking77, encoder, one thread: queries/s", len(texts) / ours)
    yield Figure(
        "banking77, encoder: share encoded in cross-validation", model.info().encoder.share_encoded
    )
    yield Figure("banking77, encoder: times encoding each query", each / ours, 3)


def _held_out_categories() -> Iterator[Figure]:
    train, test = documents("banking77", "train"), documents("banking77", "test")
    labels = sorted({each.labels[0] for each in train})
    held = set(random.Random(0).sample(labels, HELD_OUT_CATEGORIES))
    for encoder in (None, ENCODER):
        with trained(
            [each for each in train if each.labels[0] not in held], encoder=encoder
        ) as model:
            share = _tagged(model, [each for each in test if each.labels[0] in held])
        yield Figure(
            f"banking77, {'encoder' if encoder else 'default'}: unseen intents tagged", share
        )


def _long_texts() -> Iterator[Figure]:
    train, test = documents("wikispeedia", "train"), documents("wikispeedia", "test")
    names = names_of({label for each in (*train, *test) for label in each.labels})
    for case, settings, bound in (
        ("encoder, all examples", {"documents": train, "encoder": ENCODER}, 0.675),
        ("default, names", {"vocab": names}, None),
        ("encoder, names", {"vocab": names, "encoder": ENCODER}, 0.49),
    ):
        with trained(**settings) as model:
            yield Figure(f"wikispeedia, {case}: P@1", _p_at_1(model, test), bound)
    with trained(documents("reuters", "train"), encoder=ENCODER) as model:
        measures = model.evaluate(documents("reuters", "test"), threads=2).measures
        yield Figure("reuters, encoder: micro-F1", measures.micro.f1, 0.893)
        yield Figure("reuters, encoder: share encoded", model.info().encoder.share_encoded)


def _each(train: list[Document], count: int, seed: int) -> list[Document]:
    taken, chosen = Counter(), []
    for each in random.Random(seed).sample(train, len(train)):
        taken[each.labels[0]] += 1
        chosen += [each] * (taken[each.labels[0]] <= count)
    return chosen


def _titles() -> list[Document]:
    texts = (
        text for corpus in OTHERS for text in random.Random(0).sample(harness.texts(corpus), 500)
    )
    return [Document("", text.partition("\n")[0]) for text in texts]


def _p_at_1(model: Categorizer, test: list[Document]) -> float:
    return model.evaluate(test, threads=2).measures.p_at_1


def _tagged(model: Categorizer, test: list[Document], *, rightly: bool = False) -> float:
    results = model.classify_batch([each.text for each in test], threads=2)
    return mean(
        any(not rightly or hit.id in each.labels for hit in hits)
        for each, hits in zip(test, results, strict=True)
    )
