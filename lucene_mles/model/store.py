"""A model's directory: the current snapshot for readers, and transactions for writers."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.errors import InputError, MlesError, ModelError
from lucene_mles.lucene.index.layout import (
    CommitFile,
    is_unfinished,
    latest_commit,
    latest_commit_file,
)
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model.handover import hand_over
from lucene_mles.model.records import changed_meta_documents, changed_records, read_snapshot
from lucene_mles.model.snapshot import Snapshot

SECONDS_BETWEEN_LISTINGS = 1.0

log = logging.getLogger("lucene_mles")


class _Commit:
    """A snapshot and Lucene's reader of it, which is closed when its last user lets go."""

    def __init__(self, snapshot: Snapshot, reader: CommitReader) -> None:
        self.snapshot, self.reader = snapshot, reader
        self.was_read = False
        self._users, self._lock = 1, threading.Lock()

    def acquire(self) -> bool:
        with self._lock:
            self._users += self._users > 0
            return self._users > 0

    def release(self) -> None:
        with self._lock:
            self._users -= 1
            is_last = self._users == 0
        if is_last:
            self.reader.close()


class Store:
    """Safe to share between threads. A reader never waits for either of its locks.

    Whoever holds them may wait for `jvm.exclusive`, so do not edit or close while holding that.
    """

    def __init__(self, path: Path, wait: float, written: dict[str, Snapshot] | None = None) -> None:
        """`written` are snapshots by version, which need not be read again."""
        self.path = path
        self.home = path.absolute()
        self._wait = wait
        self._swap_lock = threading.Lock()
        self._write_lock = threading.RLock()
        self._pending: Snapshot | None = None
        self._is_closed = False
        self._listed = time.monotonic()
        self._complaint = ""
        self._commit = _load(path, written or {}, None)

    def current(self) -> Snapshot:
        """The newest commit. While one thread loads it, the others go on with the one before."""
        return self._newest().snapshot

    @property
    def version(self) -> str:
        """Names the current commit: the same in every process, and in a copy of the directory."""
        return self._newest().reader.version

    @contextmanager
    def pinned(self) -> Iterator[tuple[Snapshot, CommitReader]]:
        """The current snapshot and Lucene's reader of it, which stays open through any edit."""
        while not (commit := self._newest()).acquire():
            pass
        try:
            yield commit.snapshot, commit.reader
        finally:
            commit.release()

    def edit(self, change: Callable[[Snapshot], Snapshot]) -> None:
        with self.transaction():
            assert self._pending is not None
            self._pending = change(self._pending)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """This thread's edits become one commit, or none if the block raises. May be nested."""
        with self._turn():
            if (before := self._pending) is not None:
                try:
                    yield
                except BaseException:
                    self._pending = before
                    raise
                return
            if latest_commit(self.home) is None:
                raise ModelError(f"{self.path} is no longer a model: it was moved or deleted.")
            self._catch_up()  # So that a model which cannot be read is left alone, with its cause.
            with closing(CommitWriter(self.home, wait=self._wait)) as writer:
                base = self._catch_up()
                try:
                    self._pending = base.snapshot
                    yield
                    self._save(writer, base, self._pending)
                finally:
                    self._pending = None

    def close(self) -> None:
        if jvm.is_forked():  # The files are the parent's to close.
            self._is_closed = True
            return
        with self._write_lock, self._swap_lock:
            if not self._is_closed:
                self._is_closed = True
                self._commit.release()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """This process's writers queue here, for as long as they would for another's."""
        jvm.attach()  # After a fork, the lock may be held by a thread that no longer exists.
        if not self._write_lock.acquire(timeout=min(max(self._wait, 0), threading.TIMEOUT_MAX)):
            raise CommitWriter.conflict(self.path, self._wait)
        try:
            self._require_open()
            yield
        finally:
            self._write_lock.release()

    def _save(self, writer: CommitWriter, base: _Commit, after: Snapshot) -> None:
        before = base.snapshot
        if after is before:
            return
        if after.fit is before.fit:
            version = _prepare(writer, before, after, base.reader.versions)
        else:
            version = _prepare(writer, None, after, ())
        hand_over(before, after, eagerly=base.was_read)
        with self._swap_lock:
            writer.commit()
            self._swap({version: after})

    def _newest(self) -> _Commit:
        if self._may_be_stale() and self._swap_lock.acquire(blocking=False):
            try:
                self._require_open()
                if not self._is_newest():
                    self._swap({})
            except ModelError as error:
                self._require_open()
                if str(error) != self._complaint:
                    log.warning("Still answering from the commit already loaded. %s", error)
                self._complaint, self._listed = str(error), time.monotonic()
            finally:
                self._swap_lock.release()
        commit = self._commit
        commit.was_read = True
        return commit

    def _catch_up(self) -> _Commit:
        with self._swap_lock:
            if not self._is_newest():
                self._swap({})
            return self._commit

    def _swap(self, written: dict[str, Snapshot]) -> None:
        old = self._commit
        self._commit, self._complaint = _load(self.home, written, old), ""
        old.release()

    def _may_be_stale(self) -> bool:
        """A new commit deletes the old one's file. If its writer died first, a listing finds it.

        After a failure, the next try waits for that listing too.
        """
        self._require_open()
        file = self._commit.reader.file
        if not self._complaint and (file is None or CommitFile.at(file.path) != file):
            return True
        if time.monotonic() - self._listed < SECONDS_BETWEEN_LISTINGS:
            return False
        self._listed = time.monotonic()
        return True

    def _is_newest(self) -> bool:
        file = self._commit.reader.file
        return file is not None and file == latest_commit_file(self.home)

    def _require_open(self) -> None:
        if self._is_closed:
            raise ModelError(f"{self.path} has been closed. Open it again with Categorizer.open.")


def create(path: Path, overwrite: bool, wait: float, build: Callable[[], Snapshot]) -> Store:
    """Claim the directory first, so that a refusal comes before the work and not after it."""
    _require_room(path, overwrite)
    is_new = not path.exists()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ModelError(f"{path} could not be created: {error.strerror}.") from error
    with closing(CommitWriter(path, wait=wait, create=True)) as writer:
        _require_room(path, overwrite)  # Another writer may have finished in the meantime.
        try:
            snapshot = build()
            version = _prepare(writer, None, snapshot, ())
            writer.commit()
        except BaseException:
            if is_new and latest_commit(path) is None:
                writer.close()
                shutil.rmtree(path, ignore_errors=True)
            raise
        return Store(path, wait, {version: snapshot})


def _prepare(
    writer: CommitWriter, old: Snapshot | None, new: Snapshot, versions: Sequence[str]
) -> str:
    return writer.prepare(changed_records(old, new), changed_meta_documents(old, new), versions)


def _load(path: Path, written: dict[str, Snapshot], earlier: _Commit | None) -> _Commit:
    reader = CommitReader(path)
    try:
        if reader.version in written:
            return _Commit(written[reader.version], reader)
        if earlier is None:
            return _Commit(read_snapshot(reader), reader)
        if reader.version == earlier.reader.version:  # The directory was copied, or touched.
            return _Commit(earlier.snapshot, reader)
        snapshot = read_snapshot(reader, (earlier.snapshot, earlier.reader))
        hand_over(earlier.snapshot, snapshot, eagerly=earlier.was_read)
        return _Commit(snapshot, reader)
    except BaseException:
        reader.close()
        raise


def _require_room(path: Path, overwrite: bool) -> None:
    """Nothing, an empty directory, what an interrupted training left, or a model to overwrite."""
    if latest_commit(path) is None:
        is_free = not path.exists() or (path.is_dir() and not any(path.iterdir()))
        if not is_free and not is_unfinished(path):
            raise InputError(
                f"{path} exists and is not a model, so it is left alone. Choose another path."
            )
    elif not overwrite:
        raise InputError(
            f"{path} exists already. Replace it with `overwrite=True`, or add to it with `learn()`."
        )
    else:
        try:
            CommitReader(path).close()
        except MlesError as error:
            raise ModelError(
                f"Only a readable model is overwritten; remove this one yourself. {error}"
            ) from error
