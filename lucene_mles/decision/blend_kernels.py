"""What the blend knows about a candidate, and the kernel that turns it into log-odds."""

import numpy as np

from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.core.selection import highest
from lucene_mles.evidence.shortlist import choose, knows_any
from lucene_mles.evidence.source import Measure

# A candidate's features are the blend's columns, and then these, which describe its text. Kernels
# hold them as features x candidates, so that each step runs along one row, and is vectorised.
SHORTNESS, STRANGENESS, NEARNESS = -3, -2, -1
PRIORS = 3

SHORT_TEXT = 16  # Distinct terms.
OFF_TOPIC_SLOPE = np.float32(70)
_SCORE, _SATURATED, _SHARE, _SQUARED, _BEST, _BEST_SATURATED, _NEARLY_BEST = map(int, Measure)


@kernel
def candidates(
    scores: tuple[np.ndarray, ...],
    text_ends: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    roles: np.ndarray,
    recipes: np.ndarray,
    priors: np.ndarray,
    rarities: np.ndarray,
    is_known: np.ndarray,
    size: int,
    needs_rule: np.ndarray,
    exception_ends: np.ndarray,
    exceptions: np.ndarray,
    verdicts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The shortlist and its features in one call, since for one text a call costs more than they.

    Each channel has `scores`, and in `roles` its source's two weights and least telling score.
    A recipe is a feature's channel, measure, constant, and whether it goes by rarity. `priors` has
    how rare each category is, from 0 to 1; the logarithm of the number of categories; and 1.
    """
    ranks, bests = _rank(scores, roles)
    has_evidence = knows_any(text_ends, terms, is_known)
    for text in range(len(ranks)):
        for source in range(len(roles)):
            has_evidence[text] |= bests[text, source] >= roles[source, 2]
    ends, categories = choose(
        ranks, has_evidence, size, needs_rule, exception_ends, exceptions, verdicts
    )
    size, width = len(categories), len(recipes) + int(recipes[:, 3].sum())
    features = np.empty((width + PRIORS + 3, size), np.float32)
    for place in range(PRIORS):
        for entry in range(size):
            features[width + place, entry] = priors[uint64(categories[entry]), place]
    own = np.empty((len(scores), 2, size), np.float32)  # Each candidate's score, and the best.
    for text in range(len(ranks)):
        first, last, nearness = uint64(ends[text]), uint64(ends[text + 1]), np.float32(0)
        for source in range(len(scores)):
            nearness = max(nearness, bests[text, source] * roles[source, 1])
        start, stop = text_ends[text], text_ends[text + 1]
        shortness = max(1 - (stop - start) / SHORT_TEXT, 0)
        strangeness = _strangeness(terms[start:stop], counts[start:stop], rarities)
        for entry in range(first, last):
            features[SHORTNESS, entry], features[STRANGENESS, entry] = shortness, strangeness
            features[NEARNESS, entry] = nearness
    for source in range(len(scores)):
        given = scores[source]
        for text in range(len(ranks)):
            for entry in range(uint64(ends[text]), uint64(ends[text + 1])):
                own[source, 0, entry] = given[text, uint64(categories[entry])]
                own[source, 1, entry] = bests[text, source]
    column = 0
    for source, measure, constant, by_rarity in recipes:
        _measure(own[int(source), 0], own[int(source), 1], int(measure), constant, features[column])
        for entry in range(size if by_rarity else 0):
            value, rarity = features[column, entry], features[width, entry]
            features[column, entry] = value * rarity
            features[column + 1, entry] = value * (np.float32(1) - rarity)
        column += 1 + int(by_rarity)
    return ends, categories, features


@fast_kernel
def _rank(scores: tuple[np.ndarray, ...], roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the shortlist goes by; and texts x sources, the best scores."""
    ranks, bests = np.empty_like(scores[0]), np.empty((len(scores[0]), len(scores)), np.float32)
    step = 1 + 4096 // (ranks.shape[1] + 1)  # Texts whose ranks stay in the processor's cache.
    for first in range(0, len(ranks), step):
        ranks[first : first + step] = 0
        for source in range(len(scores)):
            own, weight = scores[source], roles[source, 0]
            for text in range(uint64(first), uint64(min(first + step, len(own)))):
                for category in range(own.shape[1]):
                    ranks[text, category] += weight * own[text, category]
                bests[text, source] = highest(own[text])
    return ranks, bests


@kernel
def _measure(
    scores: np.ndarray, bests: np.ndarray, measure: int, constant: np.float32, values: np.ndarray
) -> None:
    if measure == _NEARLY_BEST:
        for entry in range(len(values)):
            values[entry] = np.exp((scores[entry] - bests[entry]) / constant)
        return
    for entry in range(len(values)):
        score, best = scores[entry], bests[entry]
        positive = score if score > 0 else np.float32(0)
        above = best if measure >= _BEST else score if measure == _SCORE else positive
        below = constant + (positive if measure == _SATURATED else best)
        is_ratio = (measure == _SATURATED) | (measure == _SHARE) | (measure == _BEST_SATURATED)
        values[entry] = above * (positive if measure == _SQUARED else np.float32(1))
        values[entry] /= below if is_ratio else np.float32(1)


@fast_kernel
def _strangeness(terms: np.ndarray, counts: np.ndarray, rarities: np.ndarray) -> np.float32:
    """The mean of a text's words' `rarities`: their idf as a share of an unknown term's."""
    rarity, words = np.float32(0), np.float32(1e-9)
    for entry in range(len(terms)):
        count = np.float32(counts[entry])
        rarity += count * rarities[uint64(min(terms[entry], len(rarities) - 1))]
        words += count
    return rarity / words


@fast_kernel
def off_topic(
    strangeness: np.float32, nearness: np.float32, most: np.float32, usual: np.float32
) -> np.float32:
    """Log-odds lost by a text whose words are unusually rare and that is near no category."""
    zero, one = np.float32(0), np.float32(1)
    return OFF_TOPIC_SLOPE * max(strangeness - most, zero) * max(one - nearness / usual, zero)


@fast_kernel
def log_odds(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """`coefficients` has a row for documents and one for short queries; texts between mix them."""
    long, short = np.zeros((2, features.shape[1]), np.float32)
    for column in range(coefficients.shape[1] - 2):
        for_long, for_short = coefficients[0, column], coefficients[1, column]
        for entry in range(len(long)):
            long[entry] += features[column, entry] * for_long
            short[entry] += features[column, entry] * for_short
    (most, usual), (most_if_short, usual_if_short) = coefficients[0, -2:], coefficients[1, -2:]
    for entry in range(len(long)):
        shortness = features[SHORTNESS, entry]
        long[entry] += shortness * (short[entry] - long[entry]) - off_topic(
            features[STRANGENESS, entry],
            features[NEARNESS, entry],
            most + shortness * (most_if_short - most),
            usual + shortness * (usual_if_short - usual),
        )
    return long
