import pytest

from lucene_mles import Categorizer
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError, NotFoundError


def listed(model, id):
    return next(each for each in model.categories() if each.id == id)


def test_a_new_name_is_shown_and_looked_for_and_other_languages_keep_theirs(tmp_path):
    concepts = [Concept("1", {"en-GB": "Chess", "fr": "Chess"}), Concept("2", {"en": "Rain"})]
    vocabulary = Vocabulary({each.id: each for each in concepts})
    with Categorizer.train(tmp_path / "model", vocab=vocabulary) as model:
        model.name_category("1", " Draughts ")
        assert [hit.label for hit in model.classify("draughts")] == ["Draughts"]
        assert model.classify("chess") == []
        assert model.commit.vocabulary.concepts["1"].name("fr") == "Chess"
        assert model.check()


def test_a_category_from_a_corpus_is_named_moved_and_moved_back(editable, mles):
    before = listed(editable, "energy")
    assert mles("category", "name", editable.path, "energy", "Power").code == 0
    assert mles("category", "move", editable.path, "energy", "farming").code == 0
    with Categorizer.open(editable.path) as model:
        after = listed(model, "energy")
        assert (after.label, after.broader, after.examples) == (
            "Power",
            ("farming",),
            before.examples,
        )
        assert "farming" in [hit.id for hit in model.classify("crude oil barrel", ancestors=True)]
        model.move_category("energy")
        model.name_category("energy", "")
        assert (listed(model, "energy").label, listed(model, "energy").broader) == ("energy", ())


def test_a_cycle_or_an_unknown_parent_is_refused_and_no_change_is_no_commit(editable):
    editable.move_category("energy", "farming")
    version = editable.version
    for parent in "farming", "energy":
        with pytest.raises(InputError, match="broader than itself"):
            editable.move_category("farming", [parent])
    with pytest.raises(NotFoundError, match='Did you mean "farming"'):
        editable.move_category("energy", ["farmin"])
    editable.move_category("energy", ["farming"])
    editable.name_category("energy", "energy")
    assert editable.version == version
