"""A model's category-by-term matrix as postings, kept current through edits."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.postings import Postings, multiply
from lucene_mles.core.ragged import Rows

# Inverting a large matrix would be most of an edit. So its edited rows are kept beside it, until
# they are this share of all. Sums are then added up in another order, and may be rounded otherwise.
FEWEST_ENTRIES, MOST_RECENT = 500_000, 0.05


class Inverted(NamedTuple):
    """The postings of `size` rows. Those of the ascending rows `changed` are in `recent`."""

    whole: Postings
    size: int
    changed: np.ndarray = np.empty(0, np.int64)
    recent: Postings | None = None

    @classmethod
    def of(cls, rows: Rows, terms: int) -> "Inverted":
        return cls(Postings.invert(rows, terms), rows.size)

    def edited(self, old: Rows, new: Rows, terms: int) -> "Inverted":
        """Of `new`, from this of `old`. Both may have grown, and numbers keep their meaning."""
        changed = np.union1d(self.changed, ragged.changed_rows(ragged.padded(old, new.size), new))
        if len(new.indices) < FEWEST_ENTRIES or len(changed) > MOST_RECENT * new.size:
            return Inverted.of(new, terms)
        recent = Postings.invert(ragged.take(new, changed), terms)
        return Inverted(self.whole, new.size, changed, recent)

    def apply(self, product: Callable[..., np.ndarray], *arguments: Any) -> np.ndarray:
        """Queries x rows, by a kernel that is given a `Postings` last and ends in `multiply`."""
        sums = product(*arguments, *self.whole)
        if self.recent is not None:
            if sums.shape[1] < self.size:
                sums = np.pad(sums, ((0, 0), (0, self.size - sums.shape[1])))
            sums[:, self.changed] = product(*arguments, *self.recent)
        return sums

    def multiply(self, queries: Rows) -> np.ndarray:
        """Dense: the caller keeps the number of queries small."""
        return self.apply(multiply, *queries)

    def column(self, terms: np.ndarray, row: int) -> np.ndarray:
        """That row's weight for each of these terms."""
        if self.recent is not None and row in self.changed:
            return self.recent.column(terms, int(np.searchsorted(self.changed, row)))
        if row >= self.whole.width:  # It is new, and empty.
            return np.zeros(len(terms))
        return self.whole.column(terms, row)
