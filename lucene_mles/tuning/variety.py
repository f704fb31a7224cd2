"""Choosing texts that stand for many doubtful others, and are like no example and no earlier pick.

This is greedy facility location: a pick *covers* each of its neighbours as far as they are alike.
"""

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.lucene.analysis.terms import TermCounts

TERMS_COMPARED = 24
NEIGHBOURS = 15
ROWS_AT_ONCE = 256
EXAMPLES_GRANTED = 3  # To every category, so that one with none does not take the whole queue.


def vectors_of(counts: TermCounts) -> Rows:
    """Each text's weightiest terms, by TF-IDF among these texts, at unit length."""
    idf = np.log((counts.size + 1) / np.bincount(counts.terms).clip(1))
    weights = ((1 + np.log(counts.counts)) * idf[counts.terms]).astype(np.float32)
    best = best_entries(Rows(counts.indptr, counts.terms, weights), TERMS_COMPARED)
    rows = ragged.row_numbers(best.indptr)
    lengths = np.sqrt(np.bincount(rows, best.values**2))
    return best._replace(values=(best.values / lengths[rows]).astype(np.float32))


def nearest(texts: Rows, others: Rows, count: int) -> Rows:
    """For each text, the cosines of its `count` nearest among the others."""
    terms = max(each.indices.max(initial=0) for each in (texts, others)) + 1
    postings = others.to_csr(terms).T.tocsr()
    blocks = (
        ragged.span(texts, at, at + ROWS_AT_ONCE) for at in range(0, texts.size, ROWS_AT_ONCE)
    )
    return ragged.stack(
        [best_entries(Rows.from_csr(each.to_csr(terms) @ postings), count) for each in blocks]
    )


def needs(sizes: np.ndarray) -> np.ndarray:
    """What one more example is worth to categories that have so many."""
    return 1 / np.sqrt(EXAMPLES_GRANTED + sizes)


def choose(
    pool: Rows,
    examples: Rows,
    doubts: np.ndarray,
    guesses: np.ndarray,
    sizes: np.ndarray,
    count: int,
) -> list[int]:
    """Rows of `pool`, best first. `guesses` index `sizes`, the examples that each category has."""
    near, closest = nearest(pool, pool, NEIGHBOURS), nearest(pool, examples, 1)
    rows, sizes = ragged.row_numbers(near.indptr), sizes.astype(float)
    covered = np.bincount(ragged.row_numbers(closest.indptr), closest.values, pool.size)
    chosen: list[int] = []
    by_neighbour = near.transposed(pool.size)
    gains = np.bincount(
        rows, doubts[near.indices] * (near.values - covered[near.indices]).clip(0), pool.size
    )
    for _ in range(min(count, pool.size)):
        merits = gains * np.sqrt(doubts) * needs(sizes)[guesses]
        merits[chosen] = -1
        chosen.append(best := int(merits.argmax()))
        sizes[guesses[best]] += 1
        for other, cosine in zip(*near.row(best), strict=True):
            if cosine > covered[other]:
                holders, cosines = by_neighbour.row(other)
                gains[holders] -= doubts[other] * (
                    cosines.clip(covered[other], cosine) - covered[other]
                )
                covered[other] = cosine
    return chosen
