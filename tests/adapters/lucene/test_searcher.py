import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lucene_mles import Document, MlesError
from lucene_mles.adapters.lucene import (
    CategorySearcher,
    TaggingIndexer,
    add_tags,
    filter_query,
    tag_index,
)
from lucene_mles.jvm import java_path
from lucene_mles.lucene.index.layout import lucene
from tests.adapters.lucene.indexes import build, ids_with, ranking, records

QUERY = "prices of wheat and oil rise after the storm"


@pytest.fixture(scope="module")
def searcher(news_model, tagged):
    with CategorySearcher(news_model, tagged) as opened:
        yield opened


def scores(hits):
    return {hit.docid: hit.score for hit in hits}


def test_without_categories_the_ranking_is_pyserinis(pyserini, searcher, tagged):
    ours, theirs = (
        searcher.search(QUERY, 60, mode="none"),
        pyserini.searcher(tagged).search(QUERY, 60),
    )
    assert [hit.docid for hit in ours] == [hit.docid for hit in theirs] != []
    assert scores(ours) == pytest.approx(scores(theirs), abs=1e-3)


def test_hits_carry_the_models_scores(searcher, news_model, news):
    for hit in searcher.search(QUERY):
        wanted = {each.id: each.score for each in news_model.classify(news[int(hit.docid) - 1])}
        assert hit.categories == pytest.approx(wanted, abs=0.006)


def test_a_boost_adds_query_score_times_document_score_and_no_new_hits(searcher):
    weight = searcher.weight * 3 / len(QUERY.split())
    weights = {hit.id: weight * hit.score for hit in searcher.categorize(QUERY)}
    plain = searcher.search(QUERY, 60, mode="none")
    wanted = {
        hit.docid: hit.score + sum(weights.get(id, 0) * each for id, each in hit.categories.items())
        for hit in plain
    }
    wanted[plain[0].docid] += sum(weights.values())
    assert scores(searcher.search(QUERY, 60)) == pytest.approx(wanted, abs=0.02) != scores(plain)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(QUERY.split()), min_size=1, max_size=4).map(" ".join))
def test_no_boost_buries_the_best_match(news_model, tagged, query):
    with CategorySearcher(news_model, tagged, weight=50) as searcher:
        plain = searcher.search(query, 2, mode="none")
        assume(len(plain) == 2 and plain[0].score > plain[1].score + 1e-3)
        assert searcher.search(query, 1)[0].docid == plain[0].docid


def test_tags_of_another_version_bring_one_warning(mles, editable, tagged, tmp_path, caplog):
    def said(index, category):
        caplog.clear()
        assert not mles(
            "search", editable.path, "--index", index, "wheat", "--category", category
        ).code
        return caplog.text

    assert said(tagged, "farming") == ""
    editable.rename_category("farming", "agriculture")
    assert said(tagged, "agriculture").count("another version of the model") == 1
    tag_index(editable, tagged, tmp_path / "again")
    assert said(tmp_path / "again", "agriculture") == ""


def test_tags_without_a_stamp_are_searched_checked_and_replaced(editable, tmp_path, caplog):
    directory = lucene("store.FSDirectory").open(java_path(tmp_path / "old"))
    writer = lucene("index.IndexWriter")(directory, lucene("index.IndexWriterConfig")())
    document, yes = lucene("document.Document")(), lucene("document.Field$Store").YES
    document.add(lucene("document.TextField")("contents", "wheat harvest", yes))
    writer.addDocument(add_tags(document, editable.classify("wheat harvest")))
    writer.close()
    with CategorySearcher(editable, tmp_path / "old") as searcher:
        assert (searcher.facets("wheat"), caplog.text) == ({"farming": 1}, "")
        editable.rename_category("farming", "agriculture")
        assert searcher.search("wheat", within="agriculture") == []
        assert "another version" in caplog.text
    assert tag_index(editable, tmp_path / "old", tmp_path / "new").changed == 1


def test_facets_leave_out_deleted_documents(news_model, news, tmp_path):
    source = build(tmp_path / "source", records(news), "-storeRaw", segments=3, deleted=["1", "2"])
    tag_index(news_model, source, tmp_path / "copy")
    with CategorySearcher(news_model, tmp_path / "copy") as searcher:
        wanted = Counter(id for hit in searcher.search("wheat", 60) for id in hit.categories)
        assert searcher.facets("wheat") == wanted != {}


def test_judgments_measure_each_mode(mles, searcher, news_model, tagged, tmp_path):
    third = searcher.search(QUERY, mode="none")[2].docid
    (tmp_path / "qrels").write_text(f"7 0 {third} 1\n")
    search = "search", news_model.path, "--index", tagged, "--topics", "-"
    ask = partial(mles, *search, "--qrels", tmp_path / "qrels", stdin=f"7\t{QUERY}\n8\toil\n")
    rows = {row.pop("mode"): row for row in map(json.loads, ask("--json").out.splitlines())}
    assert rows.keys() == {"boost", "filter", "none"}
    assert rows["none"] == pytest.approx({"nDCG@10": 0.5, "MAP": 1 / 3, "P@10": 0.1})
    assert ask().out.splitlines()[-1].split() == ["none", "0.500", "0.333", "0.100"]


def test_a_filter_keeps_the_tagged_hits_and_their_scores(searcher, tagged):
    plain, allowed = scores(searcher.search(QUERY, 60, mode="none")), ids_with(tagged, "energy")
    found = scores(searcher.search(QUERY, 60, mode="none", within="energy"))
    assert found == {id: score for id, score in plain.items() if id in allowed} != {}


def test_filter_mode_keeps_to_the_querys_assigned_categories(searcher, news):
    query = news[0].text + " prices"
    assigned = {hit.id for hit in searcher.categorize(query) if hit.assigned}
    hits = searcher.search(query, 60, mode="filter")
    assert 0 < len(hits) < len(searcher.search(query, 60))
    assert all(assigned & hit.categories.keys() for hit in hits)


@pytest.mark.parametrize("copies", [1, 10])
def test_facets_count_all_matches_whether_few_or_many(news_model, news, tmp_path, copies):
    many = [Document(f"{copy}-{each.id}", each.text) for copy in range(copies) for each in news]
    with TaggingIndexer(news_model, tmp_path) as indexer:
        indexer.add_batch_dict(records(many))
    with CategorySearcher(news_model, tmp_path) as searcher:
        wanted = Counter(id for hit in searcher.search(QUERY, 1000) for id in hit.categories)
        assert searcher.facets(QUERY) == wanted != {}


@pytest.mark.parametrize("choices", [{}, {"within": ["energy", "weather"]}, {"mode": "filter"}])
def test_an_untagged_index_answers_as_a_tagged_one(searcher, news_model, plain, choices):
    with CategorySearcher(news_model, plain) as untagged:
        wanted = scores(searcher.search(QUERY, 60, **choices))
        assert scores(untagged.search(QUERY, 60, **choices)) == pytest.approx(wanted, abs=0.03)
        assert untagged.facets(QUERY, **choices) == searcher.facets(QUERY, **choices)
        with pytest.raises(MlesError, match="has no tags"):
            untagged.query(QUERY, within="energy")


def test_a_hosts_searcher_lends_its_settings_and_is_left_as_it_was(pyserini, news_model, tagged):
    host = pyserini.searcher(tagged)
    with CategorySearcher(news_model, host) as wrapper:
        host.set_qld(50)
        before = ranking(host.search(QUERY))
        assert scores(wrapper.search(QUERY, mode="none")) == pytest.approx(dict(before), abs=1e-3)
        ours = wrapper.search(QUERY, within="energy")
        theirs = host.search(wrapper.query(QUERY, within="energy"))
        assert [hit.docid for hit in theirs] == [hit.docid for hit in ours] != []
    assert ranking(host.search(QUERY)) == before


def test_the_hosts_own_hits_are_categorised(pyserini, news_model, plain):
    host = pyserini.searcher(plain)
    hits = host.search("wheat harvest")
    found = CategorySearcher(news_model, host).categorize_hits(hits)
    assert ranking(found) == ranking(hits)
    assert "farming" in found[0].categories


def test_text_and_ids_are_never_query_syntax(pyserini, editable, plain, tagged, tmp_path):
    odd = 'a" OR *:* (🌾'
    editable.rename_category("farming", odd)
    tag_index(editable, plain, tmp_path / "odd")
    with CategorySearcher(editable, tmp_path / "odd") as searcher:
        assert searcher.search('wheat* -(oil" \ud800') == searcher.search("wheat oil") != []
        assert searcher.search("*:*") == searcher.search("") == []
        assert odd in searcher.facets("wheat", within=odd)
        assert searcher.search("wheat " + " ".join(f"w{number}" for number in range(5000)))
    found = pyserini.searcher(tmp_path / "odd").search(filter_query([odd]), 60)
    assert {hit.docid for hit in found} == ids_with(tagged, "farming")


def test_threads_can_share_a_searcher(searcher):
    queries = ["wheat", "oil", "storm", "bank"] * 10
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(searcher.search, queries)) == list(map(searcher.search, queries))


def test_stock_pyserini_searches_a_model_for_categories(pyserini, news_model):
    assert pyserini.searcher(news_model.path).search("wheat harvest")[0].docid == "farming"
    assert pyserini.reader(news_model.path).get_term_counts("wheat")[0] >= 1


def test_the_command_shows_categories_hits_and_facets(mles, news_model, tagged):
    search = ("search", news_model.path, "--index", tagged)
    assert "Facets: farming" in mles(*search, "wheat").out
    answer = json.loads(mles(*search, "wheat", "--json", "--hits", 1).out)
    assert answer["categories"][0]["id"] == next(iter(answer["facets"])) == "farming"
    assert len(answer["hits"]) == 1
    assert 'Did you mean "farming"' in mles(*search, "wheat", "--category", "farmin").err


@pytest.mark.parametrize(
    "topics",
    [
        "7\twheat harvest\n\n8\toil\n",
        '{"id": 7, "query": "wheat harvest"}\n{"qid": "8", "title": "oil"}\n',
        "<top>\n<num> Number: 7\n<title> wheat\nharvest\n<desc> Storms.\n</top>\n"
        "<top><num>8</num><title>oil</title></top>\n",
    ],
)
def test_topics_become_a_trec_run(mles, searcher, news_model, tagged, tmp_path, topics):
    run = tmp_path / "run"
    mles(
        "search", news_model.path, "--index", tagged, "--topics", "-", "--output", run, stdin=topics
    )
    rows = [line.split() for line in run.read_text().splitlines()]
    assert [row[:4] + row[5:] for row in rows] == [
        [id, "Q0", hit.docid, str(rank), "mles"]
        for id, query in (("7", "wheat harvest"), ("8", "oil"))
        for rank, hit in enumerate(searcher.search(query, 1000), 1)
    ]
    falling = [float(row[4]) for row in rows if row[0] == "8"]
    assert falling == sorted(set(falling), reverse=True) != []


@pytest.mark.parametrize("topics", ["1\twheat\nno tab\n", "1\twheat\n1\toil\n"])
def test_a_bad_topic_is_reported_with_its_line(mles, news_model, tagged, topics):
    ran = mles("search", news_model.path, "--index", tagged, "--topics", "-", stdin=topics)
    assert (ran.code, ran.out) == (1, "")
    assert "line 2" in ran.err


def test_a_run_replaces_only_an_earlier_run(mles, news_model, tagged, tmp_path):
    (topics := tmp_path / "topics").write_text("7\twheat\n")
    (qrels := tmp_path / "qrels").write_text("7 0 1 1\n")
    search = "search", news_model.path, "--index", tagged, "--topics", topics, "--output"
    for output in (topics, qrels, *(next(each.glob("*.si")) for each in (tagged, news_model.path))):
        before = output.read_bytes()
        assert (mles(*search, output).code, output.read_bytes()) == (1, before)
    assert [mles(*search, tmp_path / "run", "--qrels", qrels).code for _ in range(2)] == [0, 0]
    assert (tmp_path / "run").read_text().startswith("7 Q0 ")


def test_a_directory_is_searched_with_anserinis_analysis_not_the_models(
    pyserini, news_model, tmp_path
):
    texts = ["The U.S. café", "IT and C++ at AT&T", "no <b>wheat</b> harvest", "cafe c t b"]
    objects = [{"id": str(number), "contents": text} for number, text in enumerate(texts)]
    index = build(tmp_path / "index", objects, "-storeContents")
    with CategorySearcher(news_model, index) as searcher:
        for query in texts:
            theirs = scores(pyserini.searcher(index).search(query))
            assert scores(searcher.search(query, mode="none")) == pytest.approx(theirs, abs=1e-3)
            assert theirs
