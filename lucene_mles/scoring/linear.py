"""One-versus-rest linear SVMs, whose weights `linear_training` fits."""

from functools import cached_property

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.scoring.method import Contributions, Method, Scale
from lucene_mles.scoring.svm import BIAS
from lucene_mles.scoring.weighting import Weighting

IDF_POWER = 0.2  # Training also scales each term per category, so the full idf is too much.
STRETCH = 0.2  # Long texts overlap little, and at unit length would be underfitted.
LOG_ODDS_PER_MARGIN = np.float32(4)  # Roughly; it gives rules the same reach as elsewhere.


class Linear(Method):
    name = "linear"
    scale = Scale.ODDS
    default_threshold = float(-0.6 * LOG_ODDS_PER_MARGIN)

    def query(self, counts: TermCounts) -> Rows:
        return self.weighting(counts)

    def matrix(self) -> Rows:
        return self.statistics.weights

    @staticmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return (features[:, 0] + np.float32(BIAS)) * LOG_ODDS_PER_MARGIN

    def raw_scores(self, counts: TermCounts, parameters: np.ndarray) -> np.ndarray:
        return self.sums(counts) + np.float32(BIAS)

    def contributions(
        self, counts: TermCounts, category: int, parameters: np.ndarray
    ) -> Contributions:
        return super().contributions(counts, category, parameters)._replace(others={"bias": BIAS})

    @cached_property
    def weighting(self) -> Weighting:
        statistics, config = self.statistics, self.statistics.config
        idf = statistics.idf**IDF_POWER
        title_weight = (1 + config.title_weight) / 2  # The title is part of the lead as well.
        return Weighting(idf, statistics.is_known, title_weight, config.lead_weight, STRETCH)
