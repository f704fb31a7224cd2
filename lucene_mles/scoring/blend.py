"""The default method: kNN and linear evidence combined into a calibrated probability.

One logistic model serves all categories. It has a second set of coefficients that takes over as a
text gets shorter, because a five-word query scores quite unlike a document.
"""

from functools import cached_property

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.scoring import blend_features as columns
from lucene_mles.scoring.knn import Knn
from lucene_mles.scoring.linear import Linear
from lucene_mles.scoring.logistic import fit_logistic
from lucene_mles.scoring.method import Contributions, Scale, Scorer
from lucene_mles.scoring.selection import best_entries
from lucene_mles.scoring.shortlist import Shortlist
from lucene_mles.scoring.statistics import MANY_CATEGORIES

HALF_RARE = 20  # The size of a category that is half rare and half common.
# Among many categories, a text's weaker terms have the longest postings and change the least.
FEW_TERMS = 40
PULL = 1.0
ON_TOPIC_SHARE = 0.97  # Of right answers, those whose texts do not count as strange.
FEWEST_ON_TOPIC = 100
# For documents and for queries. Fitted on many small models, each tested on documents that it had
# not seen, from the training splits of a news, an encyclopedia and a software corpus.
_TYPICAL = [
    [2.7, 0.5, 1.2, 7.2, 3.5, 0, 0, 4.4, 0.6, 0, 4, 0, -0.5, -0.1, 0.7, 3.3, -0.4, -6.7],
    [2.7, 0.5, 3.4, 2.6, 0, 0, 0, 3.6, 0.8, 0, 4, 0, -1, 0, -0.6, -0.3, -0.9, -0.1],
]
MOST_RIVALS = 50  # The most categories in those models. The prior falls no further beyond it.
# More evidence for a category never makes it less likely, so explanations keep their signs.
# A near copy of a rare category's examples is decisive, though cross-validation seldom sees one.
_LEAST = [0.5] * 2 + [0] * 8 + [4, 0] + [-np.inf] * 6


class Blend(Scorer):
    name = "blend"
    scale = Scale.PROBABILITY
    default_threshold = float(np.log(0.35 / 0.65))
    default_parameters = np.hstack([_TYPICAL, np.ones((2, 2))]).astype(np.float32)
    shrinkage = 50

    def __init__(self, knn: Knn, linear: Linear) -> None:
        super().__init__(knn.statistics)
        self._knn, self._linear = knn, linear
        self._query_size = knn.statistics.config.query_size
        if knn.statistics.categories > MANY_CATEGORIES:
            self._query_size = min(self._query_size, FEW_TERMS)

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        weighed, shortness = (
            held_out.values[:, : columns.WEIGHED],
            held_out.values[:, [columns.SHORTNESS]],
        )
        design = np.hstack([weighed * (1 - shortness), weighed * shortness])
        fitted = fit_logistic(design, truth, np.ravel(_TYPICAL), PULL, np.tile(_LEAST, 2))
        parameters = cls.default_parameters.copy()
        parameters[:, : columns.WEIGHED] = fitted.reshape(2, -1)
        for row, is_such in zip(
            parameters, (shortness[:, 0] < 0.5, shortness[:, 0] >= 0.5), strict=True
        ):
            right = held_out.values[truth & is_such]
            if len(right) >= FEWEST_ON_TOPIC:
                row[columns.MOST_STRANGENESS] = np.quantile(
                    right[:, columns.STRANGENESS], ON_TOPIC_SHARE
                )
                row[columns.USUAL_COSINE] = max(np.median(right[:, columns.BEST_COSINE]), 1e-6)
        return parameters

    @staticmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return columns.log_odds(features, parameters)

    def raw_scores(self, counts: TermCounts, parameters: np.ndarray) -> np.ndarray:
        size = self.statistics.categories
        features = self.candidates(counts, Shortlist.exactly(np.arange(size), counts.size, size))
        return self.finish(features.values, parameters).reshape(-1, size)

    def contributions(
        self, counts: TermCounts, category: int, parameters: np.ndarray
    ) -> Contributions:
        """Each source's part of the log-odds is shared among the terms as its own score is."""
        only = Shortlist.exactly(np.array([category]), 1, self.statistics.categories)
        (features,) = self.candidates(counts, only).values
        mixed = parameters[0] + features[columns.SHORTNESS] * (parameters[1] - parameters[0])
        parts = features[: columns.WEIGHED] * mixed[: columns.WEIGHED]
        amounts = dict.fromkeys(counts.terms.tolist(), 0.0)
        for source, (_, terms, values), own in (
            (self._linear, self._linear.query(counts), columns.LINEAR),
            (self._knn, best_entries(self._knn.weighting(counts), self._query_size), columns.KNN),
        ):
            shares = values * source.postings.column(terms, category)
            scale = parts[own].sum() / (shares.sum() or 1)
            for term, share in zip(terms.tolist(), shares.tolist(), strict=True):
                amounts[term] += scale * share
        others = {
            "rival categories": float(parts[columns.RIVALS].sum()),
            "prior": float(parts[columns.PRIOR].sum()),
        }
        strangeness, cosine = features[[columns.STRANGENESS, columns.BEST_COSINE]]
        if lost := columns.off_topic(
            strangeness, mixed[columns.MOST_STRANGENESS], cosine, mixed[columns.USUAL_COSINE]
        ):
            others["off topic"] = -lost
        return Contributions(counts.terms, np.array(list(amounts.values())), others)

    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        size, closed, exceptions = shortlist
        return Rows(*columns.candidates(*counts, self._arrays, size, closed, tuple(exceptions)))

    @cached_property
    def _arrays(self) -> tuple[object, ...]:
        statistics, sizes = self.statistics, self.statistics.sizes
        rare, rivals = (
            HALF_RARE / (HALF_RARE + sizes),
            np.log(np.clip(np.count_nonzero(sizes), 1, MOST_RIVALS)),
        )
        return (
            self._linear.weighting.arrays,
            tuple(self._linear.postings),
            self._knn.weighting.arrays,
            tuple(self._knn.postings),
            self._query_size,
            statistics.is_known,
            np.column_stack(np.broadcast_arrays(rare, rivals, 1)).astype(np.float32),
            (statistics.idf / statistics.idf[-1]).astype(np.float32),
        )
