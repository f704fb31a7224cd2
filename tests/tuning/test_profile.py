import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.options import METHODS
from lucene_mles.errors import NotFoundError
from lucene_mles.rules.rule_set import Rule
from lucene_mles.tuning.profile import CrossValidation
from lucene_mles.tuning.wording import words_for


@pytest.mark.parametrize("method", METHODS)
def test_top_terms_are_the_categorys_words_as_written(planted, method):
    terms = CrossValidation(planted.commit, method).profile("banking").terms
    assert {"mortgages", "savings", "branches"} <= set(terms[:8])


def test_mistakes_agree_with_the_cross_validated_measures(planted, stories):
    profile = CrossValidation(planted.commit, "nb").profile("policy")
    (health,) = (each for each in planted.categories(method="nb") if each.id == "policy")
    right = profile.cross_validated - profile.false_negative_count
    assert health.recall == pytest.approx(right / profile.cross_validated)
    assert health.precision == pytest.approx(right / (right + profile.false_positive_count))
    texts, shown = {each.id: each.text for each in stories}, profile.false_positives
    assert len({each.id for each in shown}) == min(profile.false_positive_count, 10) > 0
    assert all(each.labels == ["farming"] for each in shown)
    assert all(texts[each.id].startswith(each.excerpt[:-1]) for each in shown)


def test_every_mistake_can_be_listed_with_what_was_given_instead(planted):
    validation = CrossValidation(planted.commit, "nb")
    profile = validation.profile("policy", shown=10_000)
    assert len(profile.false_positives) == profile.false_positive_count > 0
    assert all("policy" in each.given for each in profile.false_positives)
    assert all("policy" not in each.given for each in profile.false_negatives)
    assert validation.given(len(planted.commit.examples.ids)) is None


def test_examples_that_a_rule_vetoes_are_missed(editable, news):
    category = news[0].labels[0]
    editable.set_rule(category, Rule(action="reject"))
    profile = CrossValidation(editable.commit, "blend").profile(category)
    assert profile.false_negative_count == profile.examples > 0
    assert all(category in each.labels for each in profile.false_negatives)


def test_a_category_without_examples_has_its_name_and_no_mistakes(untrained):
    profile = CrossValidation(untrained.commit, "knn").profile("farming")
    assert (profile.terms, profile.cross_validated, profile.false_negatives) == (["farming"], 0, [])


def test_an_unknown_category_is_refused(planted):
    with pytest.raises(NotFoundError, match='Did you mean "policy"'):
        CrossValidation(planted.commit, "knn").profile("polcy")


@pytest.mark.parametrize(
    ("settings", "text", "expected"),
    [
        ({}, '"Universities" (agreed), money_market', {"universities", "agreed"}),
        ({"config": "word-pairs"}, "Universities agreed", {"universities", "agreed"}),
        ({"language": "es"}, "¿Canciones económicas?", {"canciones", "económicas"}),
        ({"language": "ja"}, "東京の大学", {"東京", "大学"}),
    ],
)
def test_words_are_whole_and_plain_with_every_kind_of_analyser(tmp_path, settings, text, expected):
    with Categorizer.train(tmp_path / "model", [Document("1", text, ["a"])], **settings) as model:
        words = words_for(model.commit, range(len(model.commit.dictionary)))
    assert set(words.values()) == expected
