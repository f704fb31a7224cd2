"""Labels guessed for unlabelled documents, so that the sources can learn their words too.

The blend guesses; then each guess is drawn, a few times, towards the category whose guessed
documents the text is most like. That corrects a name or an example that is not typical.
"""

from collections.abc import Mapping

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.logistic import sigmoid
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.decision.blend import Blend
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Kind, Source, Training

CANDIDATES = 8
ROUNDS = 5
PULL = 20  # Log-odds for a cosine of 1.
KEPT_SHARE = 0.8  # Of each category's guesses, the surest.
FURTHER_LABEL = 0.7  # The probability from which a second label is guessed too.
PAIRS_AT_ONCE = 20_000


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
    blended = [each for each in sources.values() if each.features]
    blend, statistics = Blend(blended), blended[0].statistics
    shortlist = Shortlist.best(CANDIDATES, statistics.sizes == 0, pool.counts.size)
    first = blend.weigh(pool, shortlist, blend.typical)
    vectors = next(found for each in reversed(blended) if (found := each.vectors(pool)) is not None)
    rows, evidence = ragged.row_numbers(first.indptr), first
    for _ in range(ROUNDS):
        best = best_entries(evidence, 1, -np.inf)
        members = best._replace(values=np.ones_like(best.values)).to_csr(statistics.categories)
        sums, is_own = (
            members.T @ vectors,
            ragged.look_up(best._replace(values=np.ones_like(best.values)), first),
        )
        dots = np.concatenate(
            [
                np.empty(0),
                *(
                    (vectors[rows[at]] * sums[first.indices[at]]).sum(axis=1)
                    for at in (
                        slice(start, start + PAIRS_AT_ONCE)
                        for start in range(0, len(rows), PAIRS_AT_ONCE)
                    )
                ),
            ]
        )
        # A document does not vouch for itself.
        own = is_own * (vectors * vectors).sum(axis=1)[rows]
        squares = (sums * sums).sum(axis=1)[first.indices] - 2 * dots * is_own + own
        cosines = (dots - own) / np.sqrt(squares.clip(1))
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
