"""Rules as a table: a row for each category or named list, and a column for each key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import zip_longest
from typing import Any

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Location, open_source
from lucene_mles.readers.tables import open_table, write_table
from lucene_mles.rules.rule_set import (
    KEYS,
    TERM_KEYS,
    Rule,
    RuleSet,
    list_name,
    rule_from_mapping,
    term_list,
)

COLUMNS = ("category", *KEYS, "list", "terms")
LONGEST_CELL = 16_000  # Characters. Excel holds 32,767 UTF-16 units.

_OTHER_NAMES = {"category id": "category", "id": "category", "uri": "category", "notes": "note"}
# Terms end at ; , | or a line break, unless that is escaped, quoted or inside a number.
_TERM = re.compile(r'(?:\\.|"(?:\\.|[^"\\\n])*+"|(?<=\d),(?=\d{3}\b)|[^;,|\n])+')


def read_spreadsheet(path: Location) -> tuple[RuleSet, str]:
    """With the notes that are no category's. A category's terms may be spread over several rows."""
    with open_source(path) as source:
        source.read_bytes(limits.RULES_FILE)
    with open_source(path) as source:
        header, table = open_table(source, _is_header)
        rows = list(table)
    if header is None:
        raise InputError(
            f'{path}: no header row. Name one column "category", and others after a rule\'s keys: '
            f"{', '.join(KEYS)}."
        )
    columns = _columns(header.cells, f"{path}, line {header.line}")
    mappings: dict[str, tuple[str, dict[str, Any]]] = {}
    lists: dict[str, tuple[str, ...]] = {}
    remarks: list[str] = []
    for line, row in rows:
        where = f"{path}, line {line}"
        cells = {key: row[place].strip() for key, place in columns.items() if row[place].strip()}
        if "list" in cells or "terms" in cells:
            name = list_name(cells.pop("list", ""), where)
            lists[name] = lists.get(name, ()) + term_list(_terms(cells.pop("terms", "")), where)
        if category := clean_id(cells.pop("category", "")):
            where, mapping = f"{where}, [{category}]", mappings.get(category, ("", {}))[1]
            mappings.setdefault(category, (where, mapping))
            _add(mapping, cells, where)
        elif cells.keys() - {"note"}:
            raise InputError(f"{where}: this row has no category. Give its id on every row.")
        else:
            remarks += cells.values()
    rules = {id: rule_from_mapping(mapping, where) for id, (where, mapping) in mappings.items()}
    return RuleSet(rules, lists), "\n".join(remarks)


def write_spreadsheet(path: Location, rule_set: RuleSet, remark: str = "") -> None:
    rows = [*_rows(rule_set), *[{"note": remark}] * bool(remark)]
    columns = COLUMNS if rule_set.lists else COLUMNS[:-2]
    write_table(path, [columns, *([row.get(key, "") for key in columns] for row in rows)])


def _column(name: str) -> str:
    name = " ".join(name.lower().replace("_", " ").split()).removesuffix(" terms")
    return _OTHER_NAMES.get(name, name)


def _is_header(cells: list[str]) -> bool:
    names = set(map(_column, cells))
    return "category" in names and len(names.intersection(COLUMNS)) > 1


def _columns(names: list[str], where: str) -> dict[str, int]:
    """Where each key is. Other columns are their author's business, unless they look misspelt."""
    columns: dict[str, int] = {}
    for place, name in enumerate(names):
        key = _column(name)
        if key in columns:
            raise InputError(
                f'{where}: the columns "{names[columns[key]]}" and "{name}" both give the {key}. '
                "Remove or rename one."
            )
        if key in COLUMNS:
            columns[key] = place
        elif close := get_close_matches(key, KEYS, n=1, cutoff=0.75):
            raise InputError(f'{where}: the column "{name}" is no key. Did you mean "{close[0]}"?')
    return columns


def _add(mapping: dict[str, Any], cells: Mapping[str, str], where: str) -> None:
    for key, cell in cells.items():
        value = _number(cell) if key == "strength" else cell
        if key in TERM_KEYS:
            mapping.setdefault(key, []).extend(_terms(cell))
        elif key == "note" and mapping.get(key, cell) != cell:
            mapping[key] += f"\n{cell}"
        elif mapping.setdefault(key, value) not in [value]:  # A NaN is in its own list.
            raise InputError(f"{where}: an earlier row gives another {key}. Keep one.")


def _number(cell: str) -> float | str:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return cell


def _terms(cell: str) -> list[str]:
    return [re.sub(r'\\([\\;,|"])', r"\1", term) for term in _TERM.findall(cell)]


def _rows(rule_set: RuleSet) -> Iterator[dict[str, Any]]:
    for category, rule in rule_set.rules.items():
        values = {key: getattr(rule, key) for key in KEYS}
        cells = {
            key: _cells(value) if key in TERM_KEYS else [value]
            for key, value in values.items()
            if value != getattr(Rule(), key)
        }
        for row in zip_longest([""], *cells.values(), fillvalue=""):
            yield {"category": category, **dict(zip(cells, row[1:], strict=True))}
    for name, terms in rule_set.lists.items():
        yield from ({"list": name, "terms": cell} for cell in _cells(terms))


def _cells(terms: Sequence[str]) -> list[str]:
    """The terms in as few cells as can hold them."""
    cells = [""]
    for term in terms:
        escaped = re.sub(r'[\\;,|"]' if term.count('"') % 2 else r"[\\;,|]", r"\\\g<0>", term)
        if cells[-1] and len(cells[-1]) + len(escaped) > LONGEST_CELL:
            cells.append("")
        cells[-1] += f"; {escaped}" if cells[-1] else escaped
    return cells
