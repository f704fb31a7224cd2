"""The linear source: its weights, which `training` fits, and how an edit renews them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from lucene_mles.core.inverted import Inverted
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record
from lucene_mles.evidence.linear.svm import BIAS
from lucene_mles.evidence.linear.weights import Weights
from lucene_mles.evidence.method import Calibration, Scale, TermMethod, Thresholding
from lucene_mles.evidence.source import Batch, Contributions, Feature, Measure, Training
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.evidence.weighting import Weighting
from lucene_mles.lucene.analysis.terms import TermCounts

IDF_POWER = 0.2  # Training also scales each term per category, so the full idf is too much.
STRETCH = 0.2  # Long texts overlap little, and at unit length would be underfitted.
LOG_ODDS_PER_MARGIN = np.float32(4)  # Roughly; it gives rules the same reach as elsewhere.


class Linear(TermMethod):
    """Its scores leave out the bias, so that 0 means no evidence."""

    name = "linear"
    thresholding = Thresholding(Scale.ODDS, float(-0.6 * LOG_ODDS_PER_MARGIN))
    features = (
        Feature("margin", Measure.SCORE, least=0.5),
        Feature("saturated", Measure.SATURATED, 0.3),
        Feature("share", Measure.SHARE, 0.1),
        Feature("best", Measure.BEST, least=-np.inf),
    )
    shortlist_weight = 1

    def __init__(self, statistics: Statistics, weights: Weights) -> None:
        super().__init__(statistics)
        self.weights = weights

    @classmethod
    def fit(cls, training: Training) -> Self:
        size = training.statistics.categories
        return cls._retrained(Weights.blank(size), training, np.arange(size))

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        rivals = self.weights.rivals(self.query(added.counts))
        return self._retrained(self.weights, training, np.union1d(changed, rivals))

    def query(self, counts: TermCounts) -> Rows:
        return self._weighting(counts)

    def matrix(self) -> Rows:
        return self.weights.rows

    @cached_property
    def postings(self) -> Inverted:
        return self.weights.postings

    def scores(self, batch: Batch) -> np.ndarray:
        return self._weighting.times(batch.counts, self.postings)

    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        return (features[:, 0] + np.float32(BIAS)) * LOG_ODDS_PER_MARGIN

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self.scores(batch) + np.float32(BIAS)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        return self.contributions(text, category)._replace(others={"bias": BIAS})

    def records(self, stored: Self | None) -> Iterator[Record]:
        return self.weights.records(stored.weights if stored else None)

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        statistics = training.statistics
        shape = statistics.categories, statistics.terms
        return cls(statistics, Weights.read(bodies, before.weights if before else None, shape))

    def take_over(self, old: Self, is_edit: bool) -> None:
        self.weights.take_over(old.weights, is_edit)

    @classmethod
    def _retrained(cls, weights: Weights, training: Training, categories: np.ndarray) -> Self:
        new = cls(training.statistics, weights)
        vectors = new.query(training.examples.counts)
        new.weights = weights.retrained(vectors, training.statistics.terms, training, categories)
        return new

    @cached_property
    def _weighting(self) -> Weighting:
        statistics, config = self.statistics, self.statistics.config
        idf = statistics.idf**IDF_POWER
        title_weight = (1 + config.title_weight) / 2  # The title is part of the lead as well.
        return Weighting(idf, statistics.is_known, title_weight, config.lead_weight, STRETCH)
