"""What makes a Lucene index a model, and Lucene's failures in the user's words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lucene_mles import jvm
from lucene_mles.errors import ModelError
from lucene_mles.jvm import JavaObject, java

FORMAT = 1
FORMAT_KEY = "lucene-mles.format"  # In the commit's user data.
VERSION_KEY = "lucene-mles.version"  # There too: random, so that no two commits share it.

ID = "id"  # A meta-document's category, or any other record's name after a space.
CONTENTS = "contents"  # A meta-document's postings.
NUMBER = "number"  # A meta-document's category number, as a doc value.
RECORD = "record"  # Every record's packed bytes after their length, as a doc value.
LENGTH_BYTES = 4

_COMMIT = re.compile(r"segments_([0-9a-z]+)")
_NEWER_LUCENE = ("IndexFormatTooNew", "Could not load codec", "in the future", "An SPI class")


def lucene(name: str) -> JavaObject:
    return java("org.apache.lucene." + name)


def latest_commit(path: Path) -> Path | None:
    """The newest `segments_N` file, found without Java."""
    names = (_COMMIT.fullmatch(file.name) for file in path.iterdir()) if path.is_dir() else ()
    newest = max(filter(None, names), key=lambda name: int(name[1], 36), default=None)
    return path / newest[0] if newest else None


def signature_of(commit: str | Path) -> tuple[int, int] | None:
    """Tells a commit's file from any other of that name; None if it is gone."""
    try:
        status = os.stat(commit)  # noqa: PTH116 - on every call's path, where pathlib is slow.
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def require_index(path: Path) -> None:
    if not path.exists():
        raise ModelError(f"{path}: no such model. Make one with `mles train`.")
    if latest_commit(path) is None:
        raise ModelError(f"{path} is not a model: it is not a directory with a Lucene commit.")


def check_format(path: Path, user_data: JavaObject) -> None:
    version = user_data.get(FORMAT_KEY)
    if version is None:
        raise ModelError(f"{path} is a Lucene index but not a model. Make one with `mles train`.")
    if version != str(FORMAT):
        raise ModelError(
            f"{path} has model format {version}, and this release reads format {FORMAT}. "
            "Upgrade lucene-mles."
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    with jvm.exclusive():
        try:
            yield
        except jvm.java_exception() as error:
            cause = describe(error)
            if "AccessDenied" in cause:
                raise ModelError(f"{path} cannot be read: {cause}") from error
            if any(sign in cause for sign in _NEWER_LUCENE) and "checksum failed" not in cause:
                raise ModelError(
                    f"{path} was written by a Lucene newer than this one, or its headers are "
                    f"damaged. Upgrade Pyserini (its newest needs Python 3.12). {cause}"
                ) from error
            raise ModelError(f"{path} is damaged: {cause}") from error


def describe(error: JavaObject) -> str:
    """A Java exception's class and message, on one line."""
    message = str(error.innermessage or "").partition("\n")[0]
    return f"{str(error.classname).rpartition('.')[2]}: {message[:400]}"
