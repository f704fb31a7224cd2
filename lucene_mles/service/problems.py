"""Errors as `application/problem+json` (RFC 9457), without tracebacks or the server's paths."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from lucene_mles.core.documents import well_formed
from lucene_mles.errors import ConflictError, InputError, MlesError, NotFoundError

MEDIA_TYPE = "application/problem+json"
_STATUSES = (NotFoundError, 404), (InputError, 422), (ConflictError, 409)

log = logging.getLogger("lucene_mles")


class Problem(msgspec.Struct):
    """`detail` says what is wrong and what to do."""

    title: str
    status: int
    detail: str
    type: str = "about:blank"


def overloaded() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})


def response_to(error: Exception) -> Response:
    """What is not the client's mistake is told only to the log."""
    if isinstance(error, HTTPException):
        return _problem(error.status_code, error.detail, error.headers)
    for kind, status in _STATUSES:
        if isinstance(error, kind):
            return _problem(status, str(error))
    if isinstance(error, MlesError):
        log.error("Error: %s", error)
        return _problem(503, "The model cannot be read or written. The server's log says why.")
    log.error("A request failed.", exc_info=error)
    return _problem(500, "The request failed. The server's log says why.")


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem(HTTPStatus(status).phrase, status, well_formed(detail))
    return Response(msgspec.json.encode(problem), status, headers, MEDIA_TYPE)
