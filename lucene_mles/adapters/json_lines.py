"""Tagging JSON Lines on their way to an indexer."""

import gzip
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import BATCH_SIZE, batches
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, find_fields
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.sources import Location, Source, open_source

FIELD = "category"
USUAL_COLUMNS = Columns()


def scores_field(field: str) -> str:
    """Its presence is what marks `field` as holding predictions."""
    return f"{field}_scores"


def checked_field(field: str) -> str:
    """Refuse a name that a later training would read as labels, text or id."""
    if not field.strip():
        raise InputError("The field for the tags needs a name.")
    read = find_fields(("description", field, scores_field(field)), USUAL_COLUMNS, False)
    if field in ("raw", read.text, read.title, read.id, *read.labels):
        raise InputError(
            f'Tags in a field called "{field}" would later be read as part of the document. '
            'Choose another name, such as "predicted".'
        )
    return field


def tag_json_lines(
    model: Categorizer,
    input: Location,
    output: Location,
    *,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    columns: Columns = USUAL_COLUMNS,
    encoding: str = "utf-8",
    threads: int = 1,
    progress: Progress = no_progress,
) -> int:
    """Copy each object with its category ids and their scores added. Returns how many there were.

    Either place may be "-" or gzipped, and both may be the same file.
    """
    encode, count = msgspec.json.encode, 0
    names = encode(checked_field(field)), encode(scores_field(field))
    with written(output) as stream:
        for batch in batches(_objects(input, field, columns, encoding), BATCH_SIZE * threads):
            texts = [each.text for each in batch]
            results = model.classify_batch(
                texts, method=method, top=top, ancestors=ancestors, threads=threads
            )
            ids = [results.ids[number] for number in results.rows.categories.tolist()]
            scores = results.rows.scores.astype(float).round(4).tolist()
            spans = map(slice, *zip(*pairwise(results.rows.indptr.tolist()), strict=True))
            lines = [
                b"%b,%b:%b,%b:%b}\n"
                % (each.unclosed, names[0], encode(ids[at]), names[1], encode(scores[at]))
                for each, at in zip(batch, spans, strict=True)
            ]
            stream.write(b"".join(lines))
            count += len(batch)
            progress("Tagging", count, None)
    return count


class _Object(NamedTuple):
    """`unclosed` is its JSON without the last brace, and without any earlier tags."""

    text: str
    unclosed: bytes


class _WatchedSource(Source):
    """Remembers the latest line, since parsing and printing would respell numbers and escapes."""

    line = ""

    def __init__(self, source: Source) -> None:
        vars(self).update(vars(source))

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, self.line in super().lines():
            yield number, self.line


def _objects(input: Location, field: str, columns: Columns, encoding: str) -> Iterator[_Object]:
    reader, scores = RecordReader(columns), scores_field(field)
    with open_source(input, encoding) as opened:
        source = _WatchedSource(opened)
        for number, record in read_objects(source):
            # An array's objects are not read by line.
            line = (source.line.lstrip("\ufeff").strip() or json.dumps(record)).encode()
            if scores in record:
                line = _without(line, record, (field, scores))
            elif field in record:
                raise InputError(
                    f'{source.at(number)}: the document has a "{field}" of its own, which tagging '
                    "would replace. Put the tags in another field with `field=...`."
                )
            yield _Object(reader.document(record, source.at(number)).text, line[:-1])


def _without(line: bytes, record: dict[str, Any], names: tuple[str, ...]) -> bytes:
    try:
        record = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:  # NaN or a lone surrogate.
        return json.dumps({key: record[key] for key in record if key not in names}).encode()
    return msgspec.json.encode({key: record[key] for key in record if key not in names})


@contextmanager
def written(output: Location) -> Iterator[Any]:
    """A file takes its name only when it is whole. Pipes and devices are written directly."""
    if os.fspath(output) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path}: the output must be a file, in a folder that exists.")
    if path.exists() and not path.is_file():
        with path.open("wb") as pipe:
            yield pipe
        return
    target = path.resolve()
    draft = target.with_name(f".mles-{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            with ExitStack() as stack:
                is_gzip = path.suffix.lower() == ".gz"
                yield stack.enter_context(gzip.GzipFile("", "wb", 1, file, 0)) if is_gzip else file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
