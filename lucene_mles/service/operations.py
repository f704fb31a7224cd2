"""An operation is a plain function, whose annotations say what it takes and returns.

Its parameters are any of `service`, `model` (named in the path), `user` (the name of the request's
token, or None), `query`, `body` (JSON), `form` and `file` (the body's bytes). msgspec checks and
writes the records, and describes them for the OpenAPI document. Litestar would do the same, for up
to a fifth more CPU time.
"""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, TypeVar, get_type_hints

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lucene_mles.service import decoding, limits
from lucene_mles.service.access import holder_of
from lucene_mles.service.state import Service

edit_log = logging.getLogger("lucene_mles.edits")

Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    """It runs in its lane's threads, unless it has no lane or `is_quick` holds for its arguments.

    With no lane, it is answered however busy the server is.
    Every edit needs the token, and so does whatever `is_private`. `refusal` is the status without.
    """

    method: str
    path: str
    handler: Callable[..., Any]
    lane: Literal["answer", "explain", "study", "edit"] | None = None
    is_quick: Callable[..., bool] | None = None
    is_private: bool = False
    refusal: int = 401

    @cached_property
    def types(self) -> dict[str, Any]:
        return get_type_hints(self.handler, include_extras=True)

    @property
    def needs_token(self) -> bool:
        return self.is_private or self.lane == "edit"

    async def respond(self, service: Service, request: Request) -> Response:
        request.scope["operation"] = name = self.handler.__name__
        user = self._user(service, request) if self.needs_token or "user" in self.types else None
        given: dict[str, Any] = {}
        if "model" in self.types:
            given["model"] = service.model(request.path_params["model"])
        if "service" in self.types:
            given["service"] = service
        if "user" in self.types:
            given["user"] = user
        if self.lane is None:
            return self._run(given | self._decoded(request, b""))
        body = await decoding.read_body(request, service.bodies) if self.method != "GET" else b""
        try:
            service.requests.take()  # Only now, so that a client that stalls takes nobody's place.
            try:
                await asyncio.sleep(0)  # Requests that arrived together are counted together.
                response = await self._work(service, request, body, given)
            finally:
                service.requests.give_back()
        finally:
            service.bodies.give_back(decoding.room_for(len(body)))
        if self.lane == "edit":
            now, model = datetime.now(UTC).isoformat(timespec="seconds"), given["model"]
            edit_log.info(
                "%s %s: %s on %s, now %s", now, user, name, model.name, model.current.version
            )
        return response

    async def _work(
        self, service: Service, request: Request, body: bytes, given: dict[str, Any]
    ) -> Response:
        lane = service.lanes[str(self.lane)]
        if len(body) > limits.SMALL_BODY:
            return await lane.run(lambda: self._run(given | self._decoded(request, body)))
        given |= self._decoded(request, body)
        # A rule's phrases are read under the lock on Java, for which the loop must not wait.
        may_wait = given["model"].current.commit.rules_in_force.rules and service.is_changing
        if self.is_quick and not may_wait and self.is_quick(**given):
            return self._run(given)
        return await lane.run(lambda: self._run(given))

    def _user(self, service: Service, request: Request) -> str | None:
        if self.lane == "edit" and service.is_read_only:
            raise HTTPException(403, "This server is read-only.")
        user = holder_of(request.headers.get("authorization", ""), service.tokens)
        if user is None and self.needs_token:
            raise HTTPException(
                self.refusal,
                'This needs the server\'s token. Send it as "Authorization: Bearer TOKEN".',
                {"WWW-Authenticate": "Bearer"},
            )
        return user

    def _decoded(self, request: Request, body: bytes) -> dict[str, Any]:
        decoded: dict[str, Any] = {"file": body} if "file" in self.types else {}
        if kind := self.types.get("query"):
            query = request.scope["query_string"]
            decoded["query"] = decoding.from_fields(query, kind, "The query string")
        if kind := self.types.get("body"):
            decoded["body"] = decoding.from_json(body, kind)
        if kind := self.types.get("form"):
            content_type = request.headers.get("content-type", "")
            decoded["form"] = decoding.from_form(body, content_type, kind)
        return decoded

    def _run(self, arguments: dict[str, Any]) -> Response:
        result = self.handler(**arguments)
        if result is None:
            return Response(status_code=204)
        return Response(msgspec.json.encode(result), media_type="application/json")


class Operations(list[Operation]):
    """A module's operations, which share the start of their paths and a tag."""

    def __init__(self, tag: str, prefix: str = "") -> None:
        self.tag, self._prefix = tag, prefix

    def __call__(self, method: str, path: str, **options: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Operation(method, self._prefix + path, handler, **options))
            return handler

        return register


def route(path: str, operations: list[Operation], service: Service) -> Route:
    """One route for all of a path's methods, so that a 405 can list them."""
    by_method = {each.method: each for each in operations}

    async def respond(request: Request) -> Response:
        method = "GET" if request.method == "HEAD" else request.method
        return await by_method[method].respond(service, request)

    return Route(path, respond, methods=list(by_method))
