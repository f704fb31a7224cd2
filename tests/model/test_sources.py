import shutil
import stat

import numpy as np
import pytest

from lucene_mles import Categorizer, Document, Rule
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.errors import InputError
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.model.examples import AnalysedBatch
from tests.model.states import state
from tests.model.test_stored_models import STORED, answers

ODD = [
    Document("#1\t,", 'Line\u2028break\r\n"quoted" \x85\x00 𠮷', ["a|b; c"], title="Title"),
    Document("fields", "honey", [], fields={"Brand Name": "Acme", "aisle": "7"}),
    Document("empty", "", ["farming"]),
]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_sources_build_the_same_model_and_the_same_sources(news, tmp_path):
    counts = TermCounts(*map(np.array, ([0, 2], [1, 0], np.int32([3, 1]), [False, False])))
    vector = AnalysedBatch([Document("vector", "", ["farming"])], ["rye", "oat"], counts)
    links = [(a.id, b.id) for a in news + ODD for b in news if set(a.labels) & set(b.labels)]
    choices = {"rules": SAMPLE / "rules.toml", "vocab": SAMPLE / "vocabulary.csv", "links": links}
    with Categorizer.train(
        tmp_path / "m", [*ODD, vector, *news], config="word-pairs", link_direction="both", **choices
    ) as model:
        model.learn([Document("bee", "hives", ["bees"])])
        model.set_rule("bees", Rule(positive=("honey",), note="Outlives its examples"))
        model.unlearn(["bee"])
        model.learn([Document("taught", "The bank cut its rates", ["weather"])])
        model.refit()
        model.export_sources(tmp_path / "first")
        with Categorizer.from_sources(tmp_path / "built", tmp_path / "first") as built:
            assert state(built) == state(model)
            assert answers(built) == answers(model)
            assert list(model.diff(built).by_kind()) == ["concepts"]
            built.export_sources(tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_an_edit_changes_only_its_own_lines(editable, tmp_path):
    editable.export_sources(tmp_path / "sources")
    before = contents(tmp_path / "sources")
    editable.learn([Document("05", "Rye", ["bees"])])
    editable.export_sources(tmp_path / "sources")
    line = b'{"id":"05","labels":["bees"],"correction":true,"contents":"Rye"}\n'
    before["examples.jsonl"] = line + before["examples.jsonl"]
    assert contents(tmp_path / "sources") == before


def test_a_model_of_the_first_format_is_exported_whole(tmp_path):
    with Categorizer.open(shutil.copytree(STORED / "format-1/model", tmp_path / "m")) as model:
        model.export_sources(tmp_path / "sources")
        with Categorizer.from_sources(tmp_path / "built", tmp_path / "sources") as built:
            model.refit()
            assert not model.diff(built)
            assert answers(built) == answers(model)


def test_an_export_replaces_only_an_earlier_one_and_is_as_private_as_the_model(editable, tmp_path):
    (folder := tmp_path / "sources").mkdir()
    (folder / "rules.toml").write_text("mine")
    with pytest.raises(InputError, match="holds something else"):
        editable.export_sources(folder)
    assert contents(folder) == {"rules.toml": b"mine"}
    (folder / "rules.toml").unlink()
    for file in editable.path.iterdir():
        file.chmod(0o600)
    assert {stat.S_IMODE(f.stat().st_mode) for f in editable.export_sources(folder)} == {0o600}


def test_sources_that_were_checked_out_on_windows_will_do(editable, tmp_path):
    for file in editable.export_sources(tmp_path / "sources"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    with Categorizer.from_sources(tmp_path / "built", tmp_path / "sources") as built:
        assert state(built) == state(editable)


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("examples.jsonl", "<<<<<<< HEAD", "examples.jsonl, line 61: a merge conflict"),
        ("examples.jsonl", '{"id":"x","label":["a"]}', "line 61: .*label"),
        ("examples.jsonl", '{"id":1,"labels":[]}', "line 61: .* used twice"),
        ("examples.jsonl", '{"id":"x","labels":[],"terms":{"a":0}}', "line 61: .* counts"),
        ("vocabulary.jsonl", '{"id":" "}', "vocabulary.jsonl, line 1: the id"),
        ("links.jsonl", '["1"]', "links.jsonl, line 1: "),
        ("links.jsonl", '["no","such"]', "links.jsonl: no link matches"),
        ("rules.toml", '[farmin]\npositive = ["a1"]', 'rules.toml.*Did you mean "farming"'),
        ("settings.json", "}", "settings.json: "),
    ],
)
def test_a_mistake_is_named_by_file_and_line(name, line, message, news_model, tmp_path):
    news_model.export_sources(tmp_path)
    with (tmp_path / name).open("a") as file:
        print(line, file=file)
    with pytest.raises(InputError, match=message):
        Categorizer.from_sources(tmp_path / "built", tmp_path)
    assert not (tmp_path / "built").exists()
