"""A request's body, query string or form, within the limits, as a typed record."""

import asyncio
import json
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request

from lucene_mles.errors import InputError, LimitError
from lucene_mles.service import limits
from lucene_mles.service.lanes import Room

FORM = "application/x-www-form-urlencoded"
MOST_FIELDS = 100


async def read_body(request: Request, room: Room) -> bytes:
    """Counted as it arrives, since a chunked body declares no length.

    The caller gives `room_for` its length back to `room`.
    """
    chunks, size, most = [], 0, limits.BODY.value
    try:
        if (declared := int(request.headers.get("content-length", 0))) > most:
            limits.BODY.check(declared, "The body")
        async with asyncio.timeout(limits.BODY_SECONDS.value):
            async for chunk in request.stream():
                if (grown := size + len(chunk)) > most:
                    limits.BODY.check(grown, "The body")
                if grown > limits.SMALL_BODY:
                    room.take(grown - room_for(size))
                chunks.append(chunk)
                size = grown
        body, size = b"".join(chunks), 0
    except LimitError as error:
        raise HTTPException(413, str(error)) from error
    except TimeoutError as error:
        raise HTTPException(408, "The body came too slowly.", {"Connection": "close"}) from error
    finally:
        room.give_back(room_for(size))
    return body


def room_for(size: int) -> int:
    return size if size > limits.SMALL_BODY else 0


def from_json(body: bytes, kind: Any) -> Any:
    try:
        try:
            return msgspec.json.decode(body, type=kind)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # A client that cuts a text in mid-emoji sends a lone surrogate, which msgspec refuses.
            mended = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
            return msgspec.json.decode(mended, type=kind)
    except msgspec.ValidationError as error:
        raise InputError(f"The body: {error}.") from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}.") from error


def from_fields(encoded: bytes, kind: Any, where: str) -> Any:
    """From a query string or a URL-encoded form."""
    try:
        fields = parse_qsl(
            encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=MOST_FIELDS
        )
    except ValueError as error:
        raise HTTPException(
            400, f"{where} is not URL-encoded UTF-8 with at most {MOST_FIELDS} fields."
        ) from error
    try:
        return msgspec.convert(dict(fields), kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}.") from error


def from_form(body: bytes, content_type: str, kind: Any) -> Any:
    if content_type.partition(";")[0].strip().lower() not in ("", FORM):
        raise HTTPException(415, f"Send the form as {FORM}.")
    return from_fields(body, kind, "The form")
