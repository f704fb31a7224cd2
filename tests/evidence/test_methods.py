import tempfile
from math import exp, log, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from lucene_mles import Categorizer, Document, IndexConfig
from lucene_mles.cli.demo import SAMPLE
from tests.evidence.reference import Reference

PLAIN = IndexConfig(stemmer="none", stop_words=False, title_weight=1)
TEXTS = st.lists(st.sampled_from("abcdefghijkl"), max_size=14).map(" ".join)
CORPORA = st.lists(st.tuples(TEXTS, st.sets(st.sampled_from("pqrstuvwx"), max_size=4)), max_size=12)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Grain has wheat 3, corn 1, price 1; oil has crude 2, price 1; one more text has no label."""
    documents = [
        Document("1", "wheat wheat price", ["grain"]),
        Document("2", "wheat corn", ["grain"]),
        Document("3", "crude crude price", ["oil"]),
        Document("4", "price", []),
    ]
    with Categorizer.train(tmp_path_factory.mktemp("tiny"), documents, config=PLAIN) as model:
        yield model


def test_knn_by_hand(tiny):
    wheat, corn, price = log(5 / 2), log(5 / 1), log(5 / 3)
    dot = wheat * 3 * wheat + price * price
    lengths = sqrt(wheat**2 + price**2) * sqrt((3 * wheat) ** 2 + corn**2 + price**2)
    assert tiny.raw_scores("wheat price", method="knn")["grain"] == pytest.approx(dot / lengths)


def test_naive_bayes_by_hand(tiny):
    inside = 2 / 4 * (3 + 1) / (5 + 4) * (1 + 1) / (5 + 4)
    outside = 2 / 4 * (0 + 1) / (4 + 4) * (2 + 1) / (4 + 4)
    assert tiny.raw_scores("wheat price", method="nb")["grain"] == pytest.approx(
        log(inside / outside), rel=1e-5
    )


def test_or_gate_by_hand(tiny):
    crude = 2 / (2 * 2) * ((3 - 1) * 9 / ((9 - 3) * 3))
    price = 1 / (2 * 3) * ((3 - 2) * 9 / ((9 - 2) * 3))
    raw = tiny.raw_scores("crude price price", method="or-gate")["oil"]
    assert 1 - exp(-raw) == pytest.approx(1 - (1 - crude) * (1 - price))


@settings(max_examples=25)
@given(
    corpus=CORPORA,
    first=TEXTS,
    texts=st.lists(TEXTS, min_size=1, max_size=4),
    size=st.sampled_from([3, 200]),
)
def test_raw_scores_equal_the_reference_on_both_engines(corpus, first, texts, size):
    documents = [
        Document(str(at), text, sorted(labels))
        for at, (text, labels) in enumerate([(first, "p"), *corpus])
    ]
    reference = Reference(documents)
    config = IndexConfig(stemmer="none", stop_words=False, query_size=size)
    with (
        tempfile.TemporaryDirectory() as path,
        Categorizer.train(path, documents, config=config) as model,
    ):
        for text in (f"{text} unseen" for text in texts):
            for choice, formula in (
                ({"method": "knn"}, lambda *pair: reference.knn(*pair, size)),
                ({"engine": "lucene"}, lambda *pair: reference.knn(*pair, size)),
                ({"method": "nb"}, reference.nb),
                ({"method": "or-gate"}, reference.or_gate),
                ({"method": "nb", "engine": "lucene"}, reference.nb),
                ({"method": "or-gate", "engine": "lucene"}, reference.or_gate),
            ):
                expected = {category: formula(text, category) for category in reference.meta}
                assert model.raw_scores(text, **choice) == pytest.approx(expected, abs=2e-5)


def test_naive_bayes_equals_scikit_learns(news, news_model):
    vectorizer = CountVectorizer(analyzer=news_model.commit.analyzer.terms)
    counts = vectorizer.fit_transform(each.text for each in news)
    text = "Storms delay the wheat harvest and a grain ship, say puzzled farmers"
    for category, raw in news_model.raw_scores(text, method="nb").items():
        fitted = MultinomialNB().fit(counts, [category in each.labels for each in news])
        assert raw == pytest.approx(
            np.diff(fitted.predict_log_proba(vectorizer.transform([text])))[0, 0], abs=1e-4
        )


def test_the_engines_give_the_same_hits_under_rules(news, editable):
    editable.set_rules(SAMPLE / "rules.toml")
    texts = [each.text for each in news] + ["olive oil prices", ""]
    compiled, lucene = (
        editable.classify_batch(texts, method="knn", top=4, engine=each).rows
        for each in ("compiled", "lucene")
    )
    np.testing.assert_array_equal(compiled.categories, lucene.categories)
    np.testing.assert_allclose(compiled.scores, lucene.scores, atol=1e-4)


def test_a_host_can_run_the_knn_query_itself(news_model):
    query, searcher = news_model.knn_query("wheat harvest")
    best = searcher.search(query, 1).scoreDocs[0]
    assert searcher.storedFields().document(best.doc).get("id") == "farming"
    assert best.score == pytest.approx(
        news_model.raw_scores("wheat harvest", method="knn")["farming"], abs=1e-4
    )


def test_five_thousand_distinct_terms_hit_no_clause_limit(tmp_path):
    text = " ".join(f"w{number}" for number in range(5000))
    documents = [Document("1", text, ["long"]), Document("2", "short", ["short"])]
    with Categorizer.train(tmp_path, documents, config=IndexConfig(query_size=1000)) as model:
        assert model.classify(text, engine="lucene", top=1)[0].id == "long"


def test_a_title_weighs_more(news_model):
    def oil_over_grain(text):
        scores = news_model.raw_scores(text, method="knn")
        return scores["energy"] / scores["farming"]

    assert oil_over_grain("oil\nwheat") == pytest.approx(2 * oil_over_grain("oil wheat"), rel=1e-4)
    assert oil_over_grain(Document("1", "wheat", title="oil")) == oil_over_grain("oil\nwheat")
