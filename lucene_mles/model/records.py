"""A snapshot as the records of a Lucene commit. `docs/editing.md` describes the format."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.packing import pack, unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.links.linkage import Linkage
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.lucene.analysis.word_table import Words
from lucene_mles.lucene.index import varints
from lucene_mles.lucene.index.layout import damaged
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import MetaDocument, Record
from lucene_mles.model.bounds import require, require_in_bounds
from lucene_mles.model.examples import Examples
from lucene_mles.model.snapshot import Changes, Fit, Snapshot, Trial
from lucene_mles.rules.rule_set import RuleSet
from lucene_mles.scoring.methods import scorers_for
from lucene_mles.scoring.statistics import Statistics
from lucene_mles.scoring.thresholds import Cuts

# An edit rewrites only the blocks that it changes.
EXAMPLES_PER_BLOCK = 32
TERMS_PER_BLOCK = 1024
CATEGORIES_AT_ONCE = 512

# The snapshot's fields that are stored whole, with their types.
_WHOLE: dict[str, Any] = {
    "words": Words,
    "trials": dict[str, Trial],
    "vocabulary": Vocabulary,
    "linkage": Linkage | None,
    "fit": Fit,
    "rules": RuleSet,
    "cuts": dict[str, Cuts],
}
_Bodies = dict[int, msgspec.Raw]


class _Envelope(NamedTuple):
    kind: str
    number: int
    body: msgspec.Raw


class _Settings(NamedTuple):
    config: IndexConfig
    categories: int
    terms: int
    slots: int
    changes: Changes


class _Category(NamedTuple):
    """Varints, the terms as gaps; but the weights are little-endian float32."""

    id: str
    terms: bytes
    counts: bytes
    weighted_terms: bytes
    weights: bytes


def changed_records(old: Snapshot | None, new: Snapshot) -> Iterator[Record]:
    """What must be written for an index that holds `old` to hold `new`."""
    for name in _WHOLE:
        if old is None or getattr(old, name) is not getattr(new, name):
            yield _record(name, 0, getattr(new, name))
    terms, size = new.dictionary.terms, len(new.examples.ids)
    settings = _Settings(new.config, len(new.categories), len(terms), size, new.changes)
    yield _record("settings", 0, settings)
    for block in _blocks(np.arange(len(old.dictionary) if old else 0, len(terms)), TERMS_PER_BLOCK):
        start = block * TERMS_PER_BLOCK
        yield _record("terms", block, terms[start : start + TERMS_PER_BLOCK])
    for block in _blocks(_changed_slots(old, new), EXAMPLES_PER_BLOCK):
        part = new.examples.taken(_slots(block, size))
        yield _record("examples", block, (part.ids, part.packed_texts, part.counts, part.labels))
    changed = _changed_categories(old, new, "meta_documents", "weights")
    for start in range(0, len(changed), CATEGORIES_AT_ONCE):
        yield from _category_records(new, changed[start : start + CATEGORIES_AT_ONCE])


def changed_meta_documents(old: Snapshot | None, new: Snapshot) -> Iterator[MetaDocument]:
    names = new.dictionary.terms.__getitem__
    for number in _changed_categories(old, new, "meta_documents").tolist():
        terms, counts = new.statistics.meta_documents.row(number)
        lines = zip(map(names, terms.tolist()), map(_line_end, counts.tolist()), strict=True)
        yield MetaDocument(number, new.categories[number], "".join(chain.from_iterable(lines)))


def read_snapshot(
    reader: CommitReader, earlier: tuple[Snapshot, CommitReader] | None = None
) -> Snapshot:
    """If the commit was edited from an earlier one, only what has changed since is read."""
    base, since = earlier if earlier and reader.follows(earlier[1]) else (None, None)
    records = reader.records(since)
    try:
        snapshot = _snapshot_of(records, base)
        require_in_bounds(snapshot)
    except (ValueError, TypeError, LookupError, OverflowError, msgspec.MsgspecError) as error:
        raise damaged(reader.path, f"its records do not fit together ({error})") from error
    return snapshot


def _snapshot_of(records: Iterable[memoryview], base: Snapshot | None) -> Snapshot:
    bodies: dict[str, _Bodies] = defaultdict(dict)
    for kind, number, body in sorted((unpack(each, _Envelope) for each in records), key=_number):
        bodies[kind][number] = body
    for name in ("settings", *(() if base else _WHOLE)):
        require(0 in bodies[name], f"the {name} record is missing")
    config, categories, terms, slots, changes = unpack(bodies["settings"][0], _Settings)
    whole = {
        name: unpack(bodies[name][0], kind) if bodies[name] else getattr(base, name)
        for name, kind in _WHOLE.items()
    }
    analyzer_for(config).warm_up(whole["words"].spellings)  # While the kernels are loaded.
    dictionary = _dictionary(bodies["terms"], base.dictionary if base else TermDictionary(), terms)
    examples = _examples(bodies["examples"], base.examples if base else Examples.joined([]), slots)
    ids, meta_documents, weights = _categories(bodies["category"], base, categories)
    if base and not bodies["examples"] and not bodies["category"]:
        scorers = base.scorers
    else:
        documents, counts, labels = slots - examples.ids.count(""), examples.counts, examples.labels
        statistics = Statistics(config, terms, documents, counts, labels, meta_documents, weights)
        scorers = scorers_for(statistics)
    return Snapshot(
        dictionary, categories=ids, examples=examples, scorers=scorers, changes=changes, **whole
    )


def _dictionary(bodies: _Bodies, base: TermDictionary, size: int) -> TermDictionary:
    added = [
        term
        for block, body in bodies.items()
        for term in unpack(body, list[str])[max(len(base) - block * TERMS_PER_BLOCK, 0) :]
    ]
    dictionary = base.extended(added) if len(base) else TermDictionary(added)
    require(len(dictionary.numbers) == len(dictionary) == size, "terms are missing or repeated")
    return dictionary


def _examples(bodies: _Bodies, base: Examples, size: int) -> Examples:
    shape: Any = tuple[list[str], list[bytes], TermCounts, Rows]
    parts = [Examples(*unpack(body, shape)) for body in bodies.values()]
    slots = np.concatenate([np.empty(0, np.int64), *(_slots(block, size) for block in bodies)])
    _require_all_new(slots, len(base.ids), size, "examples")
    return base.replaced(slots, Examples.joined(parts), size) if parts else base


def _categories(bodies: _Bodies, base: Snapshot | None, size: int) -> tuple[list[str], Rows, Rows]:
    numbers = np.array(list(bodies), np.int64)
    _require_all_new(numbers, len(base.categories) if base else 0, size, "categories")
    stored = [unpack(body, _Category) for body in bodies.values()]
    meta_documents = Rows(
        *varints.decode([each.terms for each in stored], as_gaps=True),
        varints.decode([each.counts for each in stored], as_gaps=False)[1],
    )
    weights = Rows(
        *varints.decode([each.weighted_terms for each in stored], as_gaps=True),
        np.frombuffer(bytearray().join(each.weights for each in stored), "<f4"),
    )
    if base is None:
        return [each.id for each in stored], meta_documents, weights
    ids = base.categories + [""] * (size - len(base.categories))
    for number, each in zip(bodies, stored, strict=True):
        ids[number] = each.id
    return (
        ids,
        ragged.replace_rows(base.statistics.meta_documents, numbers, meta_documents, size),
        ragged.replace_rows(base.statistics.weights, numbers, weights, size),
    )


def _require_all_new(numbers: np.ndarray, known: int, size: int, what: str) -> None:
    """Of distinct numbers."""
    is_in_range = ((numbers >= 0) & (numbers < size)).all()
    require(is_in_range and (numbers >= known).sum() == size - known, f"{what} are missing")


def _category_records(model: Snapshot, numbers: np.ndarray) -> Iterator[Record]:
    meta = ragged.take(model.statistics.meta_documents, numbers)
    weights = ragged.take(model.statistics.weights, numbers)
    columns = zip(
        varints.encode(meta.indptr, meta.indices, as_gaps=True),
        varints.encode(meta.indptr, meta.values, as_gaps=False),
        varints.encode(weights.indptr, weights.indices, as_gaps=True),
        (weights.row(place)[1].astype("<f4").tobytes() for place in range(weights.size)),
        strict=True,
    )
    for number, arrays in zip(numbers.tolist(), columns, strict=True):
        yield _record("category", number, _Category(model.categories[number], *arrays))


def _changed_slots(old: Snapshot | None, new: Snapshot) -> np.ndarray:
    """A slot's text and counts change only with its id."""
    if old is None:
        return np.arange(len(new.examples.ids))
    before, after = old.examples, new.examples
    return _changed(before.ids, after.ids, [(before.labels, after.labels)])


def _changed_categories(old: Snapshot | None, new: Snapshot, *matrices: str) -> np.ndarray:
    if old is None:
        return np.arange(len(new.categories))
    pairs = [(getattr(old.statistics, name), getattr(new.statistics, name)) for name in matrices]
    return _changed(old.categories, new.categories, pairs)


def _changed(old: list[str], new: list[str], matrices: list[tuple[Rows, Rows]]) -> np.ndarray:
    """The places that are new, or whose id or row differs."""
    found = [
        ragged.changed_rows(ragged.padded(ours, len(new)), theirs) for ours, theirs in matrices
    ]
    if old is not new:
        found.append(np.flatnonzero([*map(str.__ne__, old, new), *[True] * (len(new) - len(old))]))
    return np.unique(np.concatenate(found))


def _record(kind: str, number: int, body: object) -> Record:
    return Record(f"{kind}/{number}", pack((kind, number, body)))


def _number(envelope: _Envelope) -> int:
    return envelope.number


def _blocks(places: np.ndarray, size: int) -> list[int]:
    return np.unique(places // size).tolist()


def _slots(block: int, size: int) -> np.ndarray:
    return np.arange(block * EXAMPLES_PER_BLOCK, min((block + 1) * EXAMPLES_PER_BLOCK, size))


@lru_cache(4096)
def _line_end(count: int) -> str:
    """Lucene takes a term without a count for one occurrence."""
    return "\n" if count == 1 else f"\t{count}\n"
