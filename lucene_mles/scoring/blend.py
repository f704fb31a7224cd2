"""The default method: kNN and linear evidence combined into a calibrated probability.

One logistic model serves all categories. It has a second set of coefficients that fades in as a
text gets shorter, because a five-word query scores quite unlike a document.
"""

from functools import cached_property

import numpy as np

from lucene_mles.analysis.terms import TermCounts
from lucene_mles.compiled import fast_kernel
from lucene_mles.ragged import Rows
from lucene_mles.scoring.knn import Knn
from lucene_mles.scoring.linear import Linear
from lucene_mles.scoring.logistic import fit_logistic
from lucene_mles.scoring.method import Contributions, Scale, Scorer
from lucene_mles.scoring.shortlist import Shortlist

# Columns of the features, by what they stand for. The last one is the text's shortness.
LINEAR, KNN, RIVALS, SIZE = slice(0, 4), slice(4, 8), slice(8, 11), slice(11, 14)
FEATURES = 14
SHORT_TEXT = 16  # Distinct terms.
KNN_IN_SHORTLIST = np.float32(0.5)
PULL = 1.0
_PRIOR = [2.0, 8.0, 0, 0, 0, 2.0, 0, 0, -2.0, 0, 0, 0, 0, -7.0]


class Blend(Scorer):
    name = "blend"
    scale = Scale.PROBABILITY
    default_threshold = float(np.log(0.35 / 0.65))
    default_parameters = np.array(_PRIOR + [0] * FEATURES, np.float32)
    shrinkage = 100

    def __init__(self, knn: Knn, linear: Linear) -> None:
        super().__init__(knn.statistics)
        self._knn, self._linear = knn, linear

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        features, shortness = held_out.values[:, :-1], held_out.values[:, -1:]
        design = np.hstack([features, features * shortness])
        return fit_logistic(design, truth, cls.default_parameters, PULL)

    @staticmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return _log_odds(features, parameters)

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
        parts = features[:-1] * (parameters[:FEATURES] + features[-1] * parameters[FEATURES:])
        amounts = dict.fromkeys(counts.terms.tolist(), 0.0)
        for source, columns in ((self._linear, LINEAR), (self._knn, KNN)):
            terms, shares, _ = source.contributions(counts, category, parameters)
            if score := features[columns.start]:
                for term, share in zip(terms.tolist(), shares, strict=True):
                    amounts[term] += parts[columns].sum() * share / score
        others = {"rival categories": parts[RIVALS].sum(), "prior": parts[SIZE].sum()}
        return Contributions(
            counts.terms,
            np.array(list(amounts.values())),
            {name: float(amount) for name, amount in others.items()},
        )

    @cached_property
    def _log_sizes(self) -> np.ndarray:
        return np.log(np.maximum(self.statistics.sizes, 1)).astype(np.float32)

    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        margins, cosines = self._linear.sums(counts), self._knn.sums(counts)
        ranks, bests = _rank(margins, cosines)
        ends, categories = self._choose(ranks, counts, shortlist)
        features = _features(
            margins, cosines, bests, self._log_sizes, counts.indptr, ends, categories
        )
        return Rows(ends, categories, features)


@fast_kernel
def _rank(margins: np.ndarray, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the shortlist goes by, and each text's best margin and cosine."""
    ranks, bests = np.empty_like(margins), np.empty((len(margins), 2), np.float32)
    margin_bits, cosine_bits = margins.view(np.int32), cosines.view(np.int32)
    for text in range(len(margins)):
        margin = cosine = np.int32(0)  # Floats above zero order as their bits, which vectorises.
        for category in range(margins.shape[1]):
            ranks[text, category] = (
                margins[text, category] + KNN_IN_SHORTLIST * cosines[text, category]
            )
            margin = max(margin, margin_bits[text, category])
            cosine = max(cosine, cosine_bits[text, category])
        bests.view(np.int32)[text, 0], bests.view(np.int32)[text, 1] = margin, cosine
    return ranks, bests


@fast_kernel
def _features(
    margins: np.ndarray,
    cosines: np.ndarray,
    bests: np.ndarray,
    log_sizes: np.ndarray,
    text_ends: np.ndarray,
    ends: np.ndarray,
    categories: np.ndarray,
) -> np.ndarray:
    features = np.empty((len(categories), FEATURES + 1), np.float32)
    for text in range(len(margins)):
        best_margin, best_cosine = bests[text, 0], bests[text, 1]
        shortness = max(1 - (text_ends[text + 1] - text_ends[text]) / SHORT_TEXT, 0)
        for entry in range(ends[text], ends[text + 1]):
            category = categories[entry]
            margin, cosine = margins[text, category], cosines[text, category]
            root, size = np.sqrt(max(margin, np.float32(0))), log_sizes[category]
            share = cosine / max(best_cosine, np.float32(1e-9))
            row = features[entry]
            row[0], row[1], row[2], row[3] = margin, root, margin * size, root * size
            row[4], row[5], row[6], row[7] = cosine, share, np.sqrt(cosine), share * size
            row[8], row[9], row[10] = best_margin, best_margin * size, best_cosine
            row[11], row[12], row[13], row[14] = size, size * size, 1, shortness
    return features


@fast_kernel
def _log_odds(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    log_odds = np.empty(len(features), np.float32)
    for entry in range(len(features)):
        total, shortness = np.float32(0), features[entry, FEATURES]
        for column in range(FEATURES):
            coefficient = parameters[column] + shortness * parameters[FEATURES + column]
            total += features[entry, column] * coefficient
        log_odds[entry] = total
    return log_odds
