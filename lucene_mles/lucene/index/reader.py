"""Reading one commit, in bulk."""

from collections.abc import Iterator
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene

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
                self.versions = layout.versions_in(path, self.lucene.getIndexCommit().getUserData())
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

    @jvm.exclusive()
    def category_numbers(self) -> dict[int, int]:
        """Each meta-document's category number, by its document number in this commit."""
        numbers: dict[int, int] = {}
        base = 0
        with layout.reading(self.path):
            for leaf in self._leaves.values():
                numbers |= {base + at: number for at, number in _category_numbers(leaf).items()}
                base += leaf.maxDoc()
        return numbers

    def postings(self) -> Iterator[tuple[str, dict[int, int]]]:
        """Each segment's terms, with their counts by category number. JNI calls per posting."""
        with layout.reading(self.path):
            for leaf in self._leaves.values():
                with jvm.exclusive():
                    numbers, terms = _category_numbers(leaf), leaf.terms(layout.CONTENTS)
                    walk = terms.iterator() if terms is not None else None
                while walk is not None and (found := _next_postings(walk, numbers)):
                    yield found


def _live_documents(leaf: JavaObject) -> list[int]:
    live = leaf.getLiveDocs()
    return [document for document in range(leaf.maxDoc()) if live is None or live.get(document)]


def _category_numbers(leaf: JavaObject) -> dict[int, int]:
    values = leaf.getNumericDocValues(layout.NUMBER)
    documents = _live_documents(leaf) if values is not None else []
    return {at: values.longValue() for at in documents if values.advanceExact(at)}


@jvm.exclusive()
def _next_postings(walk: JavaObject, numbers: dict[int, int]) -> tuple[str, dict[int, int]] | None:
    if (term := walk.next()) is None:
        return None
    postings, counts = walk.postings(None), {}
    end = lucene("search.DocIdSetIterator").NO_MORE_DOCS
    while (document := postings.nextDoc()) != end:
        if document in numbers:
            counts[numbers[document]] = postings.freq()
    return term.utf8ToString(), counts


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
