"""Tagging while indexing."""

import json
import logging
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, Self

import msgspec

from lucene_mles import jvm
from lucene_mles.adapters.lucene import loops, tags
from lucene_mles.adapters.lucene.directories import calling, require_free
from lucene_mles.adapters.lucene.loops import ITERABLE, STRING, following, iterator, mapped
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, Tagger
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import BATCH_CHARACTERS, Text
from lucene_mles.core.parallel import CORES
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.handles import Expression, argument, call, evaluate
from lucene_mles.lucene.index.layout import describe
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.sources import Location

DOCUMENTS_AT_ONCE = 256
_BLANKS = "".join(map(chr, range(33)))  # What Java's `trim` removes.

log = logging.getLogger("lucene_mles")


class TaggingIndexer:
    """Pyserini's `LuceneIndexer`, with tags. One thread adds documents; others index them.

    Nothing is visible before `close`, and a `with` block that raises commits nothing. `args` are
    Anserini's, such as `["-storeRaw"]`.
    """

    def __init__(
        self,
        model: Categorizer,
        index_dir: Location | None = None,
        args: Sequence[str] = (),
        append: bool = False,
        threads: int = CORES,
        *,
        overwrite: bool = False,
        field: str = FIELD,
        method: str | None = None,
        top: int | None = None,
        ancestors: bool = False,
        columns: Columns = USUAL_COLUMNS,
    ) -> None:
        self._model, self._tagger = model, Tagger.of(model, field, method, top, ancestors, columns)
        args = [*(args or ()), *(["-index", str(index_dir)] if index_dir else [])]
        if "-index" not in args[:-1]:
            raise InputError('Give the index\'s directory, as index_dir or after "-index" in args.')
        self.index_dir = [args[at + 1] for at, arg in enumerate(args) if arg == "-index"][-1]
        require_free(Path(self.index_dir), overwrite or append or "-append" in args)
        self._failure = f"{self.index_dir} could not be written"
        with calling(self._failure):
            # Java's working directory is the one that the process had when the JVM started.
            args += ["-index", str(Path(self.index_dir).absolute())]
            args += ["-input", "", "-collection", "JsonCollection", *["-append"] * append]
            anserini = java("io.anserini.index.SimpleIndexer")(args)
            self._generator, self._writer = anserini.generator, anserini.writer
            heap = java("java.lang.Runtime").getRuntime().maxMemory() / 2**20
            self._writer.getConfig().setRAMBufferSizeMB(min(2048.0, heap / 4))
        self._threads = max(min(threads, CORES), 1)
        self._pool = ThreadPoolExecutor(self._threads)
        self._running: deque[Future[object]] = deque()
        self._records = RecordReader(self._tagger.columns)
        self._raws: list[str] = []
        self._texts: list[Text] = []
        self._characters = self._count = 0
        self._is_closed = False
        self.skipped = 0  # Documents with empty contents, which Anserini does not index.

    def add_doc_raw(self, doc: str) -> None:
        """A JSON object with `id` and `contents`."""
        try:
            record = msgspec.json.decode(doc)
        except (ValueError, TypeError, RecursionError):
            try:  # Python's parser allows lone surrogates, and has the better messages.
                record = json.loads(doc)
            except (ValueError, TypeError, RecursionError) as error:
                raise InputError(f"Document {self._count + 1} is not JSON: {error}.") from None
            self.add_doc_dict(record)
        else:
            self._add(record, doc)

    def add_doc_dict(self, doc: Mapping[str, Any]) -> None:
        try:
            try:
                raw = msgspec.json.encode(doc).decode()
            except UnicodeError:  # JNI cannot carry a lone surrogate.
                raw = json.dumps(doc, ensure_ascii=False).encode(errors="replace").decode()
        except TypeError as error:
            raise InputError(f"Document {self._count + 1} is not JSON: {error}.") from None
        self._add(doc, raw)

    def add_doc_json(self, node: JavaObject) -> None:
        """A Jackson `JsonNode`."""
        with jvm.exclusive():
            raw = node.toString()
        self.add_doc_raw(raw)

    def add_batch_raw(self, docs: Iterable[str]) -> None:
        for doc in docs:
            self.add_doc_raw(doc)

    def add_batch_dict(self, docs: Iterable[Mapping[str, Any]]) -> None:
        for doc in docs:
            self.add_doc_dict(doc)

    def add_batch_json(self, nodes: Iterable[JavaObject]) -> None:
        for node in nodes:
            self.add_doc_json(node)

    def close(self) -> None:
        """Index what is waiting, and commit."""
        if self._is_closed:
            return
        try:
            self._submit(leave_running=0)
            with calling(self._failure):
                self._writer.close()
        finally:
            self._discard()
        if self.skipped:
            log.warning("%s: documents skipped as empty: %d.", self.index_dir, self.skipped)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            self._discard()

    def _add(self, record: Any, raw: str) -> None:
        if self._is_closed:
            raise InputError(f"The indexer of {self.index_dir} is closed.")
        self._count += 1
        where = f"Document {self._count}"
        is_object = type(record) is dict or isinstance(record, Mapping)
        contents = record.get("contents") if is_object else None
        if not isinstance(contents, str) or record.get("id") is None:
            raise InputError(f'{where}: Anserini needs an object with "id" and "contents".')
        if not contents.strip(_BLANKS):
            self.skipped += 1
            return
        is_plain = len(record) == 2 and not self._tagger.columns.texts
        self._texts.append(contents if is_plain else self._records.document(record, where))
        self._raws.append(raw)
        self._characters += len(raw)
        if len(self._raws) >= DOCUMENTS_AT_ONCE or self._characters >= BATCH_CHARACTERS:
            self._submit(leave_running=2 * self._threads)

    def _submit(self, leave_running: int) -> None:
        """Categorise a batch here while the pool indexes those before it."""
        try:
            if self._raws:
                tagger = self._tagger.renewed(self._model)
                described = [
                    tags.described(each, tagger.fields) for each in tagger.tag(self._texts)
                ]
                batch = loops.java_list(self._raws), loops.to_json(described)
                work = _indexing_loop(), self._generator, self._writer, *batch
                self._running.append(self._pool.submit(evaluate, *work))
                self._raws, self._texts, self._characters = [], [], 0
            while len(self._running) > leave_running:
                self._running.popleft().result()
        except jvm.java_exception() as error:
            self._discard()  # Part of a batch is lost, so the rest must not pass for the whole.
            raise InputError(
                f"{self._failure}, and nothing was committed: {describe(error)}."
            ) from error

    def _discard(self) -> None:
        self._is_closed = True
        self._pool.shutdown(cancel_futures=True)
        with calling(self._failure):
            self._writer.rollback()


@cache
@jvm.exclusive()
def _indexing_loop() -> Expression:
    """Of Anserini's document generator, an `IndexWriter`, JSON objects, and their tags as JSON."""
    source = "io.anserini.collection.JsonCollection$Document"
    create = call(
        "lucene.document.Document io.anserini.index.generator.LuceneDocumentGenerator"
        ".createDocument(io.anserini.collection.SourceDocument)",
        argument(1),
        call(f"{source} {source}.fromString({STRING})", argument(0), static=True),
    )
    whole = loops.joined(argument(0), following(argument(2)))
    add = call(f"long lucene.index.IndexWriter.addDocument({ITERABLE})", argument(1), whole)
    generator, writer, raws, described = map(argument, range(4))
    fields = mapped(loops.parsed(described), tags.fields_from(argument(0)))
    return mapped(mapped(raws, create, generator), add, writer, iterator(fields))
