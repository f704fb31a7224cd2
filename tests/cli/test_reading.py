import json
import re
import shlex
from itertools import chain

import pytest

from lucene_mles import Categorizer, MlesError

ADVICE = re.compile(
    r"""--(?!accept)[a-z-]+-(?:labels|(?:separator|column) (?:'[^']*'|"[^"]*"|\d|\w+\.\.\w+))"""
)


def table(*labels):
    return "text\tlabel\n" + "".join(f"text {n}\t{label}\n" for n, label in enumerate(labels))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (table("oil", "C#", "oil#gas"), {"oil", "C#", "gas"}),
        (table("oil", "gas", "gas oil"), {"oil", "gas"}),
        (table("Oil", "oil.", "gas"), {"Oil", "gas"}),
        (table("Io (moon,small)", "gas"), {"Io (moon,small)", "gas"}),
        (table("crude oil, gas"), {"crude oil", "gas"}),
        ("wheat rose\toil\ta1\noil fell\toil,gas\ta2\n", {"oil", "gas"}),
        ("text,by,oil,gas\na,Ann,1,0\nb,Bo,0,1\n", {"oil", "gas"}),
        ('{"text": "a", "labels": ["oil"]}\n{"text": "b", "labels": ["oil|gas"]}', {"oil", "gas"}),
        ("__label__oil a\n__label__oil,gas b\n", {"oil", "gas"}),
    ],
)
def test_following_an_errors_advice_gives_the_right_labels(mles, tmp_path, content, expected):
    corpus, model = tmp_path / ("a.txt" if "__" in content else "a.tsv"), tmp_path / "model"
    corpus.write_text(content)
    refused = mles("train", model, corpus)
    assert (refused.code, model.exists()) == (1, False)
    advice = {words[0]: words for words in map(shlex.split, ADVICE.findall(refused.err)[::-1])}
    assert mles("train", model, corpus, *chain(*advice.values())).code == 0
    with Categorizer.open(model) as trained:
        assert {category.id for category in trained.categories()} == expected


def test_learning_checks_the_labels_and_keeps_nothing_of_a_refused_file(mles, editable, tmp_path):
    (corpus := tmp_path / "a.tsv").write_text(table("new", "New"))
    before = editable.info().examples
    with pytest.raises(MlesError, match="differ only in case"):
        editable.learn(corpus)
    assert "--merge-labels" in mles("learn", editable.path, corpus).err
    assert editable.info().examples == before
    assert "2 new categories" in mles("learn", editable.path, corpus, "--accept-labels").err


def test_names_mean_their_concepts_in_training_learning_and_measuring(mles, tmp_path):
    (vocab := tmp_path / "v.tsv").write_text("<urn:x:1>\tWheat\n<urn:x:2>\tOil, crude\n")
    corpus, model = "text\tlabel\nwheat rose\twheat\noil fell\tOil, crude\n", tmp_path / "model"
    assert mles("train", model, "-", "--vocab", vocab, stdin=corpus).code == 0
    assert "new categor" not in mles("learn", model, "-", stdin=table("WHEAT", "<urn:x:2>")).err
    measured = json.loads(mles("eval", model, "-", "--json", stdin=corpus).out)
    assert {each["id"] for each in measured["categories"]} == {"urn:x:1", "urn:x:2"}
    with Categorizer.open(model) as trained:
        assert {c.id: c.examples for c in trained.categories()} == {"urn:x:1": 2, "urn:x:2": 2}


def test_a_dry_run_shows_the_reading_and_writes_nothing(mles, tmp_path):
    content = "nr,story,oil,gas\n7,Oil fell,1,0\n8,Both rose,1,1\n9,Neither,0,0\n"
    options = ["--text-column", "story", "--id-column", "nr", "--dry-run"]
    ran = mles("train", tmp_path / "model", "-", *options, stdin=content)
    assert (ran.code, list(tmp_path.iterdir())) == (0, [])
    shown = [" ".join(line.split()) for line in ran.out.splitlines()]
    expected = {"standard input: a table with a header", 'text "story"', 'labels "oil", "gas"'}
    assert expected | {'8 "oil" "gas" Both rose', "oil 2", "gas 1"} <= set(shown)


def test_a_dry_run_shows_misread_labels_before_it_refuses_them(mles, tmp_path):
    ran = mles("train", tmp_path / "model", "-", "--dry-run", stdin=table("oil", "oil#gas"))
    assert (ran.code, "oil#gas" in ran.out, "--label-separator '#'" in ran.err) == (1, True, True)
