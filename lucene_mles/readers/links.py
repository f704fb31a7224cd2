"""Links between documents: a table of source and target ids."""

from collections.abc import Iterator

from lucene_mles.core.documents import clean_id
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import plain_name
from lucene_mles.readers.sources import Location, open_source
from lucene_mles.readers.tables import listed, open_table

_SOURCES = {"source", "src", "from", "citing", "fromnode"}
_TARGETS = {"target", "dst", "dest", "destination", "to", "cited", "tonode"}


def read_links(path: Location, encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """(source id, target id) from the columns so named, or else from the first two."""
    with open_source(path, encoding) as source:
        header, rows = open_table(source, lambda cells: bool(_ends(cells)), comments=True)
        columns = _ends(header.cells) if header else [0, 1]
        for line, cells in rows:
            try:
                ids = [clean_id(cells[column]) for column in columns if column < len(cells)]
            except InputError as error:
                raise InputError(f"{source.at(line)}: {error}") from None
            if len(ids) < 2 or not all(ids):
                raise InputError(
                    f"{source.at(line)}: a link is a source id and a target id with a tab or a "
                    f"comma between them, but this line holds {listed(filter(None, cells))}."
                )
            yield ids[0], ids[1]


def _ends(cells: list[str]) -> list[int]:
    """The positions of the source and the target column; empty if this is not a header."""
    names = [plain_name(cell).removesuffix("id") for cell in cells]
    sources = [column for column, name in enumerate(names) if name in _SOURCES]
    targets = [column for column, name in enumerate(names) if name in _TARGETS]
    return [sources[0], targets[0]] if sources and targets else []
