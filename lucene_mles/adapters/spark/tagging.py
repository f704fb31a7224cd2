"""Tagging a DataFrame, an Arrow batch at a time."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from lucene_mles.adapters.json_lines import FIELD, USUAL_COLUMNS, checked_field, scores_field
from lucene_mles.adapters.spark.rows import WHERE, documents_in, record_column
from lucene_mles.adapters.spark.shipping import ship, shipped_model
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import checked_options
from lucene_mles.errors import InputError
from lucene_mles.model.results import Results
from lucene_mles.readers.fields import Columns

_TAGS = "struct<ids: array<string>, scores: array<double>>"


def tag_dataframe(
    model: Categorizer,
    frame: DataFrame,
    *,
    columns: Columns = USUAL_COLUMNS,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    overwrite: bool = False,
) -> DataFrame:
    """The frame with `category` and `category_scores`, best first, from the model as it is now.

    Earlier tags are replaced. `overwrite` lets them replace a column that has no scores beside it.
    """
    checked_options(method, top)
    columns, scores = replace(columns, labels=None, id=None), scores_field(checked_field(field))
    record = record_column(frame, columns, need_labels=False)
    present = {name.casefold() for name in frame.columns}  # As Spark matches names.
    if field.casefold() in present and scores.casefold() not in present and not overwrite:
        raise InputError(
            f'{WHERE} has a column "{field}" of its own. Put the tags elsewhere with field=..., '
            "or replace it with overwrite=True."
        )
    name = ship(model, frame.sparkSession)

    def categorise(records: pa.Array) -> pa.Array:
        results = shipped_model(name).classify_batch(
            documents_in(records, columns), method=method, top=top, ancestors=ancestors
        )
        return _as_arrow(results)

    # PySpark's stubs demand the kind of function, though it warns unless that is left to the hints.
    tags = functions.arrow_udf(categorise, _TAGS)(record)  # type: ignore[call-overload]
    return frame.withColumns({field: tags["ids"], scores: tags["scores"]})


def _as_arrow(results: Results) -> pa.StructArray:
    """Ragged rows are Arrow's lists already."""
    rows = results.rows
    offsets = pa.array(rows.indptr.astype(np.int32))
    ids = pa.array([results.ids[number] for number in rows.categories.tolist()], pa.string())
    lists = [
        pa.ListArray.from_arrays(offsets, values)
        for values in (ids, pa.array(rows.scores, pa.float64()))
    ]
    return pa.StructArray.from_arrays(lists, ["ids", "scores"])
