import json
import re
import shlex
import shutil

import pytest

from lucene_mles import Document, Rule
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.errors import ConflictError
from tests.conftest import NEWS
from tests.model.states import state

RYE = Rule(relevant=("rye",))


def lines(run):
    assert run.code == 0, run.err
    return list(map(json.loads, run.out.splitlines()))


def test_the_log_shows_each_change_by_name(editable, mles):
    first = editable.version
    editable.learn([Document("bee", "honey", ["bees"])])
    assert [e["version"] for e in lines(mles("log", editable.path, "--json"))] == [
        editable.version,
        first,
    ]
    shown = mles("log", editable.path, "--count", 1).out.splitlines()
    assert shown[1:] == ["    added 1 category: bees", "    added 1 example: bee"]


def test_forget_says_which_versions_went(editable, mles):
    first = editable.version
    assert f"no longer be opened or rolled back to: {first}" in mles("forget", editable.path, 1).err
    assert "no longer kept" in mles("info", f"{editable.path}@{first}").err
    assert "(not kept)" in mles("log", editable.path).out


def test_diff_shows_what_changed_and_the_documents_it_moves(editable, news, mles):
    old, before = f"{editable.path}@{editable.version}", editable.evaluate(news).measures.micro.f1
    tags = [{hit.id for hit in hits} for hits in editable.classify_batch(news)]
    editable.set_rule("farming", Rule(negative=("wheat",)))
    editable.unlearn(["2"])
    moved = [
        each.id
        for each, own, hits in zip(news, tags, editable.classify_batch(news), strict=True)
        if own != {hit.id for hit in hits}
    ]
    found = lines(mles("diff", old, editable.path, "--json"))
    assert [(e["kind"], e["change"], e["id"]) for e in found] == [
        ("rules", "added", "farming"),
        ("examples", "removed", "2"),
    ]
    assert moved
    assert [
        e["id"] for e in lines(mles("diff", old, editable.path, "--input", NEWS, "--json"))
    ] == moved
    shown = mles("diff", old, editable.path, "--input", NEWS).out
    assert '+ farming\n      negative: ["wheat"]' in shown
    assert f"from {before:.3f} to {editable.evaluate(news).measures.micro.f1:.3f}" in shown
    unlabelled = mles("diff", old, editable.path, "--input", "-", stdin="wheat harvest farmers\n")
    assert "1 of 1 document" in unlabelled.out
    assert "F1" not in unlabelled.out
    assert "are the same" in mles("diff", old, old).out


@pytest.mark.parametrize("command", ["rules set", "vocab", "train"])
def test_a_command_that_replaces_names_what_it_dropped_and_the_way_back(
    command, editable, mles, tmp_path
):
    (file := tmp_path / "v.tsv").write_text("bees\tHoney\nants\tAnts\n")
    editable.set_vocabulary(file)
    editable.set_rule("farming", RYE)
    before = state(editable)
    file.write_text("ants\tAnts\n")
    (tmp_path / "empty.toml").touch()
    given, dropped = {
        "rules set": ([tmp_path / "empty.toml"], "Dropped 1 rule: farming."),
        "vocab": ([file], "Dropped 1 category: bees."),
        "train": (
            [NEWS, "--overwrite"],
            "Dropped 2 concepts: ants, bees.\nDropped 1 rule: farming.",
        ),
    }[command]
    said = mles(*command.split(), editable.path, *given).err
    assert dropped in said
    assert mles(*shlex.split(re.search("mles (rollback .*)", said)[1])).code == 0
    assert state(editable) == before


@pytest.mark.parametrize("suffix", [".toml", ".csv", ".xlsx"])
def test_an_exported_rules_file_does_not_undo_a_later_change(suffix, editable, mles, tmp_path):
    editable.set_rules(SAMPLE / "rules.toml")
    rules, file = editable.rules, tmp_path / f"rules{suffix}"
    mles("rules", "show", editable.path, "--output", file)
    editable.learn([Document("bee", "honey", ["bees"])])
    assert mles("rules", "set", editable.path, file).code == 0
    with editable.transaction(author="colleague"):
        editable.set_rule("bees", RYE)
    refused = mles("rules", "set", editable.path, file)
    assert refused.code == 1
    assert re.search("of bees:\n.* colleague .*\n.*--force", refused.err)
    with pytest.raises(ConflictError):
        editable.set_rules(file)
    assert editable.rules.rules["bees"] == RYE
    assert mles("rules", "set", editable.path, file, "--force").code == 0
    assert editable.rules == rules


def test_one_file_may_be_edited_and_set_again_and_again(editable, mles, tmp_path):
    exported, file = mles("rules", "show", editable.path).out, tmp_path / "rules.toml"
    for term in ("rye", "oats"):
        file.write_text(f'{exported}[farming]\nrelevant = ["{term}"]')
        assert mles("rules", "set", editable.path, file).code == 0
        assert editable.rules.rules == {"farming": Rule(relevant=(term,))}
    (other := tmp_path / "other.toml").write_text(exported)
    assert mles("rules", "set", editable.path, other).code == 1
    other.write_text(file.read_text() + '\n[weather]\nrelevant = ["rain"]')
    assert mles("rules", "set", editable.path, other).code == 0


def test_exported_rules_may_be_set_after_a_rollback_or_a_new_training(editable, mles, tmp_path):
    editable.set_rule("farming", RYE)
    version, file = editable.version, tmp_path / "rules.toml"
    file.write_text(mles("rules", "show", editable.path).out.replace("rye", "oats"))
    editable.set_rule("farming", None)
    editable.rollback(version)
    assert mles("rules", "set", editable.path, file).code == 0
    mles("train", editable.path, NEWS, "--overwrite")
    assert mles("rules", "set", editable.path, file).code == 0
    assert editable.rules.rules == {"farming": Rule(relevant=("oats",))}


def test_export_train_and_promote(editable, mles, tmp_path):
    served = shutil.copytree(editable.path, tmp_path / "served")
    editable.set_rule("farming", RYE)
    assert mles("export", editable.path, "--sources", tmp_path / "sources").code == 0
    built = ["train", tmp_path / "built", "--sources", tmp_path / "sources"]
    assert "Make changes there" in mles(*built, NEWS).err
    assert mles(*built).code == 0
    assert "added 1 rule: farming" in mles("promote", tmp_path / "built", served).err
    assert "has this state already" in mles("promote", tmp_path / "built", served).err
    assert mles("diff", editable.path, served, "--json").out == ""


def test_a_version_is_only_read(editable, mles):
    named = f"{editable.path}@{editable.version}"
    assert mles("classify", named, "wheat").code == 0
    for command in (
        ["learn", named, NEWS],
        ["train", named, NEWS],
        ["promote", editable.path, named],
    ):
        assert "names a version" in mles(*command).err
