"""A commit is written in a private folder, and then moved into the model's directory.

Lucene's writer deletes whatever is named like a file of its own, keeps one commit, and makes files
with the process's modes. So it never sees the directory itself, only links to the files it needs.
"""

import os
import shutil
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from lucene_mles.errors import ConflictError
from lucene_mles.lucene.index import commits, layout


class Draft:
    """For whoever holds the write lock. While its folder exists, there is tidying to be done."""

    def __init__(self, home: Path, like: Path | None) -> None:
        self._like = like
        self._home, self.folder = home, home / layout.DRAFT
        self._base: Path | None = None
        self._status: os.stat_result | None = None
        self._linked: frozenset[str] = frozenset()

    def adopt_lock(self) -> None:
        """A new lock file must not shut out those who may edit the model."""
        if like := self._model_status():
            _adopt(self._home / layout.LOCK_FILE, like, stat.S_IMODE(like.st_mode) | stat.S_IWUSR)

    def begin(self, edited: str | None) -> None:
        """With the current commit, whose version is `edited`; or else with nothing."""
        self._base = layout.latest_commit(self._home)
        if edited and not (self._base and commits.stored_commit(self._base).version == edited):
            raise ConflictError(f"{self._home} was replaced during the edit. Try again.")
        self.folder.mkdir(0o700)
        self._status = self._model_status()
        if self._status:
            self._admit_other_writers(self._status)
        if self._base and edited:
            self._linked = commits.stored_commit(self._base).files
            for name in (*self._linked, self._base.name):
                _link(self._home / name, self.folder / name)
            return
        # Lucene numbers its commits and segments on from any that it finds, and deletes these.
        for name in layout.file_names(self._home):
            if name.endswith((".si", ".cfs")) and layout.INDEX_FILE.fullmatch(name):
                (self.folder / name).touch()
        for file in filter(None, (self._base, *layout.kept_commits(self._home).values())):
            (self.folder / f"pending_segments_{file.name.rpartition('_')[2]}").touch()

    def whole_size(self) -> int:
        """The model's bytes when it was last written whole, which may be just now."""
        if self._base and self._linked:
            return commits.stored_commit(self._base).size
        return sum(layout.file_sizes(self.folder).values())

    def publish(self, erased: Collection[str]) -> None:
        """The last rename makes the commit. The `erased` versions are not kept."""
        new = layout.latest_commit(self.folder)
        assert new is not None
        commit = commits.stored_commit(new)
        for name in commit.files - self._linked:
            self._adopt(self.folder / name).replace(self._home / name)
        self._keep_earlier(commit, erased)
        _sync(self._home)
        self._adopt(new).replace(self._home / new.name)
        _sync(self._home)

    def tidy(self) -> None:
        """Delete the files that Lucene wrote and no commit needs, and last the folder."""
        if not self.folder.exists():
            return
        current = layout.latest_commit(self._home)
        files = [*filter(None, [current]), *layout.kept_commits(self._home).values()]
        if current in (found := commits.readable(files)):
            needed = {current.name}.union(*(each.files for each in found.values()))
            # `segments_N` comes first: readers take its going as the sign of a new commit.
            for name in sorted(set(layout.file_names(self._home)) - needed, reverse=True):
                if layout.is_lucenes(self._home / name):
                    (self._home / name).unlink()
            _sync(self._home)
        shutil.rmtree(self.folder)

    def _keep_earlier(self, new: commits.StoredCommit, erased: Collection[str]) -> None:
        for file, base in commits.readable([*filter(None, [self._base])]).items():
            name = layout.kept_name(base.version, file)
            _link(file, self.folder / name)
            _adopt(self.folder / name, file.stat()).replace(self._home / name)
        files = list(layout.kept_commits(self._home).values())
        found = {
            f: each for f, each in commits.readable(files).items() if each.version not in erased
        }
        count = commits.worth_keeping([new, *found.values()], layout.file_sizes(self._home))
        for file in set(files).difference(list(found)[:count]):
            file.unlink()

    def _adopt(self, file: Path) -> Path:
        return _adopt(file, like) if (like := self._status) else file

    def _model_status(self) -> os.stat_result | None:
        file = layout.latest_commit(self._home) or (self._like and layout.latest_commit(self._like))
        return file.stat() if file else None

    def _admit_other_writers(self, like: os.stat_result) -> None:
        """Those who may read the model and write its directory, to clear up after a kill."""
        home = self._home.stat()
        shared = (like.st_mode >> 1 & home.st_mode & 0o022) >> 1
        _adopt(self.folder, home, 0o700 | shared * 7 | home.st_mode & stat.S_ISGID)


def _adopt(file: Path, like: os.stat_result, mode: int | None = None) -> Path:
    """With that owner, group and mode, as far as this user and the file system allow."""
    mode = stat.S_IMODE(like.st_mode) if mode is None else mode
    own = file.stat()
    for user, group in ((-1, like.st_gid), (like.st_uid, -1)):
        if (own.st_uid, own.st_gid) != (like.st_uid, like.st_gid):
            with suppress(OSError):
                os.chown(file, user, group)
    if file.stat().st_gid != like.st_gid:  # Another group gets only what everyone does.
        mode &= ~0o070 | (mode & 0o007) << 3
    with suppress(PermissionError):
        file.chmod(mode)
    return file


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # Some file systems have no links, and Linux allows none to others' files.
        shutil.copyfile(source, target)
        _sync(target)


def _sync(path: Path) -> None:
    if os.name == "posix":
        handle = os.open(path, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
