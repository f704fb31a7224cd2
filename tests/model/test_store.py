import os
import shutil

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.options import checked_options
from lucene_mles.core.outputs import LUCENE_MAGIC
from lucene_mles.errors import InputError, ModelError
from lucene_mles.lucene.index.writer import FOLLOWED_VERSIONS
from lucene_mles.model import store
from lucene_mles.model.overview import directory_bytes
from lucene_mles.rules.rule_set import Rule
from tests.model.states import PROBE, finish, start, state, state_on_disk

BEE = Document("bee", "honey and hives", ["bees"])


def _version(path):
    with Categorizer.open(path) as opened:
        return opened.version


def test_a_version_names_one_commit_wherever_it_is_copied(editable, news_model, tmp_path):
    assert _version(editable.path) == _version(news_model.path)
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "twin")) as twin:
        twin.learn([BEE])
    with Categorizer.open(editable.path) as watcher:
        editable.learn([BEE])
        assert watcher.version == _version(editable.path)
    assert len({_version(each.path) for each in (editable, twin, news_model)}) == 3


def test_a_transaction_is_seen_only_at_its_end(editable):
    before = state(editable)
    with editable.transaction():
        editable.learn([BEE])
        editable.rename_category("bees", "honey")
        assert state(editable) == state_on_disk(editable.path) == before
    assert "honey" in state_on_disk(editable.path)["names"]


def test_a_failed_transaction_leaves_nothing_and_a_failed_inner_one_only_its_own(editable):
    def failing(category):
        with editable.transaction():
            editable.add_category(category)
            raise KeyError

    with pytest.raises(KeyError):
        failing("outer")
    with editable.transaction():
        editable.add_category("kept")
        with pytest.raises(KeyError):
            failing("inner")
    assert {"outer", "kept", "inner"} & set(state_on_disk(editable.path)["names"]) == {"kept"}


def test_a_refit_and_further_edits_can_share_a_transaction(editable):
    with Categorizer.open(editable.path) as follower:
        with editable.transaction():
            editable.forget(editable.commit.examples.ids[:40])
            editable.refit()
            editable.learn([BEE])
        assert state(follower) == state(editable) == state_on_disk(editable.path)
        assert follower.check() > 0


def test_a_reader_reads_only_what_an_edit_changed(editable):
    with Categorizer.open(editable.path) as follower:
        before = follower.commit
        editable.set_rule(before.categories[0], Rule(negative=("wheat",)))
        assert follower.rules == editable.rules
        assert follower.commit.examples is before.examples


def test_a_model_in_use_is_ready_to_answer_when_an_edit_returns(editable):
    editable.classify(PROBE)
    editable.learn([BEE])
    assert "postings" in vars(editable.commit.sources["linear"].weights)
    assert "postings" not in vars(editable.commit.sources["nb"])


def test_many_edits_neither_pile_up_nor_lose_a_reader_that_slept(editable, news):
    size = directory_bytes(editable.path)
    with Categorizer.open(editable.path) as sleeper:
        for number in range(FOLLOWED_VERSIONS + 2):
            editable.learn([news[number % 5]])
        assert state(sleeper) == state(editable)
    assert directory_bytes(editable.path) < 3 * size
    assert len(list(editable.path.iterdir())) < 60


@pytest.mark.parametrize("how", ["moved", "linked"])
def test_a_reader_follows_a_directory_that_is_replaced(how, editable, news_model, tmp_path):
    """By one whose commit has the same number, and then by an earlier copy of itself."""
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "other")) as other:
        other.add_category("other")
    editable.learn([BEE])
    served = tmp_path / "served"

    def replace(source):
        copy = shutil.copytree(source, tmp_path / f"copy-{source.name}")
        if how == "linked":
            served.unlink(missing_ok=True)
            served.symlink_to(copy)
        else:
            shutil.rmtree(served, ignore_errors=True)
            copy.rename(served)

    replace(editable.path)
    with Categorizer.open(served) as reader:
        for source in (other.path, news_model.path):
            replace(source)
            assert state(reader) == state_on_disk(source)


def test_an_edit_does_not_leak_into_a_model_that_replaced_its_own(editable, news_model, tmp_path):
    served = tmp_path / "served"
    served.symlink_to(editable.path)
    with Categorizer.open(served) as model:
        with model.transaction():
            model.learn([BEE])
            served.unlink()
            served.symlink_to(news_model.path)
        assert state(model) == state(news_model)


def test_a_reader_outlives_its_directory_and_warns_once(editable, news, caplog, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_BETWEEN_LISTINGS", 0)
    before = state(editable)
    shutil.rmtree(editable.path)
    assert state(editable) == before
    assert len(caplog.records) == 1
    with pytest.raises(ModelError, match="moved or deleted"):
        editable.learn([BEE])
    assert not editable.path.exists()
    Categorizer.train(editable.path, [BEE, *news[:5]]).close()
    assert "bees" in state(editable)["names"]


def test_a_reader_finds_a_commit_whose_writer_died_before_tidying(editable, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_BETWEEN_LISTINGS", 0)
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "next")) as ahead:
        ahead.learn([BEE])
    for name in set(os.listdir(ahead.path)) - set(os.listdir(editable.path)):  # noqa: PTH208
        shutil.copy(ahead.path / name, editable.path)
    assert "bees" in state(editable)["names"]


def test_training_leaves_other_things_alone(editable, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "_a.txt").write_text("mine")
    for path in (tmp_path / "notes", tmp_path / "notes" / "_a.txt"):
        with pytest.raises(InputError, match="left alone"):
            Categorizer.train(path, [BEE], overwrite=True)
    with pytest.raises(InputError, match="overwrite=True"):
        Categorizer.train(editable.path, [BEE])


def test_training_takes_over_what_an_interrupted_one_left(tmp_path):
    (tmp_path / ".mles-draft").mkdir()
    for name in ("write.lock", ".mles-draft/_0_Lucene90FieldsIndex-doc_ids_0.tmp"):
        (tmp_path / name).touch()
    (tmp_path / "_0.fdt").write_bytes(LUCENE_MAGIC)
    with pytest.raises(ModelError, match="training has not finished"):
        Categorizer.open(tmp_path)
    Categorizer.train(tmp_path, [BEE]).close()
    assert not list(tmp_path.glob("*.fdt"))
    assert not (tmp_path / ".mles-draft").exists()


def test_a_closed_model_says_so_and_holds_no_files(editable):
    with editable._store.on_lucene() as predictor:
        reader = editable._store._opened.reader
        editable.close()
        assert predictor.classify([PROBE], checked_options(engine="lucene"))[0]
    assert reader.lucene.getRefCount() == 0
    for use in (lambda: editable.classify(PROBE), lambda: editable.learn([BEE])):
        with pytest.raises(ModelError, match="has been closed"):
            use()


def test_a_read_only_model_answers_and_refuses_edits(editable):
    """Root may write anywhere, so it becomes `nobody` once all the code has been loaded."""
    code = """
        import os, pathlib, shutil, sys, tempfile
        from lucene_mles import Categorizer
        from lucene_mles import MlesError

        def use(path):
            with Categorizer.open(path) as model:
                print(len(model.classify("wheat", top=1)), model.check() > 0)
                try:
                    model.add_category("new")
                except MlesError as error:
                    print(error)

        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copytree(sys.argv[1], pathlib.Path(folder, "model"))
            use(sys.argv[1])
            for each in (*path.iterdir(), path, path.parent):
                each.chmod(0o555)
            user = os.geteuid()
            os.seteuid(user or 65534)
            use(path)
            os.seteuid(user)
    """
    _, answer, refusal = finish(start(code, editable.path)).splitlines()
    assert answer == "1 True"
    assert "could not be written: AccessDenied" in refusal
