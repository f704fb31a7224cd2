"""Models written by earlier releases must open whole, and answer as they did.

Never change a folder in `stored/`. For a new format, add one under Python 3.11, whose Lucene every
supported version reads: `python -m tests.model.test_stored_models`.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

from lucene_mles import Categorizer, Document, Rule, read_corpus
from lucene_mles.cli.demo import SAMPLE
from lucene_mles.core.options import LINK_MODELS, LUCENE_METHODS, METHODS
from lucene_mles.lucene.index.layout import FORMAT

STORED = Path(__file__).with_name("stored")
TEXTS = [
    "Grain ships wait\nStorms and fog have kept wheat cargoes in port, and farmers' prices fell.",
    "central bank rates",
    "Olive oil output rose",
    "a tennis racket",
]
LINKS = [("1", "new"), ("2", "new"), ("new", "24")]


def answers(model):
    scores = {
        f"{method} {link_model} {number} {hit.id} {hit.assigned}": hit.score
        for method in METHODS
        for link_model in LINK_MODELS
        for number, text in enumerate(TEXTS)
        for hit in model.classify(
            Document("new", text), method=method, links=LINKS, link_model=link_model, top=10
        )
    }
    contents = {
        "rules": model.rules,
        "categories": [(each.id, each.label, each.examples) for each in model.categories()],
    }
    return scores, json.loads(msgspec.json.encode(contents))


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*")), ids=lambda folder: folder.name)
def test_a_stored_model_answers_as_it_did_and_can_be_edited(folder, tmp_path):
    scores, contents = json.loads((folder / "expected.json").read_text("utf-8"))
    with Categorizer.open(shutil.copytree(folder / "model", tmp_path / "model")) as model:
        assert answers(model) == (pytest.approx(scores, abs=1e-4), contents)
        assert model.check()
        for method in LUCENE_METHODS:
            compiled = model.raw_scores(TEXTS[0], method=method)
            assert model.raw_scores(TEXTS[0], method=method, engine="lucene") == pytest.approx(
                compiled, abs=1e-4
            )
        model.add_category("passing")
        model.remove_category("passing")
    with Categorizer.open(tmp_path / "model") as model:
        assert answers(model)[0] == pytest.approx(scores, abs=1e-4)
        assert model.check()
        model.learn([Document("later", "Vanilla pods from the islands", ["vanilla"])])
        model.refit()
        assert model.classify("vanilla pods")[0].id == "vanilla"


def test_the_current_format_has_a_stored_model():
    assert (STORED / f"format-{FORMAT}" / "expected.json").exists()


if __name__ == "__main__":
    news, folder = list(read_corpus(SAMPLE / "news.tsv")), STORED / f"format-{FORMAT}"
    links = [(a.id, b.id) for a in news for b in news if set(a.labels) & set(b.labels)]
    choices = {"rules": SAMPLE / "rules.toml", "vocab": SAMPLE / "vocabulary.csv", "links": links}
    with Categorizer.train(folder / "model", news, **choices) as trained:
        with trained.transaction():
            trained.learn([Document("61", "Økologisk hvede 𠮷 harvest", ["farming"])])
            trained.forget(["60"])
            trained.remove_category("economy")
            trained.set_rule("shipping", Rule(relevant=("port", "exact:Grain")))
        (folder / "expected.json").write_text(json.dumps(answers(trained), indent=0), "utf-8")
    (folder / "model" / "write.lock").unlink()
