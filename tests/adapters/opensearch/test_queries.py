import pytest

from lucene_mles import Hit, MlesError
from lucene_mles.adapters.plan import plan_query

HITS = [Hit("Money-Markets", "", 0.75, True), Hit("b", "", 0.5, True)]


@pytest.fixture
def scores(adapter, client, make_index):
    tags = {
        "first": {"category": ["Money-Markets"]},
        "both": {
            "category": ["Money-Markets", "b"],
            "category_tenths": ["Money-Markets 10", "b 6"],
        },
        "other": {"category": ["c"], "category_tenths": ["c 9"]},
    }
    index = make_index(
        ({"_id": id, "text": "word", **each} for id, each in tags.items()),
        mappings={"properties": adapter.tag_mapping()},
    )

    def search(**clauses):
        query = {"bool": {"must": {"match": {"text": "word"}}, **clauses}}
        hits = client.search(index=index, body={"query": query})["hits"]["hits"]
        return {hit["_id"]: hit["_score"] for hit in hits}

    return search


def test_a_filter_keeps_documents_of_any_category_with_their_scores(adapter, scores):
    plain = scores()
    del plain["other"]
    assert scores(filter=adapter.category_filter(HITS)) == plain


def test_a_boost_adds_query_score_times_document_score_or_1_without_tenths(adapter, scores):
    plain, boosted = scores(), scores(should=adapter.category_boost(HITS, weight=4))
    gains = {id: boosted[id] - plain[id] for id in plain}
    assert gains == pytest.approx({"first": 3, "both": 4.2, "other": 0}, abs=1e-5)


def test_a_query_without_categories_is_left_as_it_was(adapter, scores):
    assert scores(filter=adapter.category_filter([])) == scores()
    assert scores(should=adapter.category_boost([])) == scores()


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_a_boost_cannot_be_negative(adapter, weight):
    with pytest.raises(MlesError, match="from 0 up"):
        adapter.category_boost(HITS, weight=weight)


@pytest.mark.parametrize("within", [(), "weather"])
def test_a_whole_query_boosts_as_planned_and_keeps_the_best_match_first(
    adapter, client, make_index, stored, sources, news_model, within
):
    text, index = "prices of wheat and oil rise after the storm", make_index(sources)
    adapter.tag_index(news_model, client, index)

    def search(mode):
        words = {"match": {"body": text}}
        query = adapter.category_query(
            news_model, client, index, text, words, mode=mode, within=within
        )
        hits = client.search(index=index, body={"query": query, "size": 60})["hits"]["hits"]
        return {hit["_id"]: hit["_score"] for hit in hits}

    plan, wanted, tags = plan_query(news_model, text), search("none"), stored(index)
    wanted[best := next(iter(wanted))] += plan.head_start
    for id in wanted:
        pairs = zip(tags[id]["category"], tags[id]["category_scores"], strict=True)
        wanted[id] += sum(plan.boosts.get(each, 0) * round(score, 1) for each, score in pairs)
    assert search("boost") == pytest.approx(wanted, abs=1e-3)
    assert next(iter(search("boost"))) == best
