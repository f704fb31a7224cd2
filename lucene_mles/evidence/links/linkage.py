"""A model's fitted link models, and how each changes a method's evidence."""

from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core.options import Variant
from lucene_mles.core.ragged import Rows, row_numbers, span
from lucene_mles.core.records import require, require_floats, require_indices, require_rows
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.evidence.links.bayesian.network import MAX_PARENTS, LinkNetwork
from lucene_mles.evidence.links.graph import Links
from lucene_mles.evidence.links.neighbourhoods import SIDES, Neighbourhoods
from lucene_mles.evidence.links.neighbours import NeighbourWeights

NEIGHBOURS, NETWORK = "neighbours", "bn"
DOCUMENTS_PER_INFERENCE = 20_000
MOST_NAMED = 10


class Neighbour(msgspec.Struct, frozen=True):
    """A linked document that counted. `pull` ranks it among the others, for or against."""

    id: str
    direction: str
    has_category: bool
    pull: float


class LinkGain(NamedTuple):
    """Cross-validated micro-F1 of linked examples, at the best single threshold."""

    text: float
    linked: float


class Linkage(msgspec.Struct, frozen=True):
    """A variant without coefficients showed no gain, and falls back to the text alone."""

    graph: Links
    direction: str
    weights: NeighbourWeights | None
    network: LinkNetwork | None
    coefficients: dict[Variant, np.ndarray] = {}
    gains: dict[Variant, LinkGain] = {}

    @property
    def models(self) -> list[str]:
        return [NEIGHBOURS] * (self.weights is not None) + [NETWORK] * (self.network is not None)

    def require_in_bounds(self, categories: int) -> None:
        """Raises `ValueError`."""
        require(len(self.graph.sources) == len(self.graph.targets), "bad links")
        for ends in (self.graph.sources, self.graph.targets):
            require_indices("links", ends, len(self.graph.ids))
        if self.weights is not None:
            rows = self.weights.weights
            require_rows("link weights", rows, rows.size, len(self.weights.frequencies), np.float32)
        if (network := self.network) is not None:
            variables = 2 * len(network.categories)
            require_indices("network categories", network.categories, categories)
            require_floats("network tables", network.tables, variables, 2**MAX_PARENTS)
            require_floats("network marginals", network.marginals, variables)
            require(network.parents.shape == (variables, MAX_PARENTS), "bad network parents")
            for padded in (network.parents, network.plan.scopes):
                require_indices("network variables", padded.ravel() + 1, variables + 1)
            require_indices("network steps", network.plan.targets + 1, len(network.plan.scopes) + 1)

    def features(self, model: str, around: Neighbourhoods, candidates: Rows) -> np.ndarray:
        """What the links say of each candidate."""
        if model == NEIGHBOURS:
            assert self.weights is not None
            return self.weights.features(around, candidates)
        assert self.network is not None
        return _lifts(self.network, around.linked_categories(self.direction), candidates)

    def rescored(
        self, variant: Variant, candidates: Rows, around: Neighbourhoods, sizes: np.ndarray
    ) -> Rows:
        """The evidence of text and links together. `sizes` are the categories'."""
        model, text = variant.link_model, text_features(candidates, sizes)
        links = self.features(model, around, candidates)
        return candidates._replace(values=combine(model, text, links, self.coefficients[variant]))

    def neighbours(self, model: str, around: Neighbourhoods, category: int) -> list[Neighbour]:
        """For one document, the neighbours that counted most for or against the category."""
        if model == NEIGHBOURS:
            assert self.weights is not None
            pulls = self.weights.pulls(around, category)
        else:
            pulls = self._network_pulls(around, category)
        has_category = around.labels[:, [category]].toarray()[:, 0] > 0
        named = [
            Neighbour(around.ids[at], side, bool(has_category[at]), float(pull[at]))
            for side, pull in zip(SIDES, pulls, strict=True)
            for at in np.flatnonzero(pull)
        ]
        return sorted(named, key=lambda neighbour: -abs(neighbour.pull))[:MOST_NAMED]

    def _network_pulls(self, around: Neighbourhoods, category: int) -> list[np.ndarray]:
        """What is lost without each linked category, shared among the neighbours that have it."""
        assert self.network is not None
        linked, counts = around.linked_categories(self.direction).row(0)
        patterns = [linked.tolist(), *(np.delete(linked, at).tolist() for at in range(len(linked)))]
        asked = Rows.of_sets([[category]] * len(patterns))
        lifts = _lifts(self.network, Rows.of_sets(patterns), asked)
        by_label = np.zeros(around.labels.shape[1])
        by_label[linked] = np.round(lifts[0] - lifts[1:], 2) / counts
        return [
            side.toarray()[0] * (around.labels @ by_label) * (self.direction in (name, "both"))
            for name, side in zip(SIDES, around.sides, strict=True)
        ]


def text_features(candidates: Rows, sizes: np.ndarray) -> np.ndarray:
    """Enough to turn any method's evidence into calibrated log-odds."""
    evidence = candidates.values.clip(-12, 12)
    size = np.log(np.maximum(sizes, 1))[candidates.indices]
    columns = evidence, np.tanh(evidence / 2), size, np.ones(len(size))
    return np.column_stack(columns).astype(np.float32)


def combine(
    model: str, text: np.ndarray, links: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """The evidence of text and links together, from `text_features` and `Linkage.features`."""
    if model == NEIGHBOURS:
        return np.einsum("ij,j->i", np.hstack([text, links]), coefficients)
    return np.einsum("ij,j->i", text, coefficients) + links


def lift(posterior: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Equation 6 in log-odds: those of p(c | text, links) are those of p(c | text), plus this."""
    return np.log(posterior / (1 - posterior)) - np.log(prior / (1 - prior))


def _lifts(network: LinkNetwork, linked: Rows, candidates: Rows) -> np.ndarray:
    """0 for a category that the network leaves out."""
    blocks = [np.empty(0, np.float32)]
    for start in range(0, linked.size, DOCUMENTS_PER_INFERENCE):
        stop = start + DOCUMENTS_PER_INFERENCE
        ends, categories, _ = span(candidates, start, stop)
        places = np.searchsorted(network.categories, categories).clip(
            max=len(network.categories) - 1
        )
        posterior = posteriors(network, span(linked, start, stop))[row_numbers(ends), places]
        lifts = lift(posterior.astype(np.float64), network.priors[places])
        blocks.append((lifts * (network.categories[places] == categories)).astype(np.float32))
    return np.concatenate(blocks)
