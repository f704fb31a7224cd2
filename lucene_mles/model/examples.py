"""The training examples, which a model keeps for editing, cross-validation and refitting."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import not_
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import limits, ragged
from lucene_mles.core.documents import Document, batches, well_formed
from lucene_mles.core.ragged import Rows
from lucene_mles.errors import InputError, ModelError
from lucene_mles.evidence.source import Batch, Kind, LazyTexts, Training
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.analyzer import Analyzer
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.lucene.analysis.word_table import Words, WordTable

SEED = " "  # Starts the id of an example made from a concept. No document's id can.
POOLED = "  "  # And this, that of an unlabelled document.
_IN_PARTS = b"\xff"  # Starts a packed text that has a title or fields. No UTF-8 can.


class AnalysedBatch(NamedTuple):
    """Documents whose terms were counted elsewhere; `counts.terms` are places in `terms`."""

    documents: Sequence[Document]
    terms: Sequence[str]
    counts: TermCounts


class Block(NamedTuple):
    """Some examples."""

    ids: list[str]
    packed_texts: list[bytes]
    counts: TermCounts
    labels: Rows

    @classmethod
    def joined(cls, blocks: Sequence["Block"]) -> "Block":
        return cls(
            list(chain.from_iterable(block.ids for block in blocks)),
            list(chain.from_iterable(block.packed_texts for block in blocks)),
            ragged.stack([TermCounts.empty(), *(block.counts for block in blocks)]),
            ragged.stack([Rows.of_sets([]), *(block.labels for block in blocks)]),
        )


@dataclass(frozen=True)
class Examples:
    """By slot. A forgotten one leaves an empty slot, with the id "", until a refit.

    `words` are those of the last fit, which readers need not ask Lucene about. `fields` are the
    names of the texts that examples have had beside a title and contents.
    """

    ids: list[str] = field(default_factory=list)
    packed_texts: list[bytes] = field(default_factory=list)
    counts: TermCounts = field(default_factory=TermCounts.empty)
    labels: Rows = field(default_factory=lambda: Rows.of_sets([]))
    dictionary: TermDictionary = field(default_factory=TermDictionary)
    words: Words = field(default_factory=Words.empty)
    fields: tuple[str, ...] = ()

    @cached_property
    def slots(self) -> dict[str, int]:
        return {id: slot for slot, id in enumerate(self.ids) if id}

    @cached_property
    def kinds(self) -> np.ndarray:
        heads = np.array(self.ids, "U2").view("U1").reshape(-1, 2)
        is_gone = np.fromiter(map(not_, self.ids), bool, len(self.ids))
        is_marked, is_pooled = heads[:, 0] == SEED, (heads == SEED).all(axis=1)
        is_guessed = is_pooled & (np.diff(self.labels.indptr) > 0)
        tests = [is_gone, is_guessed, is_pooled, is_marked]
        return np.select(tests, [Kind.GONE, Kind.GUESS, Kind.IDLE, Kind.NAME], Kind.EXAMPLE)

    @cached_property
    def is_document(self) -> np.ndarray:
        """Whether each is a real example."""
        return self.kinds == Kind.EXAMPLE

    @property
    def batch(self) -> Batch:
        slots = np.arange(len(self.ids))
        return Batch(self.counts, LazyTexts(self.document, slots), slots)

    def training(self, config: IndexConfig, meta_documents: Rows | int) -> Training:
        """With the meta-documents, if they are at hand, or else their number."""
        documents, counts = int((self.kinds > Kind.IDLE).sum()), self.counts
        statistics = Statistics.of(
            config, self.dictionary, documents, counts, self.labels, meta_documents
        )
        return Training(statistics, self.batch, self.labels, self.kinds)

    def document(self, slot: int) -> Document:
        """Without its labels."""
        id, packed = self.ids[slot], self.packed_texts[slot]
        try:
            data = zlib.decompress(packed, wbits=-15) if packed else b""
            if not data.startswith(_IN_PARTS):
                return Document(id, data.decode())
            title, fields, contents = msgspec.msgpack.decode(data[1:])
            return Document(id, contents, title=title, fields=fields)
        except (zlib.error, ValueError, TypeError, msgspec.DecodeError) as error:
            raise ModelError(
                f'The stored text of "{id}" is damaged. Forget it, or learn it again.'
            ) from error

    def block(self, slots: np.ndarray) -> Block:
        ids, texts = (
            [each[slot] for slot in slots.tolist()] for each in (self.ids, self.packed_texts)
        )
        return Block(ids, texts, ragged.take(self.counts, slots), ragged.take(self.labels, slots))

    def holding(self, block: Block) -> "Examples":
        return replace(self, **block._asdict())

    def replaced(self, slots: np.ndarray, new: Block, size: int) -> "Examples":
        """`size` slots: `new` in the ascending `slots`, and the others as they were."""
        if len(slots) == size:
            return self.holding(new)
        added = size - len(self.ids)
        ids, texts = self.ids + [""] * added, self.packed_texts + [b""] * added
        for slot, id, text in zip(slots.tolist(), new.ids, new.packed_texts, strict=True):
            ids[slot], texts[slot] = id, text
        counts = ragged.replace_rows(self.counts, slots, new.counts, size)
        labels = ragged.replace_rows(self.labels, slots, new.labels, size)
        return self.holding(Block(ids, texts, counts, labels))

    def without(self, ids: Iterable[str]) -> "Examples":
        """Unknown ids are passed over."""
        slots = np.array(sorted(self.slots[id] for id in ids if id in self.slots), np.int64)
        size, (*_, counts, labels) = len(slots), Block.joined([])
        blank = Block(
            [""] * size, [b""] * size, ragged.padded(counts, size), ragged.padded(labels, size)
        )
        return self.replaced(slots, blank, len(self.ids)) if size else self


class ExampleReader:
    """Adds documents to examples, numbering new terms and categories as they come."""

    def __init__(self, analyzer: Analyzer, base: Examples, categories: list[str]) -> None:
        self._base, self._table = base, WordTable(analyzer, base.dictionary, Words.empty())
        self._blocks: list[Block] = []
        self._first_words: Words | None = None
        self._fields = dict.fromkeys(base.fields)
        self.categories = list(categories)
        self._numbers = {id: number for number, id in enumerate(categories) if id}
        self._origins: dict[str, str] = {}

    @property
    def count(self) -> int:
        return len(self._origins)

    @property
    def ids(self) -> list[str]:
        return list(self._origins)

    def read(
        self,
        documents: Iterable[Document | AnalysedBatch],
        report: Callable[[int], None] = lambda count: None,
    ) -> None:
        for batch in batches(documents):
            if plain := [each for each in batch if not isinstance(each, AnalysedBatch)]:
                self._add(plain, None)
            for each in batch:
                if isinstance(each, AnalysedBatch):
                    _require_writable(each.terms)
                    numbers = self._table.number(each.terms)
                    self._add(
                        each.documents, each.counts._replace(terms=numbers[each.counts.terms])
                    )
            report(self.count)

    def finish(self) -> Examples:
        """Those that were read replace any of their ids; in its slot, if they have its text."""
        read, base, self._blocks = Block.joined(self._blocks), self._base, []
        size, slots, moved = len(base.ids), [], []
        for id, text in zip(read.ids, read.packed_texts, strict=True):
            slot = base.slots.get(id)
            if slot is None or not text or base.packed_texts[slot] != text:
                slot, size = size, size + 1
                moved.append(id)
            slots.append(slot)
        if len(moved) < len(slots):
            read = Examples(*read).block(np.argsort(slots))
        return replace(
            base.without(moved).replaced(np.sort(np.array(slots, np.int64)), read, size),
            dictionary=base.dictionary.extended(self._table.new_terms()),
            fields=tuple(self._fields),
        )

    @property
    def words(self) -> Words:
        """The words met, up to the table's bound."""
        return self._first_words or self._table.words()

    def category(self, id: str) -> int:
        if id not in self._numbers:
            limits.CATEGORIES.check(len(self._numbers) + 1, f'Category "{id}"')
            self._numbers[id] = len(self.categories)
            self.categories.append(id)
        return self._numbers[id]

    def _add(self, documents: Sequence[Document], counts: TermCounts | None) -> None:
        texts = list(map(self._admit, documents))
        if counts is None:
            counts = self._table.count(documents)
            if self._table.is_full:
                self._first_words = self.words
                self._table.forget_words()
        counts = TermCounts(*(part.copy() for part in counts))  # The kernel's have spare room.
        labels = Rows.of_sets([list(map(self.category, sorted(each.labels))) for each in documents])
        self._blocks.append(Block([each.id for each in documents], texts, counts, labels))

    def _admit(self, document: Document) -> bytes:
        """Its packed text."""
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
        limits.DOCUMENT.check(len(text := document.text), document.where)
        fields = {well_formed(name): _storable(each) for name, each in document.fields.items()}
        self._fields |= dict.fromkeys(fields)
        if document.title is None:
            data = text.encode(errors="replace")
        else:
            parts = _storable(document.title), fields, _storable(document.contents)
            data = _IN_PARTS + msgspec.msgpack.encode(parts)
        return zlib.compress(data, 1, -15) if text else b""


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _require_writable(terms: Sequence[str]) -> None:
    """Postings are written as `term<tab>count` lines."""
    for term in terms:
        if not term or "\t" in term or "\n" in term:
            raise InputError(
                f"The term {term[:40]!r} is empty or holds a tab or a line break, so it is not "
                "from an analyser of words. Train from the documents' text."
            )
