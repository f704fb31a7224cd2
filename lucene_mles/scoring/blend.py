"""The default method: kNN and linear evidence combined into a calibrated probability.

One logistic model serves all categories. It has a second set of coefficients that fades in as a
text gets shorter, because a five-word query scores quite unlike a document.
"""

from functools import cached_property

import numpy as np

from lucene_mles.analysis.terms import TermCounts
from lucene_mles.compiled import fast_kernel, uint64
from lucene_mles.ragged import Rows
from lucene_mles.scoring.knn import Knn
from lucene_mles.scoring.linear import Linear
from lucene_mles.scoring.logistic import fit_logistic
from lucene_mles.scoring.method import Contributions, Scale, Scorer
from lucene_mles.scoring.shortlist import Shortlist

# Columns of the features, by what they stand for. One more, the last, is the text's shortness.
LINEAR, KNN, RIVALS, SIZE = slice(0, 6), slice(6, 10), slice(10, 13), slice(13, 16)
FEATURES = 16
SHORT_TEXT = 16  # Distinct terms.
KNN_IN_SHORTLIST = np.float32(0.5)
HALF_RARE = np.float32(20)  # The size of a category that is half rare and half common.
PULL = 1.0
# Typical coefficients, from cross-validation on news, encyclopedia, software and library corpora.
_PRIOR = [2, 2, 7.5, 3.5, 1, 1.5, 5.5, 4, 0.6, 0.4, -0.5, 0, -4, 0, -1.5, -4.8]
# More evidence for a category never makes it less likely, so explanations keep their signs.
_LEAST = np.array([0.5] * 2 + [0] * 8 + [-np.inf] * 6)


class Blend(Scorer):
    name = "blend"
    scale = Scale.PROBABILITY
    default_threshold = float(np.log(0.35 / 0.65))
    default_parameters = np.array(_PRIOR * 2, np.float32)
    shrinkage = 100

    def __init__(self, knn: Knn, linear: Linear) -> None:
        super().__init__(knn.statistics)
        self._knn, self._linear = knn, linear

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        features, shortness = held_out.values[:, :-1], held_out.values[:, -1:]
        design = np.hstack([features * (1 - shortness), features * shortness])
        return fit_logistic(design, truth, cls.default_parameters, PULL, np.tile(_LEAST, 2))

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
        parts = features[:-1] * ([1 - features[-1], features[-1]] @ parameters.reshape(2, -1))
        amounts = dict.fromkeys(counts.terms.tolist(), 0.0)
        for source, columns in ((self._linear, LINEAR), (self._knn, KNN)):
            terms, shares, _ = source.contributions(counts, category, parameters)
            if score := shares.sum():
                for term, share in zip(terms.tolist(), shares, strict=True):
                    amounts[term] += parts[columns].sum() * share / score
        others = {"rival categories": parts[RIVALS].sum(), "prior": parts[SIZE].sum()}
        return Contributions(
            counts.terms,
            np.array(list(amounts.values())),
            {name: float(amount) for name, amount in others.items()},
        )

    @cached_property
    def _sizes(self) -> np.ndarray:
        """Categories x 2: the logarithm of each one's size, and how rare it is, from 0 to 1."""
        sizes = np.maximum(self.statistics.sizes, 1).astype(np.float32)
        return np.column_stack([np.log(sizes), HALF_RARE / (HALF_RARE + sizes)])

    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        margins, cosines = self._linear.sums(counts), self._knn.sums(counts)
        ranks, bests = _rank(margins, cosines)
        ends, categories = self._choose(ranks, counts, shortlist)
        features = _features(margins, cosines, bests, self._sizes, counts.indptr, ends, categories)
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
    sizes: np.ndarray,
    text_ends: np.ndarray,
    ends: np.ndarray,
    categories: np.ndarray,
) -> np.ndarray:
    """Each measure of evidence comes twice: as far as the category is rare, and as it is common."""
    features = np.empty((len(categories), FEATURES + 1), np.float32)
    one, tenth = np.float32(1), np.float32(0.1)
    for text in range(len(margins)):
        best_margin, best_cosine = bests[text, 0], bests[text, 1]
        shortness = max(1 - (text_ends[text + 1] - text_ends[text]) / SHORT_TEXT, 0)
        for entry in range(ends[text], ends[text + 1]):
            at, category = uint64(entry), uint64(categories[entry])
            margin, cosine = margins[text, category], cosines[text, category]
            positive, rare = max(margin, np.float32(0)), sizes[category, 1]
            measures = (
                margin,
                positive / (positive + np.float32(0.3)),
                positive / (best_margin + tenth),
                cosine / (cosine + tenth),
                cosine / max(best_cosine, np.float32(1e-9)),
                best_margin,
            )
            for place, value in enumerate(measures):
                features[at, 2 * place] = value * rare
                features[at, 2 * place + 1] = value * (one - rare)
            features[at, 12] = best_cosine / (best_cosine + tenth)
            features[at, 13], features[at, 14] = sizes[category, 0], rare
            features[at, 15], features[at, 16] = one, shortness
    return features


@fast_kernel
def _log_odds(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    log_odds = np.empty(len(features), np.float32)
    for entry in range(len(features)):
        total, shortness = np.float32(0), features[entry, FEATURES]
        for column in range(FEATURES):
            usual, short = parameters[column], parameters[FEATURES + column]
            total += features[entry, column] * (usual + shortness * (short - usual))
        log_odds[entry] = total
    return log_odds
