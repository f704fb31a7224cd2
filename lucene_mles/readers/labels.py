"""The labels in a cell or a JSON value, however a language, a database or a tool writes them."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lucene_mles.errors import InputError

STEP = " > "  # Between the names of a path.

_SCHEME = r"(?:[a-z]+://|urn:)"
_URI = rf"<[^<>\s]+>|{_SCHEME}(?:[^<>\s;,|]|,(?!{_SCHEME}|\s|$))++"
_URIS = re.compile(rf"(?:{_URI})(?:(?:\s+|(?=<))(?:{_URI}))*+")
_SEPARATORS = {"\n": "line breaks", ";": '";"', "|": '"|"', ",": '","'}
_FLAGS = dict.fromkeys(("1", "1.0", "1,0", "1.00", "true", "yes", "x"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "0,0", "0.00", "false", "no", "", "none", "nan"), False)
_ID_KEYS = ("uri", "id", "label", "name")

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.|'')*+'"""
_CALL = re.compile(  # What NumPy, Python, R, Scala and SQL put round a list.
    r"(?:array|list|(?:frozen)?set|c|seq|vector|arrayseq|arraybuffer|wrappedarray)"
    r"(?:\((.*?)(?:,\s*dtype=[^()]*)?\)|(\[.*\]))|character\(0\)",
    re.DOTALL | re.IGNORECASE,
)
_LIST = re.compile(r"""\[(.*)\]|\{(.*)\}|\((|["'].*|\d+,[\d, ]*)\)""", re.DOTALL)
_NESTED = re.compile(rf"\{{\s*(?:{_QUOTED})\s*:|\[\s*[\[{{]")
_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")
_STRINGS = re.compile(rf"(?:[\s,]*+u?(?:{_QUOTED}))++[\s,]*+")
_NUMBERS = re.compile(r"(?:[\s,]*+(?:\d++\.?+0*+|true|false)(?![^\s,]))++[\s,]*+", re.IGNORECASE)
_ITEM = re.compile(rf"(?:^|,)\s*+(?:({_QUOTED})\s*+(?=,|$)|([^,]+))")


def are_uris(cell: str) -> bool:
    """Whether this is Annif's list of subjects: URIs with spaces between them."""
    return bool(_URIS.fullmatch(cell.strip()))


def split_uris(cell: str) -> list[str]:
    return [uri.removeprefix("<").removesuffix(">") for uri in cell.replace("><", "> <").split()]


def flag(value: object) -> bool | None:
    """What a 0 or 1 says, in any usual spelling; None for anything else."""
    return None if isinstance(value, list | dict) else _FLAGS.get(str(value).strip().lower())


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


def split_at(text: str, separator: str | None) -> list[str]:
    """A URI keeps the signs that belong in it, and so do C# and C++."""
    if not separator:
        return [text]
    if separator in "#/:&+" and re.match(rf"<?{_SCHEME}", text):
        return re.split(rf"{re.escape(separator)}(?=<?{_SCHEME})", text)
    if separator in "#+":
        return re.split(r"(?<!\+)\+(?!\+|$)|(?<=\+\+)\+" if separator == "+" else "#(?!#|$)", text)
    return text.split(separator)


def labels_of(value: Any, separator: str | None = None) -> list[str]:
    """From one label, a list, a map from label to 0 or 1, or any of these printed as a string."""
    if isinstance(value, str):
        printed = _printed(value.strip(), separator)
        return split_at(value, separator) if printed is None else printed
    if isinstance(value, Mapping):
        return _from_object(value)
    if not isinstance(value, list | tuple | set):
        return [spelled(value)]
    labels = []
    for item in value if any(isinstance(item, str) for item in value) else _positions([*value]):
        if isinstance(item, list | tuple) and not all(isinstance(each, str) for each in item):
            raise _unreadable(value)  # Such as the spans of named entities.
        labels += split_at(item, separator) if isinstance(item, str) else labels_of(item, separator)
    return labels


class LabelCells:
    """Splits the label cells of one table, which must keep to one separator.

    Names hold punctuation too ("crime, law and justice"). Where a cell can be read in two ways, a
    strict splitter asks for the separator; a lenient one, whose labels nobody learns, goes on.
    """

    def __init__(self, separator: str | None, strict: bool, is_known: Callable[[str], bool]):
        self._chosen, self._strict, self._is_known = separator, strict, is_known
        self._seen = ""

    def split(self, cell: str) -> list[str]:
        if self._chosen:
            return labels_of(cell, self._chosen)
        if are_uris(cell):
            return split_uris(cell)
        if (printed := _printed(cell, None)) is not None:
            return printed
        separator = next((mark for mark in _SEPARATORS if mark in cell), None)
        if separator is None or self._is_known(cell):
            return [cell]
        labels = cell.split(separator)
        if self._strict:
            self._check(cell, separator, labels)
        return _positions(labels)

    def _check(self, cell: str, separator: str, labels: list[str]) -> None:
        self._seen = self._seen or separator
        if separator != self._seen:
            raise InputError(
                f'the labels "{cell[:80]}" hold {_SEPARATORS[separator]}, but earlier ones are '
                f"separated by {_SEPARATORS[self._seen]}. Choose with "
                "`Columns(label_separator=...)`."
            )
        is_prose = ", " in cell and any(" " in label.strip() for label in labels)
        if separator == "," and is_prose and not all(map(self._is_known, labels)):
            raise InputError(
                f'"{cell[:80]}" could be one label or {len(labels)}. Give '
                '`Columns(label_separator=",")` '
                'to split at commas, or `Columns(label_separator=";")` to keep them.'
            )


def _from_object(value: Mapping[str, Any]) -> list[str]:
    if "assigned" in value:  # A prediction, as classifying prints it.
        return []
    is_one = value.keys() & _ID_KEYS[:3] or isinstance(value.get("name"), str)
    if not is_one and None not in map(flag, value.values()):
        return [spelled(label) for label, mark in value.items() if flag(mark)]
    if found := [spelled(value[key]) for key in _ID_KEYS if value.get(key) not in (None, "")]:
        return found[:1]
    match list(value.items()):  # Label Studio wraps a list in the name of its control.
        case [("taxonomy", list(paths))] if all(isinstance(path, list) for path in paths):
            return [STEP.join(map(spelled, path)) for path in paths]
        case [("choices" | "labels", list(labels))]:
            return labels_of(labels)
    raise _unreadable(value)


def _positions(items: Sequence[Any]) -> list[Any]:
    """A list of ids repeats none, so 0 and 1 with a repeat mark the categories by position."""
    marks = [str(item).strip().removesuffix(".0").lower() for item in items]
    has_repeats = set(marks) <= {"0", "1"} and len(set(marks)) < len(marks)
    if has_repeats or (len(marks) > 1 and set(marks) <= {"true", "false"}):
        return [str(position) for position, mark in enumerate(marks) if flag(mark)]
    return list(items)


def _printed(text: str, separator: str | None) -> list[str] | None:
    """The labels of a printed list or map; None if the text is no such thing."""
    if not text.endswith(("]", "}", ")")):
        return None
    if call := _CALL.fullmatch(text):
        text = (call[1] or call[2] or "").strip()
        text = text if text.startswith(("[", "{")) else f"[{text}]"
    if not (match := _LIST.fullmatch(text)):
        return None
    if _NESTED.match(text):
        return labels_of(_literal(text))
    inside = _SCALAR.sub(r"\1", match[match.lastindex or 0]).strip()
    if _STRINGS.fullmatch(inside):
        return [_literal(each) for each in re.findall(_QUOTED, inside)]
    if _NUMBERS.fullmatch(inside):
        return _positions([each.partition(".")[0] for each in re.findall(r"[^\s,]+", inside)])
    if re.search(r"^[^\[]*\]", inside) or inside.startswith("'"):  # "[a] or [b]", or a broken list.
        return None
    if separator:
        return split_at(inside, separator)
    return [_literal(quoted) if quoted else bare for quoted, bare in _ITEM.findall(inside)]


def _literal(text: str) -> Any:
    """JSON, or Python where the first quote is single. SQL doubles a quote inside a string."""
    try:
        if not re.match(r"[^\"']*'", text):
            return json.loads(text, strict=False)
        with warnings.catch_warnings(action="ignore"):  # About unknown escapes.
            return ast.literal_eval(re.sub(r"(?<=\w)''(?=\w)", r"\\'", text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InputError(f'the labels "{text[:80]}" are not a well-formed list.') from None


def _unreadable(value: object) -> InputError:
    return InputError(
        f"{str(value)[:80]} is not a list of labels, or a map from label to 0 or 1. "
        "Give the path to the labels with `Columns(labels=...)`."
    )
