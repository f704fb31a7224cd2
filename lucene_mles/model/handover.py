"""Readying a snapshot to take over from another, so that readers do not wait while it warms up."""

import numpy as np

from lucene_mles import ragged
from lucene_mles.compiled import kernel, uint64
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.ragged import Rows
from lucene_mles.scoring.method import Method
from lucene_mles.scoring.postings import Postings


def hand_over(old: Snapshot, new: Snapshot, *, eagerly: bool) -> None:
    """Keep what `old` has derived and is still true; `eagerly`, derive the rest of it anew."""
    derived = vars(old).copy()
    if new.words is old.words and "counter" in derived:  # Not across a refit.
        _keep_derived(old, new, derived)
    if not eagerly or "counter" not in derived:
        return
    new.counter.count([""])
    for name in derived.keys() & {"names", "closed"}:
        getattr(new, name)
    for name, scorer in new.scorers.items():
        before = old.scorers[name]
        if scorer is before or not isinstance(scorer, Method) or "postings" not in vars(before):
            continue
        if name == "linear" and new.fit is old.fit:  # In the others, an edit changes every weight.
            weights = old.statistics.weights, new.statistics.weights
            scorer.postings = patched(vars(before)["postings"], *weights, new.statistics.terms)
        _ = scorer.postings


def patched(postings: Postings, old: Rows, new: Rows, terms: int) -> Postings:
    """The postings of `new` from those of `old`: a copy, where inverting scatters every entry."""
    changed = ragged.changed_rows(ragged.padded(old, new.size), new)
    is_changed = np.zeros(new.size, np.bool_)
    is_changed[changed] = True
    added, more_terms = (
        ragged.take(new, changed).transposed(terms),
        terms - len(postings.dense_rows),
    )
    dense_rows = np.pad(postings.dense_rows, (0, more_terms), constant_values=-1)
    dense = np.pad(postings.dense, ((0, 0), (0, new.size - old.size)))
    dense[:, changed] = 0
    sparse = ragged.padded(Rows(*postings[:3]), terms)
    added = added._replace(indices=changed[added.indices])
    indptr, columns, weights = _merge(*sparse, is_changed, *added, dense_rows, dense)
    return Postings(indptr, columns, weights, dense_rows, dense)


def _keep_derived(old: Snapshot, new: Snapshot, derived: dict[str, object]) -> None:
    def keep(*names: str) -> None:
        vars(new).update({name: derived[name] for name in names if name in derived})

    same_categories = new.categories == old.categories
    if same_categories and new.vocabulary is old.vocabulary:
        keep("names", "lineages")
    if same_rules := new.rules_in_force == old.rules_in_force:
        keep("_compiled")
    if new.dictionary is old.dictionary and (
        new.counter.dictionary.terms == old.counter.dictionary.terms
    ):
        keep("counter", *["matcher"] * (same_rules and same_categories))


@kernel
def _merge(
    starts: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    is_dropped: np.ndarray,
    added_starts: np.ndarray,
    added_columns: np.ndarray,
    added_weights: np.ndarray,
    dense_rows: np.ndarray,
    dense: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room, count = len(columns) + len(added_columns) + 1, 0
    ends, kept, values = np.zeros_like(starts), np.empty(room, np.int32), np.empty(room, np.float32)
    for term in range(len(dense_rows)):
        for entry in range(starts[term], starts[term + 1]):
            column = columns[uint64(entry)]
            kept[uint64(count)], values[uint64(count)] = column, weights[uint64(entry)]
            count += not is_dropped[uint64(column)]
        for entry in range(added_starts[term], added_starts[term + 1]):
            if dense_rows[term] >= 0:
                dense[dense_rows[term], added_columns[entry]] = added_weights[entry]
            else:
                kept[count], values[count] = added_columns[entry], added_weights[entry]
                count += 1
        ends[term + 1] = count
    return ends, kept[:count], values[:count]
