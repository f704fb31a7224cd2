"""pgmpy's BDeu score for binary variables, from popcounts instead of pandas group-bys."""

from collections.abc import Sequence

import numpy as np
from pgmpy.structure_score import BaseStructureScore
from scipy.special import gammaln

from lucene_mles.evidence.links.bayesian.bits import count, overlaps, split_documents
from lucene_mles.evidence.links.bayesian.network import MAX_PARENTS

# As in WEKA, which the paper used. pgmpy's default of 10 rewards giving a rare variable any
# parent at all, since that spreads the prior thinner.
EQUIVALENT_SAMPLE_SIZE = 1.0


class BitBDeu(BaseStructureScore):
    """Variables are named by their row number in `bits`."""

    def __init__(self, bits: np.ndarray, documents: int) -> None:
        # The base class's constructor only prepares a DataFrame, and there is none.
        self.bits = bits
        self.documents = documents
        self.totals = count(bits)
        # Row k: log(gamma(n + prior) / gamma(prior)) for a cell of a table over k variables.
        priors = EQUIVALENT_SAMPLE_SIZE / 2.0 ** np.arange(MAX_PARENTS + 2)[:, None]
        self._log_rising = gammaln(np.arange(documents + 1) + priors) - gammaln(priors)

    def local_score(self, variable: int, parents: Sequence[int]) -> float:
        counts = count(self._cells(variable, parents))
        return float(self._score(counts, len(parents)))

    def toggle_gains(self, variable: int, parents: Sequence[int]) -> np.ndarray:
        """The gain from removing each parent or adding each other variable; -inf if not allowed."""
        gains = np.full(len(self.bits), -np.inf)
        if len(parents) < MAX_PARENTS:
            cells = self._cells(variable, parents)
            present = overlaps(self.bits, cells[1:])
            present = np.column_stack([self.totals - present.sum(axis=1), present])
            gains = self._score(np.hstack([count(cells) - present, present]), len(parents) + 1)
        for parent in parents:
            gains[parent] = self.local_score(variable, [p for p in parents if p != parent])
        gains[variable] = -np.inf
        return gains - self.local_score(variable, parents)

    def _cells(self, variable: int, parents: Sequence[int]) -> np.ndarray:
        return split_documents(self.bits, np.array([variable, *parents]), self.documents)

    def _score(self, counts: np.ndarray, parents: int) -> np.ndarray:
        """From counts of joint states along the last axis, in which the child is bit 0."""
        by_state = self._log_rising[parents + 1][counts]
        by_parents = self._log_rising[parents][counts[..., ::2] + counts[..., 1::2]]
        return by_state.sum(axis=-1) - by_parents.sum(axis=-1)
