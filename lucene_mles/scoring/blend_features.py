"""What the blend knows about a candidate, and the kernel that turns it into log-odds."""

from typing import Any

import numpy as np

from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.scoring.postings import multiply
from lucene_mles.scoring.selection import keep_best
from lucene_mles.scoring.shortlist import choose
from lucene_mles.scoring.weighting import weigh

# The columns that the logistic model weighs, by what they stand for.
LINEAR, KNN, RIVALS, PRIOR = slice(0, 6), slice(6, 12), slice(12, 15), slice(15, 18)
WEIGHED = 18
# The columns that describe the text.
SHORTNESS, STRANGENESS, BEST_COSINE = range(WEIGHED, WEIGHED + 3)
# A row of parameters has a coefficient per weighed column, then what is usual for texts on topic.
MOST_STRANGENESS, USUAL_COSINE = range(WEIGHED, WEIGHED + 2)

SHORT_TEXT = 16  # Distinct terms.
KNN_IN_SHORTLIST = np.float32(0.5)
OFF_TOPIC_SLOPE = np.float32(70)


@kernel
def candidates(
    text_ends: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    titled: np.ndarray,
    model: tuple[Any, ...],
    size: int,
    closed: np.ndarray,
    exceptions: tuple[np.ndarray, ...],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both sources' sums, the shortlist and its features, in one call.

    For a single text, a call from Python for each step would take longer than all their work.
    """
    linear_weighting, linear, knn_weighting, knn, query_size, is_known, priors, rarities = model
    margins = multiply(
        text_ends, terms, weigh(text_ends, terms, counts, titled, *linear_weighting), *linear
    )
    vectors = weigh(text_ends, terms, counts, titled, *knn_weighting)
    query_ends, query_terms, query = keep_best(text_ends, terms, vectors, query_size, 0.0)
    cosines = multiply(query_ends, query_terms, query, *knn)
    ranks, bests = _rank(margins, cosines)
    ends, categories = choose(ranks, text_ends, terms, is_known, size, closed, *exceptions)
    return (
        ends,
        categories,
        _describe(
            margins, cosines, bests, priors, rarities, text_ends, terms, counts, ends, categories
        ),
    )


@fast_kernel
def _rank(margins: np.ndarray, cosines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the shortlist goes by, and each text's best margin and cosine."""
    ranks, bests = np.empty_like(margins), np.empty((len(margins), 2), np.int32)
    margin_bits, cosine_bits = margins.view(np.int32), cosines.view(np.int32)
    for text in range(len(margins)):
        margin = cosine = np.int32(0)  # Floats above zero order as their bits, which vectorises.
        for category in range(margins.shape[1]):
            ranks[text, category] = (
                margins[text, category] + KNN_IN_SHORTLIST * cosines[text, category]
            )
            margin = max(margin, margin_bits[text, category])
            cosine = max(cosine, cosine_bits[text, category])
        bests[text, 0], bests[text, 1] = margin, cosine
    return ranks, bests.view(np.float32)


@fast_kernel
def _describe(
    margins: np.ndarray,
    cosines: np.ndarray,
    bests: np.ndarray,
    priors: np.ndarray,
    rarities: np.ndarray,
    text_ends: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    ends: np.ndarray,
    categories: np.ndarray,
) -> np.ndarray:
    """Candidates x columns. Each measure comes twice: as far as the category is rare, and common.

    `priors` has each category's `PRIOR` columns: how rare it is, from 0 to 1; the logarithm of the
    number of categories; and 1. A text's strangeness is the mean of its words' `rarities`, which
    are their idf as a share of an unknown term's.
    """
    features = np.empty((len(categories), WEIGHED + 3), np.float32)
    one, tenth = np.float32(1), np.float32(0.1)
    for text in range(len(margins)):
        best_margin, best_cosine = bests[text, 0], bests[text, 1]
        shortness = max(1 - (text_ends[text + 1] - text_ends[text]) / SHORT_TEXT, 0)
        rarity, words = np.float32(0), np.float32(1e-9)
        for entry in range(uint64(text_ends[text]), uint64(text_ends[text + 1])):
            count = np.float32(counts[entry])
            rarity += count * rarities[uint64(min(terms[entry], len(rarities) - 1))]
            words += count
        for entry in range(uint64(ends[text]), uint64(ends[text + 1])):
            category = uint64(categories[entry])
            margin, cosine = margins[text, category], cosines[text, category]
            positive, rare = max(margin, np.float32(0)), priors[category, 0]
            measures = (
                margin,
                positive / (positive + np.float32(0.3)),
                positive / (best_margin + tenth),
                cosine / (cosine + tenth),
                cosine / max(best_cosine, np.float32(1e-9)),
                cosine * cosine,
                best_margin,
            )
            for place, value in enumerate(measures):
                features[entry, 2 * place] = value * rare
                features[entry, 2 * place + 1] = value * (one - rare)
            features[entry, 14] = best_cosine / (best_cosine + tenth)
            for place in range(3):
                features[entry, 15 + place] = priors[category, place]
            features[entry, SHORTNESS], features[entry, STRANGENESS] = shortness, rarity / words
            features[entry, BEST_COSINE] = best_cosine
    return features


@fast_kernel
def off_topic(
    strangeness: np.float32, most: np.float32, cosine: np.float32, usual: np.float32
) -> np.float32:
    """Log-odds lost by a text whose words are unusually rare and that is near no category."""
    zero = np.float32(0)
    return (
        OFF_TOPIC_SLOPE * max(strangeness - most, zero) * max(np.float32(1) - cosine / usual, zero)
    )


@fast_kernel
def log_odds(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    """`parameters` has a row for documents and one for short queries; texts between mix them."""
    totals, mixed, shortness = (
        np.empty(len(features), np.float32),
        parameters[0].copy(),
        np.float32(0),
    )
    for entry in range(len(features)):
        if features[entry, SHORTNESS] != shortness:
            shortness = features[entry, SHORTNESS]
            for column in range(len(mixed)):
                usual = parameters[0, column]
                mixed[column] = usual + shortness * (parameters[1, column] - usual)
        total = np.float32(0)
        for column in range(WEIGHED):
            total += features[entry, column] * mixed[column]
        totals[entry] = total - off_topic(
            features[entry, STRANGENESS],
            mixed[MOST_STRANGENESS],
            features[entry, BEST_COSINE],
            mixed[USUAL_COSINE],
        )
    return totals
