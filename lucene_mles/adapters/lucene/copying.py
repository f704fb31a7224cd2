"""Tagging an index into a copy.

Each segment gets a twin that holds only tags. Lucene reads the two side by side, and writes what
it sees into the copy, so nothing is analysed again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.adapters.lucene import tags
from lucene_mles.adapters.lucene.directories import (
    calling,
    field_infos,
    leaves,
    opened,
    reporting,
    segment_reader,
    staged,
)
from lucene_mles.adapters.lucene.queries import term_query
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import compare_analysis, tag_entries
from lucene_mles.adapters.tagger import FIELD, USUAL_COLUMNS, TagFields, Tagger, Tags
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.documents import BATCH_SIZE
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.sources import Location

_PLACEHOLDER = "lucene-mles placeholder"
_NO_TAGS = Tags([], [], "")
_ADD_INDEXES = (
    "org.apache.lucene.index.IndexWriter",
    "addIndexes",
    "([Lorg/apache/lucene/index/CodecReader;)J",
)


def tag_index(
    model: Categorizer,
    index: Location,
    output: Location,
    *,
    field: str = FIELD,
    method: str | None = None,
    top: int | None = None,
    ancestors: bool = False,
    columns: Columns = USUAL_COLUMNS,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> int:
    """Write a copy of the index with new tags. Returns the number of documents."""
    source, target = Path(index), Path(output)
    tagger = Tagger.of(model, field, method, top, ancestors, columns)
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target}: the tagged copy needs a directory outside the source index.")
    failure, done, is_compared = f"{source} could not be copied to {target}", 0, False
    with opened(source) as reader, staged(target, overwrite) as draft:
        if not tags.is_tagged(infos := field_infos(reader), field):
            tagger.fields.require_free(infos.keys() - {tagger.fields.scores}, str(source))
        stored = StoredDocuments(reader, str(source), tagger.columns)
        with jvm.exclusive():
            total = reader.numDocs()
        with _Copy(reader, draft, tagger.fields, failure).writing() as copy:
            for context in leaves(reader):
                with copy.segment(context) as twin:
                    for batch in uniform_batches(stored.of_segment(context)):
                        if batch[0].terms and not is_compared:
                            compare_analysis(batch, model.commit.analyzer, stored.name)
                            is_compared = True
                        twin.add([entry.number for entry in batch], tag_entries(tagger, batch))
                        done += len(batch)
                        progress("Tagging", done, total)
            stored.require_text()
    return done


class _Twin:
    """Writes one document for each of a segment's, deleted or not, in the same order."""

    def __init__(self, writer: JavaObject, base: int, fields: TagFields, failure: str) -> None:
        self._writer, self._next, self._fields, self._failure = writer, base, fields, failure

    def add(self, numbers: list[int], each: list[Tags]) -> None:
        found = dict(zip(numbers, each, strict=True))
        self.fill(numbers[-1] + 1, found)

    def fill(self, end: int, found: dict[int, Tags]) -> None:
        for start in range(self._next, end, BATCH_SIZE):
            numbers = range(start, min(start + BATCH_SIZE, end))
            with reporting(self._failure):
                each = [found.get(number, _NO_TAGS) for number in numbers]
                tags.write_tags(self._writer, each, self._fields)
        self._next = end


class _Copy:
    def __init__(self, reader: JavaObject, path: Path, fields: TagFields, failure: str) -> None:
        self._reader, self._path, self._fields, self._failure = reader, path, fields, failure

    @contextmanager
    def writing(self) -> Iterator["_Copy"]:
        with calling(self._failure):
            config = self._config(lucene("index.NoMergePolicy").INSTANCE)
            for context in leaves(self._reader)[:1]:
                if sort := segment_reader(context).getSegmentInfo().info.getIndexSort():
                    config.setIndexSort(sort)
        with self._open(self._path, config) as self._writer:
            with calling(self._failure):
                # Lucene copies stored fields under their old numbers if it finds those of reader
                # and writer alike, and a parallel reader renumbers. This makes them differ.
                _add_and_delete(self._writer, TagFields.named(_PLACEHOLDER))
            yield self
            with calling(self._failure):
                self._repeat_deletions()
                user_data = self._reader.getIndexCommit().getUserData().entrySet()
                self._writer.setLiveCommitData(user_data)
                self._writer.commit()

    @contextmanager
    def segment(self, context: JavaObject) -> Iterator[_Twin]:
        """Copy a segment with the tags that the block gives to its twin."""
        with calling(self._failure):
            config = self._config(lucene("index.LogDocMergePolicy")())  # It keeps the order.
        with self._open(self._path.with_name("tags"), config) as writer:
            with calling(self._failure):
                leaf, base = context.reader(), context.docBase
                # The twin's fields must hide the old tags even if nothing is assigned now.
                had_review = leaf.getFieldInfos().fieldInfo(self._fields.review) is not None
                _add_and_delete(writer, self._fields, had_review)
            twin = _Twin(writer, base, self._fields, self._failure)
            yield twin
            with calling(self._failure):
                twin.fill(base + leaf.maxDoc(), {})
                writer.forceMerge(1)
                twin_reader = lucene("index.DirectoryReader").open(writer)
            try:
                self._append(twin_reader, leaf)
            finally:
                with jvm.exclusive():
                    twin_reader.close()

    def _append(self, twin_reader: JavaObject, leaf: JavaObject) -> None:
        """The first reader's fields and deletions win, so deleted documents are copied too."""
        with calling(self._failure):
            readers = "[Lorg/apache/lucene/index/LeafReader;"
            both = lucene("index.ParallelLeafReader")(
                True,  # It takes no references of its own, and so needs no closing.
                [leaves(twin_reader)[0].reader(), leaf],
                [leaf],
                signature=f"(Z{readers}{readers})V",
            )
            wrapped = lucene("index.SlowCodecReaderWrapper").wrap(both)
        with reporting(self._failure):
            jvm.call_unlocked(self._writer, *_ADD_INDEXES, [wrapped])

    def _repeat_deletions(self) -> None:
        """Deleted documents count in BM25's statistics, so dropping them would change scores."""
        copied = lucene("index.DirectoryReader").open(self._writer)
        try:
            for context in leaves(self._reader):
                leaf, base = context.reader(), context.docBase
                live = leaf.getLiveDocs()
                for at in range(leaf.maxDoc()) if live is not None else ():
                    if not live.get(at) and self._writer.tryDeleteDocument(copied, base + at) < 0:
                        raise InputError(f"{self._failure}: a deletion could not be repeated.")
        finally:
            copied.close()

    def _config(self, merge_policy: JavaObject) -> JavaObject:
        config = lucene("index.IndexWriterConfig")()
        config.setOpenMode(lucene("index.IndexWriterConfig$OpenMode").CREATE)
        config.setMergePolicy(merge_policy)
        config.setMergeScheduler(lucene("index.SerialMergeScheduler")())
        source = jvm.cast("org.apache.lucene.index.StandardDirectoryReader", self._reader)
        config.setIndexCreatedVersionMajor(source.getSegmentInfos().getIndexCreatedVersionMajor())
        return config

    @contextmanager
    def _open(self, path: Path, config: JavaObject) -> Iterator[JavaObject]:
        with calling(self._failure):
            directory = lucene("store.FSDirectory").open(jvm.java_path(path))
            writer = lucene("index.IndexWriter")(directory, config)
        try:
            yield writer
        finally:
            with calling(self._failure):
                writer.rollback()
                directory.close()


def _add_and_delete(writer: JavaObject, fields: TagFields, with_review: bool = False) -> None:
    """The writer remembers the fields of a document that is gone."""
    review = _PLACEHOLDER if with_review else None
    tags.write_tags(writer, [Tags([_PLACEHOLDER], [1], _PLACEHOLDER, review)], fields)
    writer.deleteDocuments(term_query(fields.categories, _PLACEHOLDER))
