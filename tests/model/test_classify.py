import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Categorizer, Document, MlesError, Rule, RuleSet
from lucene_mles.core.options import METHODS
from lucene_mles.evidence import method as method_module

every_method = pytest.mark.parametrize("method", METHODS)
GRAIN = "Farmers expect a large wheat harvest and cheaper grain"


def ids(hits):
    return [hit.id for hit in hits]


@every_method
def test_a_text_gets_its_category_and_top_ranks_the_rest(news_model, method):
    assert ids(news_model.classify(GRAIN, method=method)) == ["farming"]
    top = news_model.classify(GRAIN, method=method, top=3)
    assert [hit.assigned for hit in top] == [True, False, False]
    assert len(news_model.classify(GRAIN, method=method, top=10**12)) == 6


@every_method
@pytest.mark.parametrize("text", ["", " \n", "the of and", "zzyzx qwfp"])
def test_a_text_with_no_known_word_gets_nothing(news_model, method, text):
    assert news_model.classify(text, method=method, top=3) == []


@pytest.mark.parametrize("method", ["blend", "knn"])
def test_off_topic_text_gets_no_category(news_model, method):
    text = "My aunt spent a week knitting woollen socks, scarves and mittens for her seven nephews"
    assert news_model.classify(text, method=method, top=1)
    assert not news_model.classify(text, method=method)


def test_a_query_and_a_book_both_work(news, news_model):
    assert ids(news_model.classify("crude oil output")) == ["energy"]
    pages = [each.contents for each in news if each.labels == ["football"]]
    book = " ".join(random.Random(0).choices(pages, k=30_000))
    assert ids(news_model.classify(book)) == ["football"]


@every_method
def test_a_batch_equals_its_texts_one_by_one_in_any_blocks_and_threads(
    news, editable, method, monkeypatch
):
    editable.set_rules(RuleSet({"energy": Rule(relevant=("oil",), negative=("tanker",))}))
    texts = [each.contents for each in news] * 5 + [""]
    expected = [editable.classify(text, method=method, top=2) for text in texts]
    monkeypatch.setattr(method_module, "DENSE_CELLS", 50)
    monkeypatch.setattr(method_module, "SHARING_TEXTS", 0)
    results = editable.classify_batch(iter(texts), method=method, top=2, threads=2)
    assert list(results) == expected == results[:]
    assert results[-2] == expected[-2]
    assert len(editable.classify_batch([])) == 0


@given(text=st.text(st.characters(), max_size=60))
def test_any_text_gets_an_answer(news_model, text):
    assert all(0 <= hit.score <= 1 for hit in news_model.classify(f"{text} wheat", top=6))


@every_method
@pytest.mark.parametrize(
    "rule",
    [
        Rule(negative=("cheap grain", "cheaper grain")),
        Rule(positive=("barley",)),
        Rule(action="reject"),
        Rule(exclude='"wheat harvest"'),
    ],
)
def test_a_veto_removes_the_hit(editable, method, rule):
    editable.set_rule("farming", rule)
    assert "farming" not in ids(editable.classify(GRAIN, method=method, top=6))


@every_method
def test_a_boost_raises_and_an_irrelevant_term_lowers_a_score(editable, method):
    editable.set_rule("weather", Rule(relevant=("zephyr",), irrelevant=("quokka",)))

    def score(word):
        hits = editable.classify(f"rain on the wheat harvest {word}", method=method, top=6)
        return next(hit.score for hit in hits if hit.id == "weather")

    assert score("quokka") < score("unseen") < score("zephyr")


@every_method
def test_include_assigns_even_a_text_of_unknown_words(editable, method):
    editable.set_rule("football", Rule(include='"super bowl"'))
    (hit,) = editable.classify("Super Bowl", method=method)
    assert (hit.id, hit.assigned) == ("football", True)
    assert hit.score >= 0.5


def test_strength_one_is_the_papers_product(editable):
    """Below the threshold a score is proportional to the boosted share, so B shows as a ratio."""
    editable.set_rule("weather", Rule(relevant=("zephyr", "squall"), strength=1))
    weak = GRAIN + " farm barley maize"
    plain, boosted = (
        editable.explain(f"{weak} {words}", "weather", method="knn")[0]
        for words in ("xa xb", "zephyr squall")
    )
    assert boosted.score < 0.5
    assert boosted.score == pytest.approx(3 * plain.score, rel=1e-4)


def test_rules_reach_categories_beyond_the_shortlist(tmp_path):
    documents = [
        Document(f"{n}", f"shared w{n} x{n} " + "shared " * (n < 90), [f"c{n:02}"])
        for n in range(100)
    ]
    rules = RuleSet({"c99": Rule(relevant=("lift",), strength=50)})
    with Categorizer.train(tmp_path, documents, rules=rules) as model:
        assert "c99" not in ids(model.classify("shared", method="knn", top=20))
        assert ids(model.classify("shared lift", method="knn", top=1)) == ["c99"]


@every_method
@pytest.mark.parametrize(
    "corpus",
    [
        [("wheat harvest", ["a"])],
        [("wheat harvest", ["a"]), ("wheat crop", ["a"]), ("wheat field", ["a"])],
        [("wheat harvest", ["a"]), ("crude oil", ["b"]), ("", ["c"]), ("nothing", [])],
        [("wheat harvest", list("abcde")), ("", [])],
    ],
)
def test_the_smallest_corpora_train_and_answer(tmp_path, method, corpus):
    documents = [Document(str(at), *pair) for at, pair in enumerate(corpus)]
    with Categorizer.train(tmp_path, documents) as model:
        hits = model.classify("wheat harvest", method=method, top=5)
        assert "a" in [hit.id for hit in hits if hit.assigned]
        assert np.isfinite([hit.score for hit in hits]).all()


def test_a_model_remembers_its_language(tmp_path):
    documents = [
        Document("1", "Die Häuser der Stadt", ["bau"]),
        Document("2", "Kinder spielen", ["spiel"]),
    ]
    Categorizer.train(tmp_path, documents, language="de").close()
    with Categorizer.open(tmp_path) as model:
        assert ids(model.classify("ein Haus", top=1)) == ["bau"]
        assert model.classify("Ha\u0308user", top=2) == model.classify("Häuser", top=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.classify("x", method="knnn"), 'Did you mean "knn"'),
        (lambda model: model.classify("x", top=0), "from 1 up"),
        (lambda model: model.classify("x", method="linear", engine="lucene"), "knn, nb, or-gate"),
        (lambda model: model.classify(None), "not NoneType"),
        (lambda model: model.classify_batch("one text"), "list of texts"),
        (lambda model: model.classify("x", link_model="bn"), "needs links"),
        (lambda model: model.classify(Document("a", "x"), links=[("a", "1")]), "without links"),
        (lambda model: model.explain("x", "farmin"), 'Did you mean "farming"'),
    ],
)
def test_a_mistaken_call_says_what_is_wrong(news_model, call, message):
    with pytest.raises(MlesError, match=message):
        call(news_model)
