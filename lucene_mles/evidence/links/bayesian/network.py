"""A learnt network, as plain arrays."""

import msgspec
import numpy as np

from lucene_mles.core.compiled import kernel
from lucene_mles.core.ragged import Rows, row_numbers
from lucene_mles.evidence.links.bayesian.plan import Plan

MAX_PARENTS = 3


class LinkNetwork(msgspec.Struct, frozen=True):
    """Binary variables for n categories. For the category `categories[i]`, variable i is C, "the
    document has it", and variable n + i is LC, "a document that has it links to this one"."""

    categories: np.ndarray  # int32, ascending
    sizes: np.ndarray  # Each category's number of training documents.
    parents: np.ndarray  # int32, 2n x MAX_PARENTS, padded with -1
    tables: np.ndarray  # 2n x 2**MAX_PARENTS: p(true | parents), where parent k is bit k
    marginals: np.ndarray  # p(true) for each variable, by propagation
    plan: Plan  # How to infer; it depends on `parents` alone.

    @property
    def priors(self) -> np.ndarray:
        """p(c) for each of `categories`."""
        return self.marginals[: len(self.categories)]

    def parents_of(self, variable: int) -> list[int]:
        return [parent for parent in self.parents[variable].tolist() if parent >= 0]


def modelled_entries(rows: Rows, categories: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row, and the place in `categories`, of each entry that is one of them."""
    wanted = np.isin(rows.indices, categories)
    return row_numbers(rows.indptr)[wanted], np.searchsorted(categories, rows.indices[wanted])


@kernel
def topological_order(parents: np.ndarray) -> np.ndarray:
    """Every variable, after its parents."""
    children = np.zeros(len(parents), np.int64)
    for parent in parents.ravel():
        if parent >= 0:
            children[parent] += 1
    order = list(np.flatnonzero(children == 0))
    for done in range(len(parents)):
        for parent in parents[order[done]]:
            if parent >= 0:
                children[parent] -= 1
                if children[parent] == 0:
                    order.append(np.int64(parent))
    return np.array(order[::-1])
