"""Whether a snapshot's arrays fit together. Kernels trust them, and do not check their indices."""

import numpy as np

from lucene_mles.links.bayesian.network import MAX_PARENTS, LinkNetwork
from lucene_mles.links.linkage import Linkage
from lucene_mles.model.snapshot import Snapshot
from lucene_mles.scoring.methods import SCORERS


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_in_bounds(model: Snapshot) -> None:
    """Raises `ValueError`."""
    terms, categories, examples = len(model.dictionary), len(model.categories), model.examples
    slots, held_out = len(examples.ids), model.fit.held_out
    require(len(model.numbers) == categories - model.categories.count(""), "repeated categories")
    require(len(examples.packed_texts) == slots, "examples without texts")
    _rows("examples", examples.counts, slots, terms, np.int32, np.bool_)
    _rows("labels", examples.labels, slots, categories, np.int8)
    _rows("meta-documents", model.statistics.meta_documents, categories, terms, np.int32)
    _rows("weights", model.statistics.weights, categories, terms, np.float32)
    spellings, starts, word_terms = model.words
    _rows("words", (starts, word_terms), spellings.count(b" "), terms, pointers=np.int32)
    require(not spellings or spellings.endswith(b" "), "bad words")
    _indices("held-out examples", held_out, slots)
    require(0 < model.fit.shortlist < 2**31, "bad shortlist")
    for name, kind in SCORERS.items():
        _array(f"{name} parameters", model.fit.parameters[name], *kind.default_parameters.shape)
    require(SCORERS.keys() <= model.cuts.keys() <= model.trials.keys(), "missing thresholds")
    for variant, cuts in model.cuts.items():
        _array(f"{variant} thresholds", cuts.thresholds, categories)
        _array(f"{variant} strengths", cuts.strengths, categories)
    for variant, trial in model.trials.items():
        _indices(f"{variant} trial", trial.rows, len(held_out))
        _rows(f"{variant} trial", trial.candidates, len(trial.rows), categories, np.float32)
    if model.linkage is not None:
        _linkage(model.linkage, categories)


def _linkage(linkage: Linkage, categories: int) -> None:
    graph, weights = linkage.graph, linkage.weights
    require(len(graph.sources) == len(graph.targets), "bad links")
    for ends in (graph.sources, graph.targets):
        _indices("links", ends, len(graph.ids))
    if weights is not None:
        rows = weights.weights
        _rows("link weights", rows, rows.size, len(weights.frequencies), np.float32)
    if linkage.network is not None:
        _network(linkage.network, categories)


def _network(network: LinkNetwork, categories: int) -> None:
    variables = 2 * len(network.categories)
    _indices("network categories", network.categories, categories)
    _array("network tables", network.tables, variables, 2**MAX_PARENTS)
    _array("network marginals", network.marginals, variables)
    require(network.parents.shape == (variables, MAX_PARENTS), "bad network parents")
    for padded in (network.parents, network.plan.scopes):
        _indices("network variables", padded.ravel() + 1, variables + 1)
    _indices("network steps", network.plan.targets + 1, len(network.plan.scopes) + 1)


def _rows(
    what: str, rows: tuple, size: int, columns: int, *kinds: type, pointers: type = np.int64
) -> None:
    """`kinds` are the types of the arrays that follow the indices."""
    indptr, indices, *values = rows
    require(indptr.dtype == pointers and indptr.shape == (size + 1,), f"wrong number of {what}")
    is_ascending = indptr[0] == 0 and (indptr[:-1] <= indptr[1:]).all()
    require(is_ascending and indptr[-1] == len(indices), f"bad row lengths in {what}")
    for array, kind in zip([indices, *values], [np.int32, *kinds], strict=True):
        require(array.dtype == kind and array.shape == (len(indices),), f"bad values in {what}")
    _indices(what, indices, columns)


def _indices(what: str, indices: np.ndarray, size: int) -> None:
    require(indices.dtype.kind == "i" and indices.ndim == 1, f"bad indices in {what}")
    unsigned = indices.view(f"u{indices.itemsize}")  # Negative numbers become large ones.
    require(not len(indices) or unsigned.max() < size, f"an index out of range in {what}")


def _array(what: str, array: np.ndarray, *shape: int) -> None:
    require(array.dtype.kind == "f" and array.shape == shape, f"wrong number of {what}")
