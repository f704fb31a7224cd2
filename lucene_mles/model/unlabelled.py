"""Whether documents without a label belong nowhere, or have just not been labelled yet."""

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.linear.source import Linear
from lucene_mles.lucene.analysis.config import IndexConfig
from lucene_mles.model.examples import Examples
from lucene_mles.model.validation import training_on

FEWEST_TO_JUDGE = 20  # Fewer cannot be told, and do little harm.
MOST_OF_EACH = 3000
FOLDS = 3
LEAST_SEPARATION = 0.7  # As an area under the ROC curve.


def look_unfinished(examples: Examples, blank: np.ndarray, config: IndexConfig) -> bool:
    """Whether the slots `blank` look just like the examples that have labels.

    A classifier ranks both kinds, out of fold, by how labelled they look. If the blank ones belong
    nowhere, it tells them apart; if someone stopped labelling, it cannot.
    """
    labelled = np.flatnonzero(examples.is_document & (np.diff(examples.labels.indptr) > 0))
    if len(blank) < FEWEST_TO_JUDGE or len(labelled) < FOLDS:
        return len(blank) >= FEWEST_TO_JUDGE
    return _separation(examples, blank, labelled, config) < LEAST_SEPARATION


def _separation(
    examples: Examples, blank: np.ndarray, labelled: np.ndarray, config: IndexConfig
) -> float:
    """On samples of the two kinds, in which neither drowns the other."""
    random, size = np.random.default_rng(0), min(len(blank), len(labelled), MOST_OF_EACH)
    kinds = [
        random.permutation(each)[: max(4 * size, 200)][:MOST_OF_EACH] for each in (blank, labelled)
    ]
    slots, is_labelled = np.concatenate(kinds), np.repeat([0, 1], list(map(len, kinds)))
    scores, folds = np.zeros(len(slots)), np.arange(len(slots)) % FOLDS
    for fold in range(FOLDS):
        rest, held = (examples.batch.take(slots[each]) for each in (folds != fold, folds == fold))
        labels = Rows.of_sets(is_labelled[folds != fold, None].tolist())
        training = training_on(config, examples.dictionary, rest, labels, 2)
        scores[folds == fold] = np.diff(Linear.fit(training, lambda done: None).scores(held))[:, 0]
    blank_scores, own = np.sort(scores[is_labelled == 0]), scores[is_labelled == 1]
    below = sum(np.searchsorted(blank_scores, own, side) for side in ("left", "right"))
    return float(np.mean(below) / 2 / len(blank_scores))
