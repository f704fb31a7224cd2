import copy
import json
from itertools import count, islice

import pytest

from lucene_mles import Columns, MlesError

WHEAT = "Farmers gathered a large wheat harvest, and grain stores are full."


def test_every_form_of_action_reaches_the_index_tagged(
    adapter, client, make_index, stored, news_model
):
    actions = [
        {"_id": "flat", "text": WHEAT, "labels": [True], "id": {"odd": 1}},
        {"_id": "wrapped", "_op_type": "create", "_source": {"text": WHEAT}},
        {"_id": "encoded", "_source": json.dumps({"text": WHEAT})},
        json.dumps({"text": WHEAT}),
        {"_id": "doomed", "text": WHEAT},
        {"_id": "doomed", "_op_type": "delete"},
    ]
    untouched = copy.deepcopy(actions)
    mappings = {"properties": adapter.tag_mapping()}
    index = make_index(adapter.tag_actions(news_model, actions, batch_size=4), mappings=mappings)
    assert [source["category"][0] for source in stored(index).values()] == ["farming"] * 4
    assert actions == untouched
    assert adapter.tag_index(news_model, client, index) == adapter.TagReport(current=4)


def test_an_update_of_the_text_is_tagged_by_the_next_run(
    adapter, client, make_index, stored, news_model
):
    actions = [
        *({"_id": id, "text": "The central bank raised interest rates."} for id in "ab"),
        {"_id": "a", "_op_type": "update", "doc": {"text": WHEAT}},
        {"_id": "b", "_op_type": "update", "doc": {"likes": 3}},
    ]
    mappings = {"properties": adapter.tag_mapping()}
    index = make_index(adapter.tag_actions(news_model, actions), mappings=mappings)
    assert adapter.tag_index(news_model, client, index) == adapter.TagReport(tagged=1, current=1)
    assert stored(index)["a"]["category"][0] == "farming"


def test_an_endless_stream_is_tagged_as_it_flows(adapter, news_model):
    endless = ({"_id": number, "story": {"words": WHEAT}} for number in count())
    tagged = adapter.tag_actions(news_model, endless, columns=Columns(text="story.words"))
    assert [(each["_id"], each["category"][0]) for each in islice(tagged, 2)] == [
        (0, "farming"),
        (1, "farming"),
    ]


def test_what_cannot_be_tagged_goes_on_unchanged_with_a_few_warnings(adapter, news_model, caplog):
    actions = [{"text": WHEAT, "category": "mine"}] + [{"price": 3}] * 20
    assert list(adapter.tag_actions(news_model, actions)) == actions
    assert 'Action 1: "category" holds values of its own' in caplog.messages[0]
    assert 'Action 2: no column or field "text"' in caplog.messages[1]
    assert caplog.messages[10:] == ["In all, 21 documents went on untagged."]


def test_mistaken_arguments_are_refused(adapter, news_model):
    with pytest.raises(MlesError, match="Action 2: an action or its _source must be"):
        list(adapter.tag_actions(news_model, [{"text": WHEAT}, 7]))
    with pytest.raises(MlesError, match="no method"):
        adapter.tag_actions(news_model, [], method="magic")
    with pytest.raises(MlesError, match="cannot name the tags"):
        adapter.tag_actions(news_model, [], field="_id")
