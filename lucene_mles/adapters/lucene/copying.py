"""Tagging an index into a copy.

Each segment gets a twin that holds only tags. Lucene reads the two side by side, and writes what
it sees into the copy, so nothing is analysed again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.adapters.json_lines import FIELD, USUAL_COLUMNS, checked_field, scores_field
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
from lucene_mles.adapters.lucene.stored import StoredDocuments, uniform_batches
from lucene_mles.adapters.lucene.term_vectors import classify_entries, compare_analysis
from lucene_mles.categorizer import Categorizer
from lucene_mles.core.options import checked_options
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index.layout import lucene
from lucene_mles.readers.fields import Columns
from lucene_mles.readers.sources import Location

_PLACEHOLDER = "lucene-mles placeholder"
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
    options = checked_options(method, top, ancestors=ancestors)
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target}: the tagged copy needs a directory outside the source index.")
    failure, done, is_compared = f"{source} could not be copied to {target}", 0, False
    with opened(source) as reader, staged(target, overwrite) as draft:
        _require_own(field_infos(reader), checked_field(field), source)
        stored = StoredDocuments(reader, str(source), columns)
        with jvm.exclusive():
            total = reader.numDocs()
        with _Copy(reader, draft, field, failure).writing() as copy:
            for context in leaves(reader):
                with copy.segment(context) as twin:
                    for batch in uniform_batches(stored.of_segment(context)):
                        if batch[0].terms and not is_compared:
                            compare_analysis(batch, model.commit.analyzer, stored.name)
                            is_compared = True
                        fields = tags.fields_of_each(classify_entries(model, batch, options), field)
                        twin.add([entry.number for entry in batch], fields)
                        done += len(batch)
                        progress("Tagging", done, total)
            stored.require_text()
    return done


def _require_own(infos: dict[str, JavaObject], field: str, source: Path) -> None:
    taken = [name for name in (field, scores_field(field)) if name in infos]
    if taken and not tags.is_tagged(infos, field):
        raise InputError(
            f'{source} has a field "{taken[0]}" of its own, which tagging would replace. '
            "Put the tags in another field with `field=...`."
        )


class _Twin:
    """Writes one document for each of a segment's, deleted or not, in the same order."""

    def __init__(self, writer: JavaObject, base: int, field: str, failure: str) -> None:
        self._writer, self._next, self._failure = writer, base, failure
        self._untagged = tags.field_list(field, ())

    def add(self, numbers: list[int], fields: list[JavaObject]) -> None:
        with calling(self._failure):
            for number, each in zip(numbers, fields, strict=True):
                self.pad(number)
                self._writer.addDocument(each)
                self._next += 1

    def pad(self, end: int) -> None:
        while self._next < end:
            self._writer.addDocument(self._untagged)
            self._next += 1


class _Copy:
    def __init__(self, reader: JavaObject, path: Path, field: str, failure: str) -> None:
        self._reader, self._path, self._field, self._failure = reader, path, field, failure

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
                no = lucene("document.Field$Store").NO
                document = lucene("document.Document")()
                document.add(lucene("document.StringField")(_PLACEHOLDER, _PLACEHOLDER, no))
                _add_and_delete(self._writer, document, _PLACEHOLDER)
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
                fields = tags.field_list(self._field, ((_PLACEHOLDER, 1),))
                _add_and_delete(writer, fields, self._field)
            twin = _Twin(writer, base, self._field, self._failure)
            yield twin
            with calling(self._failure):
                twin.pad(base + leaf.maxDoc())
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


def _add_and_delete(writer: JavaObject, fields: JavaObject, field: str) -> None:
    """The writer remembers the fields of a document that is gone."""
    writer.addDocument(fields)
    writer.deleteDocuments(lucene("search.TermQuery")(lucene("index.Term")(field, _PLACEHOLDER)))
