"""Excel workbooks, as rows of the text that their cells show."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.cell import coordinate_to_tuple
from openpyxl.utils.escape import unescape

from lucene_mles.core import limits
from lucene_mles.errors import InputError, MlesError
from lucene_mles.readers.sources import Source

_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
# What XML cannot carry is spelled _x000D_ in a workbook, so a literal "_x" needs the same.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_sheets(source: Source) -> dict[str, Iterator[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet, by the sheet's name."""
    content = io.BytesIO(source.read_bytes(limits.LINE))
    with _explained(source):
        # Each part is one line of XML, and zipfile never unpacks more than the declared size.
        unpacked = sum(part.file_size for part in zipfile.ZipFile(content).infolist())
        limits.LINE.check(unpacked, f"{source.name}, unpacked")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            book = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _rows(sheet, source) for sheet in visible}


def workbook_bytes(rows: Iterable[Sequence[object]], name: str) -> bytes:
    """A workbook of one sheet, in which a string is never a formula."""
    book = openpyxl.Workbook()
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            cell = book.active.cell(number, column)
            if not isinstance(value, str):
                cell.value = value
                continue
            text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
            if len(text) > _LONGEST_CELL:
                raise InputError(
                    f"{name}, line {number}: an xlsx cell holds at most {_LONGEST_CELL:,} "
                    "characters. Write a .csv file instead."
                )
            cell.value = text
            cell.data_type, cell.number_format = "s", "@"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _rows(sheet: Any, source: Source) -> Iterator[tuple[int, list[str]]]:
    """A cell that is merged down over several rows belongs to each of them."""
    sheet.reset_dimensions()  # Some programs declare a smaller range than they fill.
    with _explained(source):
        merges = _scan(sheet, source)
        carried: dict[int, tuple[str, int]] = {}
        for number, row in enumerate(islice(sheet.iter_rows(), _MOST_ROWS), 1):
            cells = [_shown(cell) for cell in row]
            for column, last_row in merges.get(number, ()):
                carried[column] = "".join(cells[column : column + 1]), last_row
            for column, (text, last_row) in carried.items() if any(cells) else ():
                if number <= last_row:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            yield number, cells


def _scan(sheet: Any, source: Source) -> dict[int, list[tuple[int, int]]]:
    """What openpyxl's streaming reader would silently show as empty cells.

    Refuses formulas that have no value, and returns merged cells: (column, last row) by first row.
    """
    with sheet._get_source() as part:
        xml = part.read()
    if formula := _UNCALCULATED.search(xml):
        raise InputError(
            f'{source.name}, sheet "{sheet.title}", cell {formula[1].decode()}: this formula has '
            "never been calculated. Open the workbook in a spreadsheet and save it."
        )
    merges: dict[int, list[tuple[int, int]]] = {}
    for corner, last_row in _MERGED.findall(xml):
        row, column = coordinate_to_tuple(corner.decode())
        merges.setdefault(row, []).append((column - 1, int(last_row)))
    return merges


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return unescape(value)
        case bool():
            return str(value).upper()
        case int() | float() if value % 1 == 0:
            zeros = cell.number_format  # "00000000" shows the number 1000000 as 01000000.
            return str(int(value)).zfill(0 if zeros.strip("0") else len(zeros))
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except MlesError:
        raise
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML layers raise.
        raise InputError(
            f"{source.at(1)}: this is a damaged workbook, or a ZIP archive of another kind. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from error
