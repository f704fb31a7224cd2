"""Reading one commit, in bulk."""

from collections.abc import Iterator
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.index import layout
from lucene_mles.index.layout import lucene
from lucene_mles.jvm import JavaObject

RECORDS_PER_TRANSFER = 512


class CommitReader:
    """The newest commit when it was made. Later commits do not disturb it."""

    def __init__(self, path: Path) -> None:
        layout.require_index(path)
        self.path = path
        with layout.reading(path):
            self._directory = lucene("store.FSDirectory").open(jvm.java_path(path))
            self.lucene = lucene("index.DirectoryReader").open(self._directory)
            try:
                commit = self.lucene.getIndexCommit()
                self.commit_name = commit.getSegmentsFileName()
                self.signature = layout.signature_of(path / self.commit_name)
                user_data = commit.getUserData()
                layout.check_format(path, user_data)
                self.version: str = user_data.get(layout.VERSION_KEY) or self.commit_name
            except BaseException:
                self.close()
                raise

    @jvm.exclusive()
    def close(self) -> None:
        self.lucene.close()
        self._directory.close()

    def records(self) -> list[memoryview]:
        """Every record's bytes, after verifying every file's checksum."""
        records: list[memoryview] = []
        with layout.reading(self.path):
            for leaf in self._leaves():
                leaf.checkIntegrity()
                values, documents = leaf.getBinaryDocValues(layout.RECORD), _live_documents(leaf)
                for start in range(0, len(documents), RECORDS_PER_TRANSFER):
                    records += _transfer(values, documents[start : start + RECORDS_PER_TRANSFER])
        return records

    def category_numbers(self) -> dict[int, int]:
        """Each meta-document's category number, by its document number in this commit."""
        numbers: dict[int, int] = {}
        base = 0
        with layout.reading(self.path):
            for leaf in self._leaves():
                numbers |= {base + at: number for at, number in _category_numbers(leaf).items()}
                base += leaf.maxDoc()
        return numbers

    def postings(self) -> list[tuple[str, dict[int, int]]]:
        """Each segment's terms, with their counts by category number. One JNI call per posting."""
        found = []
        with layout.reading(self.path):
            end = lucene("search.DocIdSetIterator").NO_MORE_DOCS
            for leaf in self._leaves():
                numbers, terms = _category_numbers(leaf), leaf.terms(layout.CONTENTS)
                walk = terms.iterator() if terms is not None else None
                while walk is not None and (term := walk.next()) is not None:
                    postings, counts = walk.postings(None), {}
                    while (document := postings.nextDoc()) != end:
                        if document in numbers:
                            counts[numbers[document]] = postings.freq()
                    found.append((term.utf8ToString(), counts))
        return found

    def _leaves(self) -> list[JavaObject]:
        contexts = self.lucene.leaves().toArray()
        return [jvm.cast("org.apache.lucene.index.LeafReader", each.reader()) for each in contexts]


def _live_documents(leaf: JavaObject) -> list[int]:
    live = leaf.getLiveDocs()
    return [document for document in range(leaf.maxDoc()) if live is None or live.get(document)]


def _category_numbers(leaf: JavaObject) -> dict[int, int]:
    values = leaf.getNumericDocValues(layout.NUMBER)
    documents = _live_documents(leaf) if values is not None else []
    return {at: values.longValue() for at in documents if values.advanceExact(at)}


def _transfer(values: JavaObject, documents: list[int]) -> Iterator[memoryview]:
    """Join records on the Java side: each array that crosses JNI has a fixed cost."""
    joined = lucene("util.BytesRefBuilder")()
    for document in documents:
        values.advanceExact(document)
        value = values.binaryValue()
        joined.append(value)
    data, start, end = memoryview(joined.bytes().tostring()), 0, joined.length()
    while start < end:
        length = int.from_bytes(data[start : start + layout.LENGTH_BYTES], "little")
        start += layout.LENGTH_BYTES + length
        yield data[start - length : start]
