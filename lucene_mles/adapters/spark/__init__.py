"""Spark: tag a DataFrame, and train on one with its terms counted on the executors.

Python workers are forked from Spark's daemon. That never starts Java, so each can start its own.
"""

from importlib.util import find_spec

from lucene_mles.errors import MlesError

if not all(map(find_spec, ("pyspark", "pyarrow", "pandas"))):
    raise MlesError('Spark needs the extra "spark": see docs/installing.md.')

from lucene_mles.adapters.spark.tagging import tag_dataframe
from lucene_mles.adapters.spark.training import train_dataframe

__all__ = ["tag_dataframe", "train_dataframe"]
