import pytest

from lucene_mles import Categorizer, Columns, Document, MlesError


def by_id(documents):
    return {document.id: document for document in documents}


def test_a_model_from_an_index_answers_as_one_from_the_file(
    adapter, client, make_index, sources, news, news_model, tmp_path
):
    documents = adapter.read_index(client, make_index(sources, shards=3))
    with Categorizer.train(tmp_path / "model", documents) as model:
        for ours, theirs in zip(
            *(m.classify_batch(news) for m in (model, news_model)), strict=True
        ):
            assert [hit.id for hit in ours] == [hit.id for hit in theirs]
            assert [h.score for h in ours] == pytest.approx([h.score for h in theirs], abs=1e-3)


@pytest.mark.parametrize("size", [1, 5, 7])
def test_pages_neither_skip_nor_repeat_across_shards_and_indexes(
    adapter, client, make_index, sources, news, monkeypatch, size
):
    monkeypatch.setattr(adapter.reading, "PAGE_SIZE", size)
    both = f"{make_index(sources[:40], shards=3)},{make_index(sources[40:], shards=2)}"
    read = list(adapter.read_index(client, both))
    assert len(read) == len(news)
    assert by_id(read) == by_id(news)


def test_an_empty_list_of_labels_is_an_example_and_a_missing_one_is_not(
    adapter, client, make_index
):
    index = make_index(
        [
            {"_id": "some", "text": "a", "labels": "x"},
            {"_id": "none", "text": "b", "labels": []},
            {"_id": "null", "text": "c", "labels": None},
            {"_id": "unknown", "text": "d"},
            {"_id": "textless", "labels": ["y"]},
        ]
    )
    labels = {each.id: each.labels for each in adapter.read_index(client, index)}
    assert labels == {"some": ["x"], "none": [], "textless": ["y"]}


def test_fields_are_found_within_objects(adapter, client, make_index):
    index = make_index(
        [
            {"key": 1, "story": {"words": ["a", "b"]}, "about": [{"code": "x"}, {"code": "y"}]},
            {"key": 2, "story.words": "c", "about": {"code": "z"}},
        ]
    )
    columns = Columns(text="story.words", labels="about.code", id="key")
    assert by_id(adapter.read_index(client, index, columns=columns)) == by_id(
        [Document("1", "a\nb", ["x", "y"]), Document("2", "c", ["z"])]
    )


@pytest.mark.parametrize("query", ["labels:farming", {"match": {"labels": "farming"}}])
def test_a_query_chooses_the_examples(adapter, client, make_index, sources, news, query):
    read = by_id(adapter.read_index(client, make_index(sources), query=query))
    assert read.keys() == {each.id for each in news if "farming" in each.labels}


@pytest.mark.parametrize("field", ["category", "predicted"])
def test_predicted_tags_become_labels_only_when_named(
    adapter, client, make_index, news, news_model, field
):
    index = make_index({"text": each.text} for each in news[:5])
    adapter.tag_index(news_model, client, index, field=field)
    with pytest.raises(MlesError, match="Predicted tags are left out"):
        list(adapter.read_index(client, index))
    named = adapter.read_index(client, index, columns=Columns(labels=field))
    assert any("farming" in each.labels for each in named)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": Columns(text="bdy")}, 'Did you mean "body"'),
        ({"columns": Columns(title="heading")}, "title=..."),
        ({"query": "body:nothinglikethis"}, "no document that matches the query"),
        ({"query": "body:("}, "the server refused: Failed to parse query"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_point_in_time_open(
    adapter, proxy, proxied, make_index, sources, options, message
):
    paths = []
    proxy.intercept = lambda path, body: paths.append(path)
    with pytest.raises(MlesError, match=message):
        list(adapter.read_index(proxied, make_index(sources[:3]), **options))
    opened = sum("/_search/point_in_time?" in path for path in paths)
    assert paths.count("/_search/point_in_time") == opened


@pytest.mark.parametrize(
    ("index", "message"),
    [("mles-absent", "no such index"), ("mles-absent*", "no open index"), ("", "Name an index")],
)
def test_an_index_must_exist(adapter, client, index, message):
    with pytest.raises(MlesError, match=message):
        list(adapter.read_index(client, index))
