"""The document, and the spelling of ids."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from lucene_mles.errors import InputError

LONGEST_ID = 2_000  # Characters. An id is a Lucene term, which holds 32,766 bytes.
BATCH_SIZE = 1024
BATCH_CHARACTERS = 2_000_000

Item = TypeVar("Item")


def well_formed(text: str) -> str:
    """Compose accents, and replace lone surrogates, which neither UTF-8 nor JNI can carry."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def clean_id(name: str | int) -> str:
    """The one spelling of a document's or category's id: trimmed, composed, no <> round a URI."""
    if not isinstance(name, str | int):
        raise InputError(f"An id or label is a string, not {name!r}.")
    name = well_formed(str(name)).strip()
    if len(name) > LONGEST_ID:
        raise InputError(f'The id or label "{name[:40]}..." is over {LONGEST_ID:,} characters.')
    is_bracketed_uri = name.startswith("<") and name.endswith(">") and "://" in name
    return name[1:-1].strip() if is_bracketed_uri and name.count("<") == 1 else name


@dataclass(slots=True)
class Document:
    """A text with its categories. `origin` ("news.csv, line 7") is for error messages."""

    id: str
    contents: str
    labels: Sequence[str] = ()
    title: str = ""
    origin: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        self.id = clean_id(self.id)
        if not isinstance(self.contents, str) or not isinstance(self.title, str):
            raise InputError(f"{self.where}: the contents and the title must be strings.")
        labels = [self.labels] if isinstance(self.labels, str) else self.labels
        self.labels = [label for label in dict.fromkeys(map(clean_id, labels)) if label]

    @property
    def text(self) -> str:
        """What is analysed. A short first line counts as the title, whichever field it is from."""
        return f"{self.title}\n{self.contents}" if self.title else self.contents

    @property
    def where(self) -> str:
        return self.origin or f'Document "{self.id}"'


def batches(items: Iterable[Item], size: int = BATCH_SIZE) -> Iterator[list[Item]]:
    """Texts or documents in lists of at most `size`, and fewer where they are long."""
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += len(item if isinstance(item, str) else getattr(item, "contents", ""))
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
