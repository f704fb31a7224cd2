"""Vocabulary files: SKOS, or a table of ids and names."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from lucene_mles.core import limits
from lucene_mles.core.documents import clean_id, well_formed
from lucene_mles.core.vocabulary import Concept, Vocabulary
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import plain_name
from lucene_mles.readers.labels import are_uris
from lucene_mles.readers.sources import ZIP, Location, Source, open_source
from lucene_mles.readers.tables import HEADER_SEARCH, Row, listed, open_table

_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!DOCTYPE|!--|(\w+:)?RDF\s)")
_TURTLE = re.compile(rb"^\W*?(@prefix\s|@base\s|PREFIX \w*:|<\S+> <\S+> [<\"_])", re.MULTILINE)
_ID_COLUMNS = ("uri", "id", "conceptid", "categoryid", "code")
_NAME_COLUMN = re.compile(
    r"(?:pref(?:erred)?[ _]?)?(?:label|name)(?:[ _@(]+([a-z]{2,3}(?:[-_]\w+)*)\)?)?", re.IGNORECASE
)


def read_vocabulary(path: Location, language: str, encoding: str = "utf-8") -> Vocabulary:
    """Read SKOS, TSV or Annif's CSV. `language` is that of a table's names, if it states none."""
    with open_source(path, encoding) as source:
        concepts = {concept.id: concept for concept in _concepts(source, language)}
    if not concepts:
        raise InputError(f"{source.name}: no concepts. Expected SKOS, or rows of an id and a name.")
    limits.CATEGORIES.check(len(concepts), source.name)
    return Vocabulary(concepts)


def _concepts(source: Source, language: str) -> Iterator[Concept]:
    if source.magic.startswith(ZIP) or source.suffix in (".tsv", ".csv"):
        return _table_concepts(source, language)
    if source.suffix in (".json", ".jsonl", ".jsonld"):
        raise InputError(f"{source.name}: a vocabulary is Turtle, RDF/XML or a table, not JSON.")
    is_turtle = source.suffix in (".ttl", ".nt", ".n3") or _TURTLE.search(source.magic)
    is_xml = _XML.match(source.magic) or (source.suffix in (".rdf", ".xml") and not is_turtle)
    if not is_turtle and not is_xml:
        return _table_concepts(source, language)

    from lucene_mles.readers.skos import read_concepts

    content = source.read_bytes(limits.SKOS_FILE) if is_xml else source.read_text(limits.SKOS_FILE)
    return iter(read_concepts(source, content))


def _table_concepts(source: Source, language: str) -> Iterator[Concept]:
    header, rows = open_table(source, _is_header, comments=True)
    rows = rows if header else _headerless(source, rows)
    titles = header.cells if header else ["id", "name", "notation"]
    plain = [plain_name(title) for title in titles]
    id_column = next(plain.index(name) for name in _ID_COLUMNS if name in plain)
    name_columns = {
        (match[1] or language).lower().replace("_", "-"): column
        for column, title in enumerate(titles)
        if (match := _NAME_COLUMN.fullmatch(title))
    }
    seen: dict[str, tuple[int, Concept]] = {}
    for line, cells in rows:
        if not cells[id_column].strip():
            raise InputError(f"{source.at(line)}: this concept has no id.")
        cells = [" ".join(well_formed(cell).split()) for cell in cells] + [""]
        named = dict(zip(plain, cells, strict=False))
        try:
            concept = Concept(
                id=clean_id(cells[id_column]),
                names={tag: cells[column] for tag, column in name_columns.items() if cells[column]},
                notation=named.get("notation", ""),
                broader=_parents(named.get("broader") or named.get("parent", "")),
            )
        except InputError as error:
            raise InputError(f"{source.at(line)}: {error}") from None
        first_line, first = seen.setdefault(concept.id, (line, concept))
        if first != concept:
            raise InputError(
                f'{source.at(line)}: "{concept.id}" is already on line {first_line}. Remove one.'
            )
        limits.CATEGORIES.check(len(seen), source.at(line))
        yield concept


def _headerless(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """Rows of id, name and notation. A title or an unknown header must not pass for a concept."""
    top = list(islice(rows, HEADER_SEARCH))
    has_uris = any(are_uris(cell) for row in top for cell in row.cells)
    for row in chain(top, rows):
        is_misfit = has_uris and row is top[0] and not are_uris(row.cells[0])
        if is_misfit or not "".join(row.cells[1:2]).strip():
            raise InputError(
                f"{source.at(row.line)}: a concept is {'a URI' if has_uris else 'an id'}, a tab "
                f"and a name, but this line holds {listed(filter(None, row.cells))}. Correct it, "
                'or add a header with the columns "id" and "name".'
            )
        yield row


def _is_header(cells: list[str]) -> bool:
    has_id = any(plain_name(cell) in _ID_COLUMNS for cell in cells)
    return has_id and any(map(_NAME_COLUMN.fullmatch, cells))


def _parents(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(clean_id, re.split(r"[;|]|(?<=>) ", cell))))
