"""Labels guessed for unlabelled documents, so that the sources can learn their words too.

The blend guesses; then each guess is drawn, a few times, towards the category whose guessed
documents the text is most like. That corrects a name or an example that is not typical.
"""

from collections.abc import Mapping

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import fast_kernel
from lucene_mles.core.logistic import sigmoid
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.decision.blend import Blend
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Kind, Source, Training

CANDIDATES = 8
ROUNDS = 5
PULL = 30  # Log-odds for a cosine of 1.
KEPT_SHARE = 0.9  # Of each category's guesses, the surest.
FURTHER_LABEL = 0.7  # The probability from which a second label is guessed too.


def with_guesses(training: Training, sources: Mapping[str, Source], pool: Batch) -> Training:
    """`pool` has the counts of the idle rows of `training`, on which `sources` were fitted."""
    rows, labels, size = (
        np.flatnonzero(training.kinds == Kind.IDLE),
        _guess(sources, pool),
        training.labels.size,
    )
    is_guessed, kinds = np.diff(labels.indptr) > 0, training.kinds.copy()
    kinds[rows[is_guessed]] = Kind.GUESS
    guessed = ragged.keep(pool.counts, np.repeat(is_guessed, np.diff(pool.counts.indptr)))
    counts = ragged.replace_rows(training.examples.counts, rows, guessed, size)
    labels = ragged.replace_rows(training.labels, rows, labels, size)
    return training.holding(training.examples._replace(counts=counts), labels, kinds)


def _guess(sources: Mapping[str, Source], pool: Batch) -> Rows:
    """Documents x categories. Those that are least sure get none."""
    from scipy.sparse import csr_array

    blended = [each for each in sources.values() if each.features]
    blend, statistics = Blend(blended), blended[0].statistics
    shortlist = Shortlist.best(CANDIDATES, statistics.sizes == 0, pool.counts.size)
    first = blend.weigh(pool, shortlist, blend.typical)
    vectors = next(found for each in reversed(blended) if (found := each.vectors(pool)) is not None)
    matrix, rows, evidence = csr_array(vectors), ragged.row_numbers(first.indptr), first
    entries = np.argsort(first.indices, kind="stable")
    starts = ragged.offsets(np.bincount(first.indices, minlength=statistics.categories))
    cosines = np.empty(len(rows), np.float32)
    for _ in range(ROUNDS):
        best = best_entries(evidence, 1, -np.inf)
        is_own = ragged.look_up(best._replace(values=np.ones(len(best.values), bool)), first)
        documents = Rows(matrix.indptr, matrix.indices, matrix.data)
        cosines[entries] = _cosines(
            starts, rows[entries], is_own[entries], documents, matrix.shape[1]
        )
        evidence = first._replace(values=(first.values + PULL * cosines).astype(np.float32))
    best = best_entries(evidence, 1, -np.inf)
    order = np.lexsort((-best.values, best.indices))
    sizes = np.bincount(best.indices, minlength=statistics.categories)
    ranks = np.argsort(order) - ragged.offsets(sizes)[best.indices]
    kept = ragged.keep(
        best._replace(values=np.ones(len(ranks), bool)), ranks < KEPT_SHARE * sizes[best.indices]
    )
    is_further = (sigmoid(first.values) >= FURTHER_LABEL) & (np.diff(kept.indptr) > 0)[rows]
    labels = first._replace(values=np.ones(len(rows), np.int8))
    return ragged.keep(labels, ragged.look_up(kept, first) | is_further)


@fast_kernel
def _cosines(
    starts: np.ndarray, candidates: np.ndarray, is_own: np.ndarray, vectors: Rows, width: int
) -> np.ndarray:
    """Of each category's candidates to the sum of its own, in which none vouches for itself."""
    (indptr, columns, values), total = vectors, np.zeros(width, np.float32)
    cosines = np.empty(len(candidates), np.float32)
    for category in range(len(starts) - 1):
        first, stop, squares = starts[category], starts[category + 1], 0.0
        members = candidates[first:stop][is_own[first:stop]]
        for row in members:
            for at in range(indptr[row], indptr[row + 1]):
                squares += values[at] * (values[at] + 2 * total[columns[at]])
                total[columns[at]] += values[at]
        for entry in range(first, stop):
            row, dot, own = candidates[entry], 0.0, 0.0
            for at in range(indptr[row], indptr[row + 1]):
                dot += values[at] * total[columns[at]]
                own += values[at] ** 2 * is_own[entry]
            cosines[entry] = (dot - own) / np.sqrt(max(squares - 2 * dot * is_own[entry] + own, 1))
        for row in members:
            total[columns[indptr[row] : indptr[row + 1]]] = 0
    return cosines
