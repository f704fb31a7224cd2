"""A source of evidence is one class and one line that registers it."""

from typing import Self

import numpy as np
import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.documents import text_of
from lucene_mles.core.packing import unpack
from lucene_mles.core.records import Record
from lucene_mles.errors import ModelError
from lucene_mles.evidence.registry import SOURCES
from lucene_mles.evidence.source import Contributions, Feature, Measure, Source


class Ending(Source):
    """The share of a category's examples that end in the text's last character."""

    name = "ending"
    features = (Feature("share", Measure.SCORE, by_rarity=False),)

    def __init__(self, statistics, shares):
        super().__init__(statistics)
        self.shares = shares

    @classmethod
    def fit(cls, training) -> Self:
        counts = np.zeros((128, training.statistics.categories), np.float32)
        for slot, text in enumerate(training.examples.texts):
            counts[_ending(text), training.labels.row(slot)[0]] += 1
        return cls(training.statistics, counts / counts.sum(axis=0).clip(1))

    def scores(self, batch):
        return self.shares[[_ending(text) for text in batch.texts]]

    def contributions(self, text, category):
        return Contributions({}, {"its ending": float(self.scores(text)[0, category])})

    def records(self, stored):
        if stored is not self:
            yield Record("shares", 0, self.shares)

    @classmethod
    def read(cls, training, bodies, before):
        return cls(training.statistics, unpack(bodies["shares"][0], np.ndarray))


def _ending(text):
    return ord(text_of(text)[-1:] or " ") % 128


# The words are the same in both categories, and Lucene drops the punctuation.
WORDS = ["wheat", "oil", "rain", "bank", "ship", "goal", "corn", "gas", "port", "rate"]
EXAMPLES = [
    Document(f"{label} {first} {second}", f"{first} {second} today{mark}", [label])
    for label, mark in (("question", "?"), ("cry", "!"))
    for first in WORDS
    for second in WORDS
]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setitem(SOURCES, Ending.name, Ending)
    Categorizer.train(tmp_path / "model", EXAMPLES).close()
    return tmp_path / "model"


def test_it_is_trained_stored_and_blended(path, mles):
    with Categorizer.open(path) as model:
        for text, label in (("wheat port?", "question"), ("wheat port!", "cry")):
            assert [hit.id for hit in model.classify(text)] == [label]
        assert all(each.f1 > 0.95 for each in model.categories())
    assert "its ending +" in mles("classify", path, "wheat port?", "--explain").out


def test_it_is_explained(path):
    with Categorizer.open(path) as model:
        (why,) = model.explain("wheat port?")
        (why_not,) = model.explain("wheat port?", "cry")
        assert why.others["its ending"] > 3
        assert why_not.others["its ending"] == 0
        assert why.raw == pytest.approx(model.raw_scores("wheat port?")["question"], abs=1e-4)


def test_it_is_edited_and_another_reader_follows(path):
    with Categorizer.open(path) as model, Categorizer.open(path) as reader:
        model.learn([Document(word, f"{word} oil today.", ["statement"]) for word in WORDS[:3]])
        assert reader.explain("wheat port.", "statement")[0].others["its ending"] > 3


def test_a_release_without_it_refuses_the_model(path, monkeypatch):
    monkeypatch.delitem(SOURCES, Ending.name)
    with pytest.raises(ModelError, match='source of evidence "ending"'):
        Categorizer.open(path)
