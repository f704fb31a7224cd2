"""A whole file of records as documents: what shows only in several records, and tables' rows."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any

from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.fields import Columns, Fields, find_fields, missing, plain_name
from lucene_mles.readers.labels import LabelCells, flag, labels_of
from lucene_mles.readers.records import RecordReader
from lucene_mles.readers.review_sheets import Records, checked_rows
from lucene_mles.readers.sources import Source
from lucene_mles.readers.tables import Row, listed

log = logging.getLogger(__name__)

_SAMPLE = 1_000  # The records that show which columns hold only 0 and 1.
_MARKED = "(marked)"
_ROW_NUMBERS = ("", "unnamed:0", "index", "indexlevel0")  # As pandas saves them.


class Dataset:
    """Reads one file. `fields` tells how its first record was understood."""

    def __init__(
        self,
        source: Source,
        columns: Columns,
        need_labels: bool,
        is_known: Callable[[str], bool] = lambda label: False,
    ) -> None:
        self.fields: Fields | None = None
        self._source, self._columns, self._need_labels = source, columns, need_labels
        self._reader = RecordReader(columns, need_labels)
        self._reader.labels_of = self._labels_of
        self._split: Callable[[Any, str | None], list[str]] = labels_of
        self._cells = LabelCells(columns.label_separator, need_labels, is_known)

    def of_records(self, records: Records, where: str = "") -> Iterator[Document]:
        if self._need_labels:
            records = self._with_marks(self._accepted(checked_rows(records, self._source.name)))
        for origin, record in islice(records, 1):
            document = self._reader.document(record, origin)
            self.fields = self.fields or self._reader.fields(self._reader.names)
            if where:  # A table's header, which names all that there will be.
                self._reader.check_complete(where)
            yield document
        read = self._reader.document
        for origin, record in records:
            yield read(record, origin)
        self._reader.check_complete(where or self._source.name)

    def of_table(self, header: Row, rows: Iterator[Row]) -> Iterator[Document]:
        where, names = self._source.at(header.line), tuple(header.cells)
        try:
            fields = self._reader.fields(names)
            if self._columns.title and not fields.title:
                raise missing(self._columns.title, "title", "`Columns(title=...)`", names)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        self._split = lambda value, separator: self._cells.split(value)
        # Names match without their spaces, so that namesakes can be kept apart by some.
        repeats = {name: count() for name in names}
        keys = [name + " " * next(repeats[name]) for name in names]
        cleaned = ((line, (c.replace("\r\n", "\n").strip() for c in cells)) for line, cells in rows)
        at = self._source.at
        records = ((at(line), dict(zip(keys, cells, strict=True))) for line, cells in cleaned)
        return self.of_records(records, where)

    def _labels_of(self, value: Any, separator: str | None = None) -> list[str]:
        """A string that only looks like a list does not keep a text from being classified."""
        try:
            return self._split(value, separator)
        except InputError:
            if self._need_labels or not isinstance(value, str):
                raise
            return [value]

    def _accepted(self, records: Records) -> Records:
        """Prodigy and Label Studio also export what an annotator turned down or passed over."""
        counts: Counter[str] = Counter()
        for where, record in records:
            if "answer" in record or "annotations" in record:
                answer, reviews = record.get("answer"), record.get("annotations")
                is_verdict = "answer" not in map(plain_name, (self._columns.labels or "").split())
                if is_verdict and answer == "reject" and "label" in record:
                    counts["Rejected by the annotator, and so examples of no category"] += 1
                    record = {**record, "label": []}
                elif (is_verdict and answer in ("reject", "ignore")) or _is_passed(record, reviews):
                    counts["Passed over by the annotator, and so skipped"] += 1
                    continue
            yield where, record
        for outcome, number in counts.items():
            log.warning("%s: %s: %s.", self._source.name, outcome, f"{number:,} of the records")

    def _with_marks(self, records: Records) -> Records:
        """Where columns of 0 and 1 are the labels, each record gets the names of those it marks."""
        top = list(islice(records, 1))
        try:
            first = self._reader.with_paths(top[0][1])
            fields = find_fields(tuple(first), self._columns, True)
        except (InputError, IndexError):  # Reading the record will say what is wrong with it.
            return chain(top, records)
        if len(fields.labels) == 1 or (self._columns.labels and not fields.labels):
            return chain(top, records)
        top += islice(records, _SAMPLE)
        used = (*fields.text_names, fields.id, *(path.split(".")[0] for path in fields.text_names))
        rest = [name for name in first if name not in used and plain_name(name) not in _ROW_NUMBERS]
        candidates = list(fields.labels or rest)
        marks = [name for name in candidates if _holds_marks([row.get(name) for _, row in top])]
        unmarked = sorted(set(candidates).difference(marks))
        others = [name for name in unmarked if any(row.get(name) for _, row in top)]
        is_labelled_later = not fields.labels and any(row.keys() - first.keys() for _, row in top)
        if len(marks) < 2 or is_labelled_later:
            return chain(top, records)
        if others:
            is_run = marks == candidates[candidates.index(marks[0]) :][: len(marks)]
            choice = f"{marks[0]}..{marks[-1]}" if is_run else ",".join(marks)
            raise InputError(
                f"{top[0][0]}: {listed(marks)} hold only 0 and 1, unlike {listed(others)}. If each "
                f"is a category, give `Columns(labels={choice!r})`; or else name another column."
            )
        self.fields = fields._replace(labels=tuple(candidates))
        self._reader = RecordReader(replace(self._columns, labels=_MARKED), True)
        self._reader.labels_of = lambda value, separator=None: value
        return (_marked(where, row, candidates) for where, row in chain(top, records))


def _is_passed(record: dict[str, Any], reviews: object) -> bool:
    is_task = "data" in record and isinstance(reviews, list)
    return is_task and all(
        isinstance(each, dict) and each.get("was_cancelled") for each in record["annotations"]
    )


def _holds_marks(values: list[Any]) -> bool:
    """A stray "#N/A", or -1 for "not judged", is to be refused as a mark, not read as an id."""
    filled = [str(value) for value in values if value not in (None, "")]
    others = [value for value in filled if flag(value) is None and value != "-1"]
    return 2 * len(others) < len(filled) and not any(map(str.isdecimal, others))


def _marked(where: str, record: dict[str, Any], names: list[str]) -> tuple[str, dict[str, Any]]:
    marks = {name: flag(record.get(name)) for name in names}
    for name in (name for name, mark in marks.items() if mark is None):
        raise InputError(
            f'{where}: "{name}" holds {str(record[name])[:40]!r}, and 0 or 1 in other rows. '
            "Correct it, or remove the row."
        )
    return where, {**record, _MARKED: [name for name, mark in marks.items() if mark]}
