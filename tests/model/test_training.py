import random

import pytest

from lucene_mles import Categorizer, Document, MlesError, Rule, RuleSet
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.model import folds

VOCABULARY = Vocabulary(
    {
        each.id: each
        for each in (
            Concept("sport", {"en": "sport", "es": "deporte"}),
            Concept(
                "tennis",
                {"en": "tennis", "es": "tenis"},
                definitions={"en": "A game with rackets"},
                broader=("sport",),
            ),
            Concept("it", {"en": "information technology (computing)"}, {"en": ("IT",)}),
            Concept("telex", {"en": "telex"}, retired=True),
            Concept("farming", {"en": "Agriculture"}),
        )
    }
)


def test_a_vocabulary_alone_gives_a_working_model(tmp_path):
    with Categorizer.train(tmp_path, vocab=VOCABULARY) as model:
        assert [hit.id for hit in model.classify("She won the tennis final")] == ["tennis"]
        assert model.classify("new rackets", top=1)[0].id == "tennis"
        assert [hit.label for hit in model.classify("advances in information technology")] == [
            "information technology (computing)"
        ]
        assert not model.classify("a telex arrived")
        assert model.explain("Jobs in IT", "it")[0].rules
        assert not model.explain("Is it so?", "it")[0].rules


def test_names_follow_the_models_language(tmp_path):
    with Categorizer.train(tmp_path, vocab=VOCABULARY, language="es") as model:
        assert [hit.label for hit in model.classify("Ganó la final de tenis")] == ["tenis"]


def test_hits_expand_to_ancestors_and_evaluation_credits_them(tmp_path):
    with Categorizer.train(tmp_path, vocab=VOCABULARY) as model:
        tennis, sport = model.classify("tennis", ancestors=True)
        assert (sport.id, sport.score, sport.assigned) == ("sport", tennis.score, True)
        evaluation = model.evaluate([Document("1", "tennis", ["sport"])])
        assert evaluation.measures.micro.f1 == 0
        assert evaluation.hierarchical_f1 == pytest.approx(2 / 3)


def test_a_concept_without_examples_is_assigned_beside_trained_ones(tmp_path, news):
    with Categorizer.train(tmp_path, news, vocab=VOCABULARY) as model:
        assert "tennis" in [hit.id for hit in model.classify("The tennis season opens")]
        assert [hit.label for hit in model.classify("wheat harvest")] == ["Agriculture"]
        assert model.info().examples == len(news)


def test_the_order_of_documents_changes_nothing(tmp_path, news, news_model):
    with Categorizer.train(tmp_path, random.Random(0).sample(news, len(news))) as model:
        assert list(model.classify_batch(news, top=6)) == list(
            news_model.classify_batch(news, top=6)
        )


@pytest.mark.parametrize(
    ("documents", "rules", "message"),
    [
        ([], None, "nothing to learn"),
        ([Document("1", "no label")], None, "nothing to learn"),
        ([Document("1", "a", ["x"]), Document(" 1", "b", ["x"])], None, 'the id "1" is used twice'),
        (
            [Document("1", "a", ["wheat"])],
            RuleSet({"weat": Rule(positive=("b",))}),
            'Did you mean "wheat"',
        ),
        ([Document("1", "a", ["x"])], RuleSet({"x": Rule(relevant=("of the",))}), "stop words"),
    ],
)
def test_a_refused_training_leaves_nothing_behind(tmp_path, documents, rules, message):
    with pytest.raises(MlesError, match=message):
        Categorizer.train(tmp_path / "model", documents, rules=rules)
    assert not (tmp_path / "model").exists()


def test_progress_reaches_the_end_of_every_stage(tmp_path, news):
    stages = {}
    Categorizer.train(
        tmp_path, news, progress=lambda stage, *work: stages.update({stage: work})
    ).close()
    assert stages == {"Reading": (60, 60), "Cross-validating": (5, 5), "Training": (6, 6)}


def test_near_copies_share_a_fold_and_large_jobs_run_fewer_folds(tmp_path, monkeypatch):
    monkeypatch.setattr(folds, "FEWEST_TO_GROUP", 0)
    documents = [
        Document(f"{n:03}{copy}", f"rare{n} common", [f"c{n % 3}"])
        for n in range(100)
        for copy in "ab"
    ]
    with Categorizer.train(tmp_path, documents) as model:
        commit = model.commit
    assigned = folds.assign_folds(commit.examples, 3)
    assert (assigned[::2] == assigned[1::2]).all()
    assert set(assigned) == set(range(5))
    monkeypatch.setattr(folds, "MOST_HELD_OUT", 80)
    assert set(folds.assign_folds(commit.examples, 3)) == {folds.NEVER, 0, 1}


def test_fields_and_titles_are_kept_through_edits_and_refits(tmp_path, mles):
    corpus, path = tmp_path / "shop.csv", tmp_path / "model"
    corpus.write_text(
        "id,Brand,title,details,labels\n"
        '1,Acme,,"oil can\nfor hinges",tools\n2,Bolt,"Olive\noil",like acme but fresh,food\n'
    )
    assert (
        mles("train", path, corpus, "--text-column", "Brand", "--text-column", "details").code == 0
    )
    with Categorizer.open(path) as model:
        model.add_category("branded")
        model.add_category("titled")
        model.set_rules(
            RuleSet({"branded": Rule(include="brand:acme"), "titled": Rule(include="title:oil")})
        )
        model.refit()
        assert model.commit.document(1).fields == {
            "Brand": "Bolt",
            "details": "like acme but fresh",
        }
        with pytest.raises(InputError, match="brand"):
            model.set_rule("food", Rule(relevant=("brnd:bolt",)))
    first, second = mles("classify", path, "--input", corpus).out.splitlines()
    assert ("branded" in first, "titled" in first) == (True, False)
    assert ("branded" in second, "titled" in second) == (False, True)
