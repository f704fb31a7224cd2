import shutil
import stat

import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.errors import ConflictError, ModelError
from tests.model.states import state, state_on_disk
from tests.model.test_erasing import SECRET, traces

BEE = Document("bee", "honey and hives", ["bees"])


@pytest.fixture
def staging(editable, tmp_path):
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "staging")) as model:
        yield model


def test_each_promotion_is_one_commit_of_a_target_that_serves(editable, staging):
    first, before = editable.version, state(editable)
    for number in (1, 2):
        staging.learn([Document("bee", "honey " * number, ["bees"])])
        staging.set_rule("bees", Rule(relevant=(f"hive{number}",)))
        entry, _ = staging.promote(editable.path)
        assert (entry.version, entry.origin) == (editable.version, staging.version)
        assert state(editable) == state(staging)
    assert staging.promote(editable.path).entry is None
    assert [each.actions for each in editable.log()] == [("promote",), ("promote",), ("train",)]
    editable.rollback(first)
    assert state(editable) == before
    with pytest.raises(ConflictError, match="roll back"):
        staging.promote(editable.path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.learn([BEE]),
        lambda model: model.forget(["1"]),
        lambda model: model.set_rule("farming", Rule(relevant=("rye",))),
        lambda model: model.rename_category("farming", "crops"),
    ],
)
def test_an_edit_that_the_source_lacks_stops_it_unless_both_have_it(edit, editable, staging):
    staging.add_category("new")
    with editable.transaction(author="colleague"):
        edit(editable)
    version = editable.version
    with pytest.raises(ConflictError, match=f"{version} .* colleague"):
        staging.promote(editable.path)
    assert editable.version == version
    edit(staging)
    staging.promote(editable.path)
    assert state(editable) == state(staging)


def test_a_refit_or_an_edit_that_was_rolled_back_does_not_stop_it(editable, staging):
    staging.learn([BEE])
    editable.refit()
    refitted = editable.version
    editable.learn([Document("bee", "wax", ["bees"])])
    editable.rollback(refitted)
    assert staging.promote(editable.path).entry


def test_one_source_does_not_undo_what_another_promoted(editable, staging, tmp_path):
    with Categorizer.open(shutil.copytree(editable.path, tmp_path / "other")) as other:
        other.learn([BEE])
        other.promote(editable.path)
    staging.add_category("new")
    with pytest.raises(ConflictError):
        staging.promote(editable.path)


def test_models_built_afresh_may_follow_each_other_but_not_a_live_edit(editable, news, tmp_path):
    for size in (50, 40):
        with Categorizer.train(tmp_path / "built", news[:size], overwrite=False) as built:
            assert built.promote(editable.path).entry
        shutil.rmtree(built.path)
    editable.learn([BEE])
    with Categorizer.train(tmp_path / "built", news) as built, pytest.raises(ConflictError):
        built.promote(editable.path)


def test_it_makes_a_backup_as_private_as_the_model_and_restores_it(editable, tmp_path):
    for file in editable.path.iterdir():
        file.chmod(0o600)
    before = state(editable)
    editable.promote(tmp_path / "backup")
    assert {stat.S_IMODE(f.stat().st_mode) for f in (tmp_path / "backup").iterdir()} == {0o600}
    editable.remove_category("farming")
    with Categorizer.open(tmp_path / "backup") as backup:
        with pytest.raises(ConflictError, match="force=True"):
            backup.promote(editable.path)
        backup.promote(editable.path, force=True)
    assert state(editable) == before


@pytest.mark.parametrize("damage", ["segment", "commit", "lost commit"])
def test_a_backup_replaces_a_damaged_model_when_forced(damage, editable, staging):
    editable.learn([BEE])
    file = [*editable.files().values()][0 if damage == "segment" else -1]
    editable.close()
    file.unlink()
    if damage != "lost commit":
        file.write_bytes(b"damage")
    with pytest.raises(ModelError, match="damaged"):
        staging.promote(editable.path)
    staging.promote(editable.path, force=True)
    with Categorizer.open(editable.path) as restored:
        assert state(restored) == state(staging)
        assert restored.check() > 0


def test_it_leaves_alone_what_is_not_a_model(editable, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "_a.txt").write_text("mine")
    with pytest.raises(ModelError, match="not a model"):
        editable.promote(tmp_path / "notes", force=True)
    assert [file.name for file in (tmp_path / "notes").iterdir()] == ["_a.txt"]


def test_what_the_source_forgot_the_target_forgets(editable, staging):
    staging.learn([SECRET])
    staging.promote(editable.path)
    holding = editable.version
    staging.forget([SECRET.id])
    assert staging.promote(editable.path).erased == [holding]
    assert traces(editable.path) == set()
    assert state_on_disk(editable.path) == state(staging)
