"""Writing one commit. Until it is made, and if it fails, readers see the one before."""

import re
import secrets
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.errors import ConflictError, ModelError
from lucene_mles.index import layout
from lucene_mles.index.layout import lucene
from lucene_mles.jvm import JavaObject, java

# Lucene merges by document counts, but one record can outweigh thousands. All segments are merged
# when those beside the largest, which mostly replace parts of it, pass this share of its bytes.
MOST_OVERHEAD = 0.15
_SEGMENT = re.compile(r"_[0-9a-z]+(?=[._])")


class Record(NamedTuple):
    """Without `data`, a deletion. A meta-document has a number and `term<tab>count` lines."""

    key: str
    data: bytes | None
    number: int | None = None
    postings: str = ""


class CommitWriter:
    """Holds the index's write lock from creation until `close`, which discards anything unsaved."""

    def __init__(self, path: Path, *, wait: float, create: bool = False) -> None:
        self._path = path
        deadline = time.monotonic() + wait
        while not self._open(create):
            if time.monotonic() >= deadline:
                raise ConflictError(
                    f"{path} is being changed by another writer (waited {wait:g} s). "
                    "Try again when it has finished."
                )
            time.sleep(0.02)

    def prepare(self, records: Iterable[Record], *, replace_all: bool) -> None:
        """Write and sync everything. Only `commit`, which is a rename, makes it visible."""
        with self._writing():
            if replace_all:
                self._writer.deleteAll()
            builder = _DocumentBuilder()
        for record in records:
            with self._writing():
                key = lucene("index.Term")(layout.ID, record.key)
                if record.data is None:
                    query = lucene("search.TermQuery")(key)
                    self._writer.deleteDocuments(query)
                else:
                    document = builder.document(record)
                    self._writer.updateDocument(key, document)
        with self._writing():
            self._writer.flush()
            sizes = self._segment_sizes()
            if sum(sizes) > (1 + MOST_OVERHEAD) * max(sizes, default=0):
                self._writer.forceMerge(1)
            user_data = java("java.util.HashMap")()
            user_data.put(layout.FORMAT_KEY, str(layout.FORMAT))
            user_data.put(layout.VERSION_KEY, secrets.token_hex(12))
            entries = user_data.entrySet()
            self._writer.setLiveCommitData(entries)
            self._writer.prepareCommit()

    def commit(self) -> None:
        with self._writing():
            self._writer.commit()

    def close(self) -> None:
        with self._writing():
            self._writer.rollback()
            self._directory.close()

    def _open(self, create: bool) -> bool:
        with self._writing():
            self._directory = lucene("store.FSDirectory").open(jvm.java_path(self._path))
            modes, merges = (
                lucene("index.IndexWriterConfig$OpenMode"),
                lucene("index.SerialMergeScheduler")(),
            )
            config = lucene("index.IndexWriterConfig")(_postings_analyzer())
            config.setOpenMode(modes.CREATE_OR_APPEND if create else modes.APPEND)
            config.setMergeScheduler(merges)
            config.setRAMBufferSizeMB(64.0)
            try:
                self._writer = lucene("index.IndexWriter")(self._directory, config)
            except jvm.java_exception() as error:
                self._directory.close()
                if "LockObtainFailed" in error.classname:
                    return False
                raise
        return True

    def _segment_sizes(self) -> list[int]:
        """Of the segments that the next commit would hold."""
        reader = lucene("index.DirectoryReader").open(self._writer)
        try:
            files = reader.getIndexCommit().getFileNames().toArray()
        finally:
            reader.close()
        sizes: Counter[str] = Counter()
        for name in files:
            if segment := _SEGMENT.match(name):
                with suppress(FileNotFoundError):  # Deletions are written at the commit.
                    sizes[segment[0]] += (self._path / name).stat().st_size
        return list(sizes.values())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with jvm.exclusive():
            try:
                yield
            except jvm.java_exception() as error:
                cause = layout.describe(error)
                raise ModelError(f"{self._path} could not be written: {cause}") from error


class _DocumentBuilder:
    """Reuses two Lucene documents, since each new Java object costs 20 microseconds."""

    def __init__(self) -> None:
        empty = lucene("util.BytesRef")()
        self._id = lucene("document.StringField")(layout.ID, "", lucene("document.Field$Store").YES)
        self._sort_id = lucene("document.BinaryDocValuesField")(layout.ID, empty)  # For Anserini.
        self._data = lucene("document.BinaryDocValuesField")(layout.RECORD, empty)
        self._number = lucene("document.NumericDocValuesField")(layout.NUMBER, 0)
        counted = lucene("document.FieldType")()
        counted.setIndexOptions(lucene("index.IndexOptions").DOCS_AND_FREQS)
        self._contents = lucene("document.Field")(
            layout.CONTENTS,
            "",
            counted,
            signature="(Ljava/lang/String;Ljava/lang/CharSequence;"
            "Lorg/apache/lucene/index/IndexableFieldType;)V",
        )
        self._plain, self._meta = lucene("document.Document")(), lucene("document.Document")()
        for field in (self._id, self._sort_id, self._data):
            self._plain.add(field)
        for field in (self._id, self._sort_id, self._data, self._number, self._contents):
            self._meta.add(field)

    def document(self, record: Record) -> JavaObject:
        data = record.data or b""
        self._id.setStringValue(record.key)
        _set_bytes(self._data, len(data).to_bytes(layout.LENGTH_BYTES, "little") + data)
        _set_bytes(self._sort_id, record.key.encode())
        if record.number is None:
            return self._plain
        self._number.setLongValue(record.number)
        self._contents.setStringValue("\n" + record.postings)
        return self._meta


def _set_bytes(field: JavaObject, data: bytes) -> None:
    field.setBytesValue(data, pass_by_reference=False)


@cache
def _postings_analyzer() -> JavaObject:
    """Reads `term<tab>count` lines. The whitespace tokenizer would split long terms and pairs."""
    lines, counts = java("java.util.HashMap")(), java("java.util.HashMap")()
    lines.put("pattern", "\n")
    counts.put("delimiter", "\t")
    builder = lucene("analysis.custom.CustomAnalyzer").builder()
    builder.withTokenizer("simplePatternSplit", lines)
    builder.addTokenFilter("delimitedTermFrequency", counts)
    return builder.build()
