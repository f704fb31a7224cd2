"""The linear source: its weights, which `training` fits, and how an edit renews them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.packing import unpack
from lucene_mles.core.ragged import Rows
from lucene_mles.core.records import Bodies, Record, read_rows, row_records, step_for
from lucene_mles.evidence.linear.svm import BIAS
from lucene_mles.evidence.linear.training import train_weights
from lucene_mles.evidence.method import Calibration, Scale, TermMethod, Thresholding
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Contributions, Feature, Measure, Report, Training
from lucene_mles.evidence.statistics import Statistics
from lucene_mles.evidence.weighting import Weighting
from lucene_mles.lucene.analysis.terms import TermCounts

IDF_POWER = 0.2  # Training also scales each term per category, so the full idf is too much.
STRETCH = 0.2  # Long texts overlap little, and at unit length would be underfitted.
LOG_ODDS_PER_MARGIN = np.float32(4)  # Roughly; it gives rules the same reach as elsewhere.
# A new example also touches the few wrong categories that come nearest to claiming it.
RIVALS = 5
LEAST_RIVAL_MARGIN = 0.2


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

    def __init__(self, statistics: Statistics, weights: Rows, step: int) -> None:
        """`step` is the number of categories to a record."""
        super().__init__(statistics)
        self.weights, self._step = weights, step

    @classmethod
    def fit(cls, training: Training, report: Report) -> Self:
        size = training.statistics.categories
        blank = cls(training.statistics, Rows.of([], np.float32), step_for(size))
        return blank._retrained(training, np.arange(size), report)

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        if added.counts.size:
            shortlist = Shortlist.best(RIVALS, self.statistics.sizes == 0, added.counts.size)
            _, rivals, margins = self.candidates(added, shortlist)
            changed = np.union1d(changed, rivals[margins[:, 0] > LEAST_RIVAL_MARGIN])
        return self._retrained(training, changed, lambda done: None)

    def query(self, counts: TermCounts) -> Rows:
        return self._weighting(counts)

    def matrix(self) -> Rows:
        return self.weights

    def scores(self, batch: Batch) -> np.ndarray:
        return self._weighting.times(batch.counts, self.postings)

    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        return (features[:, 0] + np.float32(BIAS)) * LOG_ODDS_PER_MARGIN

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self.scores(batch) + np.float32(BIAS)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        return self.contributions(text, category)._replace(others={"bias": BIAS})

    def records(self, stored: Self | None) -> Iterator[Record]:
        if stored is None:
            yield Record("step", 0, self._step)
        yield from row_records(
            "weights", stored.weights if stored else None, self.weights, self._step
        )

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        statistics, old = training.statistics, before.weights if before else None
        shape = statistics.categories, statistics.terms
        weights = read_rows("weights", bodies["weights"], old, shape, np.float32)
        return cls(statistics, weights, before._step if before else unpack(bodies["step"][0], int))

    def take_over(self, old: Self, is_edit: bool) -> None:
        if is_edit and "postings" in vars(old).keys() - vars(self).keys():
            self.postings = old.postings.patched(old.weights, self.weights, self.statistics.terms)
        super().take_over(old, is_edit)

    def _retrained(self, training: Training, categories: np.ndarray, report: Report) -> Self:
        """On `training`, with the weights of these ascending categories made afresh."""
        statistics, size = training.statistics, training.statistics.categories
        new = type(self)(statistics, ragged.padded(self.weights, size), self._step)
        if len(categories):
            vectors, members = new.query(training.examples.counts), training.labels.transposed(size)
            fresh = train_weights(vectors, statistics.terms, members, categories, report)
            new.weights = ragged.replace_rows(self.weights, categories, fresh, size)
        return new

    @cached_property
    def _weighting(self) -> Weighting:
        statistics, config = self.statistics, self.statistics.config
        idf = statistics.idf**IDF_POWER
        title_weight = (1 + config.title_weight) / 2  # The title is part of the lead as well.
        return Weighting(idf, statistics.is_known, title_weight, config.lead_weight, STRETCH)
