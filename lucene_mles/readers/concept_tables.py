"""Vocabularies as tables, whose columns are told by their names or by their content."""

import logging
import re
from collections.abc import Iterator
from itertools import islice

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.vocabulary import Concept
from lucene_mles.errors import InputError
from lucene_mles.readers.hierarchies import Entry, linked
from lucene_mles.readers.labels import STEP, are_uris
from lucene_mles.readers.sources import Source
from lucene_mles.readers.tables import (
    DELIMITERS,
    HEADER_SEARCH,
    Row,
    listed,
    open_table,
    stands_out,
)

log = logging.getLogger(__name__)

_OF = r"(?:(?:unique|concept|category|term|topic|subject|class|node|tag|iab|taxonomy|display) ?)?"
_LANGUAGE = r"(?: (?!(?:id|uri|url|key|old|new)$)([a-z]{2,3}(?: \w+)*))?"
# Tried in this order on a column's name, which is in lower case with spaces for punctuation.
_ROLES = {
    role: re.compile(pattern)
    for role, pattern in {
        "parent": r"(?:skos |has ?)?(?:parent|broader|super ?(?:category|class|topic))"
        r"(?:s|id|uri|code|name|category|term| .*)?|bt|pid"
        r"|(?:sub ?(?:class|category)|child|part) ?of|is ?a|belongs to|ancestor",
        "id": rf"{_OF}(?:uri|iri|id|identifier|code|qcode|key|slug)",
        "level": r"(?:category |cat )?(?:tier|level|lvl|l|category|cat) ?\d+(?: name)?"
        r"|(?:sub ?)+(?:category|topic)(?: ?\d+)?",
        "depth": r"tier|level|depth",
        "path": rf"{_OF}(?:full ?)?(?:path|breadcrumbs?|hierarchy)|full ?name",
        "alternatives": rf"(?:skos )?(?:alt(?:ernative)? ?(?:label|name)s?|synonyms?){_LANGUAGE}",
        "name": rf"(?:skos )?{_OF}(?:pref(?:erred)? ?)?(?:label|name){_LANGUAGE}",
        "title": rf"{_OF}(?:main )?(?:title|category|term|topic|subject|concept|heading|child)",
        "definition": rf"(?:skos )?(?:definition|description|scope ?note){_LANGUAGE}",
        "notation": r"(?:skos )?notation",
    }.items()
}
_PATH = re.compile(r" > |^/", re.MULTILINE)
_ID_AND_PATH = re.compile(r"(\d+) [-–—] (.*)|(\w+://\S+) +: (.*)")  # Google's and Shopify's.
_HEADER_WORD = re.compile(r"(?:^| )(?:id|code|uri)\t.*(?:name|label|title|description)$")
_OTHER_HEADINGS = ("value", "text", "no", "nr", "number", "type", "group", "notes")
_SEVERAL = re.compile(r"[;|]|(?<=>) ")
_COLUMNS = '"id" and "name", or "name" alone, and "parent" if there are parents'

Roles = dict[str, dict[int, str]]  # The columns of each role, with the language that they state.


def table_concepts(source: Source, language: str) -> list[Concept]:
    # In a text file of paths, a comma is part of a name.
    is_text = not source.is_workbook and source.suffix != ".csv" and _PATH.search(source.head)
    header, table = open_table(source, _is_header, True, "\t" if is_text else DELIMITERS)
    rows = []
    for line, cells in table:
        rows.append(Row(line, [" ".join(well_formed(cell).split()) for cell in cells]))
        limits.CATEGORIES.check(len(rows) // 2, source.name)  # Rows may repeat a concept.
    roles, rows = (_roles(header.cells), rows) if header else _headerless(source, rows)
    if header and "id" in roles and roles.keys().isdisjoint(("parent", "level", "path", "depth")):
        for place, title in enumerate(header.cells):
            if _refers(rows, place, *roles["id"]):
                message = '%s: the column "%s" holds ids. If they are parents, name it "parent".'
                log.warning(message, source.name, title)
    if roles.keys().isdisjoint(("parent", "level", "path")) and len(roles.get("name", ())) == 1:
        names = [cells[place] for _, cells in rows for place in roles["name"] if cells[place:]]
        if _are_paths([_steps(name) for name in names]):
            roles["path"] = roles.pop("name")
    language = next(iter(roles.get("path", {}).values()), "") or language
    return linked(source, list(_entries(source, rows, roles, language)), language)


def _roles(titles: list[str]) -> Roles:
    roles: Roles = {}
    for place, title in enumerate(titles):
        words = " ".join(re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", title[:200])).lower().strip()
        for role, pattern in _ROLES.items():
            if match := pattern.fullmatch(words):
                tag = match[1] if pattern.groups else ""
                roles.setdefault(role, {})[place] = (tag or "").replace(" ", "-")
                break
    if ids := roles.get("id"):  # The one that Annif and SKOS use comes before a local code.
        order = ("(?i)^uri$", "(?i)^id$", "(?i)id$|uri$", "(?i)code$", "")
        roles["id"] = {next(at for end in order for at in ids if re.search(end, titles[at])): ""}
    if "title" in roles and any(
        titles[at].lower().startswith("sub") for at in roles.get("level", ())
    ):
        first = min(roles["level"])  # "Category" is the level above "Subcategory".
        roles["level"] = {at: "" for at in roles.pop("title") if at < first} | roles["level"]
    for stand_in in ("title", "definition"):
        if stand_in in roles and roles.keys().isdisjoint(("name", "level", "path")):
            roles["name"] = dict(islice(roles.pop(stand_in).items(), 1))
    return roles


def _is_header(cells: list[str]) -> bool:
    roles, filled = _roles(cells), [cell for cell in cells if cell]
    if len(filled) == 1:
        return filled[0].lower() in ("name", "label", "category", "path")
    stems = [re.sub(r"sub|[\W\d_]", "", cells[at].lower()) for at in roles.get("level", ())]
    if len(set(stems)) < len(stems) and len(set(filled)) > 1:  # Unlike "cat1", "Category 1".
        return True
    if {"id", "parent"} <= roles.keys():
        return True
    beside = roles.keys() & {"id", "parent", "definition", "alternatives"}
    return bool(beside and roles.keys() & {"name", "path"}) or bool(stems[1:] and "id" in roles)


def _headerless(source: Source, rows: list[Row]) -> tuple[Roles, list[Row]]:
    """Paths, levels, or id, name and notation. An unknown header must not pass for a concept."""
    filled = [[cell for cell in row.cells if cell] for row in rows]
    if all(len(cells) == 1 for cells in filled):
        matches = [_ID_AND_PATH.fullmatch(cells[0]) for cells in filled]
        if 2 * sum(map(bool, matches)) > len(rows):
            split = [list(filter(None, match.groups())) if match else [""] for match in matches]
            rows = [Row(row.line, cells) for row, cells in zip(rows, split, strict=True)]
            return {"id": {0: ""}, "path": {1: ""}}, rows
        if any(_steps(cells[0])[1:] for cells in filled):
            return {"path": {0: ""}}, rows
    for start in (0, 1):
        if _are_listed([tuple(cells[start:]) for cells in filled]):
            levels = dict.fromkeys(range(start, max(len(row.cells) for row in rows)), "")
            return ({"id": {0: ""}} if start else {}) | {"level": levels}, rows
    for row in rows:
        if not "".join(row.cells[1:2]):
            raise InputError(
                f"{source.at(row.line)}: a concept is an id, a tab and a name, but this line holds "
                f"{listed(filter(None, row.cells))}. Correct or remove it, or start the file with "
                f"a header: {_COLUMNS}."
            )
    if rows and _is_unknown_header(rows):
        raise InputError(
            f"{source.at(rows[0].line)}: {listed(rows[0].cells)} looks like a header. Rename its "
            f"columns to {_COLUMNS}; or, if it is a concept, put such a header above it."
        )
    if _refers(rows, 2, 0):
        raise InputError(
            f"{source.at(rows[0].line)}: the third column could hold parents or notations. Add a "
            'header: "id", "name", and "parent" or "notation".'
        )
    return {"id": {0: ""}, "name": {1: ""}, "notation": {2: ""}}, rows


def _refers(rows: list[Row], place: int, id_place: int) -> bool:
    """Whether a column holds the ids of other rows, and sometimes nothing, as parents' would."""
    pairs = [(cells[id_place], "".join(cells[place : place + 1])) for _, cells in rows]
    others = {cell for id, cell in pairs if cell != id}
    return "" in others and len(others) > 1 and others <= {"", *(id for id, _ in pairs)}


def _is_unknown_header(rows: list[Row]) -> bool:
    ids, cells = [row.cells[0] for row in rows[:HEADER_SEARCH]], rows[0].cells
    if any(are_uris(cell) for row in rows[:HEADER_SEARCH] for cell in row.cells):
        return not are_uris(ids[0])
    words = [cell.lower() for cell in cells if cell]
    are_headings = all(word in _OTHER_HEADINGS or _roles([word]) for word in words)
    is_named = are_headings and len(set(words)) > 1 and not re.search(r"\d", cells[0])
    return (
        is_named or stands_out(ids) or bool(_HEADER_WORD.search("\t".join(cells[:9]).lower()[:400]))
    )


def _steps(path: str, sign: str = "") -> tuple[str, ...]:
    sign = sign or "/" * path.startswith("/")
    steps = path.split(sign) if sign else re.split(r" >+ |(?<=\w)>(?=[^\W\d])", path)
    return tuple(filter(None, map(str.strip, steps)))


def _are_listed(paths: list[tuple[str, ...]]) -> bool:
    """Whether most of the longer paths continue another."""
    known, longer = set(paths), [path for path in paths if path[1:]]
    return 2 * sum(path[:-1] in known for path in longer) > len(longer)


def _are_paths(paths: list[tuple[str, ...]]) -> bool:
    """A name may hold the sign too, as "Age > 65" does."""
    return _are_listed(paths) or 2 * sum(len(path) > 1 for path in paths) > len(paths) > 1


def _entries(source: Source, rows: list[Row], roles: Roles, language: str) -> Iterator[Entry]:
    def filled(role: str) -> list[tuple[str, str]]:
        places = roles.get(role, {}).items()
        return [(tag or language, cells[at]) for at, tag in places if cells[at:] and cells[at]]

    def first(role: str) -> str:
        return next((cell for _, cell in filled(role)), "")

    paths = ["".join(row.cells[at : at + 1]) for row in rows for at in roles.get("path", ())]
    signs = () if any(STEP in path for path in paths) else ("/", "|", "::", "\\")
    sign = next((sign for sign in signs if _are_listed([_steps(p, sign) for p in paths])), "")
    above: list[str] = []
    for line, cells in rows:
        levels = ["".join(cells[place : place + 1]) for place in roles.get("level", ())]
        start = next((place for place, name in enumerate(levels) if name), 0)
        above = [*above[:start], *filter(None, levels)]  # An outline leaves out what is above.
        path = tuple(above) or _steps(first("path"), sign)
        names = dict(filled("name"))
        if above and "parent" not in roles and first("name").lower() not in ("", path[-1].lower()):
            path = (*path, first("name"))  # The levels are only those above the concept.
        try:
            limits.DEPTH.check(len(path), "this path")
            id = _id(first("id") if "id" in roles else STEP.join(path) or first("name"))
            if not id:
                raise InputError("this concept has no id.")
            concept = Concept(
                id=id,
                names=dict(sorted(names.items())) or ({language: path[-1]} if path else {}),
                alternatives={tag: _several(cell) for tag, cell in filled("alternatives")},
                definitions=dict(filled("definition")),
                notation=first("notation"),
                broader=tuple(map(_id, _several(first("parent")))),
            )
        except InputError as error:
            raise type(error)(f"{source.at(line)}: {error}") from None
        depth = re.fullmatch(r"\D*(\d{1,6})", first("depth"))
        yield Entry(line, concept, path, int(depth[1]) if depth and "parent" not in roles else None)


def _several(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, _SEVERAL.split(cell))))


def _id(cell: str) -> str:
    """As in a table of documents, <> is dropped from round any word."""
    return clean_id(cell[1:-1] if re.fullmatch(r"<[^<>\s]+>", cell) else cell)
