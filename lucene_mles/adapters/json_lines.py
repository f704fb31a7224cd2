"""Tagging JSON Lines on their way to an indexer."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lucene_mles.adapters.streams import output_stream
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagged, Tagger, without_tags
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
) -> Tagged:
    """Copy each object with its tags added. Returns how many there were.

    Either place may be "-" or gzipped, and both may be the same file. Any other file is replaced
    only if it was tagged before.
    """
    tagger, count = Tagger.of(model, field, method, top, ancestors, columns), Tagged()
    encode, record = msgspec.json.encode, tagger.fields.record

    def may_replace(file: Path) -> bool:
        is_input = Path(input).is_file() and file.samefile(input)
        return is_input or _is_tagged(file)

    with output_stream(output, "the tagged copy", [model.path], may_replace) as stream:
        for batch in batches(_objects(input, tagger, encoding), BATCH_SIZE * threads):
            tags = tagger.renewed(model).tag([each.document for each in batch], threads)
            lines = [
                b"%b,%b\n" % (each.unclosed, encode(record(own))[1:])
                for each, own in zip(batch, tags, strict=True)
            ]
            stream.write(b"".join(lines))
            count = count.after(tags, [each.earlier for each in batch])
            progress("Tagging", count, None)
    return count


class _Object(NamedTuple):
    """`unclosed` is its JSON without the last brace, and without any `earlier` tags."""

    document: Document
    unclosed: bytes
    earlier: list[object] | None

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
            earlier = None
            if fields.scores in record:
                earlier = record.get(fields.categories) or []
                earlier = earlier if isinstance(earlier, list) else [earlier]
                record = {name: value for name, value in record.items() if name not in fields}
                line = _with_only(line, record)
            yield _Object(reader.document(record, where), line[:-1], earlier)


def _with_only(line: bytes, record: dict[str, Any]) -> bytes:
    try:
        spelt = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:  # NaN or a lone surrogate.
        return json.dumps(record).encode()
    return msgspec.json.encode({name: spelt[name] for name in record})


def _is_tagged(file: Path) -> bool:
    with suppress(InputError), open_source(file, "utf-8") as source:
        return any(without_tags(each) != [*each] for _, each in islice(read_objects(source), 1))
    return False
