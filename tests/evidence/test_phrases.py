import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Categorizer, Document
from lucene_mles.evidence import phrases
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.pieces import pieces_of, splitter_for
from tests.evidence.queries import QUERIES, best
from tests.model.corpora import generated


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("phrases"), QUERIES) as model:
        yield model


def trained(path, texts, **settings):
    documents = [
        Document(f"{label}{at}", text, [label])
        for label, own in texts.items()
        for at, text in enumerate(own.split("|"))
    ]
    return Categorizer.train(path, documents, **settings)


@pytest.mark.parametrize(
    ("text", "intent"), [("exchagne", "exchange rate"), ("new adress", "change address")]
)
def test_a_typing_error_finds_its_category(model, text, intent):
    assert best(model, text) == intent


def test_very_many_short_examples_go_without_phrases(model, tmp_path, monkeypatch):
    monkeypatch.setattr(phrases, "MOST_TERMS_IN_ALL", len(QUERIES))
    with Categorizer.train(tmp_path, QUERIES) as large:
        assert model.commit.sources.keys() - large.commit.sources.keys() == {"phrases"}


def test_a_compound_finds_the_category_of_its_part(tmp_path):
    texts = {"rad": "Fahrrad kaufen|neues Fahrrad", "herd": "Kochtopf kaufen|neuer Kochtopf"}
    with trained(tmp_path, texts, language="de") as model:
        assert (best(model, "Fahrradreifen"), best(model, "Kochtopfdeckel")) == ("rad", "herd")


def test_stop_words_and_order_tell_intents_apart(tmp_path):
    texts = {
        "to": "send money to savings|transfer to savings|pay to savings",
        "in": "send money in savings|transfer in savings|pay in savings",
    }
    with trained(tmp_path, texts) as model:
        assert [best(model, f"move it {each} savings") for each in texts] == list(texts)


def test_an_explanation_shows_words_and_phrases_that_add_up(model):
    text = "I lost my crad"
    (explained,) = model.explain(text, "lost card")
    shown = {word.text for word in explained.words}
    assert {"lost", "lost my"} <= shown
    assert all(word.text == text[slice(*word.spans[0])] for word in explained.words)
    parts = [*(word.contribution for word in explained.words), *explained.others.values()]
    assert sum(parts) == pytest.approx(explained.raw, abs=1e-3)


def test_a_model_of_long_texts_goes_without(tmp_path, model):
    assert "phrases" in model.info().evidence
    with Categorizer.train(tmp_path, generated(60, 200, 0)) as long:
        assert "phrases" not in long.info().evidence


def test_a_lesson_adds_its_pieces_for_every_reader(tmp_path):
    with Categorizer.train(tmp_path, QUERIES) as model, Categorizer.open(tmp_path) as reader:
        reader.classify("card")
        model.learn([Document("new", "cryptocurrency conversion", ["exchange rate"])])
        assert best(model, "crypto") == "exchange rate"
        assert reader.classify("crypto", top=4) == model.classify("crypto", top=4)


@given(st.lists(st.text("abcé東 .A", max_size=30), max_size=4))
def test_the_pieces_of_a_batch_are_those_of_lucenes_terms(texts):
    splitter = splitter_for(IndexConfig())
    indptr, keys = splitter.split(texts)
    for row, text in enumerate(texts):
        expected, _ = pieces_of(splitter.analyzer.terms(text))
        assert keys[indptr[row] : indptr[row + 1]].tolist() == expected.tolist()
