import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import Rule
from lucene_mles.core.options import METHODS
from lucene_mles.core.vocabulary import Concept, Vocabulary

WORDS = st.sampled_from(
    "Wheat oil, prices (tanker) goal storms the unseen 😀 bank\n Rates".split(" ")
)


@pytest.mark.parametrize("method", METHODS)
@given(words=st.lists(WORDS, max_size=25))
def test_contributions_add_up_and_the_verdict_is_classifys(news_model, method, words):
    text = " ".join(words)
    hits = {hit.id: hit for hit in news_model.classify(text, method=method, top=6)}
    for category in ("farming", "energy"):
        (why,) = news_model.explain(text, category, method=method)
        total = sum(word.contribution for word in why.words) + sum(why.others.values())
        assert total == pytest.approx(why.raw, abs=1e-3)
        assert why.raw == pytest.approx(
            news_model.raw_scores(text, method=method)[category], abs=1e-4
        )
        assert why.score == pytest.approx(hits[category].score if hits else 0, abs=1e-6)
        assert (
            why.assigned == (bool(hits) and hits[category].assigned) == (why.score >= why.threshold)
        )


def test_words_are_as_written_with_every_offset(news_model):
    text = "😀 The Farmers' wheat; more WHEAT for a farmer."
    (why,) = news_model.explain(text)
    written = {word.text: [text[start:end] for start, end in word.spans] for word in why.words}
    assert written["wheat"] == ["wheat", "WHEAT"]
    assert written["Farmers"] == ["Farmers", "farmer"]


def test_words_can_count_against(news_model):
    (why,) = news_model.explain("wheat and the central bank", "football", method="nb")
    assert why.words
    assert all(word.contribution < 0 for word in why.words)
    assert "below the threshold" in why.reason


def test_a_veto_is_the_reason_and_points_at_its_words(editable):
    editable.set_rule("energy", Rule(negative=("olive",), relevant=("oil",)))
    (why,) = editable.explain("Olive oil output", "energy")
    assert (why.assigned, why.score) == (False, 0)
    assert "negative = olive" in why.reason
    assert [each.spans for each in why.rules if each.effect == "veto"] == [[(0, 5)]]


def test_without_a_hit_the_nearest_miss_is_explained(news_model):
    (why,) = news_model.explain("My aunt spent a week knitting woollen socks, scarves and mittens")
    assert not why.assigned
    assert news_model.explain("zzyzx") == []
    assert "knows no word" in news_model.explain("zzyzx", "energy")[0].reason


def test_ancestors_are_explained_too(editable, mles):
    concepts = [Concept("farming", broader=("trade",)), Concept("trade", {"en": "Commerce"})]
    editable.set_vocabulary(Vocabulary({each.id: each for each in concepts}))
    text = "Farmers expect a large wheat harvest and cheaper grain"
    hits, whys = editable.classify(text, ancestors=True), editable.explain(text, ancestors=True)
    assert [(each.id, each.score, each.assigned) for each in whys] == [
        (hit.id, hit.score, True) for hit in hits
    ]
    shown = mles("classify", editable.path, text, "--ancestors", "--explain").out
    assert "Commerce [trade] is assigned: it is broader than farming" in shown
