"""The peers, with the settings and thresholds that `benchmarks.tuning` chose on training data."""

import json
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import annif_peer, harness
from lucene_mles import Document
from lucene_mles.core.ragged import Rows, offsets
from lucene_mles.decision.hits import HitRows
from lucene_mles.evaluation.measures import Measures, measure
from lucene_mles.evidence.encoder.runtime import identify, runtime_of

Ranking = Sequence[tuple[str, float]]
DEPTH = 30
TUNED = Path(__file__).with_name("tuned.json")


class Peer:
    """It is made from a corpus's name and one of its `candidates` for settings."""

    name: ClassVar[str]
    candidates: ClassVar[tuple[dict[str, Any], ...]] = ({},)
    threshold = 0.0

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        raise NotImplementedError


class FastText(Peer):
    name = "fastText"
    # An epoch of a small corpus is few updates, so the epochs are for 10,000 documents.
    candidates = (
        {"loss": "ova", "epoch": 50, "lr": 0.5, "dim": 100},
        {"loss": "ova", "epoch": 50, "lr": 1.0, "dim": 50, "wordNgrams": 2, "bucket": 500_000},
        {"loss": "softmax", "epoch": 50, "lr": 1.0, "dim": 50},
    )
    _NOT_WORDS = re.compile(r"\W+")

    def __init__(self, corpus: str, epoch: int, **settings: Any) -> None:
        import fasttext

        documents = harness.documents(corpus, "train")
        epoch = int(epoch * min(max(10_000 / len(documents), 1), 4))
        self._labels = sorted({label for each in documents for label in each.labels})
        tags = {label: f"__label__{at}" for at, label in enumerate(self._labels)}
        with tempfile.TemporaryDirectory() as scratch:
            lines = (
                " ".join([*map(tags.get, each.labels), self.clean(each.text)]) for each in documents
            )
            (file := Path(scratch) / "train.txt").write_text("\n".join(lines), "utf-8")
            # With fewer than 11 threads, this build can stop with "Encountered NaN".
            self._model = fasttext.train_supervised(
                str(file), epoch=epoch, thread=11, verbose=0, **settings
            )

    def clean(self, text: str) -> str:
        return self._NOT_WORDS.sub(" ", text.lower())

    def assign_cleaned(self, texts: list[str]) -> object:
        return self._model.predict(texts, k=-1, threshold=self.threshold)

    def assign(self, texts: Sequence[str]) -> object:
        return self.assign_cleaned(list(map(self.clean, texts)))

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        tags, scores = self._model.predict(list(map(self.clean, texts)), k=DEPTH)
        names = ([self._labels[int(tag.removeprefix("__label__"))] for tag in row] for row in tags)
        return [list(zip(*row, strict=True)) for row in zip(names, scores, strict=True)]


class ScikitLearn(Peer):
    """TF-IDF and LinearSVC, with the weights stacked into one matrix for speed."""

    name = "scikit-learn"
    candidates = ({}, {"ngram_range": (1, 2), "min_df": 2})

    def __init__(self, corpus: str, ngram_range: Sequence[int] = (1, 1), min_df: int = 1) -> None:
        self._vectorizer = TfidfVectorizer(
            sublinear_tf=True, ngram_range=tuple(ngram_range), min_df=min_df
        )
        self._fit(corpus, self._vectorizer.fit_transform)

    def assign(self, texts: Sequence[str]) -> object:
        return np.nonzero(self._margins(texts) > self.threshold)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        return [
            [(self._labels[at], row[at]) for at in np.argsort(-row)[:DEPTH]]
            for row in self._margins(texts)
        ]

    def _fit(self, corpus: str, vectors_of: Callable[[list[str]], Any]) -> None:
        documents, binarizer = harness.documents(corpus, "train"), MultiLabelBinarizer()
        vectors = vectors_of([each.text for each in documents])
        truth = binarizer.fit_transform(each.labels for each in documents)
        estimators = OneVsRestClassifier(LinearSVC()).fit(vectors, truth).estimators_
        self._weights = np.column_stack([each.coef_[0] for each in estimators])
        self._biases = np.array([each.intercept_[0] for each in estimators])
        self._labels = binarizer.classes_

    def _vectors(self, texts: Sequence[str]) -> Any:
        return self._vectorizer.transform(texts)

    def _margins(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectors(texts) @ self._weights + self._biases


class EncoderSvm(ScikitLearn):
    """The same SVM on an encoder's vectors. Texts of equal length are encoded together."""

    name = "MiniLM + SVM"
    candidates = ({},)

    def __init__(self, corpus: str) -> None:
        self._runtime = runtime_of(identify(harness.ENCODER))
        self._fit(corpus, self._vectors)

    def _vectors(self, texts: Sequence[str]) -> np.ndarray:
        vectors, by_length = np.empty((len(texts), self._runtime.dimensions)), defaultdict(list)
        tokens = list(map(self._runtime.tokens, texts))
        for row, each in enumerate(tokens):
            by_length[len(each.ids)].append(row)
        for rows in by_length.values():
            for start in range(0, len(rows), 32):
                some = rows[start : start + 32]
                vectors[some] = self._runtime.run([tokens[row] for row in some])
        return vectors


class NapkinXC(Peer):
    name = "napkinXC"

    def __init__(self, corpus: str) -> None:
        from napkinxc.models import PLT

        documents = harness.documents(corpus, "train")
        self._labels = sorted({label for each in documents for label in each.labels})
        numbers = {label: at for at, label in enumerate(self._labels)}
        self._vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
        self._scratch = tempfile.TemporaryDirectory()
        self._model = PLT(self._scratch.name)
        vectors = self._vectorizer.fit_transform(each.text for each in documents)
        self._model.fit(vectors, [[numbers[label] for label in each.labels] for each in documents])

    def assign(self, texts: Sequence[str]) -> object:
        return self._model.predict_proba(
            self._vectorizer.transform(texts), threshold=self.threshold
        )

    def best(self, texts: Sequence[str], count: int) -> list:
        return self._model.predict_proba(self._vectorizer.transform(texts), top_k=count)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        return [[(self._labels[at], score) for at, score in row] for row in self.best(texts, DEPTH)]


class Annif(Peer):
    name = "Annif"

    def __init__(self, corpus: str) -> None:
        self._corpus = corpus
        annif_peer.train(corpus)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        return list(annif_peer.suggest(self._corpus, texts, DEPTH))


# At TIBKAT's size, one classifier or output per category is out of reach.
PEERS = {
    **dict.fromkeys(
        ("reuters", "wikispeedia", "debtags"), (FastText, ScikitLearn, NapkinXC, Annif)
    ),
    "banking77": (FastText, ScikitLearn, NapkinXC, EncoderSvm),
    "tibkat": (NapkinXC, Annif),
}


@cache
def trained(kind: type, corpus: str) -> tuple[Any, float]:
    """The peer, and the seconds that it took to train."""
    tuned = json.loads(TUNED.read_text())[corpus][kind.name]
    harness.documents(corpus, "train")
    start, peer = time.perf_counter(), kind(corpus, **tuned["settings"])
    peer.threshold = tuned["threshold"]
    return peer, time.perf_counter() - start


def measure_rankings(
    rankings: Sequence[Ranking], threshold: float, documents: Sequence[Document]
) -> Measures:
    """With the product's own measures, so that every figure means the same."""
    numbers: dict[str, int] = {}

    def number(label: str) -> int:
        return numbers.setdefault(label, len(numbers))

    truth = Rows.of_sets([list(map(number, each.labels)) for each in documents])
    categories = np.array([number(label) for row in rankings for label, _ in row], np.int32)
    scores = np.array([score for row in rankings for _, score in row], float)
    hits = HitRows(offsets(list(map(len, rankings))), categories, scores, scores > threshold)
    return measure(hits, truth, len(numbers))
