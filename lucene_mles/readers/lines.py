"""Corpora with one document per line: plain text, fastText's and Annif's TSV."""

import logging
import re
from collections.abc import Iterable, Iterator

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.labels import are_uris, split_uris
from lucene_mles.readers.records import make_document
from lucene_mles.readers.sources import Source

log = logging.getLogger(__name__)

BY_NUMBER = (
    "If the file has no header, give the columns' numbers, such as `Columns(text='1')` and "
    "`Columns(labels='2')`."
)

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def plain_documents(source: Source) -> Iterator[Document]:
    for number, line in source.lines():
        if text := line.strip():
            yield make_document("", text, (), source.at(number))


def fasttext_documents(source: Source, need_labels: bool) -> Iterator[Document]:
    """Labels may stand anywhere in a line, as fastText allows. A line may have none."""
    saw_labels = False
    for number, line in source.lines():
        if "__label__" in line:
            parts = _FASTTEXT_LABEL.split(line.lstrip("\ufeff"))
            saw_labels |= len(parts) > 1
            yield make_document("", "".join(parts[::2]).strip(), parts[1::2], source.at(number))
        elif text := line.strip():
            yield make_document("", text, (), source.at(number))
    if need_labels and not saw_labels:
        raise InputError(
            f"{source.at(1)}: this is not a labelled corpus in a format that is read: JSON Lines, "
            "JSON, CSV, TSV, xlsx, Parquet, Annif's TSV, or fastText's, since no line has a label "
            "such as __label__NAME. If it is a table, name its columns with `Columns(text=...)` "
            "and `Columns(labels=...)`."
        )


def annif_documents(
    source: Source, rows: Iterable[tuple[int, list[str]]], only_uris: bool
) -> Iterator[Document]:
    """URIs are what tells this format from a table with an unknown header, unless the user has.

    Lines without a tab are skipped, as Annif skips them.
    """
    count, skipped, first_skipped = 0, 0, 0
    for number, (text, *cells) in rows:
        if not cells:
            skipped, first_skipped = skipped + 1, first_skipped or number
            continue
        cells = [cell for cell in cells if cell.strip()]
        where, subjects, count = source.at(number), " ".join(cells), count + 1
        if cells[1:] and not are_uris(subjects):
            advice = "Put a space for the tab in the text." if are_uris(cells[-1]) else BY_NUMBER
            raise InputError(f"{where}: more cells than a text and its labels. {advice}")
        if only_uris and subjects and not are_uris(subjects):
            raise InputError(
                f'{where}: "{subjects[:60]}" is not a list of URIs, as on other lines. Correct it, '
                "or, if it is a header, give its names with `Columns(text=...)` and "
                "`Columns(labels=...)`."
            )
        yield make_document("", text.strip(), split_uris(subjects), where)
    if skipped and not count:
        raise InputError(f"{source.at(first_skipped)}: no tab. A line is a text, a tab and labels.")
    if skipped:
        lines = "1 line" if skipped == 1 else f"{skipped:,} lines"
        log.warning("%s: no tab. Skipped %s without one.", source.at(first_skipped), lines)
