"""What a source of evidence is given, and what it supplies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Text
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.terms import TermCounts

Report = Callable[[int], None]  # Takes the number of categories done.


class LazyTexts(Sequence[Text]):
    """Texts that are made only when they are read; most sources and rules need only counts."""

    def __init__(self, text_at: Callable[[int], Text], places: np.ndarray) -> None:
        self._text_at, self._places = text_at, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return LazyTexts(self._text_at, self._places[place])
        return self._text_at(int(self._places[place]))


class Batch(NamedTuple):
    """Texts with their term counts."""

    counts: TermCounts
    texts: Sequence[Text]

    def span(self, start: int, stop: int) -> "Batch":
        return Batch(ragged.span(self.counts, start, stop), self.texts[start:stop])

    def take(self, rows: np.ndarray) -> "Batch":
        return Batch(ragged.take(self.counts, rows), LazyTexts(self.texts.__getitem__, rows))


class Training(NamedTuple):
    """A model's examples, or a fold's. A forgotten example leaves an empty row."""

    statistics: Statistics
    examples: Batch
    labels: Rows  # examples x categories


class Measure(IntEnum):
    """Of a category's score s, its positive part p, the text's best score b, and a constant k."""

    SCORE = 0  # s
    SATURATED = 1  # p / (p + k)
    SHARE = 2  # p / (b + k)
    SQUARED = 3  # p * p
    BEST = 4  # b
    BEST_SATURATED = 5  # b / (b + k)


class Feature(NamedTuple):
    """What the blend may weigh of a source's scores.

    `least` bounds its coefficient: from 0 up, more evidence never makes a category less likely,
    and explanations keep their signs. `by_rarity` gives rare and common categories one each,
    and then `least` may be a pair. A `fixed` coefficient is not fitted.
    """

    name: str
    measure: Measure
    constant: float = 0
    least: float | tuple[float, float] = 0
    by_rarity: bool = True
    fixed: float | None = None


class Contributions(NamedTuple):
    """A score taken apart: amounts by term, and named amounts that are no term's."""

    terms: dict[str, float]
    others: dict[str, float]


class Source(ABC):
    """Scores every category for a text. Immutable; any thread may use it.

    As it stands, this is a source that the term statistics determine, and that stores nothing.
    """

    name: ClassVar[str]
    features: tuple[Feature, ...] = ()  # Without any, the blend does not ask it.
    shortlist_weight: ClassVar[float] = 0  # Its say in which categories the blend looks at.
    is_similarity: ClassVar[bool] = False  # Its best score tells whether a text is near anything.

    def __init__(self, statistics: Statistics) -> None:
        self.statistics = statistics

    @classmethod
    def fit(cls, training: Training, report: Report) -> Self:
        return cls(training.statistics)

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        """After an edit that `changed` these categories' examples. Numbers keep their meaning."""
        return self.fit(training, lambda done: None)

    @abstractmethod
    def scores(self, batch: Batch) -> np.ndarray:
        """Texts x categories, as float32. The caller keeps the number of texts small."""

    @abstractmethod
    def contributions(self, text: Batch, category: int) -> Contributions:
        """For one text. They add up to its score."""

    def records(self, stored: Self | None) -> Iterator[Record]:
        """What must be written where `stored` is held. Their kinds are the source's own."""
        return iter(())

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        """From its records, or those written since `before`. Bad ones raise `ValueError`."""
        return cls(training.statistics)

    def take_over(self, old: Self, is_edit: bool) -> None:  # noqa: B027 - most have nothing.
        """Build now what `old` has had to build for answering, so that no reader waits."""
