import gzip
import json
import subprocess
import sys

import pytest

from lucene_mles.cli.demo import SAMPLE

NEWS = SAMPLE / "news.tsv"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_demo_shows_categories_and_a_rule_at_work(mles):
    run = mles("demo")
    assert run.code == 0
    before, after = run.out.split("These rules take effect")
    assert "farming" in before
    assert "No category." in before
    assert "energy is assigned" in before
    assert "energy is not assigned: its rule vetoes it" in after


def test_train_classify_eval_and_info(mles, tmp_path):
    model, corpus = tmp_path / "model", tmp_path / "news.tsv.gz"
    corpus.write_bytes(gzip.compress(NEWS.read_bytes()))
    trained = mles("train", model, corpus, "--rules", SAMPLE / "rules.toml", "--config", "krovetz")
    assert (trained.code, trained.out) == (0, "")
    assert "6 categories from 60 examples" in trained.err
    assert mles("classify", model, "wheat harvest").out.split()[1] == "farming"
    assert json.loads(mles("eval", model, corpus, "--json").out)["micro"]["f1"] > 0.9
    about = json.loads(mles("info", model, "--json").out)
    assert (about["categories"], about["rules"], about["config"]["stemmer"]) == (6, 2, "krovetz")
    assert "60 cross-validated" in mles("info", model).out
    assert "is sound" in mles("check", model).out
    assert "exists already" in mles("train", model, corpus).err
    assert mles("train", model, "-", "--overwrite", stdin=NEWS.read_text()).code == 0


def test_json_has_one_line_per_document_in_input_order(mles, news_model):
    given = '{"id": "42", "contents": "wheat harvest"}\n{"id": "7", "contents": ""}\n'
    first, second = lines(
        mles("classify", news_model.path, "--input", "-", "--json", stdin=given).out
    )
    score = news_model.classify("wheat harvest")[0].score
    assert first == {
        "id": "42",
        "categories": [{"id": "farming", "label": "farming", "score": score, "assigned": True}],
    }
    assert second == {"id": "7", "categories": []}


def test_a_dash_for_the_text_reads_standard_input(mles, news_model):
    assert "farming" in mles("classify", news_model.path, "-", stdin="wheat harvest\n").out


def test_explain_and_why_not(mles, news_model):
    (answer,) = lines(mles("classify", news_model.path, "wheat harvest", "--explain", "--json").out)
    assert {word["text"] for word in answer["explanations"][0]["words"]} == {"wheat", "harvest"}
    assert (
        "energy is not assigned"
        in mles("classify", news_model.path, "wheat", "--why-not", "energy").out
    )


def test_rules_round_trip_through_set_and_show(mles, editable, tmp_path):
    assert mles("rules", "check", editable.path, SAMPLE / "rules.toml").code == 0
    assert not editable.rules.rules
    assert mles("rules", "set", editable.path, SAMPLE / "rules.toml").code == 0
    assert 'negative = ["olive oil", "palm oil"]' in mles("rules", "show", editable.path).out
    before = editable.rules
    mles("rules", "show", editable.path, "--output", tmp_path / "rules.csv")
    mles("rules", "set", editable.path, tmp_path / "rules.csv")
    assert editable.rules == before


def test_control_characters_in_ids_never_reach_the_terminal(mles, news_model):
    given = '{"id": "\\u001b[2J", "contents": "wheat"}\n'
    assert mles("classify", news_model.path, "--input", "-", stdin=given).out.startswith(
        "\\x1b[2J: "
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "NEW", "missing.jsonl"], "missing.jsonl"),
        (["train", "NEW", "bad.jsonl"], "bad.jsonl, line 2"),
        (["train", "NEW"], "Give a corpus"),
        (["train", "NEW", NEWS, "--language", "xx"], '"xx"'),
        (["train", "NEW", NEWS, "--config", "nope"], "shipped default"),
        (["train", ".", NEWS], "is not a model"),
        (["classify", "MODEL", "x", "--method", "svm"], 'no method "svm"'),
        (["classify", ".", "x"], "is not a model"),
        (["classify", "NEW", "x"], "no such model"),
        (["classify", "MODEL", "x", "--input", NEWS], "not both"),
        (["eval", "MODEL", "bad.jsonl"], "bad.jsonl, line 2"),
        (
            ["rules", "set", "MODEL", "bad.toml"],
            'bad.toml, [farmin]: the model has no such category. Did you mean "farming"',
        ),
        (["network", "MODEL", "x.svg"], "no Bayesian network"),
    ],
)
def test_a_mistake_gets_one_message(mles, news_model, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.jsonl").write_text('{"id": "1", "contents": "a", "labels": ["x"]}\n{"id": \n')
    (tmp_path / "bad.toml").write_text('[farmin]\npositive = ["wheat"]\n')
    run = mles(*(news_model.path if each == "MODEL" else each for each in arguments))
    assert (run.code, run.out, run.err.count("Error:")) == (1, "", 1)
    assert message in run.err
    assert not (tmp_path / "NEW").exists()


def test_help_loads_neither_java_nor_numba():
    script = (
        "import sys, lucene_mles.cli as cli\n"
        "cli.app(['--help'], standalone_mode=False)\n"
        "sys.exit(bool({'numba', 'numpy', 'jnius'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_classifying_is_silent_and_imports_nothing_heavy(news_model):
    script = (
        "import sys; from lucene_mles import Categorizer\n"
        "assert Categorizer.open(sys.argv[1]).classify('wheat harvest')\n"
        "print(*{'torch', 'pgmpy', 'sklearn', 'pandas', 'pyoxigraph', 'lark'} & sys.modules.keys())"
    )
    run = subprocess.run(
        [sys.executable, "-c", script, news_model.path], capture_output=True, text=True
    )
    assert (run.returncode, run.stdout.strip(), run.stderr) == (0, "", "")
