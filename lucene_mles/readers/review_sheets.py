"""Sheets whose labels a model filled in. A row is an example only once a person has checked it."""

import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from lucene_mles.errors import InputError
from lucene_mles.readers.fields import plain_name
from lucene_mles.readers.labels import flag

log = logging.getLogger(__name__)

CHECKED, LABELS, GUESS = "checked (x)", "labels", "model's guess"
_TICKS = dict.fromkeys(("y", "ok", "done", "✓", "✔", "✅", "☑"), True) | {"n": False}

Records = Iterator[tuple[str, dict[str, Any]]]  # Each with its origin.


def label_cell(labels: Sequence[str]) -> str:
    """As `LabelCells` will split it."""
    is_plain = not any(";" in label or "\n" in label or label[-1] in ")]}" for label in labels)
    return (
        "; ".join(labels) if is_plain or not labels[1:] else json.dumps(labels, ensure_ascii=False)
    )


def checked_rows(records: Records, name: str) -> Records:
    """Of such a sheet, the rows that are ticked or have other labels typed in; else all."""
    skipped, names = 0, None
    for where, record in records:
        if record.keys() != names:
            names, columns = record.keys(), {plain_name(each): each for each in record}
            tick, labels, guess = (
                columns.get(plain_name(each), each) for each in (CHECKED, LABELS, GUESS)
            )
            is_sheet = tick in record or guess in record
        if is_sheet and not _is_checked(where, *map(record.get, (tick, labels, guess))):
            skipped += 1
        else:
            yield where, record
    if skipped:
        message = (
            '%s: skipped %s that nobody checked. Put an x under "%s" where the labels are right.'
        )
        log.warning(message, name, f"{skipped:,} row{'s' * (skipped > 1)}", CHECKED)


def _is_checked(where: str, tick: object, labels: object, guess: object) -> bool:
    mark = str("" if tick is None else tick).strip().lower().rstrip("\ufe0f")
    if (is_ticked := _TICKS.get(mark, flag(mark))) is None:
        raise InputError(
            f'{where}: "{CHECKED}" holds "{mark[:40]}". Put an x there if the labels are right, '
            "or leave it empty."
        )
    is_edited = bool(labels) and guess is not None and labels != guess
    return is_ticked or (is_edited and not mark)
