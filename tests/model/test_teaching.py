import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.model import correcting
from lucene_mles.tuning.profile import CrossValidation
from tests.model.corpora import generated

EXAMPLES, TEST = list(generated(900, 25, 1)), list(generated(600, 25, 2))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("taught"), EXAMPLES) as model:
        yield model


@pytest.fixture
def model(trained, tmp_path):
    with Categorizer.open(shutil.copytree(trained.path, tmp_path / "model")) as opened:
        yield opened


def f1(model):
    return model.evaluate(TEST).measures.micro.f1


def wrongly_tagged(model, documents):
    results = zip(documents, model.classify_batch(documents), strict=True)
    return [each for each, hits in results if {hit.id for hit in hits} != set(each.labels)]


def figures(model):
    return {each.id: (each.precision, each.recall) for each in model.categories()}


def test_a_grown_model_is_as_good_as_a_trained_one(trained, tmp_path):
    with Categorizer.train(tmp_path, EXAMPLES[:20]) as model, model.transaction():
        lessons = [model.learn(EXAMPLES[at : at + 40]) for at in range(20, 900, 40)]
    assert 0 < sum(each.refitted for each in lessons) < len(lessons)
    with Categorizer.open(tmp_path) as model:
        assert f1(model) >= f1(trained) - 0.015


def test_a_small_model_refits_often_but_not_for_most_lessons(tmp_path):
    with Categorizer.train(tmp_path, EXAMPLES[:60]) as model:
        refitted = [model.learn([each]).refitted for each in EXAMPLES[60:66]]
    assert refitted == [False, False, True] * 2


def test_corrections_hold_through_later_ones_a_refit_and_reopening(model):
    before, errors = f1(model), wrongly_tagged(model, list(generated(100, 25, 3)))[:12]
    # Labels that the words speak against, too.
    errors[:3] = [
        replace(each, labels=labels)
        for each, labels in zip(errors, [["c39"], [], ["c0", "c30"]], strict=False)
    ]
    for each in errors:
        assert model.learn([each]).unheld == []
    assert wrongly_tagged(model, errors) == []
    model.refit()
    with Categorizer.open(model.path) as reopened:
        assert wrongly_tagged(reopened, errors) == []
        assert f1(reopened) >= before - 0.01


@pytest.mark.parametrize("seed", range(3))
def test_many_alike_corrections_that_disagree_leave_other_texts_alone(model, tmp_path, seed):
    chance = random.Random(seed)
    notices = [
        Document(f"notice{at}", f"{TEST[seed].contents} w{at % 50}", [chance.choice(["c0", "c1"])])
        for at in range(80)
    ]
    with Categorizer.train(tmp_path / "fresh", EXAMPLES + notices) as fresh:
        least = f1(fresh) - 0.015
    for at in range(0, 80, 20):
        lesson = model.learn(notices[at : at + 20])
        said = {*lesson.contradicted, *(each.id for each in lesson.unheld)}
        assert {each.id for each in wrongly_tagged(model, notices[at : at + 20])} <= said
    assert f1(model) >= least
    model.refit()
    assert f1(model) >= least


def test_every_correction_of_a_long_file_holds(model):
    lessons = [
        replace(each, labels=[f"c{at % 40}"]) if at % 3 == 0 else each
        for at, each in enumerate(generated(600, 25, 4))
    ]
    assert model.learn(lessons).unheld == []
    assert wrongly_tagged(model, lessons) == []


def test_the_later_of_two_corrections_with_the_same_words_holds_and_names_the_other(model):
    first = Document("first", TEST[0].contents, ["c39"])
    second = Document("second", TEST[0].contents.upper() + "!", ["c38"])
    model.learn([first])
    lesson = model.learn([second])
    assert (lesson.unheld, lesson.contradicted) == ([], ["first"])
    assert wrongly_tagged(model, [second]) == []
    assert model.learn([TEST[1]]).contradicted == []
    model.refit()
    assert wrongly_tagged(model, [second]) == []


def test_a_correction_minds_old_ones_that_are_like_it(model, monkeypatch):
    monkeypatch.setattr(correcting, "_due", lambda slots, added, turn: slots[len(slots) - added :])
    words = TEST[0].contents.split()
    old = Document("old", " ".join([*words, "w2999"]), ["c39"])
    new = Document("new", " ".join([*words, "w2998"]), ["c38"])
    model.learn([old])
    assert model.learn([new]).contradicted == []
    assert wrongly_tagged(model, [old, new]) == []


@pytest.mark.parametrize("count", [0, 1, 201, 202, 260, correcting.MOST_KEPT])
def test_every_correction_is_checked_within_twenty_lessons(count):
    checked = [correcting._due(np.arange(count), 1, turn) for turn in range(7, 27)]
    assert set(np.concatenate(checked)) == set(range(count))
    assert max(map(len, checked)) <= 1 + correcting.LATEST + correcting.IN_TURN


def test_a_lesson_of_many_corrections_checks_all_the_earlier():
    assert correcting._due(np.arange(1000), 20, 3).tolist() == list(range(1000))


def test_a_correction_carries_over_to_a_text_like_it(model):
    lesson = replace(TEST[0], labels=["c39"])
    model.learn([lesson])
    similar = " ".join(lesson.contents.split()[2:]) + " w1 w2 unheard"
    assert model.classify(similar, top=1)[0].id == "c39"


def test_a_relabelled_correction_replaces_the_first(model):
    for labels in (["c39"], ["c38"], TEST[0].labels):
        model.learn([lesson := replace(TEST[0], labels=labels)])
        assert wrongly_tagged(model, [lesson]) == []


def test_the_reply_names_a_rule_or_an_example_that_says_otherwise(model, mles, tmp_path):
    model.set_rule("c5", Rule(negative=("w1",)))
    (unheld,) = model.learn([Document("new", "w1 " + TEST[0].contents, ["c5"])]).unheld
    assert (unheld.id, unheld.category, unheld.assigned) == ("new", "c5", False)
    assert "rule vetoes" in unheld.reason
    (tmp_path / "twin.csv").write_text(f"id,text,labels\ntwin,{EXAMPLES[0].contents},c39\n")
    assert (
        f"other labels in: {EXAMPLES[0].id}" in mles("learn", model.path, tmp_path / "twin.csv").err
    )


def test_learning_examples_again_changes_no_figure(model):
    before = figures(model)
    missed = {
        each.id for each in CrossValidation(model.commit, "blend").profile("c3").false_negatives
    }
    assert missed
    model.learn([each for each in EXAMPLES if each.id in missed])
    assert figures(model) == before
    model.learn(EXAMPLES)
    assert figures(model) == before
    model.learn(
        [replace(each, contents=each.contents + " w1") for each in EXAMPLES if each.id in missed]
    )
    assert figures(model) == before


def test_a_mended_label_and_a_new_example_show_in_the_figures(model):
    before = model.summary().f1
    profile = CrossValidation(model.commit, "blend").profile("c3")
    wrong = {each.id for each in profile.false_positives}
    model.learn(
        [replace(each, labels=[*each.labels, "c3"]) for each in EXAMPLES if each.id in wrong]
    )
    assert model.summary().f1 > before
    counted = model.info().cross_validated
    model.learn(TEST[:5])
    assert model.info().cross_validated == counted + 5


def test_a_new_category_has_no_figures_until_it_is_cross_validated(model):
    bees = [
        Document(f"b{at}", f"honey hive {each.contents[:40]}", ["bees"])
        for at, each in enumerate(TEST[:6])
    ]
    assert not model.learn(bees[:2]).refitted
    assert figures(model)["bees"] == (None, None)
    assert model.learn(bees[2:]).refitted
    assert figures(model)["bees"][1] > 0.5


def test_a_vocabulary_keeps_a_category_that_was_added_by_hand(editable):
    editable.add_category("bees", "Honey bees")
    editable.set_vocabulary(SAMPLE / "vocabulary.csv")
    assert editable.classify("honey bees")[0].id == "bees"


def test_a_text_that_only_its_own_lesson_made_wrong_is_corrected_too(model, monkeypatch):
    mistaken, before = correcting.mistaken, model.predictor
    monkeypatch.setattr(
        correcting,
        "mistaken",
        lambda asked, *rest: [] if asked is before else mistaken(asked, *rest),
    )
    odd = replace(TEST[0], labels=["c30"])
    assert model.learn([odd]).unheld == []
    assert [hit.id for hit in model.classify(odd)] == ["c30"]
