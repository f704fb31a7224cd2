import json
import re
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"
QUERY = "wheat harvest prices"


def test_three_commands_give_categorised_search(mles, url, make_index, sources, tmp_path):
    model, where = tmp_path / "model", ["--url", url, "--index", make_index(sources)]
    assert "from 60 examples" in mles("opensearch", "train", model, *where).err
    assert "Tag it with" in mles("opensearch", "query", model, QUERY, *where).err
    assert "Tagged 60 documents." in mles("opensearch", "tag", model, *where).err
    assert "Tagged 0 documents; 60 up to date." in mles("opensearch", "tag", model, *where).err
    assert "Facets: farming" in mles("opensearch", "query", model, QUERY, *where).out
    found = json.loads(
        mles("opensearch", "query", model, QUERY, "--mode=filter", "--top=1", "--json", *where).out
    )
    assert [category["id"] for category in found["categories"]] == ["farming"]
    assert {"farming" in hit["categories"] for hit in found["hits"]} == {True}


def test_tags_of_another_version_bring_a_warning_until_the_next_run(
    mles, url, client, make_index, sources, editable, caplog
):
    index = make_index(sources, mappings={"_meta": {"owner": "me"}})
    where = editable.path, "--url", url, "--index", index

    def is_stale():
        caplog.clear()
        assert not mles("opensearch", "query", *where, QUERY).code
        return "another version" in caplog.text

    mles("opensearch", "tag", *where)
    assert not is_stale()
    editable.rename_category("farming", "agriculture")
    assert is_stale()
    assert re.search(
        r"Tagged (\d+) documents; the tags of \1 changed; \d+ up",
        mles("opensearch", "tag", *where).err,
    )
    assert not is_stale()
    assert client.indices.get_mapping(index=index)[index]["mappings"]["_meta"]["owner"] == "me"


def test_several_text_columns_are_read_and_searched(mles, url, make_index, stored, news_model):
    index = make_index([{"_id": "1", "a": "wheat harvest farmers", "b": "football match goal"}])
    where = news_model.path, "--url", url, "--index", index, "--text-column=a", "--text-column=b"
    mles("opensearch", "tag", *where, "--top=2")
    assert set(stored(index)["1"]["category"]) == {"farming", "football"}
    for word in ("wheat", "goal"):
        assert json.loads(mles("opensearch", "query", *where, word, "--json").out)["hits"]


def test_a_failed_document_is_named_and_fails_the_command(
    mles, url, make_index, news_model, monkeypatch
):
    index = make_index([{"_id": "long", "text": "word " * 100}, {"text": QUERY}])
    monkeypatch.setenv("MLES_MAX_DOCUMENT", "400")
    run = mles("opensearch", "tag", news_model.path, "--url", url, "--index", index, "--json")
    assert run.code == 1
    assert 'document "long": over the limit' in run.err
    assert "Tagged 1 document; 1 failed." in run.err
    assert json.loads(run.out)["failures"][0]["id"] == "long"


def test_a_clause_is_printed_without_a_server(adapter, mles, news_model):
    def clause(*options):
        return json.loads(mles("opensearch", "query", news_model.path, QUERY, *options).out)

    assert clause("--mode=filter", "--top=1", "--field", "auto") == {"terms": {"auto": ["farming"]}}
    assert clause("--weight", 3) == adapter.category_boost(
        news_model.classify(QUERY, top=3), weight=3
    )


def test_a_missing_extra_gets_one_message(mles, monkeypatch):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    monkeypatch.delitem(sys.modules, "lucene_mles.adapters.opensearch", raising=False)
    run = mles("opensearch", "query", "model", QUERY)
    assert run.code == 1
    assert run.err == 'Error: OpenSearch needs the extra "opensearch": see docs/installing.md.\n'


def test_the_example_runs(url):
    command = [sys.executable, EXAMPLES / "opensearch_categorised_search.py", url]
    out = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert "Tagged 60 documents in place.\nTagged on the way in: ['farming'" in out
    assert re.search(r"With a filter:\n +[\d.]+ \['farming'", out)
