"""Hits, as callers see them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import overload

import msgspec

from lucene_mles.decision.hits import HitRows


class Hit(msgspec.Struct, frozen=True, gc=False):
    id: str
    label: str
    score: float
    assigned: bool


class Hits(list[Hit]):
    """One text's. If it is for review, `review` is the best guess, which missed the precision."""

    review: Hit | None = None


class Results(Sequence[Hits]):
    """Each text's hits, best first. `rows` has them as arrays, whose categories index `ids`.

    Under a policy with a precision, `review_rows` has the best guess of each text for review.
    """

    __slots__ = ("ids", "labels", "review_rows", "rows")

    def __init__(
        self,
        rows: HitRows,
        ids: Sequence[str],
        labels: Sequence[str],
        review_rows: HitRows | None = None,
    ) -> None:
        self.rows, self.ids, self.labels, self.review_rows = rows, ids, labels, review_rows

    def __len__(self) -> int:
        return self.rows.size

    @overload
    def __getitem__(self, text: int) -> Hits: ...
    @overload
    def __getitem__(self, text: slice) -> list[Hits]: ...
    def __getitem__(self, text: int | slice) -> Hits | list[Hits]:
        number = range(len(self))[text]
        if isinstance(number, range):
            return [self[each] for each in number]
        own = Hits(self._hits(self.rows, slice(*self.rows.indptr[number : number + 2])))
        if review := self.review_rows:
            own.review = next(
                iter(self._hits(review, slice(*review.indptr[number : number + 2]))), None
            )
        return own

    def __iter__(self) -> Iterator[Hits]:
        hits, spans = self.hits(), pairwise(self.rows.indptr.tolist())
        for (start, stop), guess in zip(spans, self.reviews(), strict=True):
            own = Hits(hits[start:stop])
            if guess:
                own.review = guess
            yield own

    def __repr__(self) -> str:
        return f"<Results for {len(self):,} texts>"

    def records(
        self, ids: Sequence[str], explanations: Sequence[object] | None = None
    ) -> list[dict[str, object]]:
        """One per text, under its id, for msgspec to write as JSON."""
        hits = self.hits()
        spans = pairwise(self.rows.indptr.tolist())
        records: list[dict[str, object]] = [
            {"id": id, "categories": hits[start:stop]}
            for id, (start, stop) in zip(ids, spans, strict=True)
        ]
        for record, guess in zip(records, self.reviews(), strict=True):
            if guess:
                record["review"] = guess
        for record, explained in zip(records, explanations or (), strict=False):
            record["explanations"] = explained
        return records

    def only(self) -> Hits:
        """Of a sole text. A short query would notice the cost of indexing."""
        return self[0] if self.review_rows else Hits(self._hits(self.rows))

    def hits(self) -> list[Hit]:
        """All the texts' hits in one list."""
        return self._hits(self.rows)

    def reviews(self) -> list[Hit | None]:
        """For each text, its best guess if it is for review."""
        if self.review_rows is None:
            return [None] * len(self)
        guesses, spans = self._hits(self.review_rows), pairwise(self.review_rows.indptr.tolist())
        return [guesses[start] if start < stop else None for start, stop in spans]

    def _hits(self, rows: HitRows, entries: slice = slice(None)) -> list[Hit]:
        _, categories, scores, assigned = rows
        columns = categories[entries].tolist(), scores[entries].tolist(), assigned[entries].tolist()
        return [
            Hit(self.ids[category], self.labels[category], score, is_assigned)
            for category, score, is_assigned in zip(*columns, strict=True)
        ]
