"""Which columns or fields of a record hold a document's text, title, id and labels."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from lucene_mles.errors import InputError, did_you_mean
from lucene_mles.readers.tables import listed

# The usual names, as `plain_name` spells them. The first that a record has is used.
_TEXT = ("contents", "text", "content", "body", "abstract", "description", "query")
_TITLE = ("title", "headline")
_ID = ("id", "documentid", "docid", "docno", "qid")
_LABELS = ("labels", "label", "subjecturis", "subjects")
# These often mean something else, so they are used only if they leave no choice.
_OTHER_LABELS = ("categories", "category", "topics", "topic", "tags", "tag", "class", "subject")
_TAGS = ("category", "category_scores")  # What tagging adds to a record.


@dataclass(frozen=True, slots=True)
class Columns:
    """The names of columns or fields, where the usual ones are absent."""

    text: str | None = None
    labels: str | None = None
    id: str | None = None
    title: str | None = None
    label_separator: str | None = None


class Fields(NamedTuple):
    """Names as one record spells them; None where it has no such field."""

    text: str | None
    title: str | None
    id: str | None
    labels: tuple[str, ...]


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation: "Document ID" is "document_id"."""
    return re.sub(r"[\s_\-*\ufeff]", "", unicodedata.normalize("NFC", name)).casefold()


def is_corpus_header(cells: Sequence[str], columns: Columns) -> bool:
    """Generous, so that a header that lacks a column is reported as such, with its names."""
    texts = {plain_name(columns.text)} if columns.text else set(_TEXT)
    chosen = map(plain_name, filter(None, (columns.title, columns.id, columns.labels)))
    known = {*texts, *chosen, *_TEXT, *_TITLE, *_ID, *_LABELS, *_OTHER_LABELS}
    names = [plain_name(cell[:200]) for cell in cells if cell]
    count = sum(name in known or _unnumbered(name) in _LABELS for name in names)
    # In Annif's TSV, a book may be called "Content"; the URIs beside it show that it is data.
    names_text = not texts.isdisjoint(names) and not any("://" in name for name in names)
    return count > 1 or count == len(names) == 1 or names_text


@lru_cache(maxsize=256)
def find_fields(names: tuple[str, ...], columns: Columns, need_labels: bool) -> Fields:
    """Choose among a record's names. The caller adds the file and line to an error."""
    text = _one(names, columns.text, _TEXT, "`Columns(text=...)`", taken=columns.title)
    title = _one(names, columns.title, _TITLE, "`Columns(title=...)`", taken=text)
    id = _one(names, columns.id, _ID, "`Columns(id=...)`", taken=None)
    others = [name for name in names if name not in (text, title, id)]
    labels = _labels(names if columns.labels else others, columns.labels, need_labels)
    # A title may be all there is, but beside an unknown column it is more likely not the text.
    is_only_a_title = title and not columns.text and set(others) <= {"", *labels, *_TAGS}
    if text is None and not is_only_a_title:
        raise missing(columns.text, "text", "`Columns(text=...)`", names)
    if id is None and columns.id:
        raise missing(columns.id, "id", "`Columns(id=...)`", names)
    return Fields(text, title, id, labels)


def missing(chosen: str | None, role: str, option: str, names: Sequence[str]) -> InputError:
    """The error for a column that is not there, without the file and line."""
    hint = did_you_mean(chosen, names) if chosen else ""
    return InputError(
        f'no column or field "{chosen or role}" among {listed(filter(None, names))}.{hint} '
        f"Name the one that holds the {role} with {option}."
    )


def _one(
    names: Sequence[str], chosen: str | None, usual: Sequence[str], option: str, taken: str | None
) -> str | None:
    for wanted in [plain_name(chosen)] if chosen else usual:
        found = [name for name in names if plain_name(name) == wanted and name != taken]
        found = [name for name in found if name == (chosen or wanted)] or found
        if len(found) > 1:
            raise InputError(f"{listed(found)} have one name. Rename all but one, or use {option}.")
        if found:
            return found[0]
    return None


def _labels(names: Sequence[str], chosen: str | None, need_labels: bool) -> tuple[str, ...]:
    """One field, or a numbered series such as "Label 1", "Label 2"."""
    if chosen:
        return tuple(name for name in names if plain_name(name) == plain_name(chosen))
    series: dict[str, list[str]] = {}
    for name in names:
        series.setdefault(_unnumbered(plain_name(name)), []).append(name)
    for usual in _LABELS:
        if usual in series:
            return tuple(series[usual])
    if "categoryscores" in series:  # Tagged by a model: predictions never become labels.
        series.pop("category", None)
        series.pop("categories", None)
    found = [series[other] for other in _OTHER_LABELS if other in series]
    if len(found) > 1 and need_labels:
        raise InputError(
            f"any of {listed(group[0] for group in found)} could hold the labels. "
            "Choose with `Columns(labels=...)`."
        )
    return tuple(found[0]) if len(found) == 1 else ()


def _unnumbered(name: str) -> str:
    return name.rstrip("0123456789").removesuffix(".")
