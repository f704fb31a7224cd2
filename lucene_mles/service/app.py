"""The ASGI application."""

import mimetypes
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from lucene_mles.service import openapi
from lucene_mles.service.api import (
    annif,
    answers,
    categories,
    examples,
    history,
    review,
    rules,
    status,
)
from lucene_mles.service.gate import Gate
from lucene_mles.service.metrics import Metrics
from lucene_mles.service.operations import Operation, route
from lucene_mles.service.state import Service

CONSOLE = Path(__file__).with_name("console")
# Routes are tried in order, so the busiest come first.
GROUPS = [
    each.operations
    for each in (answers, annif, examples, categories, rules, history, review, status)
]


def create_app(service: Service, host_names: Collection[str] = ()) -> ASGIApp:
    by_path: dict[str, list[Operation]] = defaultdict(list)
    for group in GROUPS:
        for operation in group:
            by_path[operation.path].append(operation)
    metrics, described = Metrics(service), openapi.document(GROUPS, list(service.models))
    routes = [
        *(route(path, operations, service) for path, operations in by_path.items()),
        Route("/metrics", metrics.page),
        _constant("/openapi.json", msgspec.json.encode(described), "application/json"),
        _file("/", CONSOLE / "index.html"),
        *(
            _file(f"/console/{file.relative_to(CONSOLE).as_posix()}", file)
            for file in CONSOLE.rglob("*.*")
        ),
    ]
    router = Router(routes, default=_not_found)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = app  # With this key, the router raises a 405 instead of writing its own.
        await router(scope, receive, send)

    return Gate(app, host_names, metrics)


def _file(path: str, file: Path) -> Route:
    # Windows' registry can call a script plain text, which a browser refuses to run.
    media_type = "text/javascript" if file.suffix == ".js" else mimetypes.guess_type(file)[0]
    return _constant(path, file.read_bytes(), media_type)


def _constant(path: str, content: bytes, media_type: str | None) -> Route:
    return Route(path, Response(content, media_type=media_type), methods=["GET"])


async def _not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise HTTPException(404, "There is nothing at this address. /openapi.json lists the API.")
