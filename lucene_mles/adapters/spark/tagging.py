"""Tagging a DataFrame, an Arrow batch at a time."""

import pyarrow as pa
from pyspark.sql import DataFrame, Observation, functions
from pyspark.sql.pandas.types import from_arrow_type

from lucene_mles.adapters.spark.rows import WHERE, documents_in, quoted, record_column
from lucene_mles.adapters.spark.shipping import ship, shipped_model
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger, Tags
from lucene_mles.categorizer import Categorizer
from lucene_mles.readers.fields import Columns

_NEW = "lucene-mles tags"
_TAGS = pa.struct(
    {
        "categories": pa.list_(pa.string()),
        "scores": pa.list_(pa.float64()),
        "stamp": pa.string(),
        "review": pa.string(),
    }
)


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
    observation: Observation | None = None,
) -> DataFrame:
    """The frame with columns for the tags, from the model as it is now.

    Earlier tags are replaced. `overwrite` lets them replace a column that has no scores beside it.
    Once the frame has been computed, `observation.get` counts the rows `tagged` and `changed`.
    """
    tagger = Tagger.of(model, field, method, top, ancestors, columns)
    fields, columns = tagger.fields, tagger.columns
    record = record_column(frame, columns, need_labels=False)
    present = {name.casefold() for name in frame.columns}  # As Spark matches names.
    if not overwrite:
        fields.require_free([name for name in fields if name.casefold() in present], WHERE, True)
    name = ship(model, frame.sparkSession)

    def categorise(records: pa.Array) -> pa.Array:
        shipped = Tagger.of(shipped_model(name), field, method, top, ancestors, columns)
        return pa.array(shipped.tag(list(documents_in(records, columns))), _TAGS)

    # PySpark's stubs demand the kind of function, though it warns unless that is left to the hints.
    udf = functions.arrow_udf(categorise, from_arrow_type(_TAGS))  # type: ignore[call-overload]
    tagged, tags = frame.withColumn(_NEW, udf(record)), functions.col(_NEW)
    if observation is not None:
        changed = functions.lit(None)
        if {fields.categories.casefold(), fields.scores.casefold()} <= present:
            old = functions.array_sort(functions.col(quoted(fields.categories)))
            changed = functions.count_if(old != functions.array_sort(tags["categories"]))
        count = functions.count(tags).alias("tagged")
        tagged = tagged.observe(observation, count, changed.alias("changed"))
    parts = dict(zip(fields, map(tags.getField, Tags._fields), strict=True))
    if not tagger.predictor.has_review and fields.review.casefold() not in present:
        del parts[fields.review]
    return tagged.withColumns(parts).drop(_NEW)
