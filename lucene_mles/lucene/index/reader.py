"""Reading one commit, in bulk."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from lucene_mles import jvm
from lucene_mles.core import ragged, varints
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import ModelError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene import handles
from lucene_mles.lucene.handles import argument, call, constant, repeat, routine
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.commits import segment_infos
from lucene_mles.lucene.index.layout import lucene

NO_NUMBER = -(2**31)
RECORDS_PER_TRANSFER = 512
_SEGMENT_READER = "org.apache.lucene.index.SegmentReader"


class CommitReader:
    """The newest commit when it was made, or the one in `file`. Later commits do not disturb it."""

    def __init__(self, path: Path, file: Path | None = None) -> None:
        self.path, self.home = path, path.absolute()
        while True:
            if file is None:
                layout.require_index(path)
            chosen = file or layout.latest_commit(path) or path
            self.file = layout.CommitFile.at(os.fspath(chosen.absolute()))
            try:
                self._open(chosen.name)
                return
            except ModelError:
                if file or chosen == layout.latest_commit(path):  # Else a writer came between.
                    raise

    def _open(self, name: str) -> None:
        with layout.reading(self.path), jvm.exclusive():
            self._directory = lucene("store.FSDirectory").open(jvm.java_path(self.path))
            infos = segment_infos(self._directory, name)
            user_data = infos.getUserData()
            self.format, self.versions = layout.format_and_versions(self.path, user_data)
            self.has_log = user_data.get(layout.EDIT_KEY) is not None
            self.lucene = _open_segments(self._directory, infos)
            contexts = self.lucene.leaves().toArray()
            leaves = [jvm.cast(_SEGMENT_READER, each.reader()) for each in contexts]
            self._leaves = {leaf.getSegmentName(): leaf for leaf in leaves}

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
                    records += _records(leaf, layout.RECORD)
        return records

    def log(self) -> list[memoryview]:
        """The parts of the log, in no order."""
        with layout.reading(self.path):
            return [part for leaf in self._leaves.values() for part in _records(leaf, layout.LOG)]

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


def _open_segments(directory: JavaObject, infos: JavaObject) -> JavaObject:
    """The method's other parameters, of which Lucene 10 has one more, may all be null."""
    owner = "org.apache.lucene.index.StandardDirectoryReader"
    known = "Lorg/apache/lucene/store/Directory;", "Lorg/apache/lucene/index/SegmentInfos;"
    kinds = max(
        (kinds for kinds, _ in java(owner).open.signatures() if "SegmentInfos" in str(kinds[1:2])),
        key=len,
    )
    others = [f"L{kind.replace('.', '/')};" for kind in kinds[2:]]
    signature = f"({''.join([*known, *others])})Lorg/apache/lucene/index/DirectoryReader;"
    return jvm.static_method(owner, "open", signature)(directory, infos, *[None] * len(others))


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


def _records(leaf: JavaObject, field: str) -> Iterator[memoryview]:
    with jvm.exclusive():
        values = leaf.getBinaryDocValues(field)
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
