import pytest

from lucene_mles import Categorizer
from lucene_mles.core.vocabulary import Concept, Vocabulary
from tests.evidence.queries import best

NAMES = Vocabulary({id: Concept(id, {"": id}) for id in ("wheat", "football")})
POOL = [
    f"{name} {first} {second}"
    for name, words in {"wheat": "harvest silo mill", "football": "goal striker referee"}.items()
    for first in words.split()
    for second in ("today", "again", "news", "report")
]


@pytest.fixture
def model(tmp_path):
    with Categorizer.train(tmp_path / "model", vocab=NAMES, unlabelled=POOL) as model:
        yield model


@pytest.mark.parametrize("method", ["blend", "linear"])
def test_words_met_only_beside_a_name_come_to_count(model, method):
    found = [model.classify(text, method=method, top=1)[0].id for text in ("silo", "striker")]
    assert found == ["wheat", "football"]


def test_a_model_of_guesses_assigns_what_is_plain(model):
    assert [hit.id for hit in model.classify("wheat harvest")] == ["wheat"]


def test_guesses_are_no_examples_and_in_no_figure(model):
    info = model.info()
    assert (info.examples, info.unlabelled, info.cross_validated) == (0, len(POOL), 0)
    assert 0 < info.guessed <= len(POOL)
    assert [(each.examples, each.f1) for each in model.categories()] == [(0, None)] * 2


def test_they_outlast_a_refit_and_an_export(model, tmp_path):
    model.refit()
    model.export_sources(tmp_path / "sources")
    with Categorizer.from_sources(tmp_path / "again", tmp_path / "sources") as again:
        assert best(model, "silo") == best(again, "silo") == "wheat"
