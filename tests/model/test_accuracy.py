"""A guard against changes that cost accuracy, on a seeded corpus with overlapping categories."""

import pytest

from lucene_mles import Categorizer
from lucene_mles.core.options import METHODS
from tests.model.corpora import CATEGORIES, generated

# Micro-F1 on documents and P@1 on four-word queries, each a little under what is measured.
FLOORS = {
    "blend": (0.9, 0.6),
    "knn": (0.87, 0.57),
    "linear": (0.88, 0.57),
    "nb": (0.77, 0.6),
    "or-gate": (0.77, 0.53),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with Categorizer.train(tmp_path_factory.mktemp("generated"), generated(1200, 40, 1)) as model:
        yield model


@pytest.mark.parametrize("method", METHODS)
def test_accuracy_holds(model, method):
    documents, queries = (
        model.evaluate(generated(1000, length, 2), method=method).measures for length in (40, 4)
    )
    assert documents.micro.f1 >= FLOORS[method][0]
    assert queries.p_at_1 >= FLOORS[method][1]


@pytest.mark.parametrize("method", METHODS)
def test_what_is_assigned_does_not_depend_on_top(model, method):
    texts = list(generated(300, 120, 3))

    def assigned(top):
        results = model.classify_batch(texts, method=method, top=top)
        return [{hit.id for hit in hits if hit.assigned} for hits in results]

    assert model.commit.fit.shortlist < 20
    assert assigned(None) == assigned(20) == assigned(CATEGORIES)


@pytest.mark.parametrize(
    ("word", "category"),
    {"wheat": "farming", "goal": "football", "storm": "weather", "tanker": "shipping"}.items(),
)
def test_one_telling_word_is_enough_for_a_small_model(news_model, word, category):
    assert news_model.classify(word)[0].id == category
