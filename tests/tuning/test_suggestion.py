import random
import shutil

import numpy as np
import pytest
from scipy.sparse import csr_array

from lucene_mles import Categorizer, Document
from lucene_mles.core.options import METHODS
from lucene_mles.decision.thresholds import Column
from lucene_mles.errors import InputError, NotFoundError
from lucene_mles.rules.files import read_rules
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.preview import preview_rules
from lucene_mles.tuning.search import choose_terms
from lucene_mles.tuning.suggestion import suggest_rules, with_suggestions


@pytest.fixture
def copy(planted, tmp_path):
    with Categorizer.open(shutil.copytree(planted.path, tmp_path / "copy")) as model:
        yield model


def test_the_telling_word_is_found_and_helps_on_new_documents(planted, new_stories):
    suggestions = suggest_rules(planted.commit, "nb")
    assert [(each.id, each.rule) for each in suggestions] == [
        ("policy", Rule(relevant=("subsidies",)))
    ]
    rules = with_suggestions(planted.rules, suggestions)
    assert preview_rules(planted.commit, rules, "nb") == [suggestions[0].effect]
    (effect,) = preview_rules(planted.commit, rules, "nb", new_stories)
    assert effect.after.f1 > effect.before.f1


def test_a_word_that_marks_false_positives_is_suggested_as_irrelevant(tmp_path, stories):
    turned = [
        Document(
            each.id,
            each.text,
            [*each.labels, "market"] if each.labels == ["farming"] else each.labels,
        )
        for each in stories
    ]
    with Categorizer.train(tmp_path / "model", turned) as model:
        (suggestion,) = suggest_rules(model.commit, "nb", ["market"])
    assert suggestion.rule == Rule(irrelevant=("subsidies",))


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_give_no_rule(tmp_path, stories, seed):
    labels = random.Random(seed).sample([each.labels for each in stories], len(stories))
    shuffled = [Document(d.id, d.text, each) for d, each in zip(stories, labels, strict=True)]
    with Categorizer.train(tmp_path / "model", shuffled) as model:
        assert [each for method in METHODS for each in suggest_rules(model.commit, method)] == []


def test_among_thousands_of_random_terms_none_is_chosen_for_random_labels():
    draw, size = np.random.default_rng(0), 600
    holds = csr_array(draw.random((10_000, size)) < 0.015).astype(float)
    for _ in range(20):
        evidence, truth = draw.normal(size=size), draw.random(size) < 0.05
        column = Column(evidence, np.zeros(size), np.zeros(size, bool), truth)
        assert choose_terms(column, holds) == []


def test_a_suggestion_adds_to_the_rule_that_is_there_and_is_made_once(copy):
    copy.set_rule("policy", Rule(negative=("opera",), strength=3.0))
    (suggestion,) = suggest_rules(copy.commit, "nb")
    assert suggestion.rule == Rule(negative=("opera",), relevant=("subsidies",), strength=3.0)
    copy.set_rule("policy", suggestion.rule)
    assert suggest_rules(copy.commit, "nb") == []


def test_only_the_categories_asked_for_are_searched(planted):
    assert suggest_rules(planted.commit, "nb", ["banking"]) == []
    with pytest.raises(NotFoundError, match="polcy"):
        suggest_rules(planted.commit, "nb", ["polcy"])


def test_a_model_without_out_of_fold_scores_says_so(untrained):
    with pytest.raises(InputError, match="no out-of-fold scores"):
        suggest_rules(untrained.commit, "knn")


@pytest.mark.parametrize("name", ["suggested.toml", "suggested.csv"])
def test_the_suggested_file_is_ready_to_set_and_keeps_the_other_rules(mles, copy, tmp_path, name):
    old = RuleSet({"banking": Rule(negative=("list:rivers",))}, {"rivers": ("thames",)})
    copy.set_rules(old)
    done = mles("rules", "suggest", copy.path, "--method", "nb", "--output", tmp_path / name)
    assert "Suggested 1 rule for nb" in done.err
    assert mles("rules", "set", copy.path, tmp_path / name).code == 0
    saved = read_rules(tmp_path / name)
    assert saved.only(["banking"]) == old
    assert "out of fold, F1" in saved.rules["policy"].note


def test_the_command_says_when_nothing_helps(mles, planted):
    done = mles("rules", "suggest", planted.path, "--category", "banking")
    assert (done.code, done.err) == (0, "No rule was found that helps blend.\n")
    assert "[" not in done.out
