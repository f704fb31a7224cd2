"""Fit the blend's starting coefficients, `lucene_mles/decision/typical.json`.

Many small models are trained on samples of the training splits. Each scores documents that it has
not seen, their titles and keywords as queries, and other corpora's titles, which deserve no
category. One logistic model per family is fitted to all of that. With --check, it only compares.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import ENCODER, documents
from lucene_mles import Categorizer, Document
from lucene_mles.core import ragged
from lucene_mles.core.logistic import fit_logistic
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.decision import blend
from lucene_mles.evidence.encoder import runtime
from lucene_mles.evidence.shortlist import Shortlist

CORPORA = "reuters", "wikispeedia", "debtags", "banking77"
SIZES = 0, 0, 0, 12, 20, 30, 50, 100, 200, 400
CATEGORY_COUNTS = 3, 50, 8, 20
NAME_COUNTS = 8, 200, 50
SAMPLE, UNSEEN, OFF_TOPIC = 900, 150, 30
PULL = 0.2


def title(document: Document) -> Document:
    return replace(document, contents=document.contents.partition("\n")[0])


def keyword(document: Document) -> Document:
    """As a query of one word: of the title's words, the one that fills most of the text."""
    words = Counter(re.findall(r"[a-z]{4,}", document.contents.lower()))
    own = re.findall(r"[a-z]{4,}", title(document).contents.lower())
    return replace(document, contents=max(own, key=lambda w: len(w) * words[w], default=""))


def names_of(labels: set[str]) -> Vocabulary:
    """The last step of each id."""
    names = {id: re.sub("[_:-]", " ", id.rpartition("/")[2]) for id in sorted(labels)}
    return Vocabulary({id: Concept(id, {"": name}) for id, name in names.items()})


def scenarios() -> Iterator[tuple[list[Document], Vocabulary | None, list[Document], bool]]:
    """Examples or names to train on, texts to score, and whether the examples lose their labels."""
    samples = {name: random.Random(0).sample(documents(name, "train"), SAMPLE) for name in CORPORA}
    for seed, (name, as_titles, size) in enumerate(product(CORPORA, (False, True), SIZES)):
        chance = random.Random(seed)
        own = chance.sample([each for each in samples[name] if each.labels], 600)
        known = list(dict.fromkeys(label for each in own for label in each.labels))
        most = max(CATEGORY_COUNTS[seed % 4], size // 8) if size else NAME_COUNTS[seed % 3]
        known = set(known[:most])
        own = [replace(each, labels=sorted(known.intersection(each.labels))) for each in own]
        own = [title(each) if as_titles else each for each in own if each.labels]
        size = min(size, len(own) * 2 // 3)
        unseen = own[size : size + UNSEEN]
        others = [each for other in CORPORA if other != name for each in samples[other]]
        queries = [] if as_titles else list(map(title, unseen[::2]))
        queries += map(keyword, unseen[1::2])
        strangers = [replace(title(each), labels=()) for each in chance.sample(others, OFF_TOPIC)]
        vocabulary = names_of(known) if not size or seed % 3 == 0 else None
        yield own[:size], vocabulary, unseen + queries + strangers, False
        if not size:
            yield own[UNSEEN:], vocabulary, unseen + queries + strangers, True


def fit() -> dict[str, dict[str, float]]:
    runtime.CACHED_TEXTS = None
    found, blends = defaultdict(list), {}
    for examples, vocabulary, texts, is_pool in scenarios():
        given = {"unlabelled" if is_pool else "documents": examples}
        with (
            tempfile.TemporaryDirectory() as path,
            Categorizer.train(path, vocab=vocabulary, encoder=ENCODER, **given) as model,
        ):
            commit, batch = model.commit, model.predictor.batch(texts)
        labels = Rows.of_sets(
            [[commit.numbers[id] for id in each.labels if id in commit.numbers] for each in texts]
        )
        shortlist = Shortlist.best(commit.fit.shortlist, commit.statistics.sizes == 0, len(texts))
        optional = [name for name in ("phrases", "encoder") if name in commit.sources]
        for kept in product((False, True), repeat=len(optional)):
            left_out = {name for name, is_kept in zip(optional, kept, strict=True) if not is_kept}
            one = blend.Blend(
                [
                    each
                    for each in commit.sources.values()
                    if each.features and each.name not in left_out
                ]
            )
            one.rests_on_guesses = is_pool
            candidates = one.candidates(batch, shortlist)
            design, _, least = one.regression(candidates.values)
            found[one.family].append((design, ragged.look_up(labels, candidates) > 0))
            blends[one.family] = one.names, least
    fitted = {}
    for family, (names, least) in sorted(blends.items()):
        design, truth = map(np.concatenate, zip(*found[family], strict=True))
        values = fit_logistic(design, truth, np.maximum(np.zeros(len(names)), least), PULL, least)
        fitted[family] = {
            name: round(value, 1) + 0 for name, value in zip(names, values.tolist(), strict=True)
        }
    return fitted


def main() -> int:
    fitted = fit()
    gap = max(
        abs(value - blend.TYPICAL.get(family, {}).get(name, np.inf))
        for family, own in fitted.items()
        for name, value in own.items()
    )
    print(f"The greatest difference from the shipped coefficients is {gap:.1f}.")
    if "--check" in sys.argv:
        return int(gap > 0.35)
    Path(blend.__file__).with_name("typical.json").write_text(json.dumps(fitted, indent=1) + "\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
