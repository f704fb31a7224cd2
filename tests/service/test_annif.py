import pytest

annif_client = pytest.importorskip("annif_client", reason="annif-client is not installed")
requests = pytest.importorskip("requests", reason="annif-client is not installed")

HARVEST = "Dry weather has cut the wheat harvest, and farmers expect higher grain prices."


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def client(site):
    return annif_client.AnnifClient(api_base=f"{site.url}/v1/")


def test_the_client_finds_the_projects(client):
    assert client.api_info.keys() == {"title", "version"}
    (project,) = client.projects
    assert project == client.get_project("news")
    assert (project["project_id"], project["language"], project["is_trained"]) == (
        "news",
        "en",
        True,
    )
    with pytest.raises(ValueError, match='No model "other"'):
        client.get_project("other")


def test_suggestions_obey_the_limit_and_an_inclusive_threshold(client, news_model):
    results = client.suggest("news", HARVEST)
    assert [(each["uri"], each["score"]) for each in results] == [
        (hit.id, hit.score) for hit in news_model.classify(HARVEST, top=10)
    ]
    assert results[0].keys() == {"uri", "label", "notation", "score"}
    assert client.suggest("news", HARVEST, limit=1) == results[:1]
    assert client.suggest("news", HARVEST, limit=0) == []
    assert client.suggest("news", HARVEST, threshold=results[0]["score"]) == results[:1]


def test_a_batch_answers_like_its_single_texts(client):
    documents = [{"text": HARVEST, "document_id": "é"}, {"text": "crude oil"}]
    assert client.suggest_batch("news", documents, limit=2) == [
        {"results": client.suggest("news", each["text"], 2), "document_id": each.get("document_id")}
        for each in documents
    ]


def test_learning_needs_the_token_which_fits_in_the_address(client, site):
    documents = [{"text": "Knitting socks", "subjects": [{"uri": "http://x/1", "label": "x"}]}] * 2
    with pytest.raises(requests.HTTPError, match="403"):
        client.learn("news", documents)
    trusted = annif_client.AnnifClient(f"http://mles:{site.token}@127.0.0.1:{site.port}/v1/")
    assert trusted.learn("news", documents).status_code == 204
    assert client.suggest("news", "knitting socks")[0]["uri"] == "http://x/1"


def test_labels_come_in_the_language_asked_for(serve, thesaurus_model):
    site = serve(thesaurus_model)
    suggest = f"{site.url}/v1/projects/food/suggest"
    best = site.anyone.post(suggest, data={"text": "wheat", "language": "fr"}).json()["results"][0]
    assert (best["label"], best["notation"]) == ("Blé", "1.1")
    assert site.anyone.post(suggest, data={"text": "wheat", "language": "fi"}).status_code == 400
    assert site.anyone.get(f"{site.url}/v1/vocabs").json() == {
        "vocabs": [{"vocab_id": "food", "languages": ["en", "fr"], "size": 3, "loaded": True}]
    }
