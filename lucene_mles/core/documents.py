"""The document, and the spelling of ids."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from lucene_mles.errors import InputError

LONGEST_ID = 2_000  # Characters. An id is a Lucene term, which holds 32,766 bytes.
RESERVED_FIELDS = ("title", "contents", "exact", "list")  # Rules have their own use for these.
EXCERPT = 160
BATCH_SIZE = 1024
BATCH_CHARACTERS = 2_000_000

_BRACKETED_URI = re.compile(r"<(?:(?=.*://)[^<]*|[A-Za-z][\w+.-]*:[^<>\s]+)>")

Item = TypeVar("Item")


def well_formed(text: str) -> str:
    """Compose accents, and replace lone surrogates, which neither UTF-8 nor JNI can carry."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def clean_id(name: str | int) -> str:
    """The one spelling of a document's or category's id: trimmed, composed, no <> round a URI."""
    if type(name) is not str:  # This runs for every label of a corpus, so the usual case is short.
        if not isinstance(name, str | int):
            raise InputError(f"An id or label is a string, not {name!r}.")
        name = str(name)
    name = (name if name.isascii() else well_formed(name)).strip()
    if len(name) > LONGEST_ID:
        raise InputError(f'The id or label "{name[:40]}..." is over {LONGEST_ID:,} characters.')
    return name[1:-1].strip() if "<" in name and _BRACKETED_URI.fullmatch(name) else name


def field_name(name: str) -> str:
    """A field as rules spell it: the column "Product Name" is `product_name:`."""
    return "_".join(re.findall(r"[^\W_]+", well_formed(name).casefold()))


@dataclass(slots=True)
class Document:
    """Named texts, with their categories. `origin` ("news.csv, line 7") is for error messages.

    `fields` are texts beside the title and the contents, such as a brand. A `title` of None is not
    known, and a short first line of the contents stands in for it; "" is known to be none.
    """

    id: str
    contents: str = ""
    labels: Sequence[str] = ()
    title: str | None = None
    origin: str = field(default="", compare=False, repr=False)
    fields: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.id = clean_id(self.id)
        if not isinstance(self.contents, str) or not isinstance(self.title, str | None):
            raise InputError(f"{self.where}: the contents and the title must be strings.")
        labels = [self.labels] if isinstance(self.labels, str) else self.labels
        self.labels = [label for label in dict.fromkeys(map(clean_id, labels)) if label]
        if self.fields:
            for name, value in self.fields.items():
                if not isinstance(name, str) or not isinstance(value, str):
                    raise InputError(f"{self.where}: the field {name!r} must be a string.")
                if field_name(name) in ("", *RESERVED_FIELDS):
                    raise InputError(f'{self.where}: "{name}" cannot name one of the `fields`.')
            self.title = self.title or ""

    @property
    def text(self) -> str:
        """The title, the fields and the contents, a line each. Explanations' spans are in this."""
        if not self.title and not self.fields:
            return self.contents
        return "\n".join(filter(None, (self.title, *self.fields.values(), self.contents)))

    @property
    def spans(self) -> dict[str, tuple[int, int]]:
        """Where each part that has any text lies in `text`, by its own name."""
        spans, start = {}, 0
        for name, part in {"title": self.title, **self.fields, "contents": self.contents}.items():
            if part:
                spans[name], start = (start, start + len(part)), start + len(part) + 1
        return spans

    @property
    def hashed_id(self) -> str:
        """The id of an example that comes without one."""
        return hashlib.blake2b(well_formed(self.text).encode(), digest_size=8).hexdigest()

    @property
    def where(self) -> str:
        return self.origin or f'Document "{self.id}"'


Text = str | Document  # A bare string is contents whose title is not known.


def text_of(text: Text) -> str:
    return text if isinstance(text, str) else text.text


def excerpt(text: str) -> str:
    """The beginning, on one line."""
    line = " ".join(text.lstrip()[: 4 * EXCERPT].split())
    return line if len(line) <= EXCERPT else line[: EXCERPT - 1].rstrip() + "…"


def batches(items: Iterable[Item], size: int = BATCH_SIZE) -> Iterator[list[Item]]:
    """Texts or documents in lists of at most `size`, and fewer where they are long."""
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item if isinstance(item, str) else getattr(item, "text", ""))
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
