"""The choices that a caller makes when categorising. Light enough for `mles --help`."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from lucene_mles.errors import InputError, NotFoundError, did_you_mean

if TYPE_CHECKING:
    from lucene_mles.evidence.links.graph import Links

METHODS = ("blend", "knn", "linear", "nb", "or-gate")
LUCENE_METHODS = ("knn", "nb", "or-gate")
ENGINES = ("compiled", "lucene")
LINK_MODELS = ("neighbours", "bn", "none")
NO_LABEL_MEANINGS = ("auto", "nowhere", "unlabelled")
LINK_DIRECTIONS = ("in", "out", "both")


class Variant(NamedTuple):
    """A method, alone or with a link model. Each has thresholds of its own."""

    method: str
    link_model: str = ""

    def __str__(self) -> str:
        return "+".join(filter(None, self))


@dataclass(frozen=True)
class Options:
    method: str
    top: int | None
    engine: str
    link_model: str | None
    ancestors: bool
    links: "Links | None" = None


@lru_cache(256, typed=True)
def checked_options(
    method: str | None = None,
    top: int | None = None,
    engine: str = "compiled",
    link_model: str | None = None,
    ancestors: bool = False,
) -> Options:
    """The method defaults to `blend`, or to `knn` on the `lucene` engine."""
    one_of(engine, ENGINES, "engine")
    method = one_of(method or ("knn" if engine == "lucene" else "blend"), METHODS, "method")
    if engine == "lucene" and method not in LUCENE_METHODS:
        raise InputError(f'The lucene engine runs {", ".join(LUCENE_METHODS)}, and not "{method}".')
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise InputError(f"top must be a whole number from 1 up, not {top!r}.")
    if link_model is not None:
        one_of(link_model, LINK_MODELS, "link model")
    return Options(method, top and min(int(top), 2**31 - 1), engine, link_model, ancestors)


def checked_count(count: int) -> int:
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"`count=...` must be a whole number from 1 up, not {count!r}.")
    return int(count)


def one_of(choice: str, choices: tuple[str, ...], kind: str) -> str:
    if choice not in choices:
        hint = did_you_mean(str(choice), choices)
        raise NotFoundError(
            f'There is no {kind} "{choice}". Choose from {", ".join(choices)}.{hint}'
        )
    return choice
