"""What a source of evidence is given, and what it supplies."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Text
from lucene_mles.core.progress import Progress, no_progress
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.lucene.analysis.terms import TermCounts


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
    """Texts with their term counts; and if they are a model's own examples, their slots."""

    counts: TermCounts
    texts: Sequence[Text]
    slots: np.ndarray | None = None

    def span(self, start: int, stop: int) -> "Batch":
        slots = None if self.slots is None else self.slots[start:stop]
        return Batch(ragged.span(self.counts, start, stop), self.texts[start:stop], slots)

    def take(self, rows: np.ndarray) -> "Batch":
        slots = None if self.slots is None else self.slots[rows]
        return Batch(ragged.take(self.counts, rows), LazyTexts(self.texts.__getitem__, rows), slots)


class Kind(IntEnum):
    """What a slot holds. The first two have neither counts nor labels, and nothing to teach."""

    GONE = 0
    IDLE = 1  # An unlabelled document.
    EXAMPLE = 2
    NAME = 3  # A concept's names and definition.
    GUESS = 4  # An unlabelled document, with labels guessed for it.


class Training(NamedTuple):
    """A model's examples, or a fold's. `settings` are by the name of the source that they suit."""

    statistics: Statistics
    examples: Batch
    labels: Rows  # examples x categories
    kinds: np.ndarray
    settings: Mapping[str, Any] = {}
    progress: Progress = no_progress

    def part(self, rows: np.ndarray) -> "Training":
        return self.holding(
            self.examples.take(rows), ragged.take(self.labels, rows), self.kinds[rows]
        )

    def holding(self, examples: Batch, labels: Rows, kinds: np.ndarray) -> "Training":
        """Other examples, with the same terms and categories."""
        old, documents = self.statistics, int((kinds > Kind.IDLE).sum())
        statistics = Statistics.of(
            old.config, old.dictionary, documents, examples.counts, labels, old.categories
        )
        return Training(statistics, examples, labels, kinds)


class Measure(IntEnum):
    """Of a category's score s, its positive part p, the text's best score b, and a constant k."""

    SCORE = 0  # s
    SATURATED = 1  # p / (p + k)
    SHARE = 2  # p / (b + k)
    SQUARED = 3  # p * p
    BEST = 4  # b
    BEST_SATURATED = 5  # b / (b + k)
    NEARLY_BEST = 6  # exp((s - b) / k)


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
    channel: int = 0  # Among the source's `channels`.


class Contributions(NamedTuple):
    """A score taken apart: amounts by term, and named amounts that are no term's.

    `spans` place the terms that the model's analyser does not give. `examples` are the slots of
    those that the text is most like, with their similarity.
    """

    terms: dict[str, float]
    others: dict[str, float]
    spans: Mapping[str, list[tuple[int, int]]] = {}
    examples: Mapping[int, float] = {}


class Source(ABC):
    """Scores every category for a text. Immutable; any thread may use it.

    As it stands, this is a source that the term statistics determine, and that stores nothing.
    """

    name: ClassVar[str]
    features: tuple[Feature, ...] = ()  # Without any, the blend does not ask it.
    shortlist_weight: ClassVar[float] = 0  # Its say in which categories the blend looks at.
    nearness_weight: ClassVar[float] = 0  # Times its best score: how near a text is to anything.
    least_telling: ClassVar[float] = np.inf  # A score that counts even if no term is known.
    is_optional: ClassVar[bool] = False  # It is dropped where cross-validation shows no gain.
    is_costly: ClassVar[bool] = False  # It is asked only about texts that others leave in doubt.

    def __init__(self, statistics: Statistics) -> None:
        self.statistics = statistics

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        """None where it has nothing to offer."""
        return cls(training.statistics)

    @property
    def setting(self) -> Any:
        """What `fit` is to find in `Training.settings` when the model is refitted."""
        return None

    def refitted(self, training: Training) -> Self:
        """Afresh, on some of the same slots."""
        return self.fit(training) or self

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        """After an edit that `changed` these categories' examples. Numbers keep their meaning."""
        return self.refitted(training)

    @abstractmethod
    def scores(self, batch: Batch) -> np.ndarray:
        """Texts x categories, as float32. The caller keeps the number of texts small."""

    def channels(self, batch: Batch) -> tuple[np.ndarray, ...]:
        """`scores`, and any further such matrices that its features name."""
        return (self.scores(batch),)

    def vectors(self, batch: Batch) -> Any:
        """If it can tell how alike texts are: theirs, dense or sparse, of length 1 at most."""
        return None

    def require_ready(self) -> None:  # noqa: B027 - most need nothing.
        """Raise unless what it needs from outside the model is there."""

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
