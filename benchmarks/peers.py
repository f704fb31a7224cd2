"""The peers, each trained from raw text and asked about raw text. Annif is in `annif_peer`."""

import re
import tempfile
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import harness
from lucene_mles import Document
from lucene_mles.core.ragged import Rows, offsets
from lucene_mles.decision.hits import HitRows
from lucene_mles.evaluation.measures import Measures, measure

Ranking = Sequence[tuple[str, float]]
DEPTH = 30


class FastText:
    name, threshold = "fastText", 0.3
    _NOT_WORDS = re.compile(r"\W+")

    def __init__(self, documents: Sequence[Document]) -> None:
        import fasttext

        self._labels = sorted({label for each in documents for label in each.labels})
        tags = {label: f"__label__{at}" for at, label in enumerate(self._labels)}
        with tempfile.TemporaryDirectory() as scratch:
            lines = (
                " ".join([*map(tags.get, each.labels), self._clean(each.text)])
                for each in documents
            )
            (file := Path(scratch) / "train.txt").write_text("\n".join(lines), "utf-8")
            # With fewer than 11 threads, this build can stop with "Encountered NaN".
            self._model = fasttext.train_supervised(
                str(file), loss="ova", epoch=50, lr=0.5, dim=100, thread=11, verbose=0
            )

    def assign(self, texts: Sequence[str]) -> object:
        return self._model.predict(list(map(self._clean, texts)), k=-1, threshold=self.threshold)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        tags, scores = self._model.predict(list(map(self._clean, texts)), k=DEPTH)
        names = ([self._labels[int(tag.removeprefix("__label__"))] for tag in row] for row in tags)
        return [list(zip(*row, strict=True)) for row in zip(names, scores, strict=True)]

    def _clean(self, text: str) -> str:
        return self._NOT_WORDS.sub(" ", text.lower())


class ScikitLearn:
    """TF-IDF and LinearSVC, with the weights stacked into one matrix for speed."""

    name, threshold = "scikit-learn", 0.0

    def __init__(self, documents: Sequence[Document]) -> None:
        self._vectorizer, binarizer = TfidfVectorizer(sublinear_tf=True), MultiLabelBinarizer()
        vectors = self._vectorizer.fit_transform(each.text for each in documents)
        truth = binarizer.fit_transform(each.labels for each in documents)
        estimators = OneVsRestClassifier(LinearSVC()).fit(vectors, truth).estimators_
        self._weights = np.column_stack([each.coef_[0] for each in estimators])
        self._biases = np.array([each.intercept_[0] for each in estimators])
        self._labels = binarizer.classes_

    def assign(self, texts: Sequence[str]) -> object:
        return np.nonzero(self._margins(texts) > self.threshold)

    def rank(self, texts: Sequence[str]) -> list[Ranking]:
        return [
            [(self._labels[at], row[at]) for at in np.argsort(-row)[:DEPTH]]
            for row in self._margins(texts)
        ]

    def _margins(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectorizer.transform(texts) @ self._weights + self._biases


class NapkinXC:
    name, threshold = "napkinXC", 0.4

    def __init__(self, documents: Sequence[Document]) -> None:
        from napkinxc.models import PLT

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


@cache
def trained(kind: type, corpus: str) -> tuple[object, float]:
    """The peer, and the seconds that it took to train."""
    documents, start = harness.documents(corpus, "train"), time.perf_counter()
    return kind(documents), time.perf_counter() - start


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
