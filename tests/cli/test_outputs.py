"""No command writes over the user's other work, and none lets text steer the terminal."""

import json
import shutil
import stat

import pytest

from lucene_mles import Document, Rule
from lucene_mles.core.outputs import require_output, written
from lucene_mles.errors import InputError
from lucene_mles.lucene.index.layout import latest_commit
from lucene_mles.rules.files import parse_rules
from tests.conftest import NEWS
from tests.model.states import finish, start

STEERING = "\x1b\x7f\x9b\u202e\u2066\u200f\u2028"


@pytest.mark.parametrize(
    "command",
    [
        "eval MODEL --report OUT CORPUS",
        "eval MODEL OUT --report OUT",
        "rules show MODEL --output OUT",
        "rules suggest MODEL --output OUT",
    ],
)
def test_an_output_replaces_neither_a_corpus_nor_a_file_of_the_model(
    command, editable, mles, tmp_path
):
    corpus = shutil.copy(NEWS, tmp_path / "a.tsv")
    for output in (corpus, latest_commit(editable.path), editable.path / "_0.cfs"):
        before, names = output.read_bytes(), {"MODEL": editable.path, "OUT": output, "CORPUS": NEWS}
        assert mles(*(names.get(word, word) for word in command.split())).code == 1
        assert output.read_bytes() == before


def test_an_earlier_output_is_replaced_and_keeps_its_mode(news_model, mles, tmp_path):
    for *command, file in (
        ("eval", news_model.path, NEWS, "--report", tmp_path / "report.html"),
        ("rules", "show", news_model.path, "--output", tmp_path / "rules.csv"),
    ):
        assert mles(*command, file).code == 0
        file.chmod(0o600)
        assert mles(*command, file).code == 0
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_an_input_is_known_under_any_name_and_inside_a_folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    (file := tmp_path / "corpus" / "a.txt").write_text("mine")
    (link := tmp_path / "link").symlink_to(file)
    for given in (file, file.parent):
        with pytest.raises(InputError, match="also an input"):
            require_output(link, "the run", inputs=[None, "-", given])


def test_no_output_takes_a_name_that_would_stop_lucene_opening_the_index(news_model, tmp_path):
    with pytest.raises(InputError, match="Lucene"):
        require_output(news_model.path / "segments.csv", "the rules")
    require_output(tmp_path / "segments.csv", "the rules")


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    (file := tmp_path / "out").write_text("earlier")
    with pytest.raises(ZeroDivisionError), written(file, "the run") as stream:
        stream.write(b"half" * (1 // 0))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_the_demos_files_are_not_written_through_a_link(mles, tmp_path):
    (tmp_path / "news.tsv").symlink_to(tmp_path / "elsewhere")
    assert mles("demo", "--files", tmp_path).code == 1


def test_controls_are_escaped_and_mean_the_same(editable, mles):
    label = f"a{STEERING}z"
    editable.learn([Document("bee", "honey and hives", [label])])
    editable.set_rule(label, Rule(relevant=("honey\x9b\u202ehives",), note="see\u202e\x9bthis"))
    shown = {
        command: mles(*command.replace("MODEL", str(editable.path)).split())
        for command in (
            "rules show MODEL",
            "category list MODEL",
            "category list MODEL --json",
            "classify MODEL honey --explain",
            "classify MODEL honey --json",
            "log MODEL",
            "log MODEL --json",
        )
    }
    for run in shown.values():
        assert run.code == 0
        assert "\\u202e" in run.out
        assert not set(STEERING) & set(run.out + run.err)
    assert parse_rules(shown["rules show MODEL"].out, "") == editable.rules
    listed = map(json.loads, shown["category list MODEL --json"].out.splitlines())
    assert label in {each["id"] for each in listed}


def test_a_label_that_the_terminal_lacks_is_escaped(editable):
    editable.learn([Document("ball", "zither recital", ["体育"])])
    code = "from lucene_mles.cli import main; main()"
    process = start(code, "classify", editable.path, "zither", "--top=1", PYTHONIOENCODING="cp1252")
    assert "\\u4f53\\u80b2" in finish(process)
