"""Labels as JSON values, and several of them in one cell."""

import ast
import re
from collections.abc import Mapping

from lucene_mles.errors import InputError

_SCHEME = r"(?:[a-z]+://|urn:)"
_URI = rf"<[^<>\s]+>|{_SCHEME}(?:[^<>\s;,|]|,(?!{_SCHEME}|\s|$))++"
_URIS = re.compile(rf"(?:{_URI})(?:\s+(?:{_URI}))*")
_PRINTED_LIST = re.compile(r"""\[\s*(?:["'].*["']|[\d, ]*)\s*\]""", re.DOTALL)
_SEPARATORS = {"\n": "line breaks", ";": '";"', "|": '"|"', ",": '","'}


def are_uris(cell: str) -> bool:
    """Whether this is Annif's list of subjects: URIs with spaces between them."""
    return bool(_URIS.fullmatch(cell.strip()))


def split_uris(cell: str) -> list[str]:
    return [uri.removeprefix("<").removesuffix(">") for uri in cell.split()]


def spelled(value: object) -> str:
    """An id or label that JSON holds as a string or a number; null is none."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value != value:  # NaN is how pandas spells a missing value.
            return ""
        case int() | float() if not isinstance(value, bool):
            return str(value).removesuffix(".0")
    raise InputError(f"an id or label must be a string or a number, not {str(value)[:60]}.")


def labels_of(value: object, separator: str | None) -> list[str]:
    """From one label or a list of them, each a string, a number or an object such as Annif's."""
    if isinstance(value, str) and separator:
        return value.split(separator)
    labels = []
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, Mapping):
            if "assigned" in item:  # A prediction, as `classify --json` prints it.
                continue
            item = item.get("uri") or item.get("id") or item.get("label") or item
        labels.append(spelled(item))
    return labels


class LabelCells:
    """Splits the label cells of one table, which must keep to one separator.

    Names hold punctuation too ("crime, law and justice"). Where a cell can be read in two ways, a
    strict splitter asks for the separator; a lenient one, whose labels nobody learns, goes on.
    """

    def __init__(self, separator: str | None, strict: bool) -> None:
        self._chosen = separator
        self._strict = strict
        self._seen = ""

    def split(self, cell: str) -> list[str]:
        cell = cell.strip()
        if self._chosen:
            return cell.split(self._chosen)
        if are_uris(cell):
            return split_uris(cell)
        if _PRINTED_LIST.fullmatch(cell):
            return _parse_list(cell)
        separator = next((mark for mark in _SEPARATORS if mark in cell), None)
        if separator is None:
            return [cell]
        labels = cell.split(separator)
        if self._strict:
            self._check(cell, separator, labels)
        return labels

    def _check(self, cell: str, separator: str, labels: list[str]) -> None:
        self._seen = self._seen or separator
        if separator != self._seen:
            raise InputError(
                f'the labels "{cell[:80]}" hold {_SEPARATORS[separator]}, but earlier ones are '
                f"separated by {_SEPARATORS[self._seen]}. Choose with "
                "`Columns(label_separator=...)`."
            )
        if separator == "," and ", " in cell and any(" " in label.strip() for label in labels):
            raise InputError(
                f'"{cell[:80]}" could be one label or {len(labels)}. Give '
                '`Columns(label_separator=",")` '
                'to split at commas, or `Columns(label_separator=";")` to keep them.'
            )


def _parse_list(cell: str) -> list[str]:
    """A list as JSON or pandas prints it, or NumPy, which leaves out the commas."""
    try:
        return labels_of(ast.literal_eval(re.sub(r"'\s+'", "','", cell)), None)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InputError(f'the labels "{cell[:80]}" are not a well-formed list.') from None
