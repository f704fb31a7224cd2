"""Threads for work that would hold up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lucene_mles.service import limits
from lucene_mles.service.problems import overloaded

Outcome = TypeVar("Outcome")


class Lane:
    """A few threads with a short queue, beyond which work is refused. Call it from the loop."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"mles-{name}")
        self._room = threads + limits.WAITING.value
        self.load = 0

    async def run(self, work: Callable[[], Outcome]) -> Outcome:
        if self.load >= self._room:
            raise overloaded()
        self.load += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self.load -= 1

    def close(self) -> None:
        """Finish what has begun, and drop the rest."""
        self._pool.shutdown(cancel_futures=True)
