"""Term counts as TF-IDF vectors."""

import numpy as np

from lucene_mles.core.compiled import fast_kernel, kernel, uint64
from lucene_mles.core.inverted import Inverted
from lucene_mles.core.postings import multiply
from lucene_mles.core.ragged import Rows
from lucene_mles.lucene.analysis.terms import TermCounts

LEAD = 50  # The place, among a text's distinct terms, where half of the lead's emphasis is left.
USUAL_TERMS, MOST_STRETCH = 64, 2.0
_LOG_TF = (1 + np.log(np.arange(64).clip(1))).astype(np.float32)


class Weighting:
    """(1 + log tf) x idf x emphasis, scaled to unit length.

    The title's terms weigh `title_weight` times as much, and the first term `lead_weight` times,
    fading along the text. With `stretch`, a long text's vector is longer than 1, by that power of
    its number of terms. A term that no example has counts towards the length, as a very rare
    one, and then weighs 0: the more of a text is foreign to the model, the lower it scores.
    """

    def __init__(
        self,
        idf: np.ndarray,
        is_known: np.ndarray,
        title_weight: float = 1,
        lead_weight: float = 1,
        stretch: float = 0,
    ) -> None:
        signed_idf = np.where(is_known, idf, -idf).astype(np.float32)
        shape = np.array([title_weight - 1, (lead_weight - 1) * LEAD, stretch], np.float32)
        self.arrays = signed_idf, shape

    def __call__(self, counts: TermCounts) -> Rows:
        return Rows(counts.indptr, counts.terms, weigh(*counts, *self.arrays))

    def times(self, counts: TermCounts, postings: Inverted) -> np.ndarray:
        """For one text, a call from Python for each step would take longer than their work."""
        return postings.apply(_product, *counts, *self.arrays)


@kernel
def _product(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    titled: np.ndarray,
    signed_idf: np.ndarray,
    shape: np.ndarray,
    *postings: np.ndarray,
) -> np.ndarray:
    return multiply(
        indptr, terms, weigh(indptr, terms, counts, titled, signed_idf, shape), *postings
    )


@fast_kernel
def weigh(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    titled: np.ndarray,
    signed_idf: np.ndarray,
    shape: np.ndarray,
) -> np.ndarray:
    values = np.empty(len(terms), np.float32)
    beyond, one, title, lead = len(signed_idf) - 1, np.float32(1), shape[0], shape[1]
    for row in range(len(indptr) - 1):
        start, stop, squares = uint64(indptr[row]), uint64(indptr[row + 1]), np.float32(0)
        for entry in range(start, stop):
            count = counts[entry]
            tf = _LOG_TF[uint64(count)] if count < 64 else np.float32(1 + np.log(count))
            values[entry] = tf * signed_idf[uint64(min(terms[entry], beyond))]
        for entry in range(start, stop):
            place = np.float32(np.int32(entry - start) + np.int32(LEAD))
            values[entry] *= (one + title * np.float32(titled[entry])) * (one + lead / place)
            squares += values[entry] * values[entry]
        length = min(max((stop - start) / USUAL_TERMS, 1) ** shape[2], MOST_STRETCH)
        scale = np.float32(length) / np.sqrt(squares)
        for entry in range(start, stop):
            values[entry] = max(values[entry] * scale, np.float32(0))
    return values
