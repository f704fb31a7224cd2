"""Writing one commit. Until it is made, and if it fails, readers see the one before."""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.core.packing import pack
from lucene_mles.core.records import Record
from lucene_mles.errors import ConflictError, ModelError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene

# Small segments keep every merge, and so every edit, short. Lucene counts waste in documents, so a
# large record gets a segment of its own, which is dropped whole when the record is replaced.
SEGMENT_BYTES = 4 << 20
LARGE_RECORD = 1 << 20
MOST_DELETED_PERCENT = 15.0
KEPT_VERSIONS = 64
_WRITER = "org.apache.lucene.index.IndexWriter"


class IndexedDocument(NamedTuple):
    """Replaces any of this key; without postings, deletes it. Each field's are `term<tab>count`
    lines."""

    key: str
    id: str
    number: int
    postings: Mapping[str, str]


class CommitWriter:
    """Holds the index's write lock from creation until `close`, which discards anything unsaved."""

    def __init__(self, path: Path, *, wait: float, create: bool = False) -> None:
        self._path = path
        self._opened: list[JavaObject] = []
        deadline = time.monotonic() + wait
        try:
            while not self._open(create):
                if time.monotonic() >= deadline:
                    raise self.conflict(path, wait)
                time.sleep(0.02)
        except BaseException:
            self.close()
            raise

    @staticmethod
    def conflict(path: Path, wait: float) -> ConflictError:
        return ConflictError(
            f"{path} is being changed by another writer (waited {wait:g} s). "
            "Try again when it has finished."
        )

    def prepare(
        self,
        records: Iterable[Record],
        documents: Iterable[IndexedDocument],
        after: Sequence[str] = (),
    ) -> str:
        """Write and sync everything, and return its version. Only `commit` makes it visible.

        It changes the commit whose versions are `after`; without them, it replaces everything.
        """
        versions = [secrets.token_hex(8), *after][:KEPT_VERSIONS]
        with self._writing():
            if not after:
                self._call("deleteAll", "J")
            builder = _DocumentBuilder()
            self._add_records(records, builder)
            if not after:
                self._call("flush")  # Searches are quickest with the postings in one segment.
            for each in documents:
                builder.put_indexed(self._opened[0], each)
            self._call("flush")
            with jvm.exclusive():
                user_data = java("java.util.HashMap")()
                user_data.put(layout.FORMAT_KEY, str(layout.FORMAT))
                user_data.put(layout.VERSIONS_KEY, " ".join(versions))
                entries = user_data.entrySet()
                self._opened[0].setLiveCommitData(entries)
            self._call("prepareCommit", "J")
        return versions[0]

    def commit(self) -> None:
        with self._writing():
            self._call("commit", "J")

    def close(self) -> None:
        if self._opened:
            with self._writing():
                self._call("rollback")
            self._opened.clear()

    def _open(self, create: bool) -> bool:
        with self._writing(), jvm.exclusive():
            directory = lucene("store.FSDirectory").open(jvm.java_path(self._path))
            try:
                # With a plain assignment, Ctrl-C could lose the writer, and with it the lock.
                self._opened.extend(map(java(_WRITER), [directory], [_config(create)]))
            except jvm.java_exception() as error:
                if "LockObtainFailed" not in error.classname:
                    raise
        return bool(self._opened)

    def _add_records(self, records: Iterable[Record], builder: "_DocumentBuilder") -> None:
        buffered = 0
        for record in records:
            data = pack(record)
            is_large = len(data) >= LARGE_RECORD
            if buffered and (is_large or buffered >= SEGMENT_BYTES):
                self._call("flush")
                buffered = 0
            builder.put_record(self._opened[0], f"{record.kind}/{record.number}", data)
            buffered += SEGMENT_BYTES if is_large else len(data)

    def _call(self, method: str, result: str = "V") -> None:
        jvm.call_unlocked(self._opened[0], _WRITER, method, "()" + result)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except jvm.java_exception() as error:
            cause = layout.describe(error)
            raise ModelError(f"{self._path} could not be written: {cause}.") from error


def _config(create: bool) -> JavaObject:
    modes, policy = lucene("index.IndexWriterConfig$OpenMode"), lucene("index.TieredMergePolicy")()
    policy.setMaxMergedSegmentMB(SEGMENT_BYTES / 2**20)
    policy.setDeletesPctAllowed(MOST_DELETED_PERCENT)
    policy.setFloorSegmentMB(0.05)
    policy.setSegmentsPerTier(5.0)
    policy.setNoCFSRatio(1.0)
    scheduler = lucene("index.SerialMergeScheduler")()
    config = lucene("index.IndexWriterConfig")(_postings_analyzer())
    config.setOpenMode(modes.CREATE_OR_APPEND if create else modes.APPEND)
    config.setMergePolicy(policy)
    config.setMergeScheduler(scheduler)
    config.setRAMBufferSizeMB(48.0)
    return config


class _DocumentBuilder:
    """Reuses its Lucene documents, since each new Java object costs 20 microseconds."""

    @jvm.exclusive()
    def __init__(self) -> None:
        empty, store = lucene("util.BytesRef")(), lucene("document.Field$Store")
        self._key = lucene("document.StringField")(layout.KEY, "", store.NO)
        self._id = lucene("document.StringField")(layout.ID, "", store.YES)
        self._sort_id = lucene("document.BinaryDocValuesField")(layout.ID, empty)  # For Anserini.
        self._data = lucene("document.BinaryDocValuesField")(layout.RECORD, empty)
        self._number = lucene("document.NumericDocValuesField")(layout.NUMBER, 0)
        self._record = lucene("document.Document")()
        for field in (self._key, self._id, self._sort_id, self._data):
            self._record.add(field)
        self._indexed: dict[tuple[str, ...], tuple[JavaObject, list[JavaObject]]] = {}

    def put_record(self, writer: JavaObject, key: str, data: bytes) -> None:
        data = len(data).to_bytes(layout.LENGTH_BYTES, "little") + data
        with jvm.exclusive():
            self._data.setBytesValue(data, pass_by_reference=False)
            term = self._name(key, " " + key)
        _update(writer, term, self._record)

    def put_indexed(self, writer: JavaObject, indexed: IndexedDocument) -> None:
        with jvm.exclusive():
            key = self._name(indexed.key, indexed.id)
            if not indexed.postings:
                query = lucene("search.TermQuery")(key)
                writer.deleteDocuments(query)
                return
            self._number.setLongValue(indexed.number)
            document, fields = self._with_fields(tuple(indexed.postings))
            for field, lines in zip(fields, indexed.postings.values(), strict=True):
                field.setStringValue("\n" + lines)
        _update(writer, key, document)

    def _with_fields(self, names: tuple[str, ...]) -> tuple[JavaObject, list[JavaObject]]:
        if names not in self._indexed:
            counted, document = lucene("document.FieldType")(), lucene("document.Document")()
            counted.setIndexOptions(lucene("index.IndexOptions").DOCS_AND_FREQS)
            signature = (
                "(Ljava/lang/String;Ljava/lang/CharSequence;"
                "Lorg/apache/lucene/index/IndexableFieldType;)V"
            )
            fields = [
                lucene("document.Field")(name, "", counted, signature=signature) for name in names
            ]
            for field in (self._key, self._id, self._sort_id, self._number, *fields):
                document.add(field)
            self._indexed[names] = document, fields
        return self._indexed[names]

    def _name(self, key: str, id: str) -> JavaObject:
        self._key.setStringValue(key)
        self._id.setStringValue(id)
        self._sort_id.setBytesValue(id.encode(), pass_by_reference=False)
        return lucene("index.Term")(layout.KEY, key)


def _update(writer: JavaObject, key: JavaObject, document: JavaObject) -> None:
    signature = "(Lorg/apache/lucene/index/Term;Ljava/lang/Iterable;)J"
    jvm.call_unlocked(writer, _WRITER, "updateDocument", signature, key, document)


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
