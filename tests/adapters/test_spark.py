import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from lucene_mles import Categorizer, Columns, MlesError, Rule
from lucene_mles.adapters.tagger import Tagger
from lucene_mles.lucene.analysis.word_table import WordTable

EXAMPLES = Path(__file__).parents[2] / "examples"
WHEAT = "Farmers gathered a large wheat harvest, and grain stores are full."


def has_java_for_spark():
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=home and Path(home) / "bin")
    if not java:
        return False
    modules = subprocess.run([java, "--list-modules"], capture_output=True, text=True).stdout
    found = re.search(r"jdk\.incubator\.vector@(\d+)", modules)
    return bool(found) and int(found[1]) >= 17


@pytest.fixture(scope="module")
def adapter():
    for name in ("pyspark", "pyarrow", "pandas"):
        pytest.importorskip(name, reason="the spark extra is not installed")
    if not has_java_for_spark():
        pytest.skip("Spark needs a full Java 17 or newer, in JAVA_HOME or on PATH")
    return import_module("lucene_mles.adapters.spark")


@pytest.fixture(scope="module")
def spark(adapter):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.execution.arrow.maxRecordsPerBatch": 7,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def frame(spark, news):
    rows = [(each.id, each.title, each.contents, each.labels) for each in news]
    schema = "id string, title string, text string, labels array<string>"
    return spark.createDataFrame(rows, schema).repartition(3)


@pytest.fixture(scope="module")
def wheat(spark):
    return spark.createDataFrame([(WHEAT,)], "text string")


@pytest.mark.parametrize("options", [{}, {"method": "nb", "top": 3}])
def test_tags_equal_those_of_one_machine(adapter, frame, news, news_model, options):
    tagged = adapter.tag_dataframe(news_model, frame, **options)
    assert tagged.columns == [*frame.columns, "category", "category_scores", "category_model"]
    assert {row.id: (row.category, row.category_scores) for row in tagged.collect()} == {
        document.id: (tags.categories, tags.scores)
        for document, tags in zip(news, Tagger.of(news_model, **options).tag(news), strict=True)
    }


def test_nested_and_null_texts_and_empty_frames_are_tagged(adapter, spark, news_model):
    stories = spark.createDataFrame(
        [((WHEAT,),), ((None,),), (None,)], "`the story` struct<`a.b`: string>"
    )
    columns = Columns(text="the story.a.b")
    tagged = adapter.tag_dataframe(news_model, stories, columns=columns)
    assert [row.category[:1] for row in tagged.collect()] == [["farming"], [], []]
    assert adapter.tag_dataframe(news_model, stories.limit(0), columns=columns).collect() == []


def test_each_commit_is_shipped_once_and_needs_no_shared_files(adapter, spark, wheat, editable):
    before = adapter.tag_dataframe(editable, wheat)
    shipped = len(spark.sparkContext.listArchives)
    adapter.tag_dataframe(editable, wheat)
    assert len(spark.sparkContext.listArchives) == shipped
    editable.rename_category("farming", "agriculture")
    after = adapter.tag_dataframe(editable, before, field="newer")
    assert len(spark.sparkContext.listArchives) == shipped + 1
    shutil.rmtree(editable.path)
    (row,) = after.collect()
    assert (row.category[0], row.newer[0]) == ("farming", "agriculture")


def test_an_observation_counts_the_rows_whose_tags_changed(adapter, frame, news, editable):
    from pyspark.sql import Observation

    first, second = Observation(), Observation()
    tagged = adapter.tag_dataframe(editable, frame, observation=first)
    rows = tagged.collect()
    assert first.get == {"tagged": len(news), "changed": None}
    assert {row.category_model for row in rows} == {Tagger.of(editable).stamp}
    editable.rename_category("farming", "agriculture")
    adapter.tag_dataframe(editable, tagged, observation=second).collect()
    assert second.get["changed"] == sum("farming" in row.category for row in rows) > 0


def test_a_worker_opens_a_model_once_for_all_its_tasks(adapter, spark, news_model):
    name = adapter.shipping.ship(news_model, spark)

    def opened(_):
        from lucene_mles.adapters.spark.shipping import shipped_model

        model = shipped_model(name)
        model.tasks = getattr(model, "tasks", 0) + 1
        return os.getpid(), model.tasks

    tasks = spark.sparkContext.parallelize(range(8), 8).map(opened).collect()
    assert len(set(tasks)) == 8 > len({process for process, _ in tasks})


def test_tags_replace_tags_but_not_a_column_of_the_users(adapter, wheat, news_model):
    own = wheat.withColumn("Category", wheat.text)
    with pytest.raises(MlesError, match='"category" holds values of its own'):
        adapter.tag_dataframe(news_model, own)
    tagged = adapter.tag_dataframe(news_model, own, overwrite=True)
    assert adapter.tag_dataframe(news_model, tagged).columns == tagged.columns


@pytest.mark.parametrize(
    ("config", "keep_texts"), [("default", True), ("default", False), ("word-pairs", True)]
)
def test_training_equals_that_of_one_machine_and_the_driver_analyses_no_document(
    adapter, frame, news, tmp_path, monkeypatch, config, keep_texts
):
    with monkeypatch.context() as patch:
        patch.setattr(WordTable, "count", lambda *_: pytest.fail("the driver counted terms"))
        ours = adapter.train_dataframe(tmp_path / "a", frame, config=config, keep_texts=keep_texts)
    with ours, Categorizer.train(tmp_path / "b", news, config=config) as theirs:
        assert ours.check() == theirs.check()
        assert any(ours.commit.examples.packed_texts) == keep_texts
        # Without the texts there are no phrases, which the blend would use.
        for method in ("knn", "linear", "nb", "or-gate", *["blend"] * keep_texts):
            found, expected = (
                model.classify_batch(news, method=method).hits() for model in (ours, theirs)
            )
            assert [hit.id for hit in found] == [hit.id for hit in expected]
            assert [h.score for h in found] == pytest.approx([h.score for h in expected], abs=1e-3)


def test_rules_travel_with_the_model(adapter, wheat, editable):
    editable.set_rule("farming", Rule(negative=("wheat",)))
    assert "farming" not in adapter.tag_dataframe(editable, wheat).first().category


def test_mistakes_get_one_message_on_the_driver(adapter, spark, frame, news_model, tmp_path):
    def train(rows):
        adapter.train_dataframe(tmp_path / "model", rows)

    with pytest.raises(MlesError, match=r'Did you mean "text"\?.*Columns\(text='):
        adapter.tag_dataframe(news_model, frame, columns=Columns(text="txt"))
    with pytest.raises(MlesError, match=r"Columns\(id="):
        train(frame.drop("id"))
    with pytest.raises(MlesError, match=r"Columns\(labels="):
        train(adapter.tag_dataframe(news_model, frame.drop("labels")))
    with pytest.raises(MlesError, match="used twice"):
        train(frame.union(frame))
    with pytest.raises(MlesError, match="must be a string or a number"):
        train(frame.withColumn("labels", frame.id.isNull()))
    assert not (tmp_path / "model").exists()


def test_a_missing_extra_gets_one_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.delitem(sys.modules, "lucene_mles.adapters.spark", raising=False)
    with pytest.raises(MlesError, match='the extra "spark"'):
        import_module("lucene_mles.adapters.spark")


@pytest.mark.usefixtures("adapter")
def test_the_example_runs():
    command = [sys.executable, EXAMPLES / "spark_tagging.py"]
    out = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert re.search(r"Dry weather.*\[.*farming", out)


def test_a_policy_with_a_precision_adds_a_column_for_review(adapter, spark, editable):
    editable.set_policy(precision=0.99)
    frame = spark.createDataFrame([("wheat",), ("quokka",)], "text string")
    rows = adapter.tag_dataframe(editable, frame).collect()
    assert [(row.category, row.category_review) for row in rows] == [([], "farming"), ([], None)]
