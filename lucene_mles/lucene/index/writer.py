"""Writing one commit. Until it is made, and if it fails, readers see the one before."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.core.packing import pack
from lucene_mles.core.records import Record
from lucene_mles.errors import ConflictError, ModelError
from lucene_mles.jvm import JavaObject, java
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.documents import (
    WRITER,
    DocumentBuilder,
    IndexedDocument,
    postings_analyzer,
)
from lucene_mles.lucene.index.draft import Draft
from lucene_mles.lucene.index.layout import lucene

# Small segments keep every merge, and so every edit, short. Lucene counts waste in documents, so a
# large record gets a segment of its own, which is dropped whole when the record is replaced.
SEGMENT_BYTES = 4 << 20
LARGE_RECORD = 1 << 20
MOST_DELETED_PERCENT = 10.0
FOLLOWED_VERSIONS = 64  # A reader that is further behind reads everything again.


class CommitWriter:
    """Holds the index's write lock from creation until `close`, which discards anything unsaved."""

    def __init__(self, path: Path, *, wait: float, like: Path | None = None) -> None:
        """Files get the owner and modes of the model's own, or else of the model `like`."""
        self._path, self._home = path, path.resolve()
        self._draft = Draft(self._home, like)
        self._locks: list[JavaObject] = []
        self._opened: list[JavaObject] = []
        self._has_begun = False
        deadline = time.monotonic() + wait
        try:
            while not self._lock():
                if time.monotonic() >= deadline:
                    raise self.conflict(path, wait)
                time.sleep(0.02)
            with self._writing():
                self._draft.tidy()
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
        log: Callable[[str], bytes] | None = None,
        is_correction: bool = False,
        for_hosts: Mapping[str, str] = {},
    ) -> str:
        """Write and sync everything, and return its version. Only `commit` makes it visible.

        It changes the commit whose versions are `after`; without them, it replaces everything.
        `log` gives, for the new version, what is added to the log. `for_hosts` joins the user data.
        """
        versions = [secrets.token_hex(8), *after][:FOLLOWED_VERSIONS]
        with self._writing():
            self._open(after[0] if after else None)
            builder = DocumentBuilder()
            self._add_records(records, builder)
            if log:
                builder.put_record(
                    self._opened[0], f"log/{versions[0]}", log(versions[0]), layout.LOG
                )
            if not after:
                self._call("flush")  # Searches are quickest with the postings in one segment.
            for each in documents:
                builder.put_indexed(self._opened[0], each)
            self._call("flush")
            size = str(self._draft.whole_size())
            with jvm.exclusive():
                user_data = java("java.util.HashMap")()
                for key, value in for_hosts.items():
                    user_data.put(key, value)
                user_data.put(layout.FORMAT_KEY, str(layout.FORMAT))
                user_data.put(layout.VERSIONS_KEY, " ".join(versions))
                user_data.put(layout.SIZE_KEY, size)
                if log:
                    user_data.put(layout.EDIT_KEY, layout.CORRECTION if is_correction else "other")
                entries = user_data.entrySet()
                self._opened[0].setLiveCommitData(entries)
            self._call("commit", "J")
            self._close_writer()
        return versions[0]

    def commit(self, erased: Collection[str] = ()) -> None:
        """Earlier versions are kept as far as there is room, except those `erased`."""
        with self._writing():
            self._draft.publish(erased)

    def close(self) -> None:
        if not self._locks:
            return
        with self._writing():
            try:
                self._close_writer()
                if self._has_begun:
                    self._draft.tidy()
            finally:
                with jvm.exclusive():
                    self._locks.pop().close()

    def _lock(self) -> bool:
        is_new = not (self._home / layout.LOCK_FILE).exists()
        with self._writing(), jvm.exclusive():
            directory = lucene("store.FSDirectory").open(jvm.java_path(self._home))
            try:
                # With a plain assignment, Ctrl-C could lose the lock while it is held.
                self._locks.extend(map(directory.obtainLock, [layout.LOCK_FILE]))
            except jvm.java_exception() as error:
                if "LockObtainFailed" not in error.classname:
                    raise
            if is_new:
                self._draft.adopt_lock()
        return bool(self._locks)

    def _open(self, edited: str | None) -> None:
        with jvm.exclusive():
            self._locks[0].ensureValid()  # The directory may have been replaced since.
        self._has_begun = True
        self._draft.begin(edited)
        with jvm.exclusive():
            no_lock = jvm.cast(
                "org.apache.lucene.store.LockFactory", lucene("store.NoLockFactory").INSTANCE
            )
            # It reads a little of every segment, for which mapping them costs more than it saves.
            directory = lucene("store.NIOFSDirectory")(jvm.java_path(self._draft.folder), no_lock)
            self._opened.extend(map(java(WRITER), [directory], [_config()]))

    def _close_writer(self) -> None:
        if self._opened:
            self._call("rollback")
            self._opened.clear()

    def _add_records(self, records: Iterable[Record], builder: DocumentBuilder) -> None:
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
        jvm.call_unlocked(self._opened[0], WRITER, method, "()" + result)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except jvm.java_exception() as error:
            cause = layout.describe(error)
            raise ModelError(f"{self._path} could not be written: {cause}.") from error
        except OSError as error:
            raise ModelError(f"{self._path} could not be written: {error.strerror}.") from error


def _config() -> JavaObject:
    policy = lucene("index.TieredMergePolicy")()
    policy.setMaxMergedSegmentMB(SEGMENT_BYTES / 2**20)
    policy.setDeletesPctAllowed(MOST_DELETED_PERCENT)
    policy.setFloorSegmentMB(0.05)
    policy.setNoCFSRatio(1.0)
    scheduler = lucene("index.SerialMergeScheduler")()
    config = lucene("index.IndexWriterConfig")(postings_analyzer())
    config.setMergePolicy(policy)
    config.setMergeScheduler(scheduler)
    config.setRAMBufferSizeMB(48.0)
    return config
