"""Tagging JSON Lines on their way to an indexer."""

import gzip
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import BATCH_SIZE, Document, batches
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.json_objects import read_objects
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.sources import Location, Source, open_source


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
    """Copy each object with its tags added. Returns how many there were.

    Either place may be "-" or gzipped, and both may be the same file.
    """
    tagger, count = Tagger.of(model, field, method, top, ancestors, columns), 0
    encode, record = msgspec.json.encode, tagger.fields.record
    with written(output) as stream:
        for batch in batches(_objects(input, tagger, encoding), BATCH_SIZE * threads):
            tags = tagger.renewed(model).tag([each.document for each in batch], threads)
            lines = [
                b"%b,%b\n" % (each.unclosed, encode(record(own))[1:])
                for each, own in zip(batch, tags, strict=True)
            ]
            stream.write(b"".join(lines))
            count += len(batch)
            progress("Tagging", count, None)
    return count


class _Object(NamedTuple):
    """`unclosed` is its JSON without the last brace, and without any earlier tags."""

    document: Document
    unclosed: bytes

    @property
    def text(self) -> str:
        return self.document.text


class _WatchedSource(Source):
    """Remembers the latest line, since parsing and printing would respell numbers and escapes."""

    line = ""

    def __init__(self, source: Source) -> None:
        vars(self).update(vars(source))

    def lines(self) -> Iterator[tuple[int, str]]:
        for number, self.line in super().lines():
            yield number, self.line


def _objects(input: Location, tagger: Tagger, encoding: str) -> Iterator[_Object]:
    reader, fields = RecordReader(tagger.columns), tagger.fields
    with open_source(input, encoding) as opened:
        source = _WatchedSource(opened)
        for number, record in read_objects(source):
            # An array's objects are not read by line.
            line = (source.line.lstrip("\ufeff").strip() or json.dumps(record)).encode()
            fields.require_free(record, where := source.at(number))
            if fields.scores in record:
                record = {name: value for name, value in record.items() if name not in fields}
                line = _with_only(line, record)
            yield _Object(reader.document(record, where), line[:-1])


def _with_only(line: bytes, record: dict[str, Any]) -> bytes:
    try:
        spelt = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:  # NaN or a lone surrogate.
        return json.dumps(record).encode()
    return msgspec.json.encode({name: spelt[name] for name in record})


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
