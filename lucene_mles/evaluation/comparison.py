"""The documents that two models, or two versions of one, tag differently."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import msgspec

from lucene_mles.core.documents import Document, batches
from lucene_mles.core.options import Options
from lucene_mles.model.predictor import Predictor

# Documents, and the categories that the old model and the new assign to each.
Tagged = Iterable[tuple[Document, Iterable[str], Iterable[str]]]


class Retagged(msgspec.Struct, frozen=True):
    """`before` and `after` are best first. `labels` are the document's own."""

    id: str
    added: list[str]
    removed: list[str]
    before: list[str]
    after: list[str]
    labels: list[str]


class CategoryChange(msgspec.Struct, frozen=True):
    """The ids of the documents that gain and lose it. F1 is None where there are no labels."""

    id: str
    gained: list[str]
    lost: list[str]
    f1_before: float | None
    f1_after: float | None


@dataclass
class _Tally:
    """One model's decisions, by category."""

    assigned: Counter[str] = field(default_factory=Counter)
    right: Counter[str] = field(default_factory=Counter)

    def f1(self, true: Counter[str], category: str | None = None) -> float | None:
        right, assigned, wanted = (
            each.total() if category is None else each[category]
            for each in (self.right, self.assigned, true)
        )
        return 2 * right / (assigned + wanted) if true and assigned + wanted else None


class Comparison:
    """Of the documents, it holds only those whose tags differ, as `changed`.

    If any document has a label, F1 is counted over all of them, as `evaluate` does.
    """

    def __init__(self, tagged: Tagged) -> None:
        self.documents, self.changed = 0, list[Retagged]()
        self._true, self._tallies = Counter[str](), (_Tally(), _Tally())
        for document, *tags in tagged:
            before, after = both = list(map(list, tags))
            self.documents += 1
            self._true.update(document.labels)
            for tally, own in zip(self._tallies, both, strict=True):
                tally.assigned.update(own)
                tally.right.update(set(own).intersection(document.labels))
            added, removed = sorted({*after} - {*before}), sorted({*before} - {*after})
            if added or removed:
                labels = list(document.labels)
                self.changed.append(Retagged(document.id, added, removed, before, after, labels))

    @property
    def f1_before(self) -> float | None:
        """Micro-averaged."""
        return self._tallies[0].f1(self._true)

    @property
    def f1_after(self) -> float | None:
        return self._tallies[1].f1(self._true)

    @property
    def categories(self) -> list[CategoryChange]:
        """Those with the most changed documents first."""
        found: dict[str, tuple[list[str], list[str]]] = {}
        for each in self.changed:
            for side, ids in enumerate((each.added, each.removed)):
                for id in ids:
                    found.setdefault(id, ([], []))[side].append(each.id)
        old, new = self._tallies
        changes = (
            CategoryChange(id, *sides, old.f1(self._true, id), new.f1(self._true, id))
            for id, sides in found.items()
        )
        return sorted(changes, key=lambda each: (-len(each.gained) - len(each.lost), each.id))


def compare(
    old: Predictor, new: Predictor, documents: Iterable[Document], options: Options, threads: int
) -> Comparison:
    def tags(model: Predictor, batch: Sequence[Document]) -> Iterator[list[str]]:
        return ([hit.id for hit in hits] for hits in model.classify(batch, options, threads))

    return Comparison(
        each
        for batch in batches(documents)
        for each in zip(batch, tags(old, batch), tags(new, batch), strict=True)
    )
