"""The blend of a model with a costly source, which is asked only about texts left in doubt."""

from collections.abc import Sequence

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.logistic import sigmoid
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.decision.blend import Blend
from lucene_mles.evidence.method import Calibration, Method
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Contributions, Source

FULL = "in doubt, "  # Before the names in the full blend's calibration.
LEAST_DOUBT, SHARE_ASKED = "least doubt", "share asked"
DOUBTED_CANDIDATES = 8
FEWEST_TO_JUDGE = 200
LEAST_GAIN = 0.01  # Of the squared error. With less, the costly source is never asked.
GAIN_KEPT = 0.9


class Cascade(Method):
    name, thresholding = Blend.name, Blend.thresholding

    def __init__(self, sources: Sequence[Source]) -> None:
        self._costly = [each for each in sources if each.is_costly]
        self.quick = Blend([each for each in sources if not each.is_costly])
        self.full = Blend(sources, FULL)
        self.calibrated_names = {
            LEAST_DOUBT,
            *self.quick.calibrated_names,
            *self.full.calibrated_names,
        }
        self._is_empty = sources[0].statistics.sizes == 0

    def weigh(self, batch: Batch, shortlist: Shortlist, calibration: Calibration) -> Rows:
        is_doubted = self._is_doubted(batch, calibration)
        parts, order = [], []
        for blend, rows in (
            (self.quick, np.flatnonzero(~is_doubted)),
            (self.full, np.flatnonzero(is_doubted)),
        ):
            if len(rows) == len(is_doubted):
                return blend.weigh(batch, shortlist, calibration)
            if len(rows):
                own = shortlist._replace(exceptions=ragged.take(shortlist.exceptions, rows))
                parts.append(blend.weigh(batch.take(rows), own, calibration))
                order.append(rows)
        return ragged.spread(ragged.stack(parts), np.concatenate(order), len(is_doubted))

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        size = len(self._is_empty)
        every = Shortlist.exactly(np.arange(size), batch.counts.size, size)
        return self.weigh(batch, every, calibration).values.reshape(-1, size)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        blend = self.full if self._is_doubted(text, calibration)[0] else self.quick
        return blend.explain(text, category, calibration)

    def _is_doubted(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        """By the text alone, whatever else is asked about it."""
        if (least := calibration[LEAST_DOUBT]) == np.inf:
            return np.zeros(batch.counts.size, bool)
        for source in self._costly:  # So that one which is missing is found out by any text.
            source.require_ready()
        if least == 0:
            return np.ones(batch.counts.size, bool)
        best = Shortlist.best(DOUBTED_CANDIDATES, self._is_empty, batch.counts.size)
        return doubt(self.quick.weigh(batch, best, calibration)) >= least


def doubt(evidence: Rows) -> np.ndarray:
    """The errors expected of each text's best candidates, and the chance that none is right."""
    chances, rows = sigmoid(evidence.values.astype(np.float64)), ragged.row_numbers(evidence.indptr)
    best = np.zeros(evidence.size)
    np.maximum.at(best, rows, chances)
    return np.bincount(rows, np.minimum(chances, 1 - chances), evidence.size) + 1 - best


def squared_errors(evidence: Rows, labels: Rows) -> np.ndarray:
    """Of each text. A label that is no candidate counts 1."""
    truth, chances = (
        ragged.look_up(labels, evidence) > 0,
        sigmoid(evidence.values.astype(np.float64)),
    )
    errors = np.bincount(
        ragged.row_numbers(evidence.indptr), (chances - truth) ** 2 - truth, evidence.size
    )
    return errors + np.diff(labels.indptr)


def combined(quick: Rows, full: Rows, labels: Rows) -> tuple[Calibration, Rows]:
    """From both blends' out-of-fold evidence: the doubt from which the full one is worth asking,
    and the evidence that this gives."""
    doubts, errors = (
        doubt(best_entries(quick, DOUBTED_CANDIDATES, -np.inf)),
        squared_errors(quick, labels),
    )
    order, least = np.argsort(-doubts, kind="stable"), 0.0
    gains = np.cumsum((errors - squared_errors(full, labels))[order])
    if len(order) >= FEWEST_TO_JUDGE:
        least = doubts[order[np.argmax(gains >= GAIN_KEPT * gains[-1])]]
        least = float(least) if gains[-1] > LEAST_GAIN * errors.sum() else np.inf
    is_doubted = doubts >= least
    chosen = np.arange(quick.size) + quick.size * is_doubted
    share = float(is_doubted.mean()) if len(order) else 1.0
    return {LEAST_DOUBT: least, SHARE_ASKED: share}, ragged.take(
        ragged.stack([quick, full]), chosen
    )
