"""A commit's term statistics as Lucene's postings, and back.

Each category is a meta-document, which also has the learned weights and the rule of `plain`.

The figures of the whole collection cannot be summed from the meta-documents, as an example may have
several labels or none; and Lucene's own totals count deleted documents. So they are the postings of
tallies: one from the fit, and from each edit one to add and one to take off.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.documents import IndexedDocument
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.commit import Commit
from lucene_mles.model.plain import NARROW, PIECES, TERMS, PlainModel
from lucene_mles.rules.plain import PlainRule

ADDED, TAKEN_OFF = -1, -2  # A tally's number.


def changed_documents(old: Commit | None, new: Commit) -> Iterator[IndexedDocument]:
    """What must be written for an index that holds `old` to hold `new`."""
    meta, terms = new.statistics.meta_documents, new.dictionary.terms
    changed, plain = np.arange(meta.size), PlainModel(new, old)
    if old is not None:
        changed = np.union1d(
            ragged.changed_items(old.categories, new.categories),
            ragged.changed_rows(ragged.padded(old.statistics.meta_documents, meta.size), meta),
        )
        changed = np.union1d(changed, plain.changed())
    rules = plain.rules(changed.tolist())
    for number in changed.tolist():
        id, postings = new.categories[number], {}
        rule = rules.get(id, PlainRule())
        if id:
            postings[layout.CONTENTS] = _lines(terms, *meta.row(number))
            postings |= {name: _lines(*each) for name, each in plain.weights(number, rule).items()}
        yield IndexedDocument(_key(number), id, number, postings, rule.queries)
    if old is not None and old.statistics is new.statistics:
        return
    figures = _figures(new.statistics)
    for field, before in _figures(old.statistics).items() if old else ():
        figures[field][: len(before)] -= before
    numbers = list(map(str, range(meta.size + 1)))
    for number, sign in ((ADDED, 1), (TAKEN_OFF, -1)):
        postings, key = {}, f"tally/{secrets.token_hex(8)}"
        for field, counts in figures.items():
            if len(places := np.flatnonzero(sign * counts > 0)):
                names = numbers if field == layout.SIZES else terms
                postings[field] = _lines(names, places, sign * counts[places])
        if postings:
            yield IndexedDocument(key, f" {key}", number, postings)


def meta_documents(reader: CommitReader, model: Commit) -> list[IndexedDocument]:
    """With the weights as they are stored, which have the idf of the edit that wrote them."""
    if reader.format == 1:
        return [each for each in changed_documents(None, model) if each.number >= 0 and each.id]
    postings: dict[int, dict[str, str]] = {number: {} for number in model.numbers.values()}
    for field in (layout.CONTENTS, NARROW, TERMS, *PIECES):
        names, rows = reader.postings(field)
        order = np.argsort(rows.indices, kind="stable")
        ends = ragged.offsets(np.bincount(rows.indices, minlength=len(model.categories)))
        own = Rows(ends, ragged.row_numbers(rows.indptr)[order], rows.values[order])
        for number in np.flatnonzero(np.diff(ends)).tolist():
            postings[number][field] = _lines(names, *own.row(number))
    rules, none = PlainModel(model).rules(list(postings)), PlainRule()
    return [
        IndexedDocument(_key(number), id, number, postings[number], rules.get(id, none).queries)
        for id, number in model.numbers.items()
    ]


def read_statistics(reader: CommitReader, model: Commit) -> Statistics:
    """From the postings alone. `model` lends its terms' numbers, and any others get new ones."""
    fields = layout.CONTENTS, layout.FREQUENCIES, layout.TOTALS
    found = {field: reader.postings(field) for field in (*fields, layout.SIZES)}
    dictionary = model.dictionary.extended(term for field in fields for term in found[field][0])
    size, numbers = len(model.categories), dictionary.numbers

    def entries(field: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each posting's term, document number and count."""
        names, (indptr, owners, counts) = found[field]
        places = map(int if field == layout.SIZES else numbers.__getitem__, names)
        return np.repeat(np.fromiter(places, np.int32), np.diff(indptr)), owners, counts

    def tallied(field: str, length: int) -> np.ndarray:
        places, owners, counts = entries(field)
        return np.bincount(places, np.where(owners == ADDED, counts, -counts), length).astype(int)

    terms, owners, counts = entries(layout.CONTENTS)
    if len(owners) and not 0 <= owners.min() <= owners.max() < size:
        raise layout.damaged(reader.path, "it has a meta-document of no category")
    order = np.lexsort((terms, owners))
    meta = Rows(ragged.offsets(np.bincount(owners, minlength=size)), terms[order], counts[order])
    if reader.format == 1:  # It has no tallies, and no term that its examples lack.
        return replace(model.statistics, meta_documents=meta)
    sizes, (frequencies, totals) = (
        tallied(layout.SIZES, size + 1),
        (tallied(field, len(dictionary)) for field in fields[1:]),
    )
    return Statistics(model.config, dictionary, int(sizes[0]), frequencies, totals, sizes[1:], meta)


def _key(number: int) -> str:
    return f"meta-document/{number}"


def _figures(statistics: Statistics) -> dict[str, np.ndarray]:
    """By field. In `SIZES`, term 0 counts all examples, and term n + 1 those of category n."""
    return {
        layout.FREQUENCIES: statistics.frequencies.astype(int),
        layout.TOTALS: statistics.totals.astype(int),
        layout.SIZES: np.append(statistics.documents, statistics.sizes),
    }


def _lines(names: Sequence[str], terms: np.ndarray, counts: np.ndarray) -> str:
    """Lucene takes a term without a count for one occurrence."""
    distinct, places = np.unique(counts, return_inverse=True)
    ends = np.array(["\n" if each == 1 else f"\t{each}\n" for each in distinct.tolist()], object)
    parts = [""] * (2 * len(terms))
    parts[::2], parts[1::2] = [names[term] for term in terms.tolist()], ends[places].tolist()
    return "".join(parts)
