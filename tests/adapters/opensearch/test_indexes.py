"""Mappings, settings and states of an index that tagging must respect."""

import json

import pytest

from lucene_mles import Columns, MlesError

WHEAT = "Farmers gathered a large wheat harvest, and grain stores are full."
TEXT = {"type": "text"}


@pytest.mark.parametrize("columns", [Columns(), Columns(text="content")])
def test_a_copy_to_target_is_read_from_the_fields_that_fill_it(
    adapter, client, make_index, stored, news_model, columns
):
    copied = TEXT | {"copy_to": "content"}
    properties = {"content": TEXT, "title": copied, "story": copied, "labels": copied}
    source = {"_id": "1", "title": "News", "story": WHEAT, "labels": ["x"]}
    index = make_index([source], mappings={"properties": properties})
    (document,) = adapter.read_index(client, index, columns=columns)
    assert (document.title, document.contents, document.labels) == ("News", WHEAT, ["x"])
    adapter.tag_index(news_model, client, index, columns=columns)
    assert stored(index)["1"]["category"][0] == "farming"


def test_training_refuses_an_index_whose_source_has_no_text(adapter, client, make_index):
    index = make_index(
        [{"body": WHEAT, "labels": "x"}], mappings={"_source": {"excludes": ["body"]}}
    )
    with pytest.raises(MlesError, match="no document has text in its _source"):
        list(adapter.read_index(client, index))


@pytest.mark.parametrize(
    "mappings", [{"dynamic": False}, {"properties": {"a": {"type": "object", "enabled": False}}}]
)
def test_an_unmapped_field_can_be_named_but_not_misspelt(
    adapter, client, make_index, stored, news_model, mappings
):
    index = make_index([{"_id": "0"}, {"_id": "1", "a": {"b": WHEAT, "c": "x"}}], mappings=mappings)
    (document,) = adapter.read_index(client, index, columns=Columns("a.b", "a.c"))
    assert (document.text, document.labels) == (WHEAT, ["x"])
    with pytest.raises(MlesError, match=r'no document has "a\.z"'):
        adapter.tag_index(news_model, client, index, columns=Columns("a.z"))
    assert "category" not in stored(index)["1"]
    adapter.tag_index(news_model, client, index, columns=Columns("a.b"))
    assert stored(index)["1"]["category"][0] == "farming"


def test_the_source_of_an_externally_versioned_index_can_write_its_next_version(
    adapter, client, make_index, news_model
):
    source = {"body": WHEAT, "price": 1.5, "more": {"none": None, "text": "é 🌾"}}
    index = make_index([{"_id": "1", "_version": 7, "_version_type": "external", **source}])
    assert adapter.tag_index(news_model, client, index).tagged == 1
    found = client.get(index=index, id="1")
    assert found["_version"] == 7
    assert found["_source"].items() > source.items()
    client.index(index=index, id="1", body=source, version=8, version_type="external")


@pytest.mark.parametrize("setting", ["default_pipeline", "final_pipeline"])
def test_an_ingest_pipeline_does_not_run_again(
    adapter, client, make_index, stored, news_model, request, setting
):
    index = make_index()
    append = {"append": {"field": "passes", "value": "one"}}
    client.ingest.put_pipeline(id=index, body={"processors": [append]})
    request.addfinalizer(lambda: client.ingest.delete_pipeline(id=index))
    client.indices.put_settings(index=index, body={setting: index})
    client.index(index=index, id="1", body={"body": WHEAT})
    assert adapter.tag_index(news_model, client, index).tagged == 1
    assert stored(index)["1"]["passes"] == ["one"]


def test_a_data_stream_is_tagged(adapter, client, stored, news_model, request):
    name = f"mles-test-stream-{news_model.version}"
    client.indices.put_index_template(name=name, body={"index_patterns": [name], "data_stream": {}})
    request.addfinalizer(lambda: client.indices.delete_index_template(name=name))
    client.index(index=name, id="1", op_type="create", body={"@timestamp": 1, "body": WHEAT})
    request.addfinalizer(lambda: client.indices.delete_data_stream(name=name))
    assert adapter.tag_index(news_model, client, name).tagged == 1
    assert stored(name)["1"]["category"][0] == "farming"


def test_a_derived_source_keeps_each_score_beside_its_category(
    adapter, client, make_index, stored, news_model, news
):
    index = make_index(
        [*({"_id": each.id, "body": each.text} for each in news), {"_id": "0", "body": "zzz"}],
        mappings={"properties": {"body": TEXT | {"store": True}}},
        **{"derived_source.enabled": True},
    )
    for _ in range(2):
        assert (
            adapter.tag_index(news_model, client, index, top=3, method="knn", retag=True).failed
            == 0
        )
    found, texts = stored(index), [each.text for each in news]
    for each, hits in zip(news, news_model.classify_batch(texts, top=3, method="knn"), strict=True):
        tags = (
            adapter.sources.values_at(found[each.id], n) for n in ("category", "category_scores")
        )
        wanted = {hit.id: hit.score for hit in hits if hit.score >= 0.005}
        assert dict(zip(*tags, strict=True)) == pytest.approx(wanted, abs=1e-4)
    with pytest.raises(MlesError, match="derived source"):
        adapter.put_mapping(client, index)


def test_a_red_index_is_named_as_such_and_keeps_its_mapping(
    adapter, client, news_model, request, no_pauses
):
    index = f"mles-test-red-{news_model.version}"
    settings = {"routing.allocation.require._name": "no such node"}
    body = {"settings": settings, "mappings": {"properties": {"body": TEXT}}}
    client.indices.create(index=index, body=body, wait_for_active_shards=0)
    request.addfinalizer(lambda: client.indices.delete(index=index))
    with pytest.raises(MlesError, match=r"missing shards.*no longer red"):
        adapter.tag_index(news_model, client, index)
    assert client.indices.get_mapping(index=index)[index]["mappings"] == body["mappings"]


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_full_disk_is_not_called_busy(
    adapter, client, make_index, sources, news_model, no_pauses, is_mapped
):
    index = make_index(
        sources[:3], mappings={"properties": adapter.tag_mapping() if is_mapped else {}}
    )
    client.indices.put_settings(index=index, body={"blocks.read_only_allow_delete": True})
    with pytest.raises(MlesError, match="flood-stage") as caught:
        adapter.tag_index(news_model, client, index)
    assert "busy" not in str(caught.value)


def test_the_limit_on_points_in_time_is_not_called_busy_and_changes_no_mapping(
    adapter, client, make_index, sources, news_model, no_pauses, request
):
    def limit(value):
        client.cluster.put_settings(body={"transient": {"search.max_open_pit_context": value}})

    index = make_index(sources[:3])
    before = client.indices.get_mapping(index=index)
    request.addfinalizer(lambda: limit(None))
    limit(0)
    with pytest.raises(MlesError, match=r"Point In Time contexts.*Close some"):
        adapter.tag_index(news_model, client, index)
    assert client.indices.get_mapping(index=index) == before


@pytest.mark.parametrize("status", [502, 503, 504])
def test_a_gateways_errors_are_waited_out(
    adapter, proxy, proxied, make_index, sources, news_model, monkeypatch, status
):
    pauses, answers = [], iter([(status, "<p>Not now")] * 5)
    monkeypatch.setattr(adapter.server, "sleep", pauses.append)
    proxy.intercept = lambda path, body: next(answers, None)
    assert adapter.tag_index(news_model, proxied, make_index(sources[:3])).tagged == 3
    assert len(pauses) == 5


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize("lost", [1, 2])
@pytest.mark.parametrize("can_index_again", [False, True])
def test_a_write_whose_answer_is_lost_is_counted(
    adapter, proxy, proxied, make_index, sources, news_model, monkeypatch, lost, can_index_again
):
    monkeypatch.setattr(adapter.mapping.Index, "can_index_again", can_index_again)
    answers = iter([(504, "<p>Timeout")] * lost)

    def lose(path, body):
        if b"category_model" in body and path == "/_bulk" and (answer := next(answers, None)):
            proxy.forward("POST", path, body)
            return answer
        return None

    proxy.intercept = lose
    report = adapter.tag_index(news_model, proxied, make_index(sources[:5]), slices=1)
    assert report == adapter.TagReport(tagged=5)


@pytest.mark.usefixtures("quick_retries")
def test_an_edit_or_deletion_just_before_the_write_stands(
    adapter, client, proxy, proxied, make_index, stored, sources, news_model
):
    index = make_index(sources[10:13])

    def edit_once(path, body):
        if path == "/_bulk" and "index" in json.loads(body.splitlines()[0]):
            proxy.intercept = lambda path, body: None
            client.index(index=index, id="11", body={"body": WHEAT})
            client.delete(index=index, id="12")

    proxy.intercept = edit_once
    assert adapter.tag_index(news_model, proxied, index, slices=1) == adapter.TagReport(tagged=2)
    after = stored(index)
    assert after.keys() == {"11", "13"}
    assert (after["11"]["body"], after["11"]["category"][0]) == (WHEAT, "farming")


def test_a_user_who_may_not_read_settings_can_tag(adapter, proxy, proxied, make_index, news_model):
    denial = {"error": {"type": "security_exception", "reason": "no"}, "status": 403}
    proxy.intercept = lambda path, body: (403, denial) if "_settings" in path else None
    assert adapter.tag_index(news_model, proxied, make_index([{"body": WHEAT}])).tagged == 1
