import getpass
import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lucene_mles import Categorizer, Document, Rule, RuleSet
from lucene_mles.errors import InputError, NotFoundError
from lucene_mles.lucene.index import commits, layout
from lucene_mles.model.differences import Difference, Names
from lucene_mles.model.overview import directory_bytes
from tests.model.states import state, state_on_disk
from tests.model.test_crashes import DOCUMENTS
from tests.model.test_stored_models import STORED, answers

BEE = Document("bee", "honey and hives", ["bees"])


def test_the_log_names_who_changed_what(editable, news):
    first = editable.version
    with editable.transaction(author="taxonomist"):
        editable.learn([BEE, Document(news[0].id, "Another text", news[0].labels)])
        editable.set_rule("bees", Rule(positive=("honey",)))
    editable.merge_categories("bees", "farming")
    with Categorizer.open(editable.path) as other:
        merged, taught, trained = other.log()
    assert (trained.version, trained.actions, trained.parent) == (first, ("train",), "")
    assert (taught.author, taught.actions) == ("taxonomist", ("learn", "set rule"))
    assert taught.changes == Difference(
        categories=Names(added=("bees",)),
        rules=Names(added=("bees",)),
        examples=Names(added=("bee",), changed=(news[0].id,)),
    )
    assert (merged.version, merged.author) == (editable.version, getpass.getuser())
    assert merged.actions == ("merge bees into farming",)
    assert merged.changes.examples == Names(changed=("bee",))
    assert trained.time <= taught.time <= merged.time


def test_what_changes_nothing_or_fails_is_not_logged(editable):
    editable.set_rules(editable.rules)
    with editable.transaction():
        with suppress(NotFoundError), editable.transaction(author="nobody"):
            editable.add_category("undone")
            editable.remove_category("unknown")
        editable.add_category("kept")
    assert [(e.author, e.actions) for e in editable.log()[:-1]] == [
        (getpass.getuser(), ("add kept",))
    ]


def test_the_log_outlasts_a_refit_and_an_overwrite_which_can_be_rolled_back(editable, news):
    editable.set_rule("farming", Rule(negative=("wheat",)))
    editable.refit()
    version, before = editable.version, state(editable)
    Categorizer.train(editable.path, news[1:], overwrite=True).close()
    log = editable.log()
    assert [each.actions[0] for each in log] == ["train", "refit", "set rule", "train"]
    assert (log[0].changes.rules.removed, log[0].changes.examples.removed) == (("farming",), ("1",))
    assert not log[1].changes
    editable.rollback(version)
    assert state(editable) == before


def test_a_rollback_is_a_new_commit_that_readers_pick_up(editable):
    first, before = editable.version, state(editable)
    with Categorizer.open(editable.path) as reader:
        editable.merge_categories("weather", "farming")
        merged, after = editable.version, state(reader)
        editable.rollback(first[:6].upper())
        assert state(reader) == state_on_disk(editable.path) == before != after
        assert reader.version not in (first, merged)
        assert reader.log()[0].origin == first
        editable.rollback(merged)
        assert state(reader) == after
        assert reader.check() > 0


def test_a_version_can_be_read_on_either_engine_and_copied_but_not_edited(editable, tmp_path):
    first, before = editable.version, state(editable)
    with Categorizer.open(f"{editable.path}@{first}") as early:
        editable.learn([BEE])
        with Categorizer.open(editable.path, version=first) as late:
            for old in (early, late):
                assert (old.version, state(old), len(old.log())) == (first, before, 1)
                assert old.classify("wheat", method="knn", engine="lucene", top=1)
                assert old.check() > 0
                with pytest.raises(InputError, match="can only be read"):
                    old.learn([BEE])
            (tmp_path / "copy").mkdir()
            for name, file in late.files().items():
                shutil.copy(file, tmp_path / "copy" / name)
    assert state_on_disk(tmp_path / "copy") == before


def test_a_directory_may_have_an_at_sign_in_its_name(editable):
    assert state_on_disk(shutil.copytree(editable.path, f"{editable.path}@2")) == state(editable)


@pytest.mark.parametrize("version", ["", "f", "0123456789abcdef", "../x"])
def test_an_unknown_version_is_refused(version, editable):
    with pytest.raises(NotFoundError, match="has no version"):
        editable.rollback(version)
    with pytest.raises(NotFoundError, match="has no version"):
        Categorizer.open(editable.path, version=version)


def test_corrections_keep_the_directory_small_and_the_log_whole(editable, monkeypatch):
    monkeypatch.setattr(commits, "MOST_KEPT", 6)
    first, size = editable.version, directory_bytes(editable.path)
    for number in range(12):
        editable.learn([Document("bee", f"honey {number}", ["bees"])])
        assert editable.log()[1].kept
        assert editable.log()[-1].kept == (number < 6)
    assert len(editable.log()) == 13
    assert (
        directory_bytes(editable.path)
        < 2 * sum(f.stat().st_size for f in editable.files().values())
        < 4 * size
    )
    with pytest.raises(NotFoundError, match="no longer kept"):
        editable.rollback(first)


@pytest.mark.parametrize("count", [0, 2])
def test_the_number_of_kept_versions_can_be_set(count, editable, monkeypatch):
    monkeypatch.setenv("MLES_KEEP_VERSIONS", str(count))
    for name in "abc":
        editable.add_category(name)
    assert [each.kept for each in editable.log()] == [at <= count for at in range(4)]


def test_a_damaged_earlier_version_harms_nothing_else(editable):
    first = editable.version
    editable.learn([BEE])
    layout.kept_commits(editable.path)[first].write_bytes(b"damage")
    editable.add_category("new")
    assert [each.kept for each in editable.log()] == [True, True, False]
    assert editable.check() > 0


def test_a_model_of_the_first_format_starts_its_history_when_it_is_edited(tmp_path):
    with Categorizer.open(shutil.copytree(STORED / "format-1/model", tmp_path / "m")) as model:
        (first,), before = model.log(), answers(model)
        assert (first.version, first.author, first.actions[0]) == (model.version, "", "train")
        model.set_rules(RuleSet())
        assert model.log()[1:] == [first]
        model.rollback(first.version)
        assert answers(model) == before


IDS, LABELS = st.sampled_from([*"0123", "x", "y"]), st.sampled_from("abcde")
STEPS = st.one_of(
    st.tuples(st.just("learn"), IDS, LABELS),
    st.tuples(st.sampled_from(["unlearn", "forget"]), IDS),
    st.tuples(st.just("rule"), LABELS),
    st.tuples(st.just("merge"), LABELS, LABELS),
    st.tuples(st.just("refit")),
    st.tuples(st.just("rollback"), st.integers(0, 20)),
    st.tuples(st.just("rollback"), st.integers(0, 20)),
)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("history") / "start", DOCUMENTS) as model:
        return model.path


@settings(max_examples=12)
@given(st.lists(STEPS, min_size=6, max_size=12))
def test_edits_and_rollbacks_agree_with_a_list_of_plain_states(start, tmp_path_factory, steps):
    """Each version is its examples' labels, its rules, what it answered, and if it is kept."""
    path = shutil.copytree(start, tmp_path_factory.mktemp("steps") / "m")
    with Categorizer.open(path) as model, Categorizer.open(path) as follower:
        examples, rules = {each.id: each.labels for each in DOCUMENTS}, set()
        versions, gone = {model.version: (dict(examples), set(), state(model))}, set()
        seen = set(examples)
        for kind, *names in steps:
            known, answered = model.commit.numbers, None
            if kind == "learn":
                model.learn([Document(names[0], f"rye w{len(versions)}", names[1])])
                examples[names[0]] = [names[1]]
                seen.add(names[0])
            elif kind == "unlearn" and examples.pop(names[0], None):
                model.unlearn(names)
            elif kind == "forget" and names[0] in seen:
                holds = [names[0] in each[0] and v not in gone for v, each in versions.items()]
                erased = set(list(versions)[holds.index(True) :] if any(holds) else []) - gone
                told = set(model.forget(names))
                assert erased <= told
                assert told == erased or not any(holds)
                gone |= told
                examples.pop(names[0], None)
                seen.remove(names[0])
            elif kind == "rule" and names[0] in known:
                model.set_rule(names[0], Rule(relevant=(f"w{len(versions)}",)))
                rules.add(names[0])
            elif kind == "merge" and len(known.keys() & names) == 2:
                model.merge_categories(*names)
                moved = {names[0]: names[1]}
                examples = {id: [moved.get(own[0], own[0])] for id, own in examples.items()}
                rules = {moved.get(id, id) for id in rules}
            elif kind == "refit":
                model.refit()
            elif kind == "rollback":
                if (version := list(versions)[names[0] % len(versions)]) in gone:
                    with pytest.raises(NotFoundError):
                        model.rollback(version)
                    continue
                model.rollback(version)
                examples, rules, answered = versions[version]
                examples, rules = dict(examples), set(rules)
            else:
                continue
            found = state(follower)
            assert found == (answered or state(model))
            assert {id: own[1] for id, own in found["examples"].items()} == examples
            assert follower.rules.rules.keys() == rules
            versions[model.version] = dict(examples), set(rules), found
        log = [(each.version, each.kept) for each in reversed(follower.log())]
        assert log == [(version, version not in gone) for version in versions]
        for version in versions.keys() - gone:
            assert state_on_disk(f"{path}@{version}") == versions[version][2]
