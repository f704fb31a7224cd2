"""A model's directory: the current snapshot for readers, and transactions for writers."""

import logging
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lucene_mles.errors import InputError, MlesError, ModelError
from lucene_mles.index.layout import latest_commit, signature_of
from lucene_mles.index.reader import CommitReader
from lucene_mles.index.writer import CommitWriter
from lucene_mles.model.records import changed_records, snapshot_of
from lucene_mles.model.snapshot import Snapshot

SECONDS_BETWEEN_LISTINGS = 1.0
_UNCOMMITTED = re.compile(r"write\.lock|pending_segments_\w+|_[0-9a-z]+(_\w+)?\.\w+")

log = logging.getLogger("lucene_mles")


class Store:
    """Safe to share between threads. A reader never waits for a writer, or for another reader."""

    def __init__(self, path: Path, wait: float, written: Snapshot | None = None) -> None:
        self.path = path
        self._wait = wait
        self.home = path.absolute()
        self._swap_lock = threading.Lock()
        self._write_lock = threading.RLock()
        self._pending: Snapshot | None = None
        self._is_closed = False
        self._adopt(written)

    def current(self) -> Snapshot:
        """The newest commit. While one thread loads it, the others go on with the one before."""
        if self._is_stale() and self._swap_lock.acquire(blocking=False):
            try:
                self._adopt()
            except ModelError as error:
                self._signature = signature_of(self._file)
                log.warning("Still answering from the commit already loaded. %s", error)
            finally:
                self._swap_lock.release()
        return self._snapshot

    @property
    def version(self) -> str:
        """Names the current commit: the same in every process, and in a copy of the directory."""
        self.current()
        return self._reader.version

    @contextmanager
    def pinned(self) -> Iterator[tuple[Snapshot, CommitReader]]:
        """The current snapshot and Lucene's reader of it; neither is swapped meanwhile."""
        self.current()
        with self._swap_lock:
            self._require_open()
            yield self._snapshot, self._reader

    def edit(self, change: Callable[[Snapshot], Snapshot]) -> None:
        with self.transaction():
            assert self._pending is not None
            self._pending = change(self._pending)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """This thread's edits become one commit, or none if the block raises. May be nested."""
        with self._write_lock:
            self._require_open()
            if (before := self._pending) is not None:
                try:
                    yield
                except BaseException:
                    self._pending = before
                    raise
                return
            if latest_commit(self.home) is None:
                raise ModelError(f"{self.path} is no longer a model: it was moved or deleted.")
            with closing(CommitWriter(self.home, wait=self._wait)) as writer:
                with self._swap_lock:
                    if not self._is_newest():
                        self._adopt()
                    self._pending = before = self._snapshot
                try:
                    yield
                    self._commit(writer, before, self._pending)
                finally:
                    self._pending = None

    def close(self) -> None:
        with self._write_lock, self._swap_lock:
            if not self._is_closed:
                self._is_closed = True
                self._reader.close()

    def _commit(self, writer: CommitWriter, before: Snapshot, after: Snapshot) -> None:
        if after is before:
            return
        is_refit = after.fit is not before.fit
        writer.prepare(changed_records(None if is_refit else before, after), replace_all=is_refit)
        with self._swap_lock:
            writer.commit()
            self._adopt(after)

    def _adopt(self, written: Snapshot | None = None) -> None:
        """Swap to the newest commit, which need not be read if this process has just written it."""
        self._listed = time.monotonic()
        reader = CommitReader(self.home if hasattr(self, "_reader") else self.path)
        try:
            snapshot = written or snapshot_of(reader.records())
        except BaseException:
            reader.close()
            raise
        old = getattr(self, "_reader", None)
        self._snapshot, self._reader = snapshot, reader
        self._file = os.fspath(self.home / reader.commit_name)
        self._signature = reader.signature or (0, 0)  # Already superseded: look again.
        if old is not None:
            old.close()

    def _is_stale(self) -> bool:
        """A new commit deletes the old one's file. If its writer died first, a listing finds it."""
        self._require_open()
        if signature_of(self._file) != self._signature:
            return True
        if time.monotonic() - self._listed < SECONDS_BETWEEN_LISTINGS:
            return False
        self._listed = time.monotonic()
        return not self._is_newest()

    def _is_newest(self) -> bool:
        newest = latest_commit(self.home)
        return newest is not None and signature_of(os.fspath(newest)) == self._reader.signature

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
            writer.prepare(changed_records(None, snapshot), replace_all=True)
            writer.commit()
        except BaseException:
            if is_new and latest_commit(path) is None:
                writer.close()
                shutil.rmtree(path, ignore_errors=True)
            raise
        return Store(path, wait, snapshot)


def _require_room(path: Path, overwrite: bool) -> None:
    """Nothing, an empty directory, what an interrupted training left, or a model to overwrite."""
    if not path.exists():
        return
    if latest_commit(path) is None:
        names = [file.name for file in path.iterdir()] if path.is_dir() else ["."]
        if names and not ("write.lock" in names and all(map(_UNCOMMITTED.fullmatch, names))):
            raise InputError(
                f"{path} exists and is not a model, so it is left alone. Choose another path."
            )
    elif not overwrite:
        raise InputError(
            f"{path} exists already. Replace it with --overwrite, or add to it with `mles learn`."
        )
    else:
        try:
            CommitReader(path).close()
        except MlesError as error:
            raise ModelError(
                f"Only a readable model is overwritten; remove this one yourself. {error}"
            ) from error
