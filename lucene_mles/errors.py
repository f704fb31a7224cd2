"""The one exception family. Each message says where, what, and what to do.

Advice names Python's calls and arguments, in backticks: `refit()`, `overwrite=True`,
`Columns(text=...)`. The command line respells them as its own (`cli/advice.py`).
"""

from collections.abc import Iterable
from difflib import get_close_matches


class MlesError(Exception):
    """A problem that the user can fix; shown without a traceback."""


class InputError(MlesError, ValueError):
    """A file, document, rule or argument is wrong."""


class LimitError(InputError):
    """Input is past one of the stated limits."""


class NotFoundError(InputError):
    """A category, example or method of that name does not exist."""


class ModelError(MlesError):
    """A model is missing, damaged or too new, or cannot be written."""


class DamageError(ModelError):
    """A model's files are not as they were written."""


class ConflictError(ModelError):
    """Another writer holds the model, or changed what the caller meant to change."""


class JavaError(MlesError):
    """Java cannot be started, or cannot be used from this process."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a misspelt name; empty if nothing is close."""
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), spellings, n=1)
    return f' Did you mean "{spellings[close[0]]}"?' if close else ""
