"""Parquet files, as records."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lucene_mles.core import limits
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Source, unpacked_name

_BATCH = 256


def parquet_records(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its origin. The index is at the file's end, so a pipe is read whole."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError(
            f'{source.name}: Parquet needs an extra. Install "lucene-mles[parquet]".'
        ) from None
    path = Path(source.name)
    can_seek = path.is_file() and unpacked_name(path) == str(path)
    # Given a name in place of an open file, pyarrow would take "s3://..." for an address.
    with path.open("rb") if can_seek else io.BytesIO(source.read_bytes(limits.LINE)) as file:
        try:
            table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            classes = _class_names(table.schema_arrow.metadata or {})
            batches = table.iter_batches(_BATCH, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
            for number, row in enumerate(rows, 1):
                named = {key: _named(row[key], classes[key]) for key in classes if key in row}
                yield f"{source.name}, row {number}", row | named
        except (ArrowException, OverflowError) as error:
            raise InputError(f"{source.name}: not a valid Parquet file: {error}") from None


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Hugging Face stores classes as numbers, and their names with the schema."""
    try:
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        kinds = {
            column: kind[0] if isinstance(kind, list) else kind.get("feature", kind)
            for column, kind in features.items()
        }
        return {
            column: {-1: "", **dict(enumerate(kind["names"]))}  # -1 stands for no label.
            for column, kind in kinds.items()
            if isinstance(kind, dict) and kind.get("_type") == "ClassLabel"
        }
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}


def _named(value: Any, names: dict[int, str]) -> Any:
    if isinstance(value, list):
        return [_named(item, names) for item in value]
    return names.get(value, value) if isinstance(value, int) else value
