"""Bounds on the work in progress, and threads for what would hold up the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from lucene_mles.service import limits
from lucene_mles.service.problems import overloaded

Outcome = TypeVar("Outcome")


class Room:
    """So much of something, beyond which a request is refused. Call it from the loop."""

    def __init__(self, size: int) -> None:
        self._size, self.taken = size, 0

    def take(self, amount: int = 1) -> None:
        if self.taken + amount > self._size:
            raise overloaded()
        self.taken += amount

    def give_back(self, amount: int = 1) -> None:
        self.taken -= amount


class Lane:
    """A few threads with a short queue, beyond which work is refused. Call it from the loop."""

    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, f"mles-{name}")
        self.room = Room(threads + limits.WAITING.value)

    async def run(self, work: Callable[[], Outcome]) -> Outcome:
        self.room.take()
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self.room.give_back()

    def close(self) -> None:
        """Finish what has begun, and drop the rest."""
        self._pool.shutdown(cancel_futures=True)
