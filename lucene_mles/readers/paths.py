"""Values inside nested records, named by dotted keys or by a JMESPath expression."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from lucene_mles.errors import InputError

Record = Mapping[str, Any]

_EXPRESSION = re.compile(r'[\[({|*"]')


def finders(names: list[str]) -> dict[str, Callable[[Record], Record]]:
    """For each name that may be a path: what gives {name: value}, or {} if a record lacks it."""
    return {
        name: _searcher(name) if _EXPRESSION.search(name) else partial(_dotted, name)
        for name in names
        if "." in name or _EXPRESSION.search(name)
    }


def leaves(value: object, path: str = "", depth: int = 6) -> Iterator[str]:
    """The dotted names of the values in a record, to suggest in an error."""
    if isinstance(value, list) and value and depth:
        yield from leaves(value[0], path, depth - 1)
    elif isinstance(value, Mapping) and value and depth:
        for key, inner in value.items():
            yield from leaves(inner, f"{path}.{key}" if path else key, depth - 1)
    elif path:
        yield path


def _dotted(name: str, record: Record) -> Record:
    """Keys need no quotes, and a list of objects on the way stands for each of them."""
    values: list[Any] = [record]
    for key in name.split("."):
        items = (item for each in values for item in (each if isinstance(each, list) else [each]))
        values = [item[key] for item in items if isinstance(item, Mapping) and key in item]
    return {name: values if values[1:] else values[0]} if values else {}


def _searcher(name: str) -> Callable[[Record], Record]:
    import jmespath

    try:
        expression = jmespath.compile(name)
    except (ValueError, RecursionError):  # Then it is only a name, such as "Price (EUR".
        return lambda record: {}

    def search(record: Record) -> Record:
        try:
            value = expression.search(record)
        except jmespath.exceptions.UnknownFunctionError:  # As in "Price (EUR)".
            return {}
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f'the path "{name}" fails: {str(error)[:200]}.') from None
        return {} if value is None or value == [] else {name: value}

    return search
