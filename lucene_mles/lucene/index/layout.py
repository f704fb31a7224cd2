"""What makes a Lucene index a model, and Lucene's failures in the user's words."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.core.outputs import LUCENE_MAGIC, beginning
from lucene_mles.errors import DamageError, ModelError
from lucene_mles.jvm import JavaObject, java

FORMAT = 2
# In the commit's user data: the format, and the random names of this commit and of the latest
# few that it was edited from, newest first.
FORMAT_KEY = "lucene-mles.format"
VERSIONS_KEY = "lucene-mles.versions"
EDIT_KEY, CORRECTION = "lucene-mles.edit", "correction"  # Without this key, a commit has no log.
SIZE_KEY = "lucene-mles.size"  # The model's bytes when it was last written whole.

KEY = "key"  # What a later document replaces this one by.
ID = "id"  # A meta-document's category, or a record's key after a space.
CONTENTS = "contents"  # A meta-document's postings.
NUMBER = "number"  # A meta-document's category number, or a tally's below 0, as a doc value.
FREQUENCIES, TOTALS, SIZES = "frequencies", "totals", "sizes"  # A tally's postings.
RECORD = "record"  # A record's bytes after their length, as a doc value.
LOG = "log"  # Entries of the log, likewise.
LENGTH_BYTES = 4

LOCK_FILE, DRAFT = "write.lock", ".mles-draft"
INDEX_FILE = re.compile(r"(pending_)?segments_[0-9a-z]+|_[0-9a-z]+(_[\w-]+)?\.\w+")

_COMMIT = re.compile(r"segments_([0-9a-z]+)")
_KEPT = re.compile(r"kept_([0-9a-f]+)\.segments_([0-9a-z]+)")
_GENERATION_AT = 33  # Where a commit's header has the N of its name, after its length.
_CHECKSUM_BYTES = 8
_NEWER_LUCENE = ("IndexFormatTooNew", "Could not load codec", "in the future", "An SPI class")


class CommitFile(NamedTuple):
    """A `segments_N` file, with what tells it from any other of that name."""

    path: str
    inode: int
    modified: int

    @classmethod
    def at(cls, path: str) -> "CommitFile | None":
        try:
            status = os.stat(path)  # noqa: PTH116 - on every call's path, where pathlib is slow.
        except OSError:
            return None
        return cls(path, status.st_ino, status.st_mtime_ns)


def lucene(name: str) -> JavaObject:
    return java("org.apache.lucene." + name)


def commit_files(path: Path) -> list[Path]:
    """The `segments_N` files, newest first, found without Java. A user's `segments_old` is none.

    If no file so named begins as it should, they are taken for damaged commits.
    """
    names = filter(None, map(_COMMIT.fullmatch, file_names(path)))
    files = [path / name[0] for name in sorted(names, key=lambda name: -int(name[1], 36))]
    return (len(files) > 1 and list(filter(is_lucenes, files))) or files


def latest_commit(path: Path) -> Path | None:
    return next(iter(commit_files(path)), None)


def kept_commits(path: Path) -> dict[str, Path]:
    """The earlier commits' files by version, newest first."""
    names = filter(None, map(_KEPT.fullmatch, file_names(path)))
    return {name[1]: path / name[0] for name in sorted(names, key=lambda name: -int(name[2], 36))}


def kept_name(version: str, commit: Path) -> str:
    return f"kept_{version}.{commit.name}"


def is_lucenes(file: Path) -> bool:
    """Whether Lucene wrote it, by its name and its first bytes."""
    if not INDEX_FILE.fullmatch(file.name) or not file.is_file():
        return False
    try:
        header = beginning(file, 64)
    except OSError:
        return False
    generation = name[1].encode() if (name := _COMMIT.fullmatch(file.name)) else None
    return header.startswith(LUCENE_MAGIC) and (
        not generation or header.startswith(bytes([len(generation)]) + generation, _GENERATION_AT)
    )


def latest_commit_file(path: Path) -> CommitFile | None:
    newest = latest_commit(path)
    return CommitFile.at(os.fspath(newest)) if newest else None


def is_unfinished(path: Path) -> bool:
    """Whether a directory without a commit holds only what a Lucene writer left there."""
    names = set(file_names(path))
    return LOCK_FILE in names and all(map(INDEX_FILE.fullmatch, names - {LOCK_FILE, DRAFT}))


def require_index(path: Path) -> None:
    if latest_commit(path) is not None:
        return
    if not path.exists():
        raise ModelError(f"{path}: no such model. Make one with `Categorizer.train()`.")
    if kept_commits(path):
        raise damaged(path, "it has lost its segments file")
    if is_unfinished(path):
        raise ModelError(
            f"{path} has no commit: its training has not finished, or it is damaged and has lost "
            "its segments file. Wait for the training, or run `Categorizer.train()` again."
        )
    raise ModelError(f"{path} is not a model: it is not a directory with a Lucene commit.")


def format_and_versions(path: Path, user_data: JavaObject) -> tuple[int, list[str]]:
    """Of a commit in a format that this release reads; any other is refused."""
    format = user_data.get(FORMAT_KEY)
    if format is None:
        raise ModelError(
            f"{path} is a Lucene index but not a model. Make one with `Categorizer.train()`."
        )
    if format not in map(str, range(1, FORMAT + 1)):
        raise ModelError(
            f"{path} has model format {format}, and this release reads up to format {FORMAT}. "
            "Upgrade lucene-mles."
        )
    if not (versions := (user_data.get(VERSIONS_KEY) or "").split()):
        raise damaged(path, "its commit has no version")
    return int(format), versions


def damaged(path: Path, cause: object) -> DamageError:
    return DamageError(
        f"{path} is damaged: {cause}. Restore a backup with `promote(force=True)`, or delete it "
        "and train again."
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns Java's exceptions into their cause."""
    try:
        yield
    except jvm.java_exception() as error:
        cause = describe(error)
        if "AccessDenied" in cause or "OutOfMemory" in cause:
            raise ModelError(f"{path} cannot be read: {cause}") from error
        # A flipped bit in a header looks like a newer Lucene, until the checksum is tried.
        if any(sign in cause for sign in _NEWER_LUCENE):
            if name := _first_corrupt_file(path):
                raise damaged(path, f"{name} fails its checksum") from error
            raise ModelError(
                f"{path} was written by a Lucene newer than this one. Upgrade Pyserini (its "
                f"newest needs Python 3.12). {cause}"
            ) from error
        raise damaged(path, cause) from error


def describe(error: JavaObject) -> str:
    """A Java exception's class and message, on one line."""
    message = str(error.innermessage or "").partition("\n")[0]
    described = f"{str(error.classname).rpartition('.')[2]}: {message[:400].rstrip('.')}"
    return described + ". Give Java more memory with MLES_HEAP" * ("OutOfMemory" in described)


def file_names(path: Path) -> list[str]:
    try:
        return os.listdir(path)  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error.strerror}.") from error


def file_sizes(path: Path) -> dict[str, int]:
    sizes = {}
    for entry in os.scandir(path):
        with suppress(FileNotFoundError):  # A writer has just replaced it.
            sizes[entry.name] = entry.stat().st_size
    return sizes


def _first_corrupt_file(path: Path) -> str | None:
    """Every Lucene file, of any version, ends in the CRC-32 of what comes before."""
    for name in filter(INDEX_FILE.fullmatch, sorted(file_names(path))):
        with suppress(OSError):
            data = memoryview((path / name).read_bytes() if is_lucenes(path / name) else b"")
            if zlib.crc32(data[:-_CHECKSUM_BYTES]) != int.from_bytes(data[-_CHECKSUM_BYTES:]):
                return name
    return None
