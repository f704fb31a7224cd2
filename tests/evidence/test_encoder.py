"""With the real encoder, which is downloaded once if the extra `encoder` is installed."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.decision import cascade
from lucene_mles.errors import InputError, ModelError
from lucene_mles.evidence.encoder import runtime
from tests.evidence.queries import INTENTS, QUERIES, best

pytest.importorskip("onnxruntime")
hub = pytest.importorskip("huggingface_hub.constants")

NAME = "Xenova/all-MiniLM-L6-v2"
NAMES = Vocabulary({id: Concept(id, {"": id}) for id in INTENTS})
PARAPHRASES = {
    "currency conversion fees": "exchange rate",
    "relocating to another apartment": "change address",
    "wallet got stolen": "lost card",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    downloaded = runtime._folder(runtime.identify(NAME))
    return shutil.copytree(downloaded, tmp_path_factory.mktemp("encoder") / "minilm")


@pytest.fixture(scope="module")
def model(tmp_path_factory, folder):
    with Categorizer.train(tmp_path_factory.mktemp("model"), QUERIES, encoder=NAME) as model:
        yield model


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the encoder is run on."""
    texts, tokens = [], runtime.Runtime.tokens
    monkeypatch.setattr(runtime.Runtime, "tokens", lambda r, t: texts.append(t) or tokens(r, t))
    return texts


def test_meaning_finds_what_shares_no_word(model):
    assert {text: best(model, text) for text in PARAPHRASES} == PARAPHRASES
    assert model.classify("Who won the world cup in 1966?") == []


def test_names_alone_are_enough(tmp_path, folder):
    with Categorizer.train(tmp_path, vocab=NAMES, encoder=folder) as model:
        assert {text: best(model, text) for text in PARAPHRASES} == PARAPHRASES


def test_an_answer_does_not_depend_on_its_batch(model):
    texts = [*PARAPHRASES, "", "?!", "card " * 3000, *(each.text for each in QUERIES)]
    for text, hits in zip(texts, model.classify_batch(texts, top=4, threads=2), strict=True):
        alone = model.classify(text, top=4)
        assert [hit.id for hit in hits] == [hit.id for hit in alone]
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in alone], abs=1e-5)


def test_an_explanation_has_its_share_and_the_nearest_examples(model):
    (explained,) = model.explain("wallet got stolen", "lost card")
    assert explained.others["meaning"] > 0
    assert explained.examples[0].excerpt == "someone stole my card"
    parts = [*(word.contribution for word in explained.words), *explained.others.values()]
    assert sum(parts) == pytest.approx(explained.raw, abs=1e-3)


def test_edits_and_refits_encode_only_what_is_new(model, tmp_path, encoded):
    with Categorizer.open(shutil.copytree(model.path, tmp_path / "copy")) as copy:
        runtime.runtime_of(copy.commit.sources["encoder"].id).encode.cache_clear()
        copy.learn([Document("pin", "I forgot my secret number", ["pin"])])
        copy.refit()
        copy.rename_category("pin", "code")
        assert "I forgot my secret number" in encoded
        assert not {each.text for each in QUERIES}.intersection(encoded)
        with Categorizer.open(copy.path) as reader:
            assert best(reader, "cannot remember the passcode") == "code"
            assert reader.classify("passcode", top=5) == copy.classify("passcode", top=5)


def test_an_example_that_is_taken_out_is_no_longer_near(model, tmp_path):
    with Categorizer.open(shutil.copytree(model.path, tmp_path / "copy")) as copy:
        copy.unlearn(["lost card 2"])
        (explained,) = copy.explain("wallet got stolen", "lost card")
        assert "lost card 2" not in [each.id for each in explained.examples]


def test_a_missing_or_different_encoder_is_an_error(folder, tmp_path, monkeypatch):
    own = shutil.copytree(folder, tmp_path / "own")
    with Categorizer.train(tmp_path / "model", QUERIES, encoder=own) as model:
        expected = model.classify("wallet got stolen")
        moved = own.rename(tmp_path / "moved")
        runtime.runtime_of.cache_clear()
        with pytest.raises(ModelError, match=r"not here\. Set MLES_ENCODER"):
            model.classify("card")
        monkeypatch.setenv("MLES_ENCODER", str(moved))
        assert model.classify("wallet got stolen") == expected
        with (moved / "tokenizer.json").open("a") as file:
            file.write("\n")
        runtime.runtime_of.cache_clear()
        with pytest.raises(ModelError, match="is not the encoder that the model was trained with"):
            model.classify("card")


def test_answering_opens_no_connection_and_leaves_no_trace(model, tmp_path):
    """Neither the hub's client nor onnxruntime's telemetry, which keeps a device id at home."""
    program = f"""
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.getaddrinfo", "socket.connect") and os._exit(3))
from lucene_mles import Categorizer
assert Categorizer.open({str(model.path)!r}).classify("wallet got stolen")
"""
    own = {name: value for name, value in os.environ.items() if not name.startswith(("ORT", "XDG"))}
    own |= {"HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": hub.HF_HUB_CACHE}
    subprocess.run([sys.executable, "-c", program], env=own, check=True)
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_no_encoder_is_refused(tmp_path):
    with pytest.raises(InputError, match="is no encoder"):
        Categorizer.train(tmp_path / "model", QUERIES, encoder=tmp_path)


def test_training_mentions_it_or_says_how_it_is_used(mles, tmp_path, folder):
    (file := tmp_path / "queries.tsv").write_text(
        "text\tlabels\n" + "".join(f"{each.text}\t{each.labels[0]}\n" for each in QUERIES)
    )
    assert "--encoder" in mles("train", tmp_path / "plain", file).err
    assert "The encoder is asked" in mles("train", tmp_path / "m", file, "--encoder", folder).err


@pytest.mark.parametrize(("helped", "share"), [(0, 0), (60, 0.2)])
def test_it_is_asked_only_where_cross_validation_shows_a_gain(helped, share):
    """Of 300 texts, the first 60 leave the words in doubt."""
    labels = Rows.of_sets([[0]] * 300)
    quick, full = (
        labels._replace(values=np.where(np.arange(300) < doubted, 0, 6).astype(np.float32))
        for doubted in (60, 60 - helped)
    )
    assert cascade.combined(quick, full, labels)[0][cascade.SHARE_ASKED] == share
