"""Opens a file or standard input, compressed or not, as bytes or as numbered lines."""

import codecs
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

import filetype
from xopen import xopen

from lucene_mles.core import limits
from lucene_mles.errors import InputError

Location = str | os.PathLike[str]

STANDARD_INPUT = "-"

_PIECE = 1 << 16
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
# The other kinds have signatures so short that a text may start with one, as "BMW" does.
_NOT_TEXT = "pdf rtf doc xls docx pptx odt ods zip tar gz 7z rar sqlite png jpg".split()
_MATCHERS = [filetype.get_type(ext=kind) for kind in _NOT_TEXT]

# Decoding runs a buffer ahead of the reader, so an exception from it could not name the line.
# Bad bytes become a lone surrogate instead, which no valid text holds, and are reported in turn.
_UNDECODABLE = "\udc80"
codecs.register_error("mles-mark", lambda error: (_UNDECODABLE, error.end))


def unpacked_name(path: Location) -> str:
    return _COMPRESSED.sub("", os.fspath(path))


def suffix_of(path: Location) -> str:
    """The lower-case suffix that tells the format: ".csv" for "News.CSV.gz"."""
    return Path(unpacked_name(path).lower()).suffix


class Source:
    """An open input. It is read once, from the start, so a pipe serves as well as a file."""

    def __init__(self, name: str, stream: io.BufferedReader, encoding: str | None) -> None:
        self.name = name
        self.suffix = suffix_of(name)
        self.magic = stream.peek()[:8192]
        self.kind: str = getattr(filetype.match(self.magic, _MATCHERS), "extension", "")
        self._stream = stream
        self._has_option = encoding is not None
        self._shown = json.detect_encoding(self.magic)  # Sure only of a byte-order mark.
        self._encoding = self._shown if self._shown == "utf-16" else encoding or "utf-8"

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @property
    def is_workbook(self) -> bool:
        return self.kind == "zip"

    @property
    def head(self) -> str:
        """The first few thousand characters, to tell a format by."""
        return self._decode(io.BytesIO(self.magic), newline=None).read().removeprefix("\ufeff")

    @property
    def opening(self) -> str:
        """The start of the first line that is not blank. Looking at it consumes nothing."""
        return self._start[1]

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines with their ends, from the first that is not blank."""
        number, line = self._start
        limit, readline = limits.LINE.value, self._text.readline
        surely_short = limit // 4
        if not line.endswith(("\n", "\r")):
            line += readline(limit + 1)
        while line:
            if _UNDECODABLE in line:
                self._check_decoded(line, number)
            if len(line) > surely_short:
                limits.LINE.check(len(line.encode()), self.at(number))
            yield number, line
            number += 1
            line = readline(limit + 1)

    def pieces(self) -> Iterator[tuple[int, str]]:
        """The same text as `lines`, cut anywhere, each piece with the line that it starts on."""
        number, piece = self._start
        while piece:
            self._check_decoded(piece, number)
            yield number, piece
            number += piece.count("\n")
            piece = self._text.read(_PIECE)

    def blocks(self, limit: limits.Limit) -> Iterator[bytes]:
        size = 0
        for block in iter(partial(self._stream.read, _PIECE), b""):
            limit.check(size := size + len(block), self.name)
            yield block

    def read_bytes(self, limit: limits.Limit) -> bytes:
        return b"".join(self.blocks(limit))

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

    def _decode(self, stream: BinaryIO, newline: str | None) -> io.TextIOWrapper:
        if self.kind:
            raise InputError(
                f"{self.at(1)}: this file is a {self.kind.upper()}, not text. Unpack it, or save "
                "what it holds as plain text, CSV or xlsx."
            )
        try:
            return io.TextIOWrapper(stream, self._encoding, "mles-mark", newline)
        except LookupError:
            raise InputError(
                f'`encoding=...`: "{self._encoding}" is unknown. Try utf-8, cp1252 or utf-16.'
            ) from None

    def _check_decoded(self, text: str, first_line: int) -> None:
        is_binary = first_line == 1 and 3 * text.count("\0", 0, 80) > max(len(text[:80]), 9)
        if (position := 0 if is_binary else text.find(_UNDECODABLE)) >= 0:
            line = first_line + text.count("\n", 0, position)
            likely = self._shown if is_binary else "cp1252"
            option = f", or name its encoding, such as `encoding={likely!r}`"
            raise InputError(
                f"{self.at(line)}: these bytes are not {self._encoding.upper()} text. "
                f"Save the file as UTF-8{option * self._has_option}."
            )


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(block), len(buffer))
        buffer[:size], self._rest = block[:size], block[size:]
        return size


def stream_of(blocks: Iterator[bytes]) -> io.BufferedReader:
    """A file that passes each block on as soon as it arrives."""
    return io.BufferedReader(_Blocks(blocks), _PIECE)


@contextmanager
def open_source(location: Location, encoding: str | None = None) -> Iterator[Source]:
    """Open a path, or standard input for "-". A failure to read, now or later, is an InputError.

    `encoding` is the user's choice, and None where the caller offers none.
    """
    is_piped = os.fspath(location) == STANDARD_INPUT
    name = "standard input" if is_piped else os.fspath(location)
    if not is_piped and os.path.isdir(name):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"{name}: this is a folder, and a file is needed here.")
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if is_piped else stack.enter_context(Path(name).open("rb"))
            yield Source(name, stream_of(_unpacked(file, name)), encoding)
    except FileNotFoundError:
        raise InputError(f"{name}: no such file.") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}.") from None
    except UnicodeError as error:
        raise InputError(f"{name}: {error}. Check `encoding=...`.") from None


def read_text(path: Location, limit: limits.Limit, encoding: str | None = None) -> str:
    """A whole small text file, maybe compressed; `limit` bounds its unpacked bytes."""
    with open_source(path, encoding) as source:
        return source.read_text(limit)


def _unpacked(file: Any, name: str) -> Iterator[bytes]:
    """xopen gets a stream without a name, so that the content decides, and not the suffix."""
    try:
        packed = stream_of(iter(partial(file.read1, _PIECE), b""))
        stream: Any = xopen(packed, "rb", threads=0)
        yield from iter(partial(stream.read1, _PIECE), b"")
    except Exception as error:  # Each decompressor has exceptions of its own.
        raise InputError(
            f"{name}: the file is truncated or damaged ({error}). Copy or compress it again."
        ) from None
