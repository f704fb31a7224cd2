"""What every request passes: admission, security headers, error handling and metrics."""

import time
from collections.abc import Collection

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lucene_mles.service import access
from lucene_mles.service.metrics import Metrics
from lucene_mles.service.problems import response_to

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = [
    (b"content-security-policy", POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]
CLIENT_LEFT = 499


class Gate:
    """Pure ASGI middleware."""

    def __init__(self, app: ASGIApp, host_names: Collection[str], metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics
        self._host_names = {"localhost", *(name.lower() for name in host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), CLIENT_LEFT

        async def send_secured(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *HEADERS]
            await send(message)

        try:
            await self._admit(scope, receive, send_secured)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status != CLIENT_LEFT:
                raise  # The response has begun.
            await response_to(error)(scope, receive, send_secured)
        finally:
            operation = scope.get("operation", "other")
            self._metrics.observe(operation, status, time.perf_counter() - start)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        access.require_known_host(headers, self._host_names)
        access.require_own_origin(headers, (scope["method"], scope["path"]) == ("GET", "/"))
        await self._app(scope, receive, send)
