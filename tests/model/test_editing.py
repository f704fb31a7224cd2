import json
import random

import numpy as np
import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core import ragged
from lucene_mles.core.options import METHODS
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import ConflictError, InputError, NotFoundError
from lucene_mles.evidence.linear.weights import RIVALS
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.examples import AnalysedBatch
from lucene_mles.rules.rule_set import Rule, RuleSet
from tests.model.states import PROBE, state, state_on_disk

BEES = "Beekeepers moved their hives, and the honey and beeswax harvest doubled"
ODD = ["😀", "𠮷", "a\0b", "a|b", "\ufeffa", "a", "\ufffeb", "x\ud800", "a\tb\nc", "settings/0"]


def _assigned(model, text, method=None):
    return [hit.id for hit in model.classify(text, method=method)]


def _retrained(before, after):
    old, new = (each.sources["linear"].weights.rows for each in (before, after))
    return {after.categories[at] for at in ragged.changed_rows(ragged.padded(old, new.size), new)}


def _vocabulary(*concepts):
    return Vocabulary({concept.id: concept for concept in concepts})


def test_an_edit_retrains_only_the_categories_that_it_touches(tmp_path):
    documents = [
        Document(f"{topic}-{number}", f"common topic{topic} own{topic}x{number}", [f"c{topic}"])
        for topic in range(20)
        for number in range(3)
    ]
    with Categorizer.train(tmp_path / "model", documents) as model:
        for edit, touched in [
            (lambda: model.learn([Document("new", "topic0 fresh", ["c0"])]), {"c0"}),
            (lambda: model.learn([Document("new", "topic1 fresh", ["c2"])]), {"c0", "c1", "c2"}),
            (lambda: model.unlearn(["3-0"]), {"c3"}),
            (lambda: model.merge_categories("c4", "c5"), {"", "c5"}),
            (lambda: model.remove_category("c6"), {""}),
            (lambda: model.rename_category("c7", "seven"), set()),
            (lambda: model.set_rule("c8", Rule(relevant=("common",))), set()),
        ]:
            before = model.commit
            edit()
            assert _retrained(before, model.commit) == touched
            assert len(touched) <= RIVALS


@pytest.mark.parametrize("method", METHODS)
def test_a_new_category_can_be_assigned_at_once(editable, method):
    editable.learn([Document(f"bee{n}", f"{BEES} in hive {n}", ["bees"]) for n in range(2)])
    assert "bees" in _assigned(editable, BEES, method)


def test_a_named_category_is_assigned_before_it_has_examples(editable):
    editable.add_category("bees", "Beeswax")
    assert "bees" in _assigned(editable, "Beeswax is dearer, and beeswax candles too")
    assert "bees" not in _assigned(editable, PROBE)


def test_a_category_without_examples_is_never_assigned(editable):
    editable.add_category("empty")
    editable.learn([Document("bee", BEES, ["bees"])])
    editable.forget("bee")
    for method in METHODS:
        assert not {"bees", "empty"} & set(_assigned(editable, BEES, method))


def test_refit_equals_fresh_training_in_any_order(tmp_path, news, news_model):
    shuffled = random.Random(0).sample(news, len(news))
    with Categorizer.train(tmp_path / "model", shuffled[:20]) as model:
        model.learn([Document("stray", BEES, ["bees"]), *shuffled[20:]])
        model.forget(["stray"])
        changes = model.info().changes_since_fit
        assert (changes.learned, changes.forgotten) == (0, 1)  # So much learning set off a refit.
        model.refit()
        ours, fresh = state(model), state(news_model)
    assert [hit[1] for hit in ours["hits"]] == pytest.approx(
        [hit[1] for hit in fresh["hits"]], abs=1e-4
    )
    assert ours | {"hits": []} == fresh | {"hits": []}
    assert [hit[::2] for hit in ours["hits"]] == [hit[::2] for hit in fresh["hits"]]


def test_a_new_edition_of_the_vocabulary_keeps_the_training(editable):
    ids = sorted(editable.commit.numbers)
    editable.set_vocabulary(_vocabulary(*(Concept(id, {"en": f"Old {id}"}) for id in ids)))
    sizes = {each.id: each.examples for each in editable.categories()}
    best, retired = (hit.id for hit in editable.classify(PROBE, top=2))
    edition = [Concept(id, {"en": f"New {id}"}, retired=id == retired) for id in reversed(ids)]
    editable.set_vocabulary(_vocabulary(Concept("bees", {"en": "Beeswax"}), *edition))
    assert {each.id: each.examples for each in editable.categories()} == sizes | {"bees": 0}
    hits = editable.classify(PROBE, top=50)
    assert (hits[0].id, hits[0].label) == (best, f"New {best}")
    assert retired not in [hit.id for hit in hits]
    assert state_on_disk(editable.path) == state(editable)


def test_a_vocabulary_cannot_remove_every_category(tmp_path):
    vocabulary = _vocabulary(Concept("a", {"en": "Apples"}))
    with (
        Categorizer.train(tmp_path / "model", vocab=vocabulary) as model,
        pytest.raises(InputError, match="needs one"),
    ):
        model.set_vocabulary(Vocabulary())


def test_the_hierarchy_closes_over_a_merged_or_removed_concept(editable):
    chain = [
        Concept(id, broader=tuple(above)) for id, above in zip("pqrs", ["", *"pqr"], strict=True)
    ]
    editable.set_vocabulary(_vocabulary(*chain))
    editable.merge_categories("q", "r")
    assert editable.commit.vocabulary.ancestors("s") == ["r", "p"]
    editable.remove_category("r")
    assert editable.commit.vocabulary.ancestors("s") == ["p"]


def test_a_category_cannot_be_renamed_to_a_retired_concept(editable):
    editable.set_vocabulary(_vocabulary(Concept("a"), Concept("old", retired=True)))
    with pytest.raises(InputError, match="retired"):
        editable.rename_category("a", "old")


def test_a_refused_edit_changes_nothing(editable):
    first, second, *_ = editable.commit.numbers
    before, twice = editable.commit, [Document("1", "a"), Document("1", "b")]
    counts = TermCounts(np.array([0, 1]), *np.array([[0], [1]], np.int32), np.array([False]))
    tabbed = AnalysedBatch([Document("1", "", [first])], ["a\tb"], counts)
    for edit, error, message in [
        (lambda: editable.forget([before.examples.ids[0], "x"]), NotFoundError, 'no example "x"'),
        (lambda: editable.learn(twice), InputError, "used twice"),
        (lambda: editable.learn(["text"]), InputError, "Document objects"),
        (lambda: editable.learn([tabbed]), InputError, "tab"),
        (lambda: editable.add_category(first), InputError, "already has"),
        (lambda: editable.add_category(" "), InputError, "empty"),
        (lambda: editable.rename_category(first, second), InputError, "already has"),
        (lambda: editable.merge_categories(first, first), InputError, "itself"),
        (lambda: editable.remove_category(first + "x"), NotFoundError, "Did you mean"),
        (lambda: editable.set_rule(first, None, expected=Rule()), ConflictError, "someone else"),
    ]:
        with pytest.raises(error, match=message):
            edit()
    assert editable.commit is before


def test_an_empty_edit_makes_no_commit(editable):
    before = editable.commit
    editable.learn([])
    editable.forget([])
    editable.set_rules(RuleSet())
    assert editable.commit is before


def test_odd_characters_survive_in_texts_ids_and_labels(editable):
    documents = [
        Document(odd, f"{odd} odd{place} {'x' * 10_000} {' '.join(ODD)}", [odd])
        for place, odd in enumerate(ODD)
    ]
    for document in documents:
        editable.learn([document])
    editable.set_rule("😀", Rule(relevant=("𠮷", "a|b")))
    editable.remove_category("\ufeffa")
    assert editable.check() > 0
    assert state_on_disk(editable.path) == state(editable)
    for place, document in enumerate(documents):
        for engine in ("compiled", "lucene") * (document.id != "\ufeffa"):
            (hit,) = editable.classify(f"odd{place}", method="knn", top=1, engine=engine)
            assert hit.id == document.id


def test_a_model_with_links_can_be_edited(tmp_path, news):
    links = [(a.id, b.id) for a in news for b in news if a.labels[:1] == b.labels[:1]]
    with Categorizer.train(tmp_path / "model", news, links=links) as model:
        first, second, third, *_ = model.commit.numbers
        model.learn([Document("bee", BEES, ["bees"])])
        model.merge_categories(first, second)
        model.remove_category(third)
        model.forget([news[0].id])
    with Categorizer.open(tmp_path / "model") as model:
        for link_model in ("neighbours", "bn"):
            around = [("bee", "new"), (news[1].id, "new")]
            hits = model.classify(Document("new", BEES), links=around, link_model=link_model, top=9)
            assert hits[0].id == "bees"
            assert not {"", first, third} & {hit.id for hit in hits}


def test_the_commands_edit_a_model_and_say_what_they_did(mles, editable, tmp_path):
    path, (first, second, third, *_) = editable.path, editable.commit.numbers
    known = editable.commit.examples.ids[0]
    corpus = tmp_path / "more.jsonl"
    lines = [{"id": id, "contents": BEES, "labels": ["bees"]} for id in ("bee", known)]
    corpus.write_text("\n".join(map(json.dumps, lines)))
    said = mles("learn", path, corpus).err
    assert "2 documents, 1 in place of older ones" in said
    assert "1 new category: bees" in said
    assert "Forgot 1 example." in mles("forget", path, "bee", " bee").err
    assert mles("category", "add", path, "wasps", "--name", "Wasps").code == 0
    assert mles("category", "rename", path, "bees", "honey").code == 0
    assert mles("category", "merge", path, first, second, "honey").code == 0
    assert mles("category", "remove", path, "wasps", "nothing").code == 1
    assert mles("category", "remove", path, third).code == 0
    listed = {line.split()[0] for line in mles("category", "list", path).out.splitlines()}
    assert {"wasps", "honey"} <= listed
    assert not {"bees", first, second, third} & listed
    assert "is sound" in mles("check", path).out
