"""Streams the objects of a JSON file: one per line, in an array, or spread over lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from lucene_mles.core import limits
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Source

Objects = Iterator[tuple[int, dict[str, Any]]]

# The faster parsers refuse what Python itself writes: NaN and lone surrogates.
_DECODER = json.JSONDecoder(strict=False)
_BLANK = re.compile(r"[\s\ufeff]*")
_OPEN_OBJECT = re.compile(r"\s*\{(.*,)?\s*")


def read_objects(source: Source) -> Objects:
    """Each object, with the line that it starts on."""
    is_array = source.opening.lstrip().startswith("[")
    is_spread = source.opening.endswith("\n") and _OPEN_OBJECT.fullmatch(source.opening)
    return _Scanner(source).objects() if is_array or is_spread else _by_line(source)


def _by_line(source: Source) -> Objects:
    decode = _DECODER.raw_decode
    for number, line in source.lines():
        if line := line.lstrip("\ufeff \t\r\n\f"):
            try:
                record, end = decode(line)
                if line[end:].strip():
                    raise json.JSONDecodeError("Extra data", line, end)
            except (ValueError, RecursionError) as error:
                raise _malformed(source.at(number), error) from None
            yield number, record if type(record) is dict else _as_object(record, source.at(number))


class _Scanner:
    """Holds a window on the text, so that an array of any size needs only one object's memory."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._pieces = source.pieces()
        self._line, self._window = next(self._pieces)
        self._position = 0

    def objects(self) -> Objects:
        while self._peek():
            if not self._take("["):
                yield self._object()
                continue
            while not self._take("]"):
                yield self._object()
                if not self._take(",") and self._peek() != "]":
                    raise InputError(
                        f'{self._source.at(self._line)}: not valid JSON: expecting "," or "]".'
                    )

    def _object(self) -> tuple[int, dict[str, Any]]:
        self._peek()
        line, where = self._line, self._source.at(self._line)
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._window) - 16 or error.msg.startswith("Unterminated")
                if not (is_cut and self._widen()):
                    line += error.doc.count("\n", self._position, error.pos)
                    raise _malformed(self._source.at(line), error) from None
            except (ValueError, RecursionError) as error:
                raise _malformed(where, error) from None
            else:
                limits.LINE.check(end - self._position, where)
                self._advance(end)
                return line, _as_object(value, where)

    def _peek(self) -> str:
        """The next character that is not blank; "" at the end."""
        while True:
            blank = _BLANK.match(self._window, self._position)
            self._advance(blank.end() if blank else self._position)
            if self._position < len(self._window) or not self._widen():
                return self._window[self._position : self._position + 1]

    def _take(self, mark: str) -> bool:
        is_next = self._peek() == mark
        self._position += is_next
        return is_next

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _widen(self) -> bool:
        """Double the unread text, so that parsing a long object again and again stays linear."""
        unread = self._window[self._position :]
        limits.LINE.check(len(unread), self._source.at(self._line))
        more, size = [], 0
        while size <= len(unread) and (piece := next(self._pieces, None)):
            more.append(piece[1])
            size += len(piece[1])
        if more:
            self._window, self._position = "".join([unread, *more]), 0
        return bool(more)


def _as_object(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f'{where}: a document is a JSON object, such as {{"text": "..."}}.')
    return value


def _malformed(where: str, error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{where}: the JSON is nested too deeply.")
    if not isinstance(error, json.JSONDecodeError):
        return InputError(f"{where}: not valid JSON: a number is too long.")
    near = error.doc[error.pos : error.pos + 20].strip()
    place = repr(near) if near else "the end"
    return InputError(f"{where}: not valid JSON: {error.msg.removesuffix(' at')} at {place}.")
