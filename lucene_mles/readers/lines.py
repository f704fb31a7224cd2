"""Corpora with one document per line: plain text, fastText's and Annif's TSV."""

import re
from collections.abc import Iterable, Iterator

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.labels import are_uris, split_uris
from lucene_mles.readers.records import make_document
from lucene_mles.readers.sources import Source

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
            f"{source.name}: no line has a label. Start lines with __label__NAME, use a table "
            "(`Columns(labels=...)` names its labels), or name the format with `format=...`."
        )


def annif_documents(
    source: Source, rows: Iterable[tuple[int, list[str]]], only_uris: bool
) -> Iterator[Document]:
    """URIs are what tells this format from a table with an unknown header, unless the user has."""
    for number, (text, *cells) in rows:
        where, subjects = source.at(number), " ".join(cells).strip()
        if not cells:
            raise InputError(f"{where}: no tab. Each line is a text, a tab, and subject URIs.")
        if only_uris and subjects and not are_uris(subjects):
            raise InputError(
                f'{where}: "{subjects[:60]}" is not a list of URIs, as on other lines. Name the '
                "text of a header with `Columns(text=...)`, or accept any labels with "
                "`format='annif-tsv'`."
            )
        yield make_document("", text.strip(), split_uris(subjects), where)
