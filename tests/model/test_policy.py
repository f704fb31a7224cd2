import json
import shutil
from itertools import pairwise

import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.adapters.json_lines import tag_json_lines
from lucene_mles.core.options import METHODS, Variant
from lucene_mles.decision.policy import Policy
from lucene_mles.model.held_out import OutOfFold
from tests.model.corpora import generated

TRAIN, TEST = list(generated(1500, 12, 1)), list(generated(1000, 12, 2))
POLICIES = [Policy(True), Policy(False, 0.9), Policy(True, 0.9)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("policy") / "model", TRAIN) as model:
        yield model


@pytest.fixture
def model(plain, tmp_path):
    with Categorizer.open(shutil.copytree(plain.path, tmp_path / "copy")) as copy:
        yield copy


def adopt(model, policy):
    model.set_policy(single_label=policy.single_label, precision=policy.precision)


def doubtful(model):
    return [
        each for each, hits in zip(TEST, model.classify_batch(TEST), strict=True) if hits.review
    ]


def assert_holds_out_of_fold(model):
    for variant, thresholds in model.commit.thresholds.items():
        answers = OutOfFold(model.commit).answers(variant)
        right = answers.truth[answers.assigned(thresholds)]
        assert right.sum() >= model.policy.precision * len(right), variant


@pytest.mark.parametrize("method", METHODS)
def test_a_single_label_is_the_best_guess_and_changes_no_score(plain, model, method):
    model.set_policy(single_label=True)
    before = plain.classify_batch(TEST, method=method, top=3)
    assert any(sum(hit.assigned for hit in hits) > 1 for hits in before)
    after, assigned = (model.classify_batch(TEST, method=method, top=top) for top in (3, None))
    for old, new, hits in zip(before, after, assigned, strict=True):
        assert [(hit.id, hit.score) for hit in new] == [(hit.id, hit.score) for hit in old]
        assert hits == [hit for hit in new if hit.assigned] == [h for h in old[:1] if h.assigned]
        assert hits.review is None


@pytest.mark.parametrize("policy", POLICIES[1:], ids=str)
def test_a_precision_holds_on_new_text_as_training_said_it_would(plain, model, policy):
    adopt(model, policy)
    promised, evaluation = model.summary().outcome, model.evaluate(TEST)
    assert plain.evaluate(TEST).measures.micro.precision < 0.87
    assert promised.is_met
    assert 0.88 < evaluation.measures.micro.precision < 0.96
    assert evaluation.measures.coverage == pytest.approx(promised.coverage, abs=0.1)
    assert evaluation.review == pytest.approx(promised.review, abs=0.1)
    assert_holds_out_of_fold(model)


def test_a_text_for_review_differs_from_one_that_belongs_nowhere(model):
    model.set_policy(precision=0.9)
    text = doubtful(model)[0]
    hits = model.classify(text)
    assert hits == []
    assert hits.review == model.classify(text, top=1)[0]
    assert not hits.review.assigned
    for options in ({"top": 2}, {"top": 500}, {"ancestors": True}):
        assert model.classify(text, **options).review == hits.review
    assert "for review" in model.explain(text)[0].reason
    assert model.classify("quokkas and xylophones").review is None
    results = model.classify_batch(TEST, threads=2)
    assert [each.review for each in results] == [each.review for each in results[:]]
    assert not any(each and each.review for each in results)


def test_training_with_a_policy_is_setting_it_afterwards_and_removing_it_leaves_no_trace(
    plain, model, tmp_path
):
    model.set_policy(single_label=True, precision=0.9)
    ids = [each.id for each in TEST]
    with Categorizer.train(tmp_path / "m", TRAIN, single_label=True, precision=0.9) as trained:
        assert trained.classify_batch(TEST).records(ids) == model.classify_batch(TEST).records(ids)
    model.set_policy()
    assert model.classify_batch(TEST).records(ids) == plain.classify_batch(TEST).records(ids)


def test_the_policy_holds_through_every_edit(model):
    model.set_policy(single_label=True, precision=0.9)
    edits = [
        lambda: model.learn(TEST[:20]),
        lambda: model.remove_category("c0"),
        lambda: model.merge_categories("c2", "c1"),
        lambda: model.rename_category("c3", "three"),
        lambda: model.add_category("new", "quokka"),
        lambda: model.set_rule("c4", Rule(relevant=("w1", "w2"))),
        lambda: model.forget([each.id for each in TRAIN[:30]]),
        lambda: model.learn(TEST[20:400]),
        model.refit,
    ]
    for edit in edits:
        edit()
        with Categorizer.open(model.path) as reopened:
            assert reopened.policy == Policy(True, 0.9)
            assert_holds_out_of_fold(reopened)
            assert max(map(len, reopened.classify_batch(TEST[400:600]))) == 1


def test_link_variants_are_under_the_policy(tmp_path):
    by_label = sorted(TRAIN[:600] + TEST[:200], key=lambda each: each.labels[0])
    links = [(a.id, b.id) for a, b in pairwise(by_label)]
    options = {"links": links, "single_label": True, "precision": 0.9}
    with Categorizer.train(tmp_path / "m", TRAIN[:600], **options) as model:
        assert Variant("blend", "neighbours") in model.commit.thresholds
        assert_holds_out_of_fold(model)
        results = model.classify_batch(TEST[:200], links=links)
        assert max(map(len, results)) == 1
        assert any(results.reviews())


@pytest.mark.parametrize("policy", [*POLICIES, Policy(True, 0.9999)], ids=str)
def test_a_taught_text_gets_its_label(model, policy):
    adopt(model, policy)
    taught = [Document(each.id, each.contents, [f"c{30 + at}"]) for at, each in enumerate(TEST[:6])]
    taught.append(Document("nowhere", TEST[7].contents))
    assert model.learn(taught).unheld == []
    for _ in range(2):
        for each, hits in zip(taught, model.classify_batch(taught), strict=True):
            assert ([hit.id for hit in hits], hits.review) == (each.labels, None)
        model.set_policy(single_label=True, precision=0.97)


def test_where_one_label_is_allowed_any_of_a_taught_texts_will_do(model):
    model.set_policy(single_label=True)
    assert model.learn([Document("both", TEST[0].contents, ["c30", "c31"])]).unheld == []
    assert [hit.id for hit in model.classify(TEST[0].contents)] in (["c30"], ["c31"])


def test_a_rule_that_includes_wins_the_single_label_and_the_loser_is_told(plain, model):
    text = next(each.contents for each in TEST if len(plain.classify(each)) == 1) + " quokka"
    (loser,) = plain.classify(text.removesuffix(" quokka"))
    model.set_policy(single_label=True)
    model.set_rule("c39", Rule(include="quokka"))
    assert [hit.id for hit in model.classify(text)] == ["c39"]
    assert "only one category, and c39" in model.explain(text, loser.id)[0].reason


def test_the_policy_is_logged_exported_and_rolled_back(model, tmp_path):
    before = model.version
    model.set_policy(single_label=True, precision=0.9)
    assert model.log()[0].changes.settings.changed == ("precision", "single_label")
    model.export_sources(tmp_path / "sources")
    with Categorizer.from_sources(tmp_path / "rebuilt", tmp_path / "sources") as rebuilt:
        assert rebuilt.policy == Policy(True, 0.9)
    model.rollback(before)
    assert not model.policy


def test_tags_mark_review_until_the_policy_goes(model, tmp_path):
    model.set_policy(precision=0.9)
    text, file = doubtful(model)[0].contents, tmp_path / "documents.jsonl"
    file.write_text(f'{{"contents": "{text}"}}\n{{"contents": "quokka"}}\n')

    def tagged():
        tag_json_lines(model, file, file)
        return [json.loads(line) for line in file.read_text().splitlines()]

    first, second = tagged()
    assert (first["category"], first["category_review"]) == ([], model.classify(text).review.id)
    assert "category_review" not in second
    model.set_policy()
    assert "category_review" not in tagged()[0]


def test_the_command_line_sets_shows_and_applies_the_policy(model, mles):
    assert "Policy: none" in mles("policy", model.path).out
    assert "for review" in mles("policy", model.path, "--precision", 0.9).out
    assert (
        "one category, precision of at least 0.9"
        in mles("policy", model.path, "--single-label").out
    )
    text = doubtful(model)[0].contents
    assert "(for review)" in mles("classify", model.path, text).out
    assert mles("classify", model.path, "quokka").out == "No category.\n"
    lines = mles("classify", model.path, "-", "--json", stdin=f"{text}\nquokka\n").out.splitlines()
    assert ["review" in json.loads(line) for line in lines] == [True, False]
    shown = json.loads(mles("policy", model.path, "--no-precision", "--json").out)
    assert shown["policy"] == {"single_label": True, "precision": None}
    assert "--precision is a share" in mles("policy", model.path, "--precision", 95).err


def test_training_points_out_single_labels_and_a_target_out_of_reach(mles, tmp_path):
    corpus = "".join(f"__label__{each.labels[0]} {each.contents}\n" for each in TRAIN[:40])
    said = mles("train", tmp_path / "m", "-", "--precision", 0.99, stdin=corpus).err
    assert "MODEL --single-label" in said
    assert "0.99 cannot be met" in said


def test_teaching_a_strict_model_lifts_no_other_text_over_its_thresholds(tmp_path):
    with (
        Categorizer.train(tmp_path / "strict", TRAIN[:100], precision=0.99) as strict,
        Categorizer.train(tmp_path / "plain", TRAIN[:100]) as plain,
    ):
        for model in (strict, plain):
            assert model.learn(TRAIN[100:250]).unheld == []
        ours, theirs = (model.evaluate(TEST).measures for model in (strict, plain))
        assert ours.p_at_1 == pytest.approx(theirs.p_at_1, abs=0.01)
        assert ours.coverage < 0.05 or ours.micro.precision > 0.95
