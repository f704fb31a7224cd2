import random

import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.vocabulary import Concept, Vocabulary

TOPICS = {
    "farming": "harvest tractor acres crops barley wheat silos drought fertiliser cattle".split(),
    "banking": "loans deposits interest branches mortgages savings credit lenders".split(),
}
FILLER = [f"{first}{second}{third}" for first in "bdkmt" for second in "aou" for third in "gnprx"]


def _stories(count, seed):
    """Farming stories are also "policy" if they say "subsidies", which kNN hardly notices."""
    draw, documents = random.Random(seed), []
    for number in range(count):
        topic = draw.choice(list(TOPICS))
        words, labels = draw.choices(TOPICS[topic], k=30) + draw.sample(FILLER, 25), [topic]
        if topic == "farming" and draw.random() < 0.4:
            words, labels = [*words, "Subsidies,"], [topic, "policy"]
        documents.append(Document(f"{seed}-{number}", " ".join(words), labels))
    return documents


@pytest.fixture(scope="session")
def stories():
    return _stories(300, 0)


@pytest.fixture(scope="session")
def new_stories():
    return _stories(100, 1)


@pytest.fixture(scope="session")
def planted(tmp_path_factory, stories):
    """Shared by all tests: do not edit it."""
    with Categorizer.train(tmp_path_factory.mktemp("tuning") / "planted", stories) as model:
        yield model


@pytest.fixture(scope="session")
def untrained(tmp_path_factory):
    vocabulary = Vocabulary({id: Concept(id, {"en": id}) for id in TOPICS})
    with Categorizer.train(tmp_path_factory.mktemp("tuning") / "names", vocab=vocabulary) as model:
        yield model
