"""The training examples, which a model keeps for editing, cross-validation and refitting."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from lucene_mles.core import limits, ragged
from lucene_mles.core.documents import Document, batches
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError, ModelError
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.lucene.analysis.word_table import Words, WordTable

SEED = " "  # Starts the id of an example made from a concept. No document's id can.


class AnalysedBatch(NamedTuple):
    """Documents whose terms were counted elsewhere; `counts.terms` are places in `terms`."""

    documents: Sequence[Document]
    terms: Sequence[str]
    counts: TermCounts


@dataclass(frozen=True)
class Examples:
    """Examples by slot. A forgotten one leaves an empty slot, with the id "", until a refit."""

    ids: list[str]
    packed_texts: list[bytes]
    counts: TermCounts
    labels: Rows

    @cached_property
    def slots(self) -> dict[str, int]:
        return {id: slot for slot, id in enumerate(self.ids) if id}

    @cached_property
    def is_document(self) -> np.ndarray:
        """False for empty slots and seeds."""
        return np.array([id[:1] not in ("", SEED) for id in self.ids], bool)

    def text(self, slot: int) -> str:
        packed = self.packed_texts[slot]
        try:
            return zlib.decompress(packed, wbits=-15).decode() if packed else ""
        except (zlib.error, UnicodeError) as error:
            raise ModelError(
                f'The stored text of "{self.ids[slot]}" is damaged. Forget it, or learn it again.'
            ) from error

    def texts(self, slots: np.ndarray) -> Sequence[str]:
        """Unpacked only when read."""
        return _Texts(self, slots)

    def taken(self, slots: np.ndarray) -> "Examples":
        ids, texts = (
            [each[slot] for slot in slots.tolist()] for each in (self.ids, self.packed_texts)
        )
        return Examples(
            ids, texts, ragged.take(self.counts, slots), ragged.take(self.labels, slots)
        )

    def replaced(self, slots: np.ndarray, new: "Examples", size: int) -> "Examples":
        """`size` slots: `new` in the ascending `slots`, and the others as they were."""
        if len(slots) == size:
            return new
        added = size - len(self.ids)
        ids, texts = self.ids + [""] * added, self.packed_texts + [b""] * added
        for slot, id, text in zip(slots.tolist(), new.ids, new.packed_texts, strict=True):
            ids[slot], texts[slot] = id, text
        counts = ragged.replace_rows(self.counts, slots, new.counts, size)
        return Examples(
            ids, texts, counts, ragged.replace_rows(self.labels, slots, new.labels, size)
        )

    def without(self, slots: np.ndarray) -> "Examples":
        ids, texts = list(self.ids), list(self.packed_texts)
        for slot in slots.tolist():
            ids[slot], texts[slot] = "", b""
        return Examples(
            ids, texts, ragged.cleared(self.counts, slots), ragged.cleared(self.labels, slots)
        )

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(
            list(chain.from_iterable(part.ids for part in parts)),
            list(chain.from_iterable(part.packed_texts for part in parts)),
            ragged.stack([TermCounts.empty(), *(part.counts for part in parts)]),
            ragged.stack([Rows.of_sets([]), *(part.labels for part in parts)]),
        )


class _Texts(Sequence[str]):
    def __init__(self, examples: Examples, slots: np.ndarray) -> None:
        self._examples, self._slots = examples, slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, place: Any) -> Any:
        return self._examples.text(self._slots[place])


class ExampleReader:
    """Turns documents into examples, numbering new terms and categories as they come."""

    def __init__(
        self, analyzer: Analyzer, dictionary: TermDictionary, categories: list[str]
    ) -> None:
        self._table = WordTable(analyzer, dictionary, Words.empty())
        self._first_words: Words | None = None
        self.categories = list(categories)
        self._numbers = {id: number for number, id in enumerate(categories) if id}
        self._origins: dict[str, str] = {}

    @property
    def dictionary(self) -> TermDictionary:
        return self._table.dictionary.extended(self._table.new_terms)

    @property
    def words(self) -> Words:
        """The words met, up to the table's bound."""
        return self._first_words or self._table.words()

    def read(self, documents: Iterable[Document | AnalysedBatch]) -> Iterator[Examples]:
        for batch in batches(documents):
            plain = [each for each in batch if not isinstance(each, AnalysedBatch)]
            if plain:
                yield self._examples(plain, None)
            for each in batch:
                if isinstance(each, AnalysedBatch):
                    _require_writable(each.terms)
                    numbers = self._table.number(each.terms)
                    counts = each.counts._replace(terms=numbers[each.counts.terms])
                    yield self._examples(each.documents, counts)

    def category(self, id: str) -> int:
        if id not in self._numbers:
            limits.CATEGORIES.check(len(self._numbers) + 1, f'Category "{id}"')
            self._numbers[id] = len(self.categories)
            self.categories.append(id)
        return self._numbers[id]

    def _examples(self, documents: Sequence[Document], counts: TermCounts | None) -> Examples:
        texts = list(map(self._admit, documents))
        if counts is None:
            counts = self._table.count(texts)
            if self._table.is_full:
                self._first_words = self.words
                self._table.forget_words()
        return Examples(
            [document.id for document in documents],
            [
                zlib.compress(text.encode(errors="replace"), 1, -15) if text else b""
                for text in texts
            ],
            TermCounts(*(part.copy() for part in counts)),  # The kernel's arrays have spare room.
            Rows.of_sets([list(map(self.category, sorted(each.labels))) for each in documents]),
        )

    def _admit(self, document: Document) -> str:
        if not isinstance(document, Document):
            raise InputError(
                f"A model learns from Document objects, not {type(document).__name__}."
            )
        if not document.id:
            raise InputError(f"{document.origin or 'A document'}: the id is empty.")
        if document.id in self._origins:
            first = self._origins[document.id]
            raise InputError(
                f'{document.where}: the id "{document.id}" is used twice'
                + (f", first at {first}" if first else "")
                + ". Give each document its own id."
            )
        self._origins[document.id] = document.origin
        text = document.text
        limits.DOCUMENT.check(len(text), document.where)
        return text


def _require_writable(terms: Sequence[str]) -> None:
    """Postings are written as `term<tab>count` lines."""
    for term in terms:
        if not term or "\t" in term or "\n" in term:
            raise InputError(
                f"The term {term[:40]!r} is empty or holds a tab or a line break, so it is not "
                "from an analyser of words. Train from the documents' text."
            )
