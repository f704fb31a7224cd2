import random
import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest

from lucene_mles import Categorizer, Document
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.service import server
from lucene_mles.service.app import create_app
from lucene_mles.service.state import open_service

TOKEN = "a-token-for-tests"
TOKENS = {"editor": TOKEN, "colleague": "another-token"}


@contextmanager
def running(paths, host_names, read_only):
    with (
        server.listen("127.0.0.1", 0) as listener,
        open_service(paths, TOKENS, read_only) as service,
    ):
        url, uvicorn = (
            server.address_of(listener),
            server.server_for(create_app(service, host_names)),
        )
        thread = threading.Thread(target=uvicorn.run, args=([listener],))
        thread.start()
        options = {
            "base_url": f"{url}/api/models/{paths[0].name}",
            "timeout": 120,
            "trust_env": False,
        }
        try:
            with (
                httpx.Client(**options) as anyone,
                httpx.Client(**options, headers={"Authorization": f"Bearer {TOKEN}"}) as editor,
            ):
                yield SimpleNamespace(
                    url=url,
                    port=listener.getsockname()[1],
                    token=TOKEN,
                    tokens=TOKENS,
                    path=paths[0],
                    service=service,
                    anyone=anyone,
                    editor=editor,
                )
        finally:
            uvicorn.should_exit = True
            thread.join()


@pytest.fixture
def serve(tmp_path):
    """Serve copies of models on loopback. The clients' paths are relative to the first."""
    with ExitStack() as stack:

        def start(*models, host_names=(), read_only=False):
            copies = [shutil.copytree(each.path, tmp_path / each.path.name) for each in models]
            return stack.enter_context(running(copies, host_names, read_only))

        yield start


@pytest.fixture
def site(serve, news_model):
    return serve(news_model)


@pytest.fixture(scope="session")
def thesaurus_model(tmp_path_factory):
    """URIs for ids, two languages, and a hierarchy."""
    food, wheat, cheese = (f"http://example.org/c/{name}" for name in ("food", "wheat", "cheese"))
    concepts = [
        Concept(food, {"en": "Food", "fr": "Alimentation"}),
        Concept(wheat, {"en": "Wheat", "fr": "Blé"}, notation="1.1", broader=(food,)),
        Concept(cheese, {"en": "Cheese", "fr": "Fromage"}, broader=(food,)),
    ]
    vocabulary = Vocabulary({each.id: each for each in concepts})
    with Categorizer.train(tmp_path_factory.mktemp("models") / "food", vocab=vocabulary) as model:
        yield model


@pytest.fixture(scope="session")
def mendable_model(tmp_path_factory):
    """By kNN, "oil" takes many texts about olives, which one word would keep out."""
    oil = "crude oil barrel price output refinery tanker well pipeline export".split()
    sport = "match goal team league coach season score player cup final".split()
    kinds = [(["oil"], oil, [], 90), ([], oil, ["olive"], 45), (["sport"], sport, [], 60)]
    pick = random.Random(0)
    documents = [
        Document(f"{kind}-{at}", " ".join(pick.sample(words, pick.randint(2, 8)) + mark), labels)
        for kind, (labels, words, mark, size) in enumerate(kinds)
        for at in range(size)
    ]
    with Categorizer.train(tmp_path_factory.mktemp("models") / "oil", documents) as model:
        yield model


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.02)

    return wait
