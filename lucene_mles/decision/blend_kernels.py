"""What the blend knows about a candidate, and the kernel that turns it into log-odds."""

import numpy as np

from lucene_mles.core.compiled import fast_kernel, inlined_kernel, kernel, uint64
from lucene_mles.evidence.shortlist import choose, knows_any
from lucene_mles.evidence.source import Measure

# A candidate's features are the blend's columns, and then these, which describe its text.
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
    width = len(recipes) + int(recipes[:, 3].sum())
    features = np.empty((len(categories), width + PRIORS + 3), np.float32)
    for text in range(len(ranks)):
        own, rows = categories[ends[text] : ends[text + 1]], features[ends[text] : ends[text + 1]]
        column, nearness = 0, np.float32(0)
        for recipe in range(len(recipes)):
            source, measure = int(recipes[recipe, 0]), int(recipes[recipe, 1])
            constant, by_rarity, best = (
                recipes[recipe, 2],
                recipes[recipe, 3] > 0,
                bests[text, source],
            )
            nearness = max(nearness, best * roles[source, 1])
            _measure(
                scores[source][text], best, measure, constant, by_rarity, own, priors, rows, column
            )
            column += 1 + by_rarity
        start, stop = text_ends[text], text_ends[text + 1]
        shortness = max(1 - (stop - start) / SHORT_TEXT, 0)
        strangeness = _strangeness(terms[start:stop], counts[start:stop], rarities)
        for entry in range(len(own)):
            for place in range(PRIORS):
                rows[entry, width + place] = priors[uint64(own[entry]), place]
            rows[entry, SHORTNESS], rows[entry, STRANGENESS] = shortness, strangeness
            rows[entry, NEARNESS] = nearness
    return ends, categories, features


@fast_kernel
def _rank(scores: tuple[np.ndarray, ...], roles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the shortlist goes by; and texts x sources, the best scores."""
    ranks, bests = np.zeros_like(scores[0]), np.empty((len(scores[0]), len(scores)), np.int32)
    for source in range(len(scores)):
        own, weight = scores[source], roles[source, 0]
        bits = own.view(np.int32)  # Floats above zero order as their bits, which vectorises.
        for text in range(len(own)):
            best = np.int32(0)
            for category in range(own.shape[1]):
                ranks[text, category] += weight * own[text, category]
                best = max(best, bits[text, category])
            bests[text, source] = best
    return ranks, bests.view(np.float32)


@inlined_kernel
def _measure(
    scores: np.ndarray,
    best: np.float32,
    measure: int,
    constant: np.float32,
    by_rarity: bool,
    categories: np.ndarray,
    priors: np.ndarray,
    features: np.ndarray,
    column: int,
) -> None:
    """One feature of one text's candidates: whole, or as far as each is rare and is common."""
    for entry in range(len(categories)):
        category = uint64(categories[entry])
        value = scores[category]
        positive = max(value, np.float32(0))
        if measure == _SATURATED:
            value = positive / (positive + constant)
        elif measure == _SHARE:
            value = positive / (best + constant)
        elif measure == _SQUARED:
            value = positive * positive
        elif measure == _NEARLY_BEST:
            value = np.exp((value - best) / constant)
        elif measure != _SCORE:
            value = best if measure == _BEST else best / (best + constant)
        if by_rarity:
            features[entry, uint64(column + 1)] = value * (np.float32(1) - priors[category, 0])
            value *= priors[category, 0]
        features[entry, uint64(column)] = value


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
    totals, mixed = np.empty(len(features), np.float32), coefficients[0].copy()
    shortness = np.float32(0)
    for entry in range(len(features)):
        if features[entry, SHORTNESS] != shortness:
            shortness = features[entry, SHORTNESS]
            for column in range(len(mixed)):
                usual = coefficients[0, column]
                mixed[column] = usual + shortness * (coefficients[1, column] - usual)
        total = np.float32(0)
        for column in range(len(mixed) - 2):
            total += features[entry, column] * mixed[column]
        totals[entry] = total - off_topic(
            features[entry, STRANGENESS], features[entry, NEARNESS], mixed[-2], mixed[-1]
        )
    return totals
