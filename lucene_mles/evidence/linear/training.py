"""Training the linear weights of any set of categories, each on its own.

Where categories x examples is large, a category meets only its shortlist: the examples nearest to
its centroid, and then those that a first solution scores highest. The second round matters; with
thousands of categories, the first alone ranks worse than kNN.
"""

from collections.abc import Callable

import numpy as np

from lucene_mles.core.compiled import kernel
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.postings import Postings, multiply
from lucene_mles.core.ragged import Rows, occurrences, stack, take
from lucene_mles.core.selection import best_places
from lucene_mles.evidence.linear.svm import solve
from lucene_mles.evidence.statistics import MANY_CATEGORIES

NEGATIVES_IN_ALL = 3_000_000  # Shared among the categories, in each round.
FEWEST_NEGATIVES = 100
NEGATIVES_PER_POSITIVE = 10
QUERY_SIZES = (30, 100)  # Of the two rounds.
# Weights under this share of their root mean square are dropped.
PRUNING, HARD_PRUNING = 0.25, 0.75
CATEGORIES_PER_TASK = 64


def train_weights(
    vectors: Rows,
    terms: int,
    positives: Rows,
    categories: np.ndarray,
    report: Callable[[int], None] = lambda done: None,
) -> Rows:
    """The weights of `categories`. `positives` lists every category's examples."""
    negatives = max(NEGATIVES_IN_ALL // max(positives.size, 1), FEWEST_NEGATIVES)
    frequencies = occurrences(vectors.indices, terms).astype(np.int32)
    pruning = HARD_PRUNING if positives.size > MANY_CATEGORIES else PRUNING
    needs_index = 4 * negatives < vectors.size
    index = Postings.invert(vectors if needs_index else take(vectors, categories[:0]), terms)

    def train(block: np.ndarray) -> Rows:
        ends, examples, _ = take(positives, block)
        return Rows(
            *_train(*vectors, frequencies, tuple(index), ends, examples, negatives, pruning)
        )

    count = max(min(len(categories), 16), len(categories) // CATEGORIES_PER_TASK, 1)
    tasks, sizes = np.array_split(categories, count), np.diff(positives.indptr)
    # The largest first, so that the cores finish together.
    order = sorted(range(count), key=lambda at: -sizes[tasks[at]].sum())
    blocks, done = {}, 0
    for at, block in zip(order, in_parallel(train, [tasks[at] for at in order]), strict=True):
        blocks[at] = block
        done += block.size
        report(done)
    return stack([blocks[at] for at in range(count)])


@kernel
def _train(
    indptr: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    frequencies: np.ndarray,
    index: tuple[np.ndarray, ...],
    ends: np.ndarray,
    members: np.ndarray,
    negatives: int,
    pruning: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size, plain_scale = len(indptr) - 1, np.float32(np.log(2) ** 2)
    weights = np.zeros(len(frequencies), np.float32)
    scales = np.full(len(frequencies), plain_scale, np.float32)
    seen = np.zeros(len(frequencies), np.int32)
    examples, is_chosen = np.empty(size + 1, np.int32), np.zeros(size, np.bool_)
    own_terms = np.empty(len(frequencies), np.int32)
    kept_ends = np.zeros(len(ends), np.int64)
    kept_terms, kept = np.empty(0, np.int32), np.empty(0, np.float32)
    for category in range(len(ends) - 1):
        positives, own = ends[category + 1] - ends[category], 0
        for place in range(positives):
            example = examples[place] = members[ends[category] + place]
            is_chosen[example] = True
            for entry in range(indptr[example], indptr[example + 1]):
                term = terms[entry]
                if seen[term] == 0:
                    own_terms[own] = term
                    own += 1
                seen[term] += 1
                weights[term] += values[entry] if frequencies[term] > 1 else 0
        for term in own_terms[:own]:  # Relevance frequency (Lan et al., 2009).
            scales[term] = np.log(2 + seen[term] / max(1, frequencies[term] - seen[term])) ** 2
            seen[term] = 0
        count, wanted = positives, max(negatives, NEGATIVES_PER_POSITIVE * positives)
        for query_size in QUERY_SIZES:
            if 4 * wanted < size:
                count += _nearest(
                    weights, own_terms[:own], query_size, index, is_chosen, wanted, examples[count:]
                )
            elif count < size:
                for example in range(size):
                    examples[count] = example
                    count += not is_chosen[example]
            elif query_size != QUERY_SIZES[0]:
                break
            weights[:] = 0
            solve(indptr, terms, values, examples[:count], positives, scales, weights)
        for term in own_terms[:own]:
            scales[term] = plain_scale
        for example in examples[:count]:
            is_chosen[example] = False
        kept_terms, kept, kept_ends[category + 1] = _prune(
            weights, kept_terms, kept, kept_ends[category], pruning
        )
    return kept_ends, kept_terms[: kept_ends[-1]].copy(), kept[: kept_ends[-1]].copy()


@kernel
def _nearest(
    weights: np.ndarray,
    terms: np.ndarray,
    query_size: int,
    index: tuple[np.ndarray, ...],
    is_chosen: np.ndarray,
    wanted: int,
    found: np.ndarray,
) -> int:
    """Choose the new examples that score highest on the heaviest terms. Returns how many."""
    values, places = weights[terms], np.empty(max(len(terms), len(is_chosen)) + 1, np.int32)
    best = places[: best_places(values, query_size, 0.0, places)]
    scores = multiply(np.array([0, len(best)]), terms[best], values[best], *index)[0]
    for example in range(len(scores)):
        scores[example] = 0 if is_chosen[example] else scores[example]
    count = best_places(scores, wanted, 0.0, places)
    for place in range(count):
        found[place] = places[place]
        is_chosen[places[place]] = True
    return count


@kernel
def _prune(
    weights: np.ndarray, terms: np.ndarray, kept: np.ndarray, end: int, pruning: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Move the weights worth keeping to `terms[end:]` and `kept[end:]`, grown if need be."""
    used = np.nonzero(weights)[0]
    if end + len(used) > len(terms):
        terms = np.concatenate((terms, np.empty(end + len(used), np.int32)))
        kept = np.concatenate((kept, np.empty(end + len(used), np.float32)))
    squares = 0.0
    for term in used:
        squares += weights[term] ** 2
    least = pruning * np.sqrt(squares / max(len(used), 1))
    for term in used:
        terms[end], kept[end] = term, weights[term]
        end += abs(weights[term]) >= least
        weights[term] = 0
    return terms, kept, end
