"""pgmpy's hill climbing, with an operation generator that remembers its scores.

At every step the stock generator rescores every pair of variables, and walks the graph for each
to look for a cycle. But an operation changes the parents of at most two variables, so only their
gains are recomputed here. The legal operations, the tabu list and the stopping rule are pgmpy's.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch

from lucene_mles.core.compiled import kernel
from lucene_mles.evidence.links.bayesian.bits import count
from lucene_mles.evidence.links.bayesian.network import MAX_PARENTS, topological_order
from lucene_mles.evidence.links.bayesian.score import BitBDeu

Operation = tuple[str, tuple[int, int]]  # "+", "-" or "flip", and (parent, child).


def learn_parents(bits: np.ndarray, documents: int) -> np.ndarray:
    """Variables x MAX_PARENTS, padded with -1. Constant variables stay unconnected."""
    parents = np.full((len(bits), MAX_PARENTS), -1, np.int32)
    varying = np.flatnonzero((count(bits) > 0) & (count(bits) < documents))
    if len(varying) > 1:
        search = IncrementalHillClimb(BitBDeu(bits[varying], documents))
        # The score holds the data; pgmpy takes only the variables' names from this frame.
        graph = search.fit(pd.DataFrame(np.zeros((2, len(varying))))).causal_graph_
        for child, variable in enumerate(varying):
            found = varying[sorted(graph.predecessors(child))]
            parents[variable, : len(found)] = found
    return parents


class IncrementalHillClimb(HillClimbSearch):
    """Good for one `fit`."""

    def __init__(self, scoring_method: BitBDeu) -> None:
        super().__init__(
            scoring_method, max_indegree=MAX_PARENTS, return_type="dag", show_progress=False
        )
        size = len(scoring_method.bits)
        self._parents = np.full((size, MAX_PARENTS), -1, np.int32)
        self._gains = np.empty((size, size))  # Child x parent: from adding or removing the arc.
        self._ceilings = np.empty(size)  # Each child's best gain, legal or not.
        self._stale: Iterable[int] = range(size)

    def _legal_operations_dag(
        self, model: Any, tabu_list: Iterable[Operation], **_: Any
    ) -> Iterator[tuple[Operation, float]]:
        """Only the best operation, which is the one that pgmpy would pick from them all."""
        for variable in self._stale:
            self._rescore(variable, sorted(model.predecessors(variable)))
        tabu = set(tabu_list)
        tabu |= {(kind, (child, parent)) for kind, (parent, child) in tabu if kind == "flip"}
        ancestors = _ancestors(self._parents, topological_order(self._parents))
        best = self._best_addition(ancestors, tabu)
        for operation, gain in self._changes(ancestors, above=best[1]):
            if gain > best[1] and operation not in tabu:
                best = operation, gain
        if best[1] > 0:
            kind, (parent, child) = best[0]
            self._stale = (parent, child) if kind == "flip" else (child,)
            yield best

    def _rescore(self, child: int, parents: list[int]) -> None:
        self._parents[child] = parents + [-1] * (MAX_PARENTS - len(parents))
        # An arc and its reverse often tie. Rounding keeps the last bits from deciding.
        self._gains[child] = self.scoring_method.toggle_gains(child, parents).round(7)
        self._ceilings[child] = self._gains[child].max()

    def _best_addition(
        self, ancestors: np.ndarray, tabu: set[Operation]
    ) -> tuple[Operation, float]:
        barred = np.array([arc for kind, arc in tabu if kind == "+"], np.int64).reshape(-1, 2)
        parent, child, gain = _best_new_arc(
            self._gains, self._ceilings, self._parents, ancestors, barred
        )
        return ("+", (parent, child)), gain

    def _changes(self, ancestors: np.ndarray, above: float) -> Iterator[tuple[Operation, float]]:
        """The removals and reversals that gain more than `above`."""
        children, places = np.nonzero(self._parents >= 0)
        parents = self._parents[children, places]
        removals = self._gains[children, parents]
        for kind, gains in ("-", removals), ("flip", removals + self._gains[parents, children]):
            for arc in np.flatnonzero(gains > above):
                parent, child = int(parents[arc]), int(children[arc])
                # A second path to the child would close a cycle with the reversed arc.
                if kind == "-" or not ancestors[self._parents[child], parent].any():
                    yield (kind, (parent, child)), gains[arc]


@kernel
def _ancestors(parents: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Row v marks v's ancestors. An empty last row serves the padding, -1."""
    ancestors = np.zeros((len(parents) + 1, len(parents)), np.bool_)
    for child in order:
        for parent in parents[child]:
            if parent >= 0:
                mine, inherited = ancestors[child], ancestors[parent]
                for variable in range(len(parents)):
                    mine[variable] |= inherited[variable]
                mine[parent] = True
    return ancestors


@kernel
def _best_new_arc(
    gains: np.ndarray,
    ceilings: np.ndarray,
    parents: np.ndarray,
    ancestors: np.ndarray,
    barred: np.ndarray,
) -> tuple[int, int, float]:
    """(parent, child, gain) among the arcs that close no cycle; a gain of 0 if none helps."""
    best = 0, 0, 0.0
    for child in range(len(gains)):
        if ceilings[child] > best[2]:
            for parent in range(len(gains)):
                if (
                    gains[child, parent] > best[2]
                    and not ancestors[parent, child]
                    and parent not in parents[child]
                    and not ((barred[:, 0] == parent) & (barred[:, 1] == child)).any()
                ):
                    best = parent, child, gains[child, parent]
    return best
