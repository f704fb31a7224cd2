"""What several operations take or return."""

from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from lucene_mles.core.options import METHODS, checked_options

MODEL = "/api/models/{model}"
DEFAULT_METHOD = checked_options().method

if TYPE_CHECKING:
    Method = str
else:
    Method = Literal[METHODS]
Top = Annotated[int, msgspec.Meta(ge=1, description="The best so many, assigned or not.")]


class Strict(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelt key is an error, not a default."""


class ByMethod(Strict, kw_only=True):
    method: Method = DEFAULT_METHOD


class OneCategory(ByMethod):
    """The id goes in the query string, since it may be a URI."""

    category: str


class Committed(msgspec.Struct):
    """The edit is durable, and is being served."""

    version: str
