"""Small, lopsided, repeated and half-labelled training sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Categorizer, Document
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.core.options import METHODS
from lucene_mles.core.ragged import Rows, span
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.copies import LEAST_OVERLAP, latest_originals, originals
from tests.model.corpora import generated

CASES = Path(__file__).with_name("cases")


def ids(hits):
    return [hit.id for hit in hits]


def blanked(documents):
    return [replace(each, labels=()) for each in documents]


def test_a_dominant_category_is_not_given_to_everything(tmp_path):
    with Categorizer.train(tmp_path, CASES / "majority-label.jsonl") as model:
        for method in METHODS:
            for text in (
                "How is the exchange rate worked out?",
                "Can I see the exchange rate today?",
            ):
                assert ids(model.classify(text, method=method)) == ["rate"]
        assert ids(model.classify("How do I replace my card?")) == ["card"]


def test_cleanly_separable_examples_leave_room_for_plain_texts(tmp_path):
    with Categorizer.train(tmp_path, CASES / "clean-data-threshold.jsonl") as model:
        assert ids(model.classify("my invoice is wrong")) == ["invoice"]
        assert ids(model.classify("I forgot my password")) == ["password"]


@pytest.mark.parametrize("ending", ["", " w2999"])
def test_copies_do_not_flatter_the_figures(tmp_path, ending):
    once = list(generated(300, 30, 1))
    again = [Document(f"{each.id} again", each.contents + ending, each.labels) for each in once]
    with (
        Categorizer.train(tmp_path / "a", once) as single,
        Categorizer.train(tmp_path / "b", once + again) as double,
    ):
        assert double.summary().f1 == pytest.approx(single.summary().f1, abs=0.04)
        assert double.summary().f1 < 0.9


@given(st.lists(st.frozensets(st.integers(0, 11)), min_size=1, max_size=20))
def test_equal_texts_share_an_original_and_unlike_ones_do_not(texts):
    indptr, terms, _ = Rows.of_sets(list(map(sorted, texts)))
    found = originals(TermCounts(indptr, terms, terms, terms > 0))
    for place, text in enumerate(texts):
        assert not text or found[place] == found[texts.index(text)]
        near = [
            other
            for other in texts[:place]
            if len(text & other) >= LEAST_OVERLAP * len(text | other)
        ]
        assert near or found[place] == place


@given(st.lists(st.frozensets(st.integers(0, 11)), min_size=1, max_size=20), st.data())
def test_the_latest_texts_find_their_equals_among_the_earlier(texts, data):
    start = data.draw(st.integers(0, len(texts) - 1))
    indptr, terms, _ = Rows.of_sets(list(map(sorted, texts)))
    counts = TermCounts(indptr, terms, terms, terms > 0)
    found = latest_originals(span(counts, 0, start), span(counts, start, len(texts)))
    for place, original in zip(range(start, len(texts)), found, strict=True):
        assert original <= (texts.index(texts[place]) if texts[place] else place)
        assert original == place or texts[original] & texts[place]


def test_documents_not_labelled_yet_are_set_aside(tmp_path, mles):
    documents, test = list(generated(1000, 40, 1)), list(generated(300, 40, 2))
    mixed = documents[:60] + blanked(documents[60:])
    with (
        Categorizer.train(tmp_path / "a", documents[:60]) as alone,
        Categorizer.train(tmp_path / "b", mixed) as model,
    ):
        assert (model.info().examples, model.summary().set_aside) == (60, 940)
        assert (
            model.evaluate(test).measures.micro.f1 >= alone.evaluate(test).measures.micro.f1 - 0.01
        )
        with pytest.raises(InputError, match="no_label='nowhere'"):
            alone.learn(mixed[60:])
        assert len(alone.learn(mixed[60:], no_label="nowhere").ids) == 940
        alone.refit()
        assert alone.summary().of_no_category == 940


def test_documents_that_belong_nowhere_are_examples(tmp_path):
    documents = [
        replace(each, labels=set(each.labels) & {"c1", "c2"}) for each in generated(600, 40, 1)
    ]
    with Categorizer.train(tmp_path, documents) as model:
        assert model.summary().of_no_category == sum(not each.labels for each in documents) > 300


def test_a_single_category_among_its_like_is_asked_about(tmp_path):
    documents = blanked(generated(300, 40, 1))
    documents[:40] = [replace(each, labels=["chosen"]) for each in documents[:40]]
    with pytest.raises(InputError, match="no_label='unlabelled'"):
        Categorizer.train(tmp_path, documents)


def test_a_category_on_every_example_has_no_figures_and_does_not_tag_everything(tmp_path):
    own = [replace(each, labels=["c3"]) for each in generated(900, 60, 1) if each.labels == ["c3"]]
    others = [each for each in generated(200, 60, 2) if "c3" not in each.labels]
    with Categorizer.train(tmp_path, own) as model:
        assert (model.categories()[0].precision, model.summary().on_every_example) == (None, ["c3"])
        assert np.mean([bool(hits) for hits in model.classify_batch(others)]) < 0.25
        assert all(model.classify_batch(own))


def test_training_says_what_it_learned(tmp_path, mles):
    said = mles("train", tmp_path / "a", SAMPLE / "news.tsv").err
    assert "6 categories from 60 examples" in said
    assert "Cross-validated micro-F1: 0." in said
    said = mles("train", tmp_path / "b", CASES / "duplicate-texts.csv").err
    assert "repeated with other labels" in said
    assert "Too small to judge" in said
    said = mles("train", tmp_path / "c", "--vocab", SAMPLE / "vocabulary.csv").err
    assert "known by their names" in said
    assert "0 examples" not in said
