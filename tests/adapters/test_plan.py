import pytest

from lucene_mles import MlesError
from lucene_mles.adapters.judgments import measure, read_qrels
from lucene_mles.adapters.plan import plan_query

TOPICS = {"1": "first", "2": "second", "3": "unjudged"}


@pytest.mark.parametrize("query", ["land use", "Land-Use!", "Economy / land use"])
def test_a_query_that_is_a_categorys_name_gets_its_full_boost(editable, query):
    editable.rename_category("farming", "economy/Land_use")
    assert plan_query(editable, query, weight=1).boosts["economy/Land_use"] == 3
    assert plan_query(editable, query + " wheat", weight=1).boosts["economy/Land_use"] <= 1


def test_a_long_query_is_boosted_less(news_model):
    short, long = (plan_query(news_model, "wheat harvest grain" + more) for more in ("", " of" * 6))
    assert short.head_start == pytest.approx(2 * sum(hit.score for hit in short.categories))
    assert long.head_start == pytest.approx(2 / 3 * sum(hit.score for hit in long.categories))
    assert long.boosts


@pytest.mark.parametrize("mode", ["boost", "filter", "none"])
def test_a_query_without_words_changes_nothing(news_model, mode):
    assert plan_query(news_model, "?!", mode) == ([], [], {})


@pytest.mark.parametrize(
    "text",
    [
        "1 0 a 1\n1 0 b 0\n2 0 c 2\n9 0 a 1\n",
        "\ufeffquery-id\tcorpus-id\tscore\r\n1\ta\t1\r\n\r\n1\tb\t0\r\n2\tc\t2.0\r\n",
    ],
)
def test_judged_topics_are_measured_and_one_without_hits_counts_as_zero(tmp_path, text):
    (tmp_path / "qrels").write_text(text, "utf-8")
    qrels = read_qrels(tmp_path / "qrels", TOPICS)
    found = measure({"first": ["b", "x", "a"], "second": []}.__getitem__, TOPICS, qrels)
    assert found == pytest.approx({"nDCG@10": 0.5 / 2, "MAP": 1 / 3 / 2, "P@10": 0.1 / 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0 a 1\n1 0 b yes\n", "line 2"),
        ("1 Q0 a 1 2.5 run\n", "line 1"),
        ("1 0 a 99999999999\n", "line 1"),
        ("9 0 a 1\n", "judges none of the topics"),
    ],
)
def test_bad_judgments_are_refused(tmp_path, text, message):
    (tmp_path / "qrels").write_text(text)
    with pytest.raises(MlesError, match=message):
        read_qrels(tmp_path / "qrels", TOPICS)
