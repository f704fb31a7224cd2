import json

import pytest

from lucene_mles import Document
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.core.options import METHODS
from lucene_mles.errors import InputError
from lucene_mles.rules.rule_set import Rule, RuleSet
from lucene_mles.tuning.preview import Change, preview_rules


@pytest.fixture
def rules(news_model):
    first, second, third = (each.id for each in news_model.categories()[:3])
    return RuleSet(
        {
            first: Rule(relevant=("prices", "new"), irrelevant=("year",)),
            second: Rule(include="new OR prices"),
            third: Rule(action="reject"),
        }
    )


@pytest.mark.parametrize("method", METHODS)
def test_an_out_of_fold_preview_is_what_saving_does(editable, rules, method):
    effects = preview_rules(editable.commit, rules, method)
    before = {each.id: each.f1 for each in editable.categories(method=method)}
    assert not editable.rules.rules
    editable.set_rules(rules)
    after = {each.id: each.f1 for each in editable.categories(method=method)}
    assert [each.id for each in effects] == sorted(rules.rules)
    for each in effects:
        assert (each.before.f1, each.after.f1) == pytest.approx((before[each.id], after[each.id]))


@pytest.mark.parametrize("method", ["blend", "knn"])
def test_a_preview_on_a_corpus_names_the_decisions_that_saving_changes(
    editable, news, rules, method
):
    documents = [Document(each.id, each.text[:70], [*each.labels, "opera"]) for each in news]

    def wrong():
        answers = editable.classify_batch(documents, method=method)
        return {
            (document.id, id)
            for document, hits in zip(documents, answers, strict=True)
            for id in {hit.id for hit in hits} ^ {*document.labels}
        }

    effects, before = preview_rules(editable.commit, rules, method, iter(documents)), wrong()
    editable.set_rules(rules)
    assert {(change.id, e.id) for e in effects for change in e.fixed} == before - wrong()
    assert {(change.id, e.id) for e in effects for change in e.broken} == wrong() - before != set()


def test_a_change_says_which_way_it_went(planted):
    documents = [Document("a", "loans\n\tquota", ["policy"]), Document("b", "quota " * 99, [])]
    rules = RuleSet({"policy": Rule(include="quota")})
    (effect,) = preview_rules(planted.commit, rules, "knn", documents)
    assert effect.fixed == [Change("a", "loans quota", True)]
    assert [(each.id, len(each.excerpt), each.assigned) for each in effect.broken] == [
        ("b", 160, True)
    ]
    assert (effect.after.precision, effect.after.recall) == (0.5, 1)


def test_only_changed_and_dropped_rules_have_effects(editable, rules):
    editable.set_rules(rules)
    *kept, rejected = rules.rules
    assert preview_rules(editable.commit, rules, "knn") == []
    (effect,) = preview_rules(editable.commit, rules.only(kept), "knn")
    assert (effect.id, effect.before.assigned) == (rejected, 0)
    assert len(effect.fixed) == effect.after.right > 0


def test_a_rule_that_could_not_be_saved_is_refused(planted):
    with pytest.raises(InputError, match='Did you mean "policy"'):
        preview_rules(planted.commit, RuleSet({"polcy": Rule(relevant=("a1",))}), "knn")


def test_a_model_without_out_of_fold_scores_asks_for_a_corpus(untrained):
    rules = RuleSet({"farming": Rule(include="tractor")})
    with pytest.raises(InputError, match=r"no out-of-fold scores.*labelled corpus"):
        preview_rules(untrained.commit, rules, "knn")
    corpus = [Document("1", "tractor", ["farming"])]
    assert preview_rules(untrained.commit, rules, "knn", corpus)[0].after.f1 == 1


def test_the_command_shows_documents_and_saves_nothing(mles, planted, tmp_path):
    (tmp_path / "rules.toml").write_text('[policy]\npositive = ["subsidy"]')
    arguments = "rules", "test", planted.path, tmp_path / "rules.toml", "--method", "knn"
    shown, effect = mles(*arguments).out, json.loads(mles(*arguments, "--json").out)
    assert "1 rule would change (knn, out of fold)" in shown
    assert f"  {effect['fixed'][0]['id']}  " in shown
    assert effect["after"]["f1"] == 1
    assert not planted.rules.rules


def test_the_command_takes_a_corpus(mles, news_model):
    done = mles("rules", "test", news_model.path, SAMPLE / "rules.toml", SAMPLE / "news.tsv")
    assert "(blend, on the corpus)" in done.out
