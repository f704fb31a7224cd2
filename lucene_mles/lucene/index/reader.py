"""Reading one commit, in bulk."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from lucene_mles import jvm
from lucene_mles.core import ragged, varints
from lucene_mles.core.ragged import Rows
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene import handles
from lucene_mles.lucene.handles import argument, call, constant, repeat, routine
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene

NO_NUMBER = -(2**31)
RECORDS_PER_TRANSFER = 512
_SEGMENT_READER = "org.apache.lucene.index.SegmentReader"


class CommitReader:
    """The newest commit when it was made. Later commits do not disturb it.

    `file` is None if the commit was superseded while it was being opened.
    """

    def __init__(self, path: Path) -> None:
        layout.require_index(path)
        self.path = path
        file = layout.latest_commit_file(path.absolute())
        with layout.reading(path), jvm.exclusive():
            self._directory = lucene("store.FSDirectory").open(jvm.java_path(path))
            self.lucene = lucene("index.DirectoryReader").open(self._directory)
            try:
                user_data = self.lucene.getIndexCommit().getUserData()
                self.format, self.versions = layout.format_and_versions(path, user_data)
                contexts = self.lucene.leaves().toArray()
                leaves = [jvm.cast(_SEGMENT_READER, each.reader()) for each in contexts]
                self._leaves = {leaf.getSegmentName(): leaf for leaf in leaves}
                self.file = file if file == layout.latest_commit_file(path.absolute()) else None
            except BaseException:
                self.close()
                raise

    @property
    def version(self) -> str:
        return self.versions[0]

    @jvm.exclusive()
    def close(self) -> None:
        self.lucene.close()
        self._directory.close()

    def follows(self, earlier: "CommitReader") -> bool:
        """Whether this is known to be that commit, or to come from it by edits."""
        return earlier.version in self.versions

    def records(self, since: "CommitReader | None" = None) -> list[memoryview]:
        """Every record's bytes, or those in segments that `since` lacks. Verifies checksums."""
        records: list[memoryview] = []
        with layout.reading(self.path):
            for name, leaf in self._leaves.items():
                if since is None or name not in since._leaves:
                    jvm.call_unlocked(leaf, _SEGMENT_READER, "checkIntegrity", "()V")
                    records += _records(leaf)
        return records

    def document_numbers(self) -> np.ndarray:
        """Each document's `layout.NUMBER`; or `NO_NUMBER` if it has none, or is deleted."""
        with layout.reading(self.path):
            return np.concatenate([np.empty(0, np.int32), *map(_numbers, self._leaves.values())])

    def postings(self, field: str) -> tuple[list[str], Rows]:
        """Each segment's terms, and for each the `layout.NUMBER` and count of its documents."""
        terms, blocks = [], [Rows.of([], np.int32)]
        with layout.reading(self.path):
            for leaf in self._leaves.values():
                own, (indptr, documents, counts) = _postings(leaf, field)
                if own:
                    numbers = _numbers(leaf)[documents]
                    blocks.append(ragged.keep(Rows(indptr, numbers, counts), numbers != NO_NUMBER))
                    terms += own
        return terms, ragged.stack(blocks)


def _live_documents(leaf: JavaObject) -> list[int]:
    live = leaf.getLiveDocs()
    return [document for document in range(leaf.maxDoc()) if live is None or live.get(document)]


@jvm.exclusive()
def _numbers(leaf: JavaObject) -> np.ndarray:
    values = leaf.getNumericDocValues(layout.NUMBER)
    numbers = np.full(leaf.maxDoc(), NO_NUMBER, np.int32)
    for document in _live_documents(leaf) if values is not None else ():
        if values.advanceExact(document):
            numbers[document] = values.longValue()
    return numbers


def _postings(leaf: JavaObject, field: str) -> tuple[list[str], Rows]:
    with jvm.exclusive():
        if (terms := leaf.terms(field)) is None:
            return [], Rows.of([], np.int32)
        walk, out = terms.iterator(), lucene("store.ByteBuffersDataOutput")()
        names = java("java.util.StringJoiner")("\n", signature="(Ljava/lang/CharSequence;)V")
        names.add("")  # pyjnius would drop a leading U+FEFF.
    handles.evaluate(_postings_loop(), walk, out, names)
    with jvm.exclusive():
        data, spelt = out.toArrayCopy().tostring(), names.toString()
    documents, counts = varints.decode([data], as_gaps=False)[1].reshape(-1, 2).T
    indptr = np.append(0, np.flatnonzero(counts == 0) + 1)
    return spelt[1:].split("\n"), ragged.keep(Rows(indptr, documents, counts), counts > 0)


@cache
@jvm.exclusive()
def _postings_loop() -> handles.Expression:
    """Of a `TermsEnum`, an output and a joiner: each term's documents and counts, then 0, 0."""
    walk, out, names = map(argument, range(3))
    postings, owner = argument(0), "lucene.index.PostingsEnum"

    def write(number: handles.Expression) -> handles.Expression:
        return call("void lucene.store.DataOutput.writeVInt(int)", out, number)

    next_document, end = call(f"int {owner}.nextDoc()", postings), constant(2**31 - 1)
    documents = repeat(
        call("int java.lang.Integer.compare(int, int)", next_document, end, static=True),
        write(call(f"int {owner}.docID()", postings)),
        write(call(f"int {owner}.freq()", postings)),
    )
    term = call("lucene.util.BytesRef lucene.index.TermsEnum.term()", walk)
    next_term = call("lucene.util.BytesRef lucene.index.TermsEnum.next()", walk)
    own = call(f"{owner} lucene.index.TermsEnum.postings({owner})", walk, constant(None))
    return repeat(
        call("boolean java.util.Objects.nonNull(java.lang.Object)", next_term, static=True),
        call(
            "java.util.StringJoiner java.util.StringJoiner.add(java.lang.CharSequence)",
            names,
            call("java.lang.String lucene.util.BytesRef.utf8ToString()", term),
        ),
        call(routine(documents, 2), own, out),
        *[write(constant(0))] * 2,
    )


def _records(leaf: JavaObject) -> Iterator[memoryview]:
    with jvm.exclusive():
        values = leaf.getBinaryDocValues(layout.RECORD)
        documents = _live_documents(leaf) if values is not None else []
    for first in range(0, len(documents), RECORDS_PER_TRANSFER):
        data, start = _transfer(values, documents[first : first + RECORDS_PER_TRANSFER]), 0
        while start < len(data):
            length = int.from_bytes(data[start : start + layout.LENGTH_BYTES], "little")
            start += layout.LENGTH_BYTES + length
            yield data[start - length : start]


@jvm.exclusive()
def _transfer(values: JavaObject, documents: list[int]) -> memoryview:
    """Join records on the Java side: each array that crosses JNI has a fixed cost."""
    joined = lucene("util.BytesRefBuilder")()
    for document in documents:
        if values.advanceExact(document):
            value = values.binaryValue()
            joined.append(value)
    return memoryview(joined.bytes().tostring() if joined.length() else b"")[: joined.length()]
