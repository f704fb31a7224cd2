"""Train on a DataFrame of the demo's news items, and tag another.

python examples/spark_tagging.py
"""

import os
import sys
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

from lucene_mles import Columns
from lucene_mles.adapters.spark import tag_dataframe, train_dataframe
from lucene_mles.cli.demo import SAMPLE

os.environ.setdefault("PYSPARK_PYTHON", sys.executable)  # Workers need lucene-mles too.
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)

with builder.getOrCreate() as spark, tempfile.TemporaryDirectory() as folder:
    news = spark.read.csv(str(SAMPLE / "news.tsv"), sep="\t", header=True)
    arrivals = spark.createDataFrame(
        [
            ("Dry weather has cut the wheat harvest, and farmers expect higher grain prices.",),
            ("The central bank raised interest rates.",),
        ],
        "text string",
    )
    columns = Columns(label_separator=";")
    with train_dataframe(Path(folder) / "model", news, columns=columns) as model:
        print(f"Trained {model.info().categories} categories.")
        tag_dataframe(model, arrivals).show(truncate=50)
