import random
import shutil

import numpy as np
import pytest

from lucene_mles import Categorizer, Document, Links, MlesError, Rule
from lucene_mles.core.logistic import sigmoid
from lucene_mles.core.options import METHODS
from lucene_mles.evidence.links.linkage import lift

TOPICS = "abcd"


def planted(shuffled=False):
    """Texts that hint weakly at one of four topics, and links that mostly stay within a topic."""
    chance, documents, pairs = random.Random(0), [], []
    for number in range(800):
        topic = TOPICS[number % 4]
        hints = [
            f"{topic if chance.random() < 0.3 else chance.choice(TOPICS)}{chance.randrange(5)}"
            for _ in range(4)
        ]
        documents.append(Document(f"d{number}", " ".join(hints), [topic]))
        for _ in range(4):
            stays = chance.random() < 0.85 and not shuffled
            other = chance.randrange(200) * 4 + (number % 4 if stays else chance.randrange(4))
            pairs.append((f"d{other}", f"d{number}"))
    return documents[:500], documents[500:], pairs


TRAIN, TEST, PAIRS = planted()
LINKS = Links.of(PAIRS)


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    path = tmp_path_factory.mktemp("linked")
    Categorizer.train(path, TRAIN, links=LINKS).close()
    with Categorizer.open(path) as model:
        yield model


def f1(model, **choices):
    return model.evaluate(TEST, **choices).measures.micro.f1


def test_equation_6_by_hand():
    text, links, prior = 0.6, 0.3, 0.1
    inside, outside = text * links / prior, (1 - text) * (1 - links) / (1 - prior)
    combined = sigmoid(np.log(text / (1 - text)) + lift(np.array(links), np.array(prior)))
    assert combined == pytest.approx(inside / (inside + outside)) == pytest.approx(0.8526, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("link_model", ["neighbours", "bn"])
def test_planted_links_help_every_method(linked, method, link_model):
    assert (
        f1(linked, method=method, links=LINKS, link_model=link_model)
        > f1(linked, method=method) + 0.1
    )


def test_shuffled_links_bring_no_gain_and_fall_back_to_the_text(tmp_path):
    *_, pairs = planted(shuffled=True)
    with Categorizer.train(tmp_path, TRAIN, links=pairs) as model:
        assert not model.info().link_models["blend+neighbours"].used
        assert list(model.classify_batch(TEST, links=pairs)) == list(model.classify_batch(TEST))
        assert f1(model, links=pairs, link_model="bn") < f1(model) + 0.02


def test_the_labels_of_documents_being_categorised_are_never_read(linked):
    blind = [Document(each.id, each.contents) for each in TEST]
    assert list(linked.classify_batch(blind, links=LINKS)) == list(
        linked.classify_batch(TEST, links=LINKS)
    )


@pytest.mark.parametrize("link_model", ["neighbours", "bn"])
def test_one_document_with_its_own_links_gets_its_result_from_the_batch(linked, link_model):
    batch = linked.classify_batch(TEST, links=LINKS, link_model=link_model, top=4)
    for document, expected in list(zip(TEST, batch, strict=True))[:5]:
        own = [pair for pair in PAIRS[::-1] if document.id in pair]
        hits = linked.classify(document, links=own, link_model=link_model, top=4)
        assert [hit.score for hit in hits] == pytest.approx(
            [hit.score for hit in expected], abs=1e-5
        )


def test_a_document_without_links_gets_its_text_only_result(linked):
    alone = Document("alone", "a1 a2 b1")
    assert linked.classify_batch([TEST[0], alone], links=LINKS, top=4)[1] == linked.classify(
        alone, top=4
    )
    assert linked.classify(alone, links=[("alone", "stranger")], top=4) == linked.classify(
        alone, top=4
    )


@pytest.mark.parametrize("link_model", ["neighbours", "bn"])
def test_an_explanation_names_the_neighbours_that_counted(linked, link_model):
    new, own = Document("new", "a1 b1"), [("d1", "new"), ("d5", "new"), ("d9", "new")]
    why = linked.explain(new, links=own, link_model=link_model)[0]
    assert why.id == "b"
    assert why.score == pytest.approx(
        linked.classify(new, links=own, link_model=link_model)[0].score
    )
    assert {(each.id, each.direction, each.has_category) for each in why.neighbours} == {
        (id, "in", True) for id, _ in own
    }
    assert all(each.pull > 0 for each in why.neighbours)


def test_a_hub_with_fifteen_thousand_links_is_ordinary(linked):
    own = [(f"d{number}", "hub") for number in range(15_000)]
    assert len(linked.classify(Document("hub", "a1"), links=own, top=4)) == 4


def test_oddities_are_counted_and_a_file_that_matches_nothing_is_an_error(linked, tmp_path):
    links = Links.of([("d1", "d2"), ("d1", "d2"), ("d3", "d3"), ("d1", "stranger")])
    assert links.count({"d1", "d2", "d3"}) == (2, 1, 1, 1)
    (file := tmp_path / "wrong.tsv").write_text("x\ty\n")
    with pytest.raises(MlesError, match=r"wrong\.tsv: no link matches"):
        linked.classify_batch(TEST, links=file)
    with pytest.raises(MlesError, match="no link matches"):
        Categorizer.train(tmp_path / "model", TRAIN, links=file)


def test_links_survive_edits_and_a_refit_and_rules_still_veto(linked, tmp_path):
    with Categorizer.open(shutil.copytree(linked.path, tmp_path / "copy")) as model:
        model.learn([Document("e1", "e1 e2 e3", ["e"])])
        model.remove_category("d")
        model.set_rule("b", Rule(negative=("b1",)))
        new, own = Document("new", "a1 b1 e1"), [("d1", "new"), ("e1", "new"), ("d3", "new")]
        for _ in range(2):
            for link_model in ("neighbours", "bn"):
                hits = model.classify(new, links=own, link_model=link_model, top=5)
                assert {hit.id for hit in hits} == set("ace")
                assert model.explain(new, "e", links=own, link_model=link_model)
            model.refit()


def test_the_network_is_a_pgmpy_model(linked):
    network = linked.network()
    assert network.check_model()
    assert {"C[a]", "LC[a]"} <= set(network.nodes)


def test_the_command_line_uses_and_reports_links(linked, mles, tmp_path):
    (file := tmp_path / "links.tsv").write_text("d1\tnew\nd5\tnew\nd5\tnew\nnew\tnew\n")
    run = mles("classify", linked.path, "a1 b1", "--id", "new", "--links", file, "--explain")
    assert "b is assigned" in run.out
    assert "from d5" in run.out
    assert "1 repeated and 1 self-links" in run.err
    assert mles("network", linked.path, tmp_path / "network.bif").code == 0
    assert "LC_a" in (tmp_path / "network.bif").read_text()


@pytest.mark.parametrize(("labels", "pairs"), [("aabb", [("0", "0")]), ("aabb", [])])
def test_too_little_for_link_models_is_said_plainly(tmp_path, labels, pairs):
    documents = [Document(str(at), f"w{label}", [label]) for at, label in enumerate(labels)]
    with pytest.raises(MlesError, match="too little to fit link models"):
        Categorizer.train(tmp_path / "model", documents, links=pairs)


@pytest.mark.parametrize("pairs", [[("0", "1")], [("0", "stranger")], [("0", "2"), ("2", "0")]])
@pytest.mark.parametrize("link_model", ["neighbours", "bn"])
def test_a_handful_of_links_trains_and_answers(tmp_path, pairs, link_model):
    documents = [Document(str(at), f"w{label}", [label]) for at, label in enumerate("aabb")]
    with Categorizer.train(tmp_path, documents, links=pairs, link_model=link_model) as model:
        assert model.classify(Document("new", "wa"), links=[("0", "new")], top=1)[0].id == "a"
        assert model.explain(Document("new", "wa"), links=[("0", "new")])
