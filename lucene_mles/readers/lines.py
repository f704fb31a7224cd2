"""Corpora with one document per line: plain text, fastText's and Annif's TSV."""

import re
from collections.abc import Iterable, Iterator

from lucene_mles.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.labels import split_uris
from lucene_mles.readers.records import make_document
from lucene_mles.readers.sources import Source

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def plain_documents(source: Source) -> Iterator[Document]:
    for number, line in source.lines():
        if text := line.strip():
            yield make_document("", text, (), source.at(number))


def fasttext_documents(source: Source, need_labels: bool) -> Iterator[Document]:
    """Labels may stand anywhere in a line, as fastText allows. A line may have none."""
    saw_labels = False
    for document in plain_documents(source):
        parts = FASTTEXT_LABEL.split(document.contents.lstrip("\ufeff"))
        saw_labels |= len(parts) > 1
        yield make_document("", "".join(parts[::2]).strip(), parts[1::2], document.origin)
    if need_labels and not saw_labels:
        raise InputError(
            f"{source.name}: no line has a label. Start lines with __label__NAME, use a table "
            "(--label-column names its labels), or name the format with --format."
        )


def annif_documents(source: Source, rows: Iterable[tuple[int, list[str]]]) -> Iterator[Document]:
    for number, (text, *subjects) in rows:
        if not subjects:
            raise InputError(
                f"{source.at(number)}: no tab. Each line is a text, a tab, and subject URIs."
            )
        yield make_document("", text.strip(), split_uris(" ".join(subjects)), source.at(number))
