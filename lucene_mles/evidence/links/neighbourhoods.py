"""What a model knows about the documents that a batch of documents is linked with."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lucene_mles.core.ragged import Rows, padded, take
from lucene_mles.evidence.links.graph import Links

if TYPE_CHECKING:
    from scipy.sparse import csr_array

SIDES = ("in", "out")


class Known(NamedTuple):
    """The model's side: its training graph, and the examples whose labels may be used."""

    graph: Links
    slots: Mapping[str, int]
    labels: Rows
    categories: int


class Neighbourhoods(NamedTuple):
    """Over the batch's distinct neighbours that the model has met, as example or as link end."""

    ids: list[str]
    sides: list["csr_array"]  # documents x neighbours: links in, links out
    labels: "csr_array"  # neighbours x categories
    nodes: np.ndarray  # In the training graph, or -1.
    weights: np.ndarray  # A hub says little about any one neighbour.

    @classmethod
    def find(cls, ids: Sequence[str], links: Links, known: Known) -> "Neighbourhoods":
        sides = links.neighbours(ids)
        met = [
            (links.ids[node], node)
            for node in np.union1d(*(side.indices for side in sides)).tolist()
            if links.ids[node] in known.slots or links.ids[node] in known.graph.numbers
        ]
        met.sort()  # So that no result depends on the order of a file's lines.
        columns = np.array([node for _, node in met], np.int64)
        unlabelled = known.labels.size
        slots = np.array([known.slots.get(id, unlabelled) for id, _ in met], np.int64)
        nodes = np.array([known.graph.numbers.get(id, -1) for id, _ in met], np.int64)
        labels = take(padded(known.labels, unlabelled + 1), slots).to_csr(known.categories)
        return cls(
            [id for id, _ in met],
            [side.to_csr(len(links.ids))[:, columns].sorted_indices() for side in sides],
            labels.astype(np.float32),
            nodes,
            (1 + np.append(known.graph.degrees, 0)[nodes]).astype(np.float32) ** -0.5,
        )

    @property
    def is_linked(self) -> np.ndarray:
        return np.diff(self.sides[0].indptr + self.sides[1].indptr) > 0

    def linked_categories(self, direction: str) -> Rows:
        """The categories of each document's labelled neighbours: "in", "out" or "both"."""
        chosen = [
            side
            for name, side in zip(SIDES, self.sides, strict=True)
            if direction in (name, "both")
        ]
        return Rows.from_csr(sum(chosen[1:], chosen[0]) @ self.labels)
