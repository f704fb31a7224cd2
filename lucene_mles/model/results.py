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


class Results(Sequence[list[Hit]]):
    """Each text's hits, best first. `rows` has them as arrays, whose categories index `ids`."""

    __slots__ = ("ids", "labels", "rows")

    def __init__(self, rows: HitRows, ids: Sequence[str], labels: Sequence[str]) -> None:
        self.rows, self.ids, self.labels = rows, ids, labels

    def __len__(self) -> int:
        return self.rows.size

    @overload
    def __getitem__(self, text: int) -> list[Hit]: ...
    @overload
    def __getitem__(self, text: slice) -> list[list[Hit]]: ...
    def __getitem__(self, text: int | slice) -> list[Hit] | list[list[Hit]]:
        number = range(len(self))[text]
        if isinstance(number, range):
            return [self[each] for each in number]
        return self.hits(slice(self.rows.indptr[number], self.rows.indptr[number + 1]))

    def __iter__(self) -> Iterator[list[Hit]]:
        hits = self.hits()
        return (hits[start:stop] for start, stop in pairwise(self.rows.indptr.tolist()))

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
        for record, explained in zip(records, explanations or (), strict=False):
            record["explanations"] = explained
        return records

    def hits(self, entries: slice = slice(None)) -> list[Hit]:
        """All the texts' hits in one list."""
        _, categories, scores, assigned = self.rows
        columns = categories[entries].tolist(), scores[entries].tolist(), assigned[entries].tolist()
        return [
            Hit(self.ids[category], self.labels[category], score, is_assigned)
            for category, score, is_assigned in zip(*columns, strict=True)
        ]
