"""What else is in a model's directory, and who may read what an edit writes there."""

import os
import shutil
import stat
from contextlib import closing

import pytest

from lucene_mles import Categorizer, Document, jvm
from lucene_mles.errors import ModelError
from lucene_mles.lucene.index import draft, layout
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.lucene.index.writer import CommitWriter
from tests.conftest import NEWS
from tests.model.states import state, state_on_disk
from tests.model.test_crashes import DOCUMENTS, KINDS, change

BEE = Document("bee", "honey and hives", ["bees"])
STRAYS = (
    "_notes.txt _9.doc _0_old.tmp segments.csv segments segments_old pending_segments_x".split()
)
CHANGES = [kind for kind in KINDS if kind != "train"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("directory") / "m", DOCUMENTS[:11]) as model:
        model.learn(DOCUMENTS[11:])
    return model.path


@pytest.mark.parametrize("kind", CHANGES)
def test_no_change_touches_the_users_files_or_takes_them_for_damage(kind, small, tmp_path):
    path = shutil.copytree(small, tmp_path / "model")
    shutil.copy(layout.latest_commit(path), path / "segments_bak")
    (path / "_empty.txt").touch()
    (path / "_drafts.d").mkdir()
    for name in STRAYS:
        (path / name).write_text("mine")
    change(kind, path)
    with Categorizer.open(path) as model:
        assert model.check() > 0
    assert [(path / name).read_text() for name in STRAYS] == ["mine"] * len(STRAYS)
    assert all((path / name).exists() for name in ("segments_bak", "_empty.txt", "_drafts.d"))


def test_overwriting_keeps_a_corpus_that_is_in_the_directory(editable, mles):
    corpus = shutil.copy(NEWS, editable.path / "_corpus.tsv")
    assert mles("train", editable.path, corpus, "--overwrite").code == 0
    assert corpus.read_bytes() == NEWS.read_bytes()


@pytest.mark.parametrize(("mode", "umask"), [(0o600, 0o000), (0o644, 0o077), (0o660, 0o022)])
def test_new_files_get_the_models_mode_and_never_a_wider_one(
    mode, umask, small, tmp_path, monkeypatch
):
    call, wider = jvm.call_unlocked, set()

    def look():
        for file in path.iterdir():
            allowed = 0o700 if file.is_dir() else mode
            wider.update([file.name] * bool(stat.S_IMODE(file.stat().st_mode) & ~allowed))

    monkeypatch.setattr(jvm, "call_unlocked", lambda *given: (call(*given), look()))
    monkeypatch.setattr(draft, "_sync", lambda _: look())
    before = os.umask(umask)
    try:
        for kind in ("learn", "refit", "overwrite"):
            path = shutil.copytree(small, tmp_path / kind)
            (path / "write.lock").unlink()
            for file in path.iterdir():
                file.chmod(mode)
            change(kind, path)
            assert {stat.S_IMODE(file.stat().st_mode) for file in path.iterdir()} == {mode}
    finally:
        os.umask(before)
    assert not wider


def test_new_files_get_the_models_owner_and_group(editable):
    """Only root can give a file away; for others, this shows that nothing else goes wrong."""
    owner = (65534, 65534) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for file in editable.path.iterdir():
        os.chown(file, *owner)
    editable.learn([BEE])
    assert {(file.stat().st_uid, file.stat().st_gid) for file in editable.path.iterdir()} == {owner}


def test_a_file_system_without_links_will_do(editable, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    editable.learn([BEE])
    assert state_on_disk(editable.path) == state(editable)


def test_stock_lucene_reads_the_newest_commit_of_a_model_with_a_history(editable):
    editable.learn([BEE])
    assert layout.kept_commits(editable.path)
    with jvm.exclusive():
        directory = lucene("store.FSDirectory").open(jvm.java_path(editable.path))
        with closing(lucene("index.DirectoryReader").open(directory)) as reader:
            assert reader.docFreq(lucene("index.Term")("contents", "hive")) == 1


def test_the_next_writer_clears_away_what_a_killed_one_moved_in(editable, monkeypatch):
    names = set(os.listdir(editable.path))  # noqa: PTH208
    with monkeypatch.context() as patch:
        patch.setattr(draft.Draft, "tidy", lambda self: None)
        patch.setattr(draft.Draft, "_keep_earlier", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            editable.learn([BEE])
    assert len(list(editable.path.iterdir())) > len(names) + 1
    CommitWriter(editable.path, wait=0).close()
    assert set(os.listdir(editable.path)) == names  # noqa: PTH208


def test_check_notices_a_backup_that_was_copied_over_a_newer_model(editable, tmp_path):
    backup = shutil.copytree(editable.path, tmp_path / "backup")
    editable.learn([BEE])
    editable.close()
    shutil.copytree(backup, editable.path, dirs_exist_ok=True)
    with Categorizer.open(editable.path) as model, pytest.raises(ModelError, match="promote"):
        model.check()
