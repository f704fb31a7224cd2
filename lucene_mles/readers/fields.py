"""Which columns or fields of a record hold a document's text, title, id and labels."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Sequence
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
_TOOL_LABELS = ("cats", "accept")  # spaCy's and Prodigy's. They count only where no other does.
_TAGS = ("category", "category_scores", "category_model", "category_review")  # From tagging.


@dataclass(frozen=True, slots=True)
class Columns:
    """The names of columns or fields, where the usual ones are absent.

    One `text` is the contents. Several become `Document.fields`, under the names given here.
    `fields` are further texts, read where a record has them: those that a model was trained on.
    `labels` may list several columns, as "a,b" or "first..last". `merge_labels` makes one category
    of labels that differ only in case, and `accept_labels` turns the check of labels off.
    """

    text: str | Sequence[str] | None = None
    labels: str | None = None
    id: str | None = None
    title: str | None = None
    label_separator: str | None = None
    fields: Sequence[str] = ()
    merge_labels: bool = False
    accept_labels: bool = False

    def __post_init__(self) -> None:
        texts = _names(self.text)
        object.__setattr__(self, "text", texts if texts[1:] else "".join(texts) or None)
        object.__setattr__(self, "fields", _names(self.fields))

    @property
    def texts(self) -> tuple[str, ...]:
        """`text`, always as a tuple."""
        return _names(self.text)

    @property
    def text_names(self) -> tuple[str, ...]:
        """Every name given here that holds text: the title, the texts and the fields."""
        return _names([self.title or "", *self.texts, *self.fields])


class Fields(NamedTuple):
    """Names as one record spells them; None where it has no such field."""

    text: str | None
    title: str | None
    id: str | None
    labels: tuple[str, ...]
    named: tuple[tuple[str, str], ...] = ()  # For `Document.fields`: its name, the record's.

    @property
    def text_names(self) -> tuple[str, ...]:
        """Every name of the record that holds text."""
        return _names([self.title or "", *(name for _, name in self.named), self.text or ""])


def plain_name(name: str) -> str:
    """A column's name without case, spaces or punctuation: "Document ID" is "document_id"."""
    return re.sub(r"[\s_\-*\ufeff]", "", unicodedata.normalize("NFC", name)).casefold()


def is_corpus_header(cells: Sequence[str], columns: Columns) -> bool:
    """Generous, so that a header that lacks a column is reported as such, with its names."""
    texts = set(map(plain_name, (*(columns.texts or _TEXT), *columns.fields)))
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
    named = _texts(names, columns)
    text, title = named.pop("contents", None), named.pop("title", None)
    if not text and not columns.text:
        text = _one(names, None, _TEXT, "`Columns(text=...)`", (columns.title, *named.values()))
    taken = (text, *named.values())
    title = title or _one(names, columns.title, _TITLE, "`Columns(title=...)`", taken)
    id = _one(names, columns.id, _ID, "`Columns(id=...)`", ())
    others = [name for name in names if name not in (*taken, title, id)]
    labels = _labels(names if columns.labels else others, columns.labels, need_labels)
    # A title may be all there is, but beside an unknown column it is more likely not the text.
    is_only_a_title = title and not columns.text and set(others) <= {"", *labels, *_TAGS}
    fields = Fields(text, title, id, labels, tuple(named.items()))
    is_lacking = len(absent_texts(columns, names)) == len(columns.texts)
    if is_lacking if columns.text else not (text or named or is_only_a_title):
        raise missing(next(iter(columns.texts), None), "text", "`Columns(text=...)`", names)
    if id is None and columns.id:
        raise missing(columns.id, "id", "`Columns(id=...)`", names)
    return fields


def absent_texts(columns: Columns, names: Iterable[str]) -> list[str]:
    """The chosen texts that are not among these names."""
    present = set(map(plain_name, names))
    return [text for text in columns.texts if plain_name(text) not in present]


def require_texts(columns: Columns, names: Sequence[str]) -> None:
    """Refuse a chosen text that is not among all the names of a file, table or index."""
    for text in absent_texts(columns, names):
        raise missing(text, "text", "`Columns(text=...)`", names)


def missing(chosen: str | None, role: str, option: str, names: Collection[str]) -> InputError:
    """The error for a column that is not there, without the file and line."""
    hint = did_you_mean(chosen, names) if chosen else ""
    return InputError(
        f'no column or field "{chosen or role}" among {listed(filter(None, names))}.{hint} '
        f"Name the one that holds the {role} with {option}."
    )


def _names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [names] if isinstance(names, str) else names or ())))


def _texts(names: Sequence[str], columns: Columns) -> dict[str, str]:
    """The record's names for the chosen texts, by the part of a document that each becomes."""
    parts = {plain_name(name): name for name in (*columns.texts, *columns.fields)}
    if len(columns.texts) == 1 and plain_name(columns.texts[0]) not in map(
        plain_name, columns.fields
    ):
        parts[plain_name(columns.texts[0])] = "contents"
    found = {}
    for plain, part in parts.items():
        chosen = next(name for name in (*columns.texts, part) if plain_name(name) == plain)
        if name := _one(names, chosen, (), "`Columns(text=...)`", (columns.title,)):
            found[part.lower() if part.lower() in ("contents", "title") else part] = name
    return found


def _one(
    names: Sequence[str], chosen: str | None, usual: Sequence[str], option: str, taken: Container
) -> str | None:
    for wanted in [plain_name(chosen)] if chosen else usual:
        found = [name for name in names if plain_name(name) == wanted and name not in taken]
        found = [name for name in found if name == (chosen or wanted)] or found
        if len(found) > 1:
            raise InputError(f"{listed(found)} have one name. Rename all but one, or use {option}.")
        if found:
            return found[0]
    return None


def _labels(names: Sequence[str], chosen: str | None, need_labels: bool) -> tuple[str, ...]:
    """One field, or a numbered series such as "Label 1", "Label 2"."""
    if chosen:
        return _chosen_labels(names, chosen)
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
    found = found or [[name] for name in names if name in _TOOL_LABELS and need_labels]
    if len(found) > 1 and need_labels:
        raise InputError(
            f"any of {listed(group[0] for group in found)} could hold the labels. "
            "Choose with `Columns(labels=...)`."
        )
    return tuple(found[0]) if len(found) == 1 else ()


def _chosen_labels(names: Sequence[str], chosen: str) -> tuple[str, ...]:
    """The columns of this name; else those of a list of names and ranges, if all of them exist."""
    plain = [plain_name(name) for name in names]
    if (wanted := plain_name(chosen)) in plain:
        return tuple(name for name in names if plain_name(name) == wanted)
    found: list[str] = []
    for part in [wanted] if set(wanted.split("..")) <= set(plain) else wanted.split(","):
        ends = part.split("..")
        if not all(end and end in plain for end in ends):
            return ()
        places = [plain.index(end) for end in ends]
        found += names[min(places) : max(places) + 1]
    return tuple(found)


def _unnumbered(name: str) -> str:
    return name.rstrip("0123456789").removesuffix(".")
