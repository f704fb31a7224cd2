"""Rules files: TOML, or a spreadsheet by its suffix."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.outputs import written
from lucene_mles.core.shipped import shipped_file
from lucene_mles.core.toml import parse_toml
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import STANDARD_INPUT, Location, read_text, suffix_of
from lucene_mles.rules.rule_set import Rule, RuleSet, list_name, rule_from_mapping, term_list
from lucene_mles.rules.spreadsheets import read_spreadsheet, write_spreadsheet

SPREADSHEETS = (".csv", ".tsv", ".xlsx")
LISTS = "lists"
WIDTH = 100

_STAMP = re.compile(r"Exported from version ([0-9a-f]{16})\. Keep this line")
_STAMP_LINE = re.compile(rf"^# {_STAMP.pattern}[^\r\n]*", re.MULTILINE)  # It is no rule's note.
_COMMENTED_TABLE = re.compile(r"^((?:[ \t]*#.*\n)++)(?:[ \t]*(\[.*))?", re.MULTILINE)
_HINTS = {  # By what the line holds that TOML refused.
    r"[“”„‘’«»]": "Replace the typographic quotes with straight ones: \" or '.",
    "\u00a0": "Replace the no-break space with an ordinary one.",
    r"^\s*\[.*\]": "Give each category one table, with quotes round an id that has spaces, "
    'accents or punctuation: ["http://example.org/1"].',
    r"\\": "Put single quotes round text that holds a backslash.",
    r"^\s*(include|require|exclude)": "Give each key once, with single quotes round an "
    "expression: include = '\"super bowl\" OR superbowl'.",
    r"": 'Give each key once, with terms in quotes and commas between: positive = ["a", "b"].',
}


class RulesFile(NamedTuple):
    """`version` is that of the model which it was exported from, if it says."""

    rules: RuleSet
    name: str
    version: str


def read_rules(name: Location) -> RuleSet:
    """The rules of a file, or of the shipped set of that name."""
    return read_rules_file(name).rules


def read_rules_file(name: Location) -> RulesFile:
    path = name if name == STANDARD_INPUT else shipped_file("rules", name)
    if suffix_of(path) in SPREADSHEETS:
        rules, text = read_spreadsheet(path)
    else:
        text = read_text(path, limits.RULES_FILE)
        rules = parse_rules(_STAMP_LINE.sub("", text), str(name))
    return RulesFile(rules, str(name), found[1] if (found := _STAMP.search(text)) else "")


def stamp(version: str) -> str:
    return f"Exported from version {version}. Keep this line: it guards later changes by others."


def write_rules(
    path: Location,
    rule_set: RuleSet,
    comments: Mapping[str, str] = {},
    header: str = "",
    version: str = "",
) -> None:
    """A spreadsheet has the comments and the version in its `note` column, and no header."""
    if suffix_of(path) in SPREADSHEETS:
        write_spreadsheet(path, _annotated(rule_set, comments), version and stamp(version))
        return
    with written(path, "the rules") as file:
        file.write(format_rules(rule_set, comments, header, version).encode())


def parse_rules(text: str, origin: str) -> RuleSet:
    """Comment lines directly above a category's table become its rule's note."""
    limits.RULES_FILE.check(len(text.encode(errors="replace")), origin)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    document = _load(text, origin)
    lists = document.pop(LISTS, {})
    if not isinstance(lists, dict):
        raise InputError(f'{origin}: named lists go below a line [lists], as cereals = ["wheat"].')
    notes, rules = _notes(text), {}
    for category, table in _tables(document, origin):
        where = f"{origin}, [{category}]"
        if category in rules:
            raise InputError(f"{where}: this category has two tables. Join them.")
        rules[category] = rule_from_mapping({"note": notes.get(category), **table}, where)
    where = f"{origin}, [{LISTS}]"
    named = {list_name(name, where): term_list(v, f"{where} {name}") for name, v in lists.items()}
    return RuleSet(rules, named)


def format_rules(
    rule_set: RuleSet, comments: Mapping[str, str] = {}, header: str = "", version: str = ""
) -> str:
    """TOML, with each category's note and then its entry in `comments` above its table."""
    blocks = [_comment(each) for each in (header, version and stamp(version)) if each]
    if rule_set.lists:
        blocks.append([f"[{LISTS}]", *(_entry(*item) for item in rule_set.lists.items())])
    for category, rule in _annotated(rule_set, comments).rules.items():
        keys = {key: getattr(rule, key) for key in Rule.__struct_fields__}
        fits_comment = rule.note.replace("\n", "").isprintable()
        lines = _comment(keys.pop("note")) if fits_comment else []
        lines.append(f"[{_key(f'{LISTS} ' if category == LISTS else category)}]")
        lines += (_entry(key, v) for key, v in keys.items() if v != getattr(Rule(), key))
        blocks.append(lines)
    return "\n".join("\n".join(lines) + "\n" for lines in blocks)


def _load(text: str, origin: str) -> dict[str, Any]:
    try:
        return parse_toml(text, origin)
    except InputError:
        raise
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        lines = text.rstrip().split("\n")
        number = min(
            int(at[1]) if (at := re.match(r"line (\d+)", place)) else len(lines), len(lines)
        )
        hint = next(hint for sign, hint in _HINTS.items() if re.search(sign, lines[number - 1]))
        raise InputError(f"{origin}, line {number}: not valid TOML. {cause}. {hint}") from None


def _tables(document: dict[str, Any], origin: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each category's keys. TOML nests an unquoted `[a.b]`, which is meant as the id "a.b"."""
    pending = list(reversed(document.items()))
    while pending:
        name, table = pending.pop()
        if not isinstance(table, dict) or not clean_id(name):
            raise InputError(
                f'{origin}: "{well_formed(name)}" is not a category\'s table. Put a line such as '
                "[wheat], in single brackets, above each category's keys."
            )
        keys = {key: value for key, value in table.items() if not isinstance(value, dict)}
        if keys or not table:
            yield clean_id(name), keys
        pending += [(f"{name}.{key}", table[key]) for key in reversed(table) if key not in keys]


def _notes(text: str) -> dict[str, str]:
    notes = {}
    for comment, line in _COMMENTED_TABLE.findall(text):
        try:
            tables = list(_tables(parse_toml(line, ""), ""))
        except ValueError:  # It was part of a string of several lines.
            continue
        for category, _ in tables:
            notes[category] = re.sub(r"(?m)^[ \t]*#", "", comment)
    return notes


def _annotated(rule_set: RuleSet, comments: Mapping[str, str]) -> RuleSet:
    rules = {
        category: rule.merged(Rule(note=comments[category]))
        for category, rule in rule_set.rules.items()
        if comments.get(category)
    }
    return replace(rule_set, rules=rule_set.rules | rules)


def _comment(text: str) -> list[str]:
    lines = (re.sub(r"[\0-\x1f\x7f]", " ", line) for line in well_formed(text).splitlines())
    return [f"# {line}".rstrip() for line in lines]


def _entry(key: str, value: str | float | Sequence[str]) -> str:
    if isinstance(value, str | int | float):
        return f"{_key(key)} = {_string(value) if isinstance(value, str) else float(value)}"
    terms = list(map(_string, value))
    line = f"{_key(key)} = [{', '.join(terms)}]"
    if len(line) <= WIDTH:
        return line
    return "\n".join([f"{_key(key)} = [", *(f"    {term}," for term in terms), "]"])


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _string(name)


def _string(text: str) -> str:
    """JSON's escapes are all TOML's too. A style-keeping writer takes seconds on a thesaurus."""
    text = well_formed(text)
    if re.search(r'["\\]', text) and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
