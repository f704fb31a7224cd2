import json

import pytest

from lucene_mles import Columns, MlesError

BANKING = "The central bank raised interest rates to curb inflation."
BUSY = {"type": "rejected_execution_exception", "reason": "the queue is full"}


def ids(hits):
    return [hit.id for hit in hits]


@pytest.mark.parametrize(("shards", "slices"), [(1, 1), (3, 2), (2, 5)])
def test_every_document_gets_the_models_tags_and_keeps_its_fields(
    adapter, client, make_index, stored, sources, news, news_model, shards, slices
):
    index = make_index(sources, shards)
    before = stored(index)
    report = adapter.tag_index(news_model, client, index, slices=slices, batch_size=7)
    assert report == adapter.TagReport(tagged=len(news))
    after = stored(index)
    for document, hits in zip(news, news_model.classify_batch(news), strict=True):
        source = after[document.id]
        assert source.pop("category") == ids(hits)
        assert source.pop("category_scores") == pytest.approx([h.score for h in hits], abs=1e-4)
        assert source.pop("category_model").startswith(news_model.version)
        assert source.pop("category_tenths") == [f"{h.id} {round(10 * h.score)}" for h in hits]
    assert after == before


def test_only_changed_tags_or_new_choices_write_a_document_again(
    adapter, client, make_index, stored, sources, editable
):
    index = make_index([*sources[:4], {"_id": "textless"}])

    def counts(**options):
        report = adapter.tag_index(editable, client, index, **options)
        return report.tagged, report.current

    assert counts() == (5, 0)
    assert stored(index)["textless"]["category"] == []
    assert counts() == (0, 5)
    client.index(index=index, body={"body": BANKING})
    assert counts() == (1, 5)
    editable.rename_category("farming", "agriculture")
    before = stored(index)
    report = adapter.tag_index(editable, client, index)
    assert (report.tagged, report.changed, report.current) == (4, 4, 2)
    assert stored(index)["1"]["category"][0] == "agriculture"
    assert sum(before[id] == source for id, source in stored(index).items()) == 2
    assert counts() == (0, 6)
    assert counts(top=1) == (6, 0)
    assert counts(method="nb") == (6, 0)
    assert counts(method="nb", retag=True) == (6, 0)


def test_an_interrupted_run_resumes_where_it_stopped(
    adapter, client, make_index, sources, news_model
):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    index = make_index(sources)
    with pytest.raises(KeyboardInterrupt):
        adapter.tag_index(news_model, client, index, batch_size=5, progress=interrupt)
    report = adapter.tag_index(news_model, client, index)
    assert 0 < report.current <= 10
    assert report.tagged == len(sources) - report.current


def test_a_document_edited_meanwhile_is_read_again_and_a_deleted_one_stays_deleted(
    adapter, client, proxy, proxied, make_index, stored, sources, news_model
):
    index = make_index(sources[:3])

    def edit_once(path, body):
        if path == "/_bulk":
            proxy.intercept = lambda path, body: None
            client.update(index=index, id="1", body={"doc": {"title": "", "body": BANKING}})
            client.delete(index=index, id="2")

    proxy.intercept = edit_once
    assert adapter.tag_index(news_model, proxied, index, slices=1) == adapter.TagReport(tagged=2)
    after = stored(index)
    assert after.keys() == {"1", "3"}
    assert after["1"]["body"] == BANKING
    assert after["1"]["category"] == ids(news_model.classify(BANKING)) != after["3"]["category"]


def test_a_document_that_keeps_changing_is_left_for_the_next_run(
    adapter, client, proxy, proxied, make_index, stored, sources, news_model
):
    index = make_index(sources[:3])

    def edit(path, body):
        if path == "/_bulk":
            client.index(index=index, id="1", body={"body": BANKING})

    proxy.intercept = edit
    report = adapter.tag_index(news_model, proxied, index, slices=1)
    assert report == adapter.TagReport(tagged=2, edited=1)
    assert stored(index)["1"] == {"body": BANKING}
    assert adapter.tag_index(news_model, client, index) == adapter.TagReport(tagged=1, current=2)


def test_routed_documents_are_updated_on_their_own_shards(
    adapter, client, make_index, stored, sources, news_model
):
    routed = [each | {"_routing": f"tenant {n % 7}"} for n, each in enumerate(sources)]
    index = make_index(routed, shards=3, mappings={"_routing": {"required": True}})
    assert adapter.tag_index(news_model, client, index) == adapter.TagReport(tagged=len(sources))
    assert all("category" in source for source in stored(index).values())


def test_an_alias_covers_its_indexes_and_keeps_to_its_filters(
    adapter, client, make_index, stored, sources, news_model
):
    first, second = make_index(sources[:10]), make_index(sources[10:15])
    alias = f"{first}-alias"
    client.indices.put_alias(index=first, name=alias, body={"filter": {"ids": {"values": ["2"]}}})
    client.indices.put_alias(index=second, name=alias)
    assert len(list(adapter.read_index(client, alias))) == 6
    assert adapter.tag_index(news_model, client, alias) == adapter.TagReport(tagged=6)
    assert [id for id, source in stored(first).items() if "category" in source] == ["2"]


def test_an_alias_keeps_to_its_routing(adapter, client, make_index, stored, sources, news_model):
    index = make_index([each | {"_routing": each["_id"]} for each in sources], shards=3)
    client.indices.put_alias(index=index, name=f"{index}-one", body={"routing": "1"})
    visible = stored(f"{index}-one").keys()
    report = adapter.tag_index(news_model, client, f"{index}-one")
    assert report.tagged == len(visible) < len(sources)
    assert {id for id, source in stored(index).items() if "category" in source} == visible


def test_a_query_and_named_fields_narrow_the_run(adapter, client, make_index, stored, news_model):
    index = make_index({"_id": lang, "lang": lang, "a": {"b": BANKING}} for lang in ("en", "de"))
    adapter.tag_index(
        news_model, client, index, query="lang:en", columns=Columns(text="a.b"), field="auto"
    )
    assert stored(index)["en"]["auto"] == ids(news_model.classify(BANKING))
    assert "auto" not in stored(index)["de"]


@pytest.mark.parametrize(
    ("mappings", "message"),
    [
        ({"properties": {"category": {"type": "text"}}}, '"category" as text'),
        ({"properties": {"category_scores": {"type": "long"}}}, '"category_scores" as long'),
        ({"properties": {"category": {"type": "keyword", "index": False}}}, "unindexed"),
        ({"_source": {"excludes": ["labels"]}}, "an update would lose them"),
    ],
)
def test_a_conflicting_mapping_is_refused_before_any_index_changes(
    adapter, client, make_index, sources, news_model, mappings, message
):
    both = f"{make_index(sources[:1])},{make_index(sources[:1], mappings=mappings)}"
    before = client.indices.get_mapping(index=both)
    with pytest.raises(MlesError, match=message):
        adapter.tag_index(news_model, client, both)
    assert client.indices.get_mapping(index=both) == before


def test_categories_that_no_model_wrote_are_replaced_only_on_request(
    adapter, client, make_index, stored, news_model
):
    mappings = {"properties": {"category": {"type": "keyword"}}}
    index = make_index([{"_id": "1", "body": BANKING, "category": "mine"}], mappings=mappings)
    with pytest.raises(MlesError, match="no model put there, in 1 of"):
        adapter.tag_index(news_model, client, index)
    assert stored(index)["1"]["category"] == "mine"
    adapter.tag_index(news_model, client, index, overwrite=True)
    assert stored(index)["1"]["category"] == ids(news_model.classify(BANKING))


def test_failures_are_counted_and_named_while_the_rest_are_tagged(
    adapter, client, make_index, sources, news_model, monkeypatch
):
    mappings = {"properties": {"size": {"type": "long", "ignore_malformed": True}}}
    odd = [{"_id": "malformed", "size": "big"}, {"_id": "long", "body": "word " * 100}]
    index = make_index([*sources[:3], *odd], mappings=mappings)
    strict = {"properties": {"size": {"type": "long", "ignore_malformed": False}}}
    client.indices.put_mapping(index=index, body=strict)
    monkeypatch.setenv("MLES_MAX_DOCUMENT", "400")
    report = adapter.tag_index(news_model, client, index)
    messages = {failure.id: failure.message for failure in report.failures}
    assert (report.tagged, report.failed) == (3, 2)
    assert "failed to parse field [size]" in messages["malformed"]
    assert "MLES_MAX_DOCUMENT" in messages["long"]


def test_an_index_that_takes_no_writes_stops_the_run(
    adapter, client, make_index, sources, news_model
):
    index = make_index(sources[:3], mappings={"properties": adapter.tag_mapping()})
    client.indices.put_settings(index=index, body={"index.blocks.write": True})
    with pytest.raises(MlesError, match="takes no updates"):
        adapter.tag_index(news_model, client, index)


@pytest.mark.usefixtures("quick_retries")
def test_requests_refused_with_429_are_sent_again(
    adapter, proxy, proxied, make_index, sources, news_model
):
    requests = []

    def refuse_every_other(path, body):
        requests.append(path)
        return (429, {"error": BUSY}) if len(requests) % 2 else None

    proxy.intercept = refuse_every_other
    report = adapter.tag_index(news_model, proxied, make_index(sources), slices=1, batch_size=25)
    assert report == adapter.TagReport(tagged=len(sources))


@pytest.mark.usefixtures("quick_retries")
@pytest.mark.parametrize(("documents", "failed"), [(4, 0), (6, 2)])
def test_items_refused_with_429_are_sent_again_until_patience_runs_out(
    adapter, proxy, proxied, make_index, stored, sources, news_model, documents, failed
):
    def take_one_item(path, body):
        if path != "/_bulk":
            return None
        lines = body.splitlines(keepends=True)
        status, answer = proxy.forward("POST", path, b"".join(lines[:2]))
        for line in lines[2::2]:
            answer["items"].append({"update": json.loads(line) | {"status": 429, "error": BUSY}})
        return status, answer

    proxy.intercept = take_one_item
    index = make_index(sources[:documents])
    report = adapter.tag_index(news_model, proxied, index, slices=1)
    untagged = {id for id, source in stored(index).items() if "category" not in source}
    assert (report.tagged, report.failed) == (4, failed)
    assert {failure.id for failure in report.failures} == untagged


def test_pauses_grow_until_a_busy_server_is_reported(
    adapter, proxy, proxied, news_model, monkeypatch
):
    pauses = []
    monkeypatch.setattr(adapter.server, "sleep", pauses.append)
    proxy.intercept = lambda path, body: (429, {"error": BUSY})
    with pytest.raises(MlesError, match="still too busy"):
        adapter.tag_index(news_model, proxied, "any")
    assert pauses[0] < pauses[2] < pauses[4] < pauses[6]


def test_documents_for_review_can_be_found_until_the_policy_goes(
    adapter, client, make_index, editable
):
    index = make_index([{"_id": "doubtful", "body": "wheat"}, {"_id": "other", "body": "quokka"}])

    def for_review():
        adapter.tag_index(editable, client, index)
        found = client.search(index=index, body={"query": {"term": {"category_review": "farming"}}})
        return [hit["_id"] for hit in found["hits"]["hits"]]

    editable.set_policy(precision=0.99)
    assert for_review() == ["doubtful"]
    editable.set_policy()
    assert for_review() == []
