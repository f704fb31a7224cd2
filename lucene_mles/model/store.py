"""A model's directory: the current commit for readers, and transactions for writers."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.errors import InputError, ModelError
from lucene_mles.lucene.index.layout import (
    CommitFile,
    latest_commit,
    latest_commit_file,
)
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model.commit import Commit
from lucene_mles.model.log import Entry
from lucene_mles.model.lucene_engine import on_lucene
from lucene_mles.model.pending import Pending
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.records import read_commit
from lucene_mles.model.versions import open_version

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
        self,
        path: Path,
        wait: float,
        written: dict[str, Predictor] | None = None,
        version: str | None = None,
    ) -> None:
        """`written` are by version, and need not be read again. With `version`, it stays there."""
        self.path = path
        self.home = path.absolute()
        self.is_pinned = version is not None
        self.committed: Entry | None = None  # The last commit made through this object.
        self.wait = wait
        self._swap_lock = threading.Lock()
        self._write_lock = threading.RLock()
        self._pending: Pending | None = None
        self._base: CommitReader | None = None
        self._is_closed = False
        self._listed = time.monotonic()
        self._complaint = ""
        self._opened = _load(open_version(path, version), written or {}, None)

    def current(self) -> Predictor:
        """The newest commit's. While one thread loads that, others go on with the one before."""
        return self._newest().predictor

    @contextmanager
    def on_lucene(self) -> Iterator[Predictor]:
        """The same on the `lucene` engine, whose reader stays open through any edit."""
        with self.held() as opened:
            yield opened.on_lucene

    @contextmanager
    def held(self) -> Iterator[_Opened]:
        """The newest commit, whose reader stays open until the block ends."""
        while not (opened := self._newest()).acquire():
            pass
        try:
            yield opened
        finally:
            opened.release()

    def edit(self, change: Callable[[Commit], Commit], action: str = "edit") -> None:
        """`action` is for the log, and names no example."""
        self.amend(lambda pending, _: replace(pending, commit=change(pending.commit)), action)

    def amend(self, change: Callable[[Pending, CommitReader], Pending], action: str) -> Pending:
        """An edit that needs the history: the reader is of the commit that this one will follow."""
        with self.transaction():
            assert self._pending is not None
            assert self._base is not None
            after = change(self._pending, self._base)
            if after.commit is not self._pending.commit:
                self._pending = replace(after, actions=(*after.actions, action))
            return self._pending

    @contextmanager
    def transaction(self, author: str | None = None) -> Iterator[None]:
        """This thread's edits become one commit, or none if the block raises. May be nested."""
        with self._turn():
            if (before := self._pending) is not None:
                try:
                    self._pending = replace(before, author=author or before.author)
                    yield
                except BaseException:
                    self._pending = before
                    raise
                return
            if latest_commit(self.home) is None:
                raise ModelError(f"{self.path} is no longer a model: it was moved or deleted.")
            self._catch_up()  # So that a model which cannot be read is left alone, with its cause.
            with closing(CommitWriter(self.home, wait=self.wait)) as writer:
                self._catch_up()
                with self.held() as base:
                    try:
                        self._pending, self._base = Pending(base.commit, author=author), base.reader
                        yield
                        self._save(writer, base, self._pending)
                    finally:
                        self._pending = self._base = None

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
        if self.is_pinned:
            raise InputError(
                f"{self.path}@{self._opened.reader.version} names a version, which can only be "
                "read. Edit the model by its own name, or go back to it with `rollback()`."
            )
        jvm.attach()  # After a fork, the lock may be held by a thread that no longer exists.
        if not self._write_lock.acquire(timeout=min(max(self.wait, 0), threading.TIMEOUT_MAX)):
            raise CommitWriter.conflict(self.path, self.wait)
        try:
            self._require_open()
            yield
        finally:
            self._write_lock.release()

    def _save(self, writer: CommitWriter, base: _Opened, pending: Pending) -> None:
        if pending.commit is base.commit:
            return
        entry = pending.prepare(writer, (base.commit, base.reader))
        predictor = Predictor(pending.commit, entry.version)
        predictor.take_over(pending.predictor or base.predictor)
        with self._swap_lock:
            writer.commit(pending.erased_versions)
            self.committed = entry
            self._swap({entry.version: predictor})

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
        self._opened, self._complaint = _load(CommitReader(self.home), written, old), ""
        old.release()

    def _may_be_stale(self) -> bool:
        """A new commit deletes the old one's file. If its writer died first, a listing finds it.

        After a failure, the next try waits for that listing too.
        """
        self._require_open()
        if self.is_pinned:
            return False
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


def _load(reader: CommitReader, written: dict[str, Predictor], earlier: _Opened | None) -> _Opened:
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
