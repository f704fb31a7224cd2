"""A model's directory: the current commit for readers, and transactions for writers."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.errors import InputError, MlesError, ModelError
from lucene_mles.lucene.index.layout import (
    FORMAT,
    CommitFile,
    is_unfinished,
    latest_commit,
    latest_commit_file,
)
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model.commit import Commit
from lucene_mles.model.lucene_engine import on_lucene
from lucene_mles.model.postings import changed_documents
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.records import changed_records, read_commit

SECONDS_BETWEEN_LISTINGS = 1.0

log = logging.getLogger("lucene_mles")


class _Opened:
    """A commit's predictor, and Lucene's reader of it, closed when its last user lets go."""

    def __init__(self, predictor: Predictor, reader: CommitReader) -> None:
        self.predictor, self.commit, self.reader = predictor, predictor.commit, reader
        self._users, self._lock = 1, threading.Lock()

    @cached_property
    def on_lucene(self) -> Predictor:
        return on_lucene(self.predictor, self.reader)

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

    def __init__(
        self, path: Path, wait: float, written: dict[str, Predictor] | None = None
    ) -> None:
        """`written` are by version, which need not be read again."""
        self.path = path
        self.home = path.absolute()
        self._wait = wait
        self._swap_lock = threading.Lock()
        self._write_lock = threading.RLock()
        self._pending: Commit | None = None
        self._is_closed = False
        self._listed = time.monotonic()
        self._complaint = ""
        self._opened = _load(path, written or {}, None)

    def current(self) -> Predictor:
        """The newest commit's. While one thread loads that, others go on with the one before."""
        return self._newest().predictor

    @contextmanager
    def on_lucene(self) -> Iterator[Predictor]:
        """The same on the `lucene` engine, whose reader stays open through any edit."""
        while not (opened := self._newest()).acquire():
            pass
        try:
            yield opened.on_lucene
        finally:
            opened.release()

    def edit(self, change: Callable[[Commit], Commit]) -> None:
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
                    self._pending = base.commit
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
                self._opened.release()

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

    def _save(self, writer: CommitWriter, base: _Opened, after: Commit) -> None:
        before = base.commit
        if after is before:
            return
        if after.fit is before.fit and base.reader.format == FORMAT:
            version = _prepare(writer, before, after, base.reader.versions)
        else:
            version = _prepare(writer, None, after, ())
        predictor = Predictor(after, version)
        predictor.take_over(base.predictor)
        with self._swap_lock:
            writer.commit()
            self._swap({version: predictor})

    def _newest(self) -> _Opened:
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
        return self._opened

    def _catch_up(self) -> _Opened:
        with self._swap_lock:
            if not self._is_newest():
                self._swap({})
            return self._opened

    def _swap(self, written: dict[str, Predictor]) -> None:
        old = self._opened
        self._opened, self._complaint = _load(self.home, written, old), ""
        old.release()

    def _may_be_stale(self) -> bool:
        """A new commit deletes the old one's file. If its writer died first, a listing finds it.

        After a failure, the next try waits for that listing too.
        """
        self._require_open()
        file = self._opened.reader.file
        if not self._complaint and (file is None or CommitFile.at(file.path) != file):
            return True
        if time.monotonic() - self._listed < SECONDS_BETWEEN_LISTINGS:
            return False
        self._listed = time.monotonic()
        return True

    def _is_newest(self) -> bool:
        file = self._opened.reader.file
        return file is not None and file == latest_commit_file(self.home)

    def _require_open(self) -> None:
        if self._is_closed:
            raise ModelError(f"{self.path} has been closed. Open it again with Categorizer.open.")


def create(path: Path, overwrite: bool, wait: float, build: Callable[[], Commit]) -> Store:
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
            commit = build()
            version = _prepare(writer, None, commit, ())
            writer.commit()
        except BaseException:
            if is_new and latest_commit(path) is None:
                writer.close()
                shutil.rmtree(path, ignore_errors=True)
            raise
        return Store(path, wait, {version: Predictor(commit, version)})


def _prepare(writer: CommitWriter, old: Commit | None, new: Commit, versions: Sequence[str]) -> str:
    return writer.prepare(changed_records(old, new), changed_documents(old, new), versions)


def _load(path: Path, written: dict[str, Predictor], earlier: _Opened | None) -> _Opened:
    reader = CommitReader(path)
    try:
        if reader.version in written:
            return _Opened(written[reader.version], reader)
        if earlier is None:
            return _Opened(Predictor(read_commit(reader), reader.version), reader)
        if reader.version == earlier.reader.version:  # The directory was copied, or touched.
            return _Opened(earlier.predictor, reader)
        predictor = Predictor(read_commit(reader, (earlier.commit, earlier.reader)), reader.version)
        predictor.take_over(earlier.predictor)
        return _Opened(predictor, reader)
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
