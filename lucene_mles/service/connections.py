"""Connections whose clients stall. uvicorn itself limits only the pause between two requests."""

import asyncio
import time
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lucene_mles.service import limits


class Connection(HttpToolsProtocol):
    """Dropped when its client has kept the server waiting too long, or longest in a full house."""

    _since = 0.0  # When the last exchange ended.
    _head = 0  # Bytes since the last of a body, or the end of the headers.
    _timer: asyncio.TimerHandle

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._since, self._timer = time.monotonic(), self.loop.call_later(1, self._look)
        if len(self.connections) > limits.CONNECTIONS.value:
            waiting = (e for e in self.connections if isinstance(e, Connection) and e._is_waiting)
            min(waiting, key=lambda each: each._since)._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: Any) -> None:
        self._head += len(data)
        super().data_received(data)
        if self._head > limits.HEAD_BYTES:
            self._drop()

    def on_headers_complete(self) -> None:
        self._head = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._since = time.monotonic()
        super().on_response_complete()

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def _is_waiting(self) -> bool:
        """For the client to write or to read, and not for the server's own work."""
        return not self._has_request or self.cycle.more_body or self.flow.write_paused

    def _look(self) -> None:
        is_in_body = self._has_request or self.transport.get_write_buffer_size() > 0
        patience = limits.HEAD_SECONDS.value + is_in_body * limits.BODY_SECONDS.value
        if self._is_waiting and time.monotonic() > self._since + patience:
            self._drop()
        else:
            self._timer = self.loop.call_later(1, self._look)

    def _drop(self) -> None:
        """Closing would wait for the client to read what has been written."""
        self.connections.discard(self)
        self.transport.abort()
