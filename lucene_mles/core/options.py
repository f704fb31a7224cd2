"""The choices that a caller makes when categorising. Light enough for `mles --help`."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral

from lucene_mles.errors import InputError, NotFoundError, did_you_mean

METHODS = ("blend", "knn", "linear", "nb", "or-gate")
ENGINES = ("compiled", "lucene")
LINK_MODELS = ("neighbours", "bn", "none")
LINK_DIRECTIONS = ("in", "out", "both")


@dataclass(frozen=True)
class Options:
    method: str
    top: int | None
    engine: str
    link_model: str | None
    ancestors: bool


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
    if engine == "lucene" and method != "knn":
        raise InputError(f'The lucene engine runs the "knn" method only, not "{method}".')
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise InputError(f"top must be a whole number from 1 up, not {top!r}.")
    if link_model is not None:
        one_of(link_model, LINK_MODELS, "link model")
    return Options(method, top and min(int(top), 2**31 - 1), engine, link_model, ancestors)


def one_of(choice: str, choices: tuple[str, ...], kind: str) -> str:
    if choice not in choices:
        hint = did_you_mean(str(choice), choices)
        raise NotFoundError(
            f'There is no {kind} "{choice}". Choose from {", ".join(choices)}.{hint}'
        )
    return choice
