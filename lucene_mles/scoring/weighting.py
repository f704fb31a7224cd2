"""Term counts as TF-IDF vectors."""

import numpy as np

from lucene_mles.analysis.terms import TermCounts
from lucene_mles.compiled import fast_kernel, uint64
from lucene_mles.ragged import Rows

_LOG_TF = (1 + np.log(np.arange(64).clip(1))).astype(np.float32)


class Weighting:
    """(1 + log tf) x idf x title weight, scaled to unit length.

    A term that no example has counts towards the length, as a very rare one, and then weighs 0.
    So the more of a text is foreign to the model, the lower it scores.
    """

    def __init__(self, idf: np.ndarray, is_known: np.ndarray, title_weight: float) -> None:
        self._signed_idf = np.where(is_known, idf, -idf).astype(np.float32)
        self._title_weight = float(title_weight)

    def __call__(self, counts: TermCounts) -> Rows:
        values = _weigh(*counts, self._signed_idf, self._title_weight)
        return Rows(counts.indptr, counts.terms, values)


@fast_kernel
def _weigh(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    titled: np.ndarray,
    signed_idf: np.ndarray,
    title_weight: float,
) -> np.ndarray:
    values = np.empty(len(terms), np.float32)
    beyond, extra = len(signed_idf) - 1, np.float32(title_weight - 1)
    for row in range(len(indptr) - 1):
        start, stop, squares = uint64(indptr[row]), uint64(indptr[row + 1]), np.float32(0)
        for entry in range(start, stop):
            count = counts[entry]
            tf = _LOG_TF[uint64(count)] if count < 64 else np.float32(1 + np.log(count))
            value = tf * signed_idf[uint64(min(terms[entry], beyond))]
            values[entry] = value + value * extra * np.float32(titled[entry])
            squares += values[entry] * values[entry]
        scale = np.float32(1) / np.sqrt(squares)
        for entry in range(start, stop):
            values[entry] = max(values[entry] * scale, np.float32(0))
    return values
