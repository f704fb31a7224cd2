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
from openpyxl.utils.escape import unescape

from lucene_mles import limits
from lucene_mles.errors import InputError, MlesError
from lucene_mles.readers.sources import Source

_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
# What XML cannot carry is spelled _x000D_ in a workbook, so a literal "_x" needs the same.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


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
    sheet.reset_dimensions()  # Some programs declare a smaller range than they fill.
    with _explained(source):
        for number, row in enumerate(islice(sheet.iter_rows(), _MOST_ROWS), 1):
            yield number, [_shown(cell) for cell in row]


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
