"""Files that commands write: never in place of the user's other work, and never in part."""

import os
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lucene_mles.errors import InputError

Location = str | os.PathLike[str]
LUCENE_MAGIC = bytes.fromhex("3fd76c17")  # Every Lucene file begins so.


def require_output(
    path: Location,
    what: str,
    *,
    inputs: Iterable[Location | None] = (),
    is_earlier: Callable[[Path], bool] = lambda file: True,
) -> None:
    """Raise unless `what`, such as "the report", may be written there. This changes nothing.

    A file with anything in it is replaced only if `is_earlier` takes it for an earlier output of
    the same kind, and it is neither one of `inputs`, nor in one of them, nor part of an index.
    """
    file = Path(path)
    with _writing(path, what):
        if file.exists() and not file.is_file() and not file.is_dir():  # A pipe, or a device.
            return
        if _is_an_indexs(file.resolve()):
            raise InputError(f"{path}: Lucene uses this name for its index. Choose another.")
        if file.is_file() and file.stat().st_size:
            if any(_is_within(file, Path(each)) for each in inputs if each):
                raise InputError(f"{path} is also an input. Choose another name for {what}.")
            if not is_earlier(file):
                raise InputError(
                    f"{path} holds something else, so {what} would destroy it. "
                    "Choose another name, or remove that file."
                )
        existed = file.exists()
        file.open("a").close()
        if not existed:
            file.resolve().unlink()


@contextmanager
def written(path: Location, what: str, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The file takes its name only when it is whole, and keeps the mode of any that it replaces."""
    file = Path(path)
    with _writing(path, what):
        if file.exists() and not file.is_file():
            with file.open("wb") as pipe:
                yield pipe
            return
        target = file.resolve()
        draft = target.with_name(f".mles-{secrets.token_hex(4)}.tmp")
        old = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        try:
            with os.fdopen(os.open(draft, flags, mode if old is None else old), "wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if old is not None:
                draft.chmod(old)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def beginning(file: Path, size: int = 4096) -> bytes:
    with file.open("rb") as stream:
        return stream.read(size)


def _is_an_indexs(file: Path) -> bool:
    if file.name.startswith(("segments", "pending_segments", "write.lock")):
        return any(map(_is_lucenes, file.parent.glob("segments_*")))
    return _is_lucenes(file)


def _is_lucenes(file: Path) -> bool:
    return file.is_file() and beginning(file, len(LUCENE_MAGIC)) == LUCENE_MAGIC


def _is_within(file: Path, other: Path) -> bool:
    with suppress(OSError):
        return any(map(other.samefile, (file, *file.resolve().parents)))
    return False


@contextmanager
def _writing(path: Location, what: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: {what} cannot be written: {error.strerror or error}. "
            "Name a file in a folder that you can write to."
        ) from None
