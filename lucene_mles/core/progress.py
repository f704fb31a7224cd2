"""How long work says how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]  # The stage, the work done, and its total.


def no_progress(stage: str, done: int, total: int | None) -> None:
    """Shows nothing."""
