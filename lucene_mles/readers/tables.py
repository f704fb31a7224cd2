"""CSV, TSV and xlsx tables as spreadsheets save them."""

import csv
import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from lucene_mles.core import limits
from lucene_mles.errors import InputError
from lucene_mles.readers.sources import Location, Source, suffix_of

HeaderTest = Callable[[list[str]], bool]
Lines = Iterator[tuple[int, str]]

HEADER_SEARCH = 30  # The header is among this many lines that are not blank.

DELIMITERS = "\t;|,"  # Names hold the later ones more often.
_ONE_COLUMN = "\udc81"  # A delimiter that decoded text cannot hold.
_SEP_LINE = re.compile(r'"?sep=([\t,;|:])"?[,;\t]*\s*', re.IGNORECASE)
# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe precedes it.
_FORMULA = re.compile(r"'*[=+\-@\s]")
# Programs that join cells with tabs quote nothing: `"No," she said` is then a whole cell.
# Where no header suggests a spreadsheet, so is a cell whose quote is still open at the next tab.
_INSIDE = r'(?:[^"]|"")*+'
_TO_ODD_CELL = rf'(?:(?:"{_INSIDE}"|[^"\t][^\t]*+|)\t)*+"'
_STRAY_QUOTE = re.compile(rf'{_TO_ODD_CELL}{_INSIDE}"[^\t\r\n]')
_STRAY_OR_OPEN_QUOTE = re.compile(rf"{_STRAY_QUOTE.pattern}|{_TO_ODD_CELL}(?=.*\t){_INSIDE}$")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """With a header, the rows below it, each just as wide. Without, all rows as they are."""

    header: Row | None
    rows: Iterator[Row]


def write_table(path: Location, rows: Iterable[Sequence[object]]) -> None:
    content = table_bytes(path, rows)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def table_bytes(path: Location, rows: Iterable[Sequence[object]]) -> bytes:
    """As xlsx, TSV or else CSV, by suffix, such that no string is taken for a formula."""
    suffix = suffix_of(path)
    if suffix == ".xlsx":
        from lucene_mles.readers.workbooks import workbook_bytes

        content = workbook_bytes(rows, str(path))
    else:
        text = io.StringIO()
        writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerows([_escaped(cell) for cell in row] for row in rows)
        content = text.getvalue().encode("utf-8-sig", errors="replace")
    return gzip.compress(content) if str(path).endswith(".gz") else content


def open_table(
    source: Source, is_header: HeaderTest, comments: bool = False, delimiters: str = DELIMITERS
) -> Table:
    """Find the header, if there is one. With `comments`, rows that start with # are dropped."""
    if source.is_workbook:
        return _workbook_table(source, is_header, comments)
    lines = source.lines()
    if declared := _SEP_LINE.fullmatch(source.opening):
        next(lines)
        delimiters = declared[1]
    top: list[tuple[int, str]] = []
    shared = list(delimiters)  # Those that part every row so far; or a tab, once it parts any.

    def candidates() -> Iterator[tuple[Row, str]]:
        for number, line in lines:
            top.append((number, line))
            if line.strip(DELIMITERS + " \r\n") and not (comments and line.startswith("#")):
                splits = {mark: _split(line, mark) for mark in delimiters}
                bare = re.sub(r'"[^"]*"', "x", line.strip())
                parting = [mark for mark in shared if mark in bare] or shared
                shared[:] = ["\t"] if "\t" in bare else parting
                marks = sorted(delimiters, key=lambda mark: -len(splits[mark]))
                mark = next((mark for mark in marks if is_header(splits[mark])), marks[0])
                yield Row(number, splits[mark]), mark

    header, delimiter = _find_header(candidates(), is_header)
    if header is None:
        rows = _parse(source, chain(top, lines), shared[0], comments, _STRAY_OR_OPEN_QUOTE)
        return _table(source, None, rows)
    if len(header.cells) == 1:
        delimiter = _ONE_COLUMN
    rest = chain([line for line in top if line[0] >= header.line], lines)
    rows = _parse(source, rest, delimiter, comments, _STRAY_QUOTE)
    header = _trimmed(next(rows))  # Parsed again, since a name may be wrapped over lines.
    return _table(source, header, _delimited(source, rows, delimiter))


def listed(names: Iterable[object]) -> str:
    """Names, shortened, for a message."""
    return ", ".join(f'"{str(name)[:40]}"' for name in islice(names, 20)) or "nothing"


def stands_out(ids: Sequence[str]) -> bool:
    """Whether the first of a column's ids is so unlike all the others as to be a header."""
    first, *others = ids[:HEADER_SEARCH] or [""]
    is_code = re.compile(r"\d|://").search
    if len(others) < 2 or is_code(first):
        return False
    tests = (is_code, str.islower, str.isupper) if first.istitle() else (is_code,)
    return any(all(map(test, others)) for test in tests)


def _find_header(
    candidates: Iterable[tuple[Row, str]], is_header: HeaderTest
) -> tuple[Row | None, str]:
    """A row of one cell may be a title, so it is the header only if no wider one follows."""
    narrow: tuple[Row | None, str] = None, ""
    for row, delimiter in islice(candidates, HEADER_SEARCH):
        if is_header(row.cells):
            if sum(map(bool, row.cells)) > 1:
                return row, delimiter
            if narrow[0] is None:
                narrow = row, delimiter
    return narrow


def _split(line: str, delimiter: str) -> list[str]:
    """The trimmed cells at the start of a line that may be a header, a title or data."""
    cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _parse(
    source: Source, lines: Lines, delimiter: str, comments: bool, unquoted: re.Pattern[str]
) -> Iterator[Row]:
    is_tsv = delimiter == "\t"
    csv.field_size_limit(max(csv.field_size_limit(), min(limits.LINE.value, 2**31 - 1)))
    for number, line in lines:
        if comments and line.startswith("#"):
            continue
        reader = csv.reader(
            _continued(source, chain([(number, line)], lines)),
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if is_tsv and unquoted.match(line) else csv.QUOTE_MINIMAL,
            skipinitialspace=not is_tsv,
            strict=True,
        )
        try:
            cells = next(reader)
        except csv.Error:
            raise InputError(
                f"{source.at(number)}: a quote that opens a cell is not closed at the cell's end. "
                'Close it, and double each quote inside the cell ("").'
            ) from None
        yield Row(number, [_unescaped(cell) for cell in cells])


def _continued(source: Source, lines: Lines) -> Iterator[str]:
    """The lines of a row with line breaks in its cells, which count as one against the limit."""
    start, line = next(lines)
    size = len(line)
    yield line
    for _, line in lines:
        size += len(line)
        limits.LINE.check(size, f"{source.at(start)} (is a quote left open?)")
        yield line


def _delimited(source: Source, rows: Iterator[Row], delimiter: str) -> Iterator[Row]:
    """Editors trim empty cells off the end of a line, but one cell alone is a broken row."""
    for row in rows:
        if len(row.cells) == 1 and row.cells[0].strip() and delimiter != _ONE_COLUMN:
            name = "tab" if delimiter == "\t" else f'"{delimiter}"'
            raise InputError(
                f"{source.at(row.line)}: no {name} between cells in {listed(row.cells)}. Add it, "
                "remove the line, or put quotes round a cell that holds a line break."
            )
        yield row


def _trimmed(row: Row) -> Row:
    return Row(row.line, [cell.strip() for cell in row.cells])


def _workbook_table(source: Source, is_header: HeaderTest, comments: bool) -> Table:
    from lucene_mles.readers.workbooks import read_sheets

    tables = {}
    for title, sheet in read_sheets(source).items():
        rows = (
            Row(number, cells)
            for number, cells in sheet
            if any(cells) and not (comments and cells[0].startswith("#"))
        )
        if top := list(islice(rows, HEADER_SEARCH)):
            header, _ = _find_header(((_trimmed(row), "") for row in top), is_header)
            below = [row for row in top if header is None or row.line > header.line]
            tables[title] = _table(source, header, chain(below, rows))
    titles = [title for title, table in tables.items() if table.header] or list(tables)
    if len(titles) > 1:
        raise InputError(
            f"{source.name}: any of the sheets {listed(titles)} could be the table. "
            "Save it as a file of its own, or hide the other sheets."
        )
    return tables[titles[0]] if titles else Table(None, iter(()))


def _table(source: Source, header: Row | None, rows: Iterator[Row]) -> Table:
    filled = (row for row in rows if any(map(str.strip, row.cells)))
    return Table(header, aligned(source, header.cells, filled) if header else filled)


def aligned(source: Source, names: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    width = len(names)
    for line, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{source.at(line)}: {len(cells)} cells, but the header has {width}. Name every "
                "column, and put quotes round a cell that holds the delimiter."
            )
        cells = cells[:width] + [""] * (width - len(cells))
        if width == 1 or [cell.strip("\ufeff ") for cell in cells] != names:  # Files joined by cat.
            yield Row(line, cells)


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
