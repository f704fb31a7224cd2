"""Opens a file or standard input, gzipped or not, as bytes or as numbered lines."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from lucene_mles.core import limits
from lucene_mles.errors import InputError

Location = str | os.PathLike[str]

STANDARD_INPUT = "-"
ZIP = b"PK\x03\x04"

_PIECE = 1 << 16
_GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)
_BAD_GZIP = "the gzip data is truncated or damaged. Copy or compress the file again."
_WIDE = re.compile(r"\0?(?:[^\0]\0){4}")  # UTF-16 without a byte-order mark is valid UTF-8.
_NOT_TEXT = {
    ZIP: "a ZIP archive or an office document, not text. Unpack it, or save it as text",
    b"%PDF-": "a PDF, not text. Extract its text first",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file, not text. Save it as xlsx or CSV",
    b"PAR1\x15": "a Parquet file, not text. Export it as JSON Lines",
    b"{\\rtf": "an RTF document. Save it as plain text",
    b"\x1f\x8b": "compressed twice. Unpack it once",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
}

# Decoding runs a buffer ahead of the reader, so an exception from it could not name the line.
# Bad bytes become a lone surrogate instead, which no valid text holds, and are reported in turn.
_UNDECODABLE = "\udc80"
codecs.register_error("mles-mark", lambda error: (_UNDECODABLE, error.end))


def suffix_of(path: Location) -> str:
    """The lower-case suffix that tells the format: ".csv" for "News.CSV.gz"."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


class Source:
    """An open input. It is read once, from the start, so a pipe serves as well as a file."""

    def __init__(self, name: str, stream: Any, encoding: str) -> None:
        self.name = name
        self.suffix = suffix_of(name)
        self.magic: bytes = stream.peek(512)[:512]
        self._stream = stream
        self._encoding = encoding

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @property
    def opening(self) -> str:
        """The start of the first line that is not blank. Looking at it consumes nothing."""
        return self._start[1]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends, from the first that is not blank."""
        first, line = self._start
        limit, readline = limits.LINE.value, self._text.readline
        number, surely_short = first, limit // 4
        try:
            if not line.endswith(("\n", "\r")):
                line += readline(limit + 1)
            while line:
                if _UNDECODABLE in line:
                    raise self._undecodable(number)
                if len(line) > surely_short:
                    limits.LINE.check(len(line.encode()), self.at(number))
                yield number, line
                number += 1
                line = readline(limit + 1)
        except _GZIP_ERRORS:
            raise InputError(f"{self.at(number)}: {_BAD_GZIP}") from None

    def pieces(self) -> Iterator[tuple[int, str]]:
        """The same text as `lines`, cut anywhere, each piece with the line that it starts on."""
        number, piece = self._start
        while piece:
            self._check_decoded(piece, number)
            yield number, piece
            number += piece.count("\n")
            piece = self._text.read(_PIECE)

    def read_bytes(self, limit: limits.Limit) -> bytes:
        content = bytearray()
        for block in iter(partial(self._stream.read, _PIECE), b""):
            content += block
            limit.check(len(content), self.name)
        return bytes(content)

    def read_text(self, limit: limits.Limit) -> str:
        """All the text, without a byte-order mark and with every line ending in "\\n"."""
        text = self._decode(io.BytesIO(self.read_bytes(limit)), newline=None).read()
        self._check_decoded(text, 1)
        return text.removeprefix("\ufeff")

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        return self._decode(self._stream, newline="")

    @cached_property
    def _start(self) -> tuple[int, str]:
        number, line = 1, self._text.readline(_PIECE).removeprefix("\ufeff")
        while line.isspace() and line.endswith(("\n", "\r")):
            number, line = number + 1, self._text.readline(_PIECE)
        self._check_decoded(line, number)
        return number, line

    def _decode(self, stream: Any, newline: str | None) -> io.TextIOWrapper:
        for magic, problem in _NOT_TEXT.items():
            if self.magic.startswith(magic):
                raise InputError(f"{self.at(1)}: this file is {problem}.")
        if self.magic[257:263] in (b"ustar\0", b"ustar "):
            raise InputError(f"{self.at(1)}: this file is a tar archive, not text. Unpack it.")
        try:
            return io.TextIOWrapper(stream, self._encoding, "mles-mark", newline)
        except LookupError:
            raise InputError(
                f'`encoding=...`: "{self._encoding}" is unknown. Try utf-8, cp1252 or utf-16.'
            ) from None

    def _check_decoded(self, text: str, first_line: int) -> None:
        if (position := text.find(_UNDECODABLE)) >= 0:
            raise self._undecodable(first_line + text.count("\n", 0, position))
        if first_line == 1 and _WIDE.match(text):
            raise self._undecodable(first_line)

    def _undecodable(self, line: int) -> InputError:
        return InputError(
            f"{self.at(line)}: these bytes are not {self._encoding.upper()} text. Save the file as "
            "UTF-8, or name its encoding with `encoding=...` (such as cp1252 or utf-16)."
        )


class _Borrowed(io.RawIOBase):
    """Standard input, which stays open afterwards and is passed on as soon as it arrives."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = cast(io.BufferedIOBase, sys.stdin.buffer).read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_source(location: Location, encoding: str = "utf-8") -> Iterator[Source]:
    """Open a path, or standard input for "-". A failure to read, now or later, is an InputError."""
    is_piped = os.fspath(location) == STANDARD_INPUT
    name = "standard input" if is_piped else os.fspath(location)
    if not is_piped and os.path.isdir(name):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"{name}: this is a folder, and a file is needed here.")
    try:
        with ExitStack() as stack:
            raw = _Borrowed() if is_piped else io.FileIO(name)
            stream: Any = stack.enter_context(io.BufferedReader(raw, _PIECE))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield Source(name, stream, encoding)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.") from None
    except _GZIP_ERRORS:
        raise InputError(f"{name}: {_BAD_GZIP}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{name}: {error}. Check `encoding=...`.") from None


def read_text(path: Location, limit: limits.Limit, encoding: str = "utf-8") -> str:
    """A whole small text file, maybe gzipped; `limit` bounds its unpacked bytes."""
    with open_source(path, encoding) as source:
        return source.read_text(limit)
