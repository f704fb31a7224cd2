"""Opening a host's index, and the places where one may be written."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.errors import InputError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index.layout import FORMAT_KEY, describe, latest_commit, lucene

NO_MORE_DOCUMENTS = 2**31 - 1
_INDEX_FILE = re.compile(r"write\.lock|(pending_)?segments_\w+|_[0-9a-z]+(_.+)?\.\w+")


@contextmanager
def opened(path: Path) -> Iterator[JavaObject]:
    """A `DirectoryReader` on the newest commit. It takes no lock and writes nothing."""
    if latest_commit(path) is None:
        problem = "is not a directory with a Lucene commit" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Name the directory that holds the segments_N file.")
    with calling(f"{path} is damaged, unreadable, or needs the Lucene of another Pyserini"):
        directory = lucene("store.FSDirectory").open(jvm.java_path(path))
        reader = lucene("index.DirectoryReader").open(directory)
    try:
        yield reader
    finally:
        with jvm.exclusive():
            reader.close()
            directory.close()


@contextmanager
def calling(failure: str) -> Iterator[None]:
    """`jvm.exclusive` and `reporting` together."""
    with jvm.exclusive(), reporting(failure):
        yield


@contextmanager
def reporting(failure: str) -> Iterator[None]:
    """Turns a Java exception into a message that begins with `failure`."""
    try:
        yield
    except jvm.java_exception() as error:
        raise InputError(f"{failure}: {describe(error)}.") from error


@jvm.exclusive()
def leaves(reader: JavaObject) -> list[JavaObject]:
    """The `LeafReaderContext` of each segment, in order."""
    return list(reader.leaves().toArray())


@jvm.exclusive()
def segment_reader(context: JavaObject) -> JavaObject:
    return jvm.cast("org.apache.lucene.index.SegmentReader", context.reader())


@jvm.exclusive()
def soft_deletes_field(reader: JavaObject) -> str | None:
    """OpenSearch and Elasticsearch delete a document by giving it a doc value of this name."""
    return lucene("index.FieldInfos").getMergedFieldInfos(reader).getSoftDeletesField()


@jvm.exclusive()
def deleted_in(context: JavaObject) -> set[int]:
    """The numbers, within a segment, of the documents that are deleted in either way."""
    leaf, deleted = context.reader(), set()
    if (live := leaf.getLiveDocs()) is not None:
        deleted = {at for at in range(leaf.maxDoc()) if not live.get(at)}
    if field := leaf.getFieldInfos().getSoftDeletesField():
        marked = lucene("index.DocValues").getNumeric(leaf, field)
        deleted.update(iter(lambda: marked.nextDoc(), NO_MORE_DOCUMENTS))
    return deleted


@jvm.exclusive()
def field_infos(reader: JavaObject) -> dict[str, JavaObject]:
    infos = lucene("index.FieldInfos").getMergedFieldInfos(reader).iterator()
    found = {}
    while infos.hasNext():
        info = infos.next()
        found[info.name] = info
    return found


def require_free(path: Path, overwrite: bool) -> None:
    """Only an index is ever replaced, and only on request."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not path.is_dir() or not all(_INDEX_FILE.fullmatch(file.name) for file in path.iterdir()):
        raise InputError(f"{path} holds something other than an index. Choose a new directory.")
    commit = latest_commit(path)
    if commit and FORMAT_KEY.encode() in commit.read_bytes():
        raise InputError(f"{path} is a model. Choose another directory for the index.")
    if commit and not overwrite:
        raise InputError(f"{path} already holds an index. Replace it with `overwrite=True`.")


@contextmanager
def staged(path: Path, overwrite: bool) -> Iterator[Path]:
    """A new directory that becomes `path` if the block ends well. Its parent is scratch space."""
    require_free(path, overwrite)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(".tmp", ".mles-", target.parent))
    draft, replaced = scratch / "index", scratch / "replaced"
    try:
        yield draft
        require_free(path, overwrite)
        if target.exists():
            target.rename(replaced)
        draft.rename(target)
    finally:
        if replaced.exists() and not target.exists():
            replaced.rename(target)
        shutil.rmtree(scratch)
