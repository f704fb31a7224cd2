"""A snapshot as the records of a Lucene commit. `docs/architecture.md` describes the format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lucene_mles import ragged
from lucene_mles.analysis.config import IndexConfig
from lucene_mles.analysis.terms import TermCounts, TermDictionary
from lucene_mles.analysis.word_table import Words
from lucene_mles.index.writer import Record
from lucene_mles.links.linkage import Linkage
from lucene_mles.model.examples import Examples
from lucene_mles.model.snapshot import Changes, Fit, Snapshot, Trial
from lucene_mles.packing import pack, unpack
from lucene_mles.ragged import Rows
from lucene_mles.rules.rule_set import RuleSet
from lucene_mles.scoring.methods import scorers_for
from lucene_mles.scoring.statistics import Statistics
from lucene_mles.scoring.thresholds import Cuts
from lucene_mles.vocabulary import Vocabulary

# An edit rewrites only the blocks that it changes.
EXAMPLES_PER_BLOCK = 64
TERMS_PER_BLOCK = 2048

# The snapshot's fields that are stored whole, with their types.
_WHOLE: dict[str, Any] = {
    "words": Words,
    "vocabulary": Vocabulary,
    "rules": RuleSet,
    "fit": Fit,
    "trials": dict[str, Trial],
    "cuts": dict[str, Cuts],
    "linkage": Linkage | None,
}


class _Envelope(NamedTuple):
    kind: str
    number: int
    body: msgspec.Raw


class _Settings(NamedTuple):
    config: IndexConfig
    categories: int
    changes: Changes


class _Category(NamedTuple):
    """Little-endian arrays: int32, but for the float32 weights."""

    id: str
    terms: bytes
    counts: bytes
    weighted_terms: bytes
    weights: bytes


def changed_records(old: Snapshot | None, new: Snapshot) -> Iterator[Record]:
    """What must be written, deletions first, for an index that holds `old` to hold `new`."""
    yield from _category_records(old, new)
    yield _record("settings", 0, _Settings(new.config, len(new.categories), new.changes))
    for name in _WHOLE:
        if old is None or getattr(old, name) is not getattr(new, name):
            yield _record(name, 0, getattr(new, name))
    terms = new.dictionary.terms
    for block in _blocks(np.arange(len(old.dictionary) if old else 0, len(terms)), TERMS_PER_BLOCK):
        yield _record("terms", block, terms[block * TERMS_PER_BLOCK :][:TERMS_PER_BLOCK])
    size = len(new.examples.ids)
    for block in _blocks(
        _changed_slots(old.examples if old else None, new.examples), EXAMPLES_PER_BLOCK
    ):
        slots = np.arange(block * EXAMPLES_PER_BLOCK, min((block + 1) * EXAMPLES_PER_BLOCK, size))
        part = new.examples.taken(slots)
        yield _record("examples", block, (part.ids, part.packed_texts, part.counts, part.labels))


def snapshot_of(records: Iterable[memoryview]) -> Snapshot:
    bodies: dict[str, dict[int, msgspec.Raw]] = defaultdict(dict)
    for kind, number, body in (unpack(record, _Envelope) for record in records):
        bodies[kind][number] = body

    def blocks(kind: str, shape: Any) -> list[Any]:
        return [unpack(bodies[kind][number], shape) for number in range(len(bodies[kind]))]

    config, size, changes = unpack(bodies["settings"][0], _Settings)
    dictionary = TermDictionary(term for block in blocks("terms", list[str]) for term in block)
    parts = blocks("examples", tuple[list[str], list[bytes], TermCounts, Rows])
    examples = Examples.joined([Examples(*part) for part in parts])
    stored, removed = bodies["category"], _Category("", b"", b"", b"", b"")
    ids, terms, counts, weighted_terms, weights = zip(
        *(unpack(stored[at], _Category) if at in stored else removed for at in range(size)),
        strict=True,
    )
    statistics = Statistics(
        config,
        len(dictionary),
        len(examples.ids) - examples.ids.count(""),
        examples.counts,
        examples.labels,
        _rows(terms, counts, "<i4"),
        _rows(weighted_terms, weights, "<f4"),
    )
    whole = {name: unpack(bodies[name][0], shape) for name, shape in _WHOLE.items()}
    scorers = scorers_for(statistics)
    return Snapshot(
        dictionary,
        categories=list(ids),
        examples=examples,
        scorers=scorers,
        changes=changes,
        **whole,
    )


def _record(kind: str, number: int, body: object) -> Record:
    return Record(f" {kind}/{number}", pack((kind, number, body)))


def _blocks(places: np.ndarray, size: int) -> list[int]:
    return np.unique(places // size).tolist()


def _differing(old: list[Any], new: list[Any]) -> list[int]:
    return [at for at, value in enumerate(new) if at >= len(old) or old[at] != value]


def _changed_slots(old: Examples | None, new: Examples) -> np.ndarray:
    """A slot's text and counts change only with its id."""
    if old is None or old is new:
        return np.arange(0 if old else len(new.ids))
    relabelled = ragged.changed_rows(ragged.padded(old.labels, len(new.ids)), new.labels)
    return np.union1d(relabelled, np.array(_differing(old.ids, new.ids), np.int64))


def _category_records(old: Snapshot | None, new: Snapshot) -> Iterator[Record]:
    meta, weights, ids = new.statistics.meta_documents, new.statistics.weights, new.categories
    changed = set(_differing(old.categories if old else [], ids))
    if old is not None:
        yield from (Record(id, None) for id in old.numbers.keys() - new.numbers.keys())
        for before, after in (
            (old.statistics.meta_documents, meta),
            (old.statistics.weights, weights),
        ):
            changed.update(ragged.changed_rows(ragged.padded(before, len(ids)), after).tolist())
    names = new.dictionary.terms
    for number in sorted(changed):
        if ids[number]:
            terms, counts = meta.row(number)
            lines = [
                f"{names[t]}\t{n}" for t, n in zip(terms.tolist(), counts.tolist(), strict=True)
            ]
            arrays = (array.tobytes() for array in (terms, counts, *weights.row(number)))
            data = pack(("category", number, _Category(ids[number], *arrays)))
            yield Record(ids[number], data, number, "\n".join(lines))


def _rows(indices: tuple[bytes, ...], values: tuple[bytes, ...], dtype: str) -> Rows:
    return Rows(
        ragged.offsets([len(row) // 4 for row in indices]),
        np.frombuffer(bytearray().join(indices), "<i4"),
        np.frombuffer(bytearray().join(values), dtype),
    )
