"""Copying an index with new tags, a segment at a time.

Each segment gets a twin that holds only tags. Lucene reads the two side by side, and writes what
it sees, so nothing is analysed again. That takes longer than finding the tags, so other threads do
it, each into a directory of its own, and the copy collects their files in order.
"""

import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.adapters.lucene import tags
from lucene_mles.adapters.lucene.directories import (
    calling,
    deleted_in,
    leaves,
    reporting,
    segment_reader,
    soft_deletes_field,
)
from lucene_mles.adapters.lucene.loops import given
from lucene_mles.adapters.lucene.queries import term_query
from lucene_mles.adapters.tagger import TagFields, Tags
from lucene_mles.core.documents import batches
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.handles import argument, call, constant, evaluate, in_order
from lucene_mles.lucene.index.layout import lucene

_PLACEHOLDER = "lucene-mles placeholder"
_NO_TAGS = Tags([], [], "")


class Copy:
    """Of an open `DirectoryReader`, into `path`, whose parent is scratch space."""

    def __init__(self, reader: JavaObject, path: Path, fields: TagFields, failure: str) -> None:
        self._reader, self._path, self._fields, self._failure = reader, path, fields, failure
        self._scratch = (path.with_name(str(number)) for number in count())
        with calling(failure):
            sizes = [
                (each, each.reader().maxDoc() - len(deleted_in(each))) for each in leaves(reader)
            ]
        self.sources = [context for context, size in sizes if size]  # Lucene keeps no others.
        self.size = sum(size for _, size in sizes)

    def write(self, segments: Iterable[Iterable[tuple[int, Tags]]], pool: Executor) -> None:
        """For each of the `sources`, the tags of its live documents, by ascending number."""
        parts: deque[Future[Path]] = deque()
        with self._writing(self._path) as writer:
            for context, tagged in zip(self.sources, segments, strict=True):
                twin = self._twin(context, tagged)
                parts.append(pool.submit(self._joined, twin, context, next(self._scratch)))
                while parts and parts[0].done():
                    self._collect(writer, parts.popleft().result())
            for part in parts:
                self._collect(writer, part.result())
            with calling(self._failure):
                writer.setLiveCommitData(self._reader.getIndexCommit().getUserData().entrySet())

    def _twin(self, context: JavaObject, tagged: Iterable[tuple[int, Tags]]) -> Path:
        """It has a document for each of the segment's, deleted or not, in the same order."""
        with self._writing(path := next(self._scratch), is_twin=True) as writer:
            with calling(self._failure):
                size = context.reader().maxDoc()
                # Its fields must hide the old tags even if nothing is assigned now.
                old_review = context.reader().getFieldInfos().fieldInfo(self._fields.review)
                _add_and_delete(writer, self._fields, with_review=old_review is not None)
            for batch in batches(_padded(tagged, size)):
                with reporting(self._failure):
                    tags.write_tags(writer, batch, self._fields)
            with calling(self._failure):
                writer.forceMerge(1)
        return path

    def _joined(self, twin: Path, context: JavaObject, path: Path) -> Path:
        """The first reader's fields and deletions win, so deleted documents are copied too."""
        with self._writing(path) as writer, self._directory(twin) as directory:
            with calling(self._failure):
                # Lucene copies stored fields under their old numbers if it finds those of reader
                # and writer alike, and a parallel reader renumbers. This makes them differ.
                _add_and_delete(writer, TagFields.named(_PLACEHOLDER))
                reader, leaf = lucene("index.DirectoryReader").open(directory), context.reader()
                readers = "[Lorg/apache/lucene/index/LeafReader;"
                both = lucene("index.ParallelLeafReader")(
                    True,  # It takes no references of its own, and so needs no closing.
                    [leaves(reader)[0].reader(), leaf],
                    [leaf],
                    signature=f"(Z{readers}{readers})V",
                )
                wrapped = lucene("index.SlowCodecReaderWrapper").wrap(both)
            try:
                self._add_indexes(writer, "index.CodecReader", wrapped)
            finally:
                with jvm.exclusive():
                    reader.close()
            self._repeat_deletions(writer, context)
        shutil.rmtree(twin)
        return path

    def _repeat_deletions(self, writer: JavaObject, context: JavaObject) -> None:
        """Deleted documents count in BM25's statistics, so dropping them would change scores."""
        with calling(self._failure):
            copied = lucene("index.DirectoryReader").open(writer)
            try:
                if any(writer.tryDeleteDocument(copied, at) < 0 for at in deleted_in(context)):
                    raise InputError(f"{self._failure}: a deletion could not be repeated.")
            finally:
                copied.close()

    def _collect(self, writer: JavaObject, part: Path) -> None:
        with self._directory(part) as directory:
            self._add_indexes(writer, "store.Directory", directory)
        shutil.rmtree(part)

    def _add_indexes(self, writer: JavaObject, kind: str, source: JavaObject) -> None:
        """Without `jvm.exclusive`, which would stop every other thread meanwhile."""
        with jvm.exclusive():
            make = "java.lang.reflect.Array.newInstance(java.lang.Class, int)"
            array = call(
                f"java.lang.Object {make}", constant(lucene(kind)), constant(1), static=True
            )
            fill = "void java.util.Arrays.fill(java.lang.Object[], java.lang.Object)"
            add = f"long lucene.index.IndexWriter.addIndexes(lucene.{kind}[])"
            steps = in_order(
                call(fill, argument(2), argument(1), static=True),
                call(add, argument(0), argument(2)),
            )
            work = given(steps, argument(0), argument(1), array)
        with reporting(self._failure):
            evaluate(work, writer, source)

    @contextmanager
    def _writing(self, path: Path, is_twin: bool = False) -> Iterator[JavaObject]:
        """A new index like the source, committed if the block ends well."""
        with self._directory(path) as directory:
            with calling(self._failure):
                writer = lucene("index.IndexWriter")(directory, self._config(is_twin))
            try:
                yield writer
                with calling(self._failure):
                    writer.commit()
            finally:
                with calling(self._failure):
                    writer.rollback()

    def _config(self, is_twin: bool) -> JavaObject:
        config = lucene("index.IndexWriterConfig")()
        config.setMergeScheduler(lucene("index.SerialMergeScheduler")())
        source = jvm.cast("org.apache.lucene.index.StandardDirectoryReader", self._reader)
        config.setIndexCreatedVersionMajor(source.getSegmentInfos().getIndexCreatedVersionMajor())
        if is_twin:
            config.setMergePolicy(lucene("index.LogDocMergePolicy")())  # It keeps the order.
            return config
        config.setMergePolicy(lucene("index.NoMergePolicy").INSTANCE)
        config.setSoftDeletesField(soft_deletes_field(self._reader))
        for context in self.sources[:1]:
            if sort := segment_reader(context).getSegmentInfo().info.getIndexSort():
                config.setIndexSort(sort)
        return config

    @contextmanager
    def _directory(self, path: Path) -> Iterator[JavaObject]:
        with calling(self._failure):
            directory = lucene("store.FSDirectory").open(jvm.java_path(path))
        try:
            yield directory
        finally:
            with calling(self._failure):
                directory.close()


def _padded(tagged: Iterable[tuple[int, Tags]], size: int) -> Iterator[Tags]:
    end = 0
    for number, each in tagged:
        yield from [*[_NO_TAGS] * (number - end), each]
        end = number + 1
    yield from [_NO_TAGS] * (size - end)


def _add_and_delete(writer: JavaObject, fields: TagFields, with_review: bool = False) -> None:
    """The writer remembers the fields of a document that is gone."""
    review = _PLACEHOLDER if with_review else None
    tags.write_tags(writer, [Tags([_PLACEHOLDER], [1], _PLACEHOLDER, review)], fields)
    writer.deleteDocuments(term_query(fields.categories, _PLACEHOLDER))
