"""The speed of tagging a DataFrame of Reuters stories, on `local[2]`."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure, documents, isolated, model_path, seconds

COPIES = 20  # Of the test set, so that the tasks' fixed costs do not dominate.


def run() -> Iterator[Figure]:
    # Spark's own JVM lives as long as the process that started it.
    first, speed, agreement = isolated(_measure, model_path("reuters"))
    yield Figure("First job, shipping the model and starting workers: seconds", first)
    yield Figure("Tagging a DataFrame, warm, two workers: documents/s", speed)
    yield Figure("Share of stories tagged as on one machine", agreement, at_least=1)


def _measure(path: Path) -> tuple[float, float, float]:
    from pyspark.sql import SparkSession

    from lucene_mles import Categorizer
    from lucene_mles.adapters.spark import tag_dataframe

    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    settings = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    builder = SparkSession.builder.master("local[2]").config(map=settings)
    stories = documents("reuters", "test")
    with builder.getOrCreate() as spark, Categorizer.open(path) as model:
        spark.sparkContext.setLogLevel("ERROR")
        rows = [(each.id, each.text) for each in stories]
        frame = spark.createDataFrame(rows, "id string, text string").repartition(2).cache()
        many = frame.crossJoin(spark.range(COPIES).hint("broadcast").toDF("copy")).cache()
        count, tags = many.count(), {}
        first = seconds(
            lambda: tags.update(tag_dataframe(model, frame).select("id", "category").collect())
        )
        taken = seconds(tag_dataframe(model, many).write.format("noop").mode("overwrite").save)
        same = sum(
            tags[each.id] == [hit.id for hit in hits]
            for each, hits in zip(stories, model.classify_batch(stories), strict=True)
        )
    return first, count / taken, same / len(stories)
