"""Learning the network from training documents' categories and those of their neighbours."""

import numpy as np

from lucene_mles.core.ragged import Rows, span, take
from lucene_mles.evidence.links.bayesian.bits import count, pack_variables, split_documents
from lucene_mles.evidence.links.bayesian.network import (
    MAX_PARENTS,
    LinkNetwork,
    modelled_entries,
    topological_order,
)
from lucene_mles.evidence.links.bayesian.plan import Plan, plan_inference

MAX_CATEGORIES = 600  # Of more, only the largest are modelled.
MAX_STRUCTURE_DOCUMENTS = 50_000  # Of more, a sample decides the arcs. The tables use them all.
SMOOTHING = 2.0  # Imaginary documents in each row of a table.
PRIOR_SAMPLES = 50_000
_BLOCK = 64 * 256  # Documents packed at a time: a whole number of words.


def learn_network(labels: Rows, linked: Rows, category_count: int) -> LinkNetwork:
    """Both have a row per document: its categories, and those of the documents that link to it."""
    from lucene_mles.evidence.links.bayesian.search import (
        learn_parents,  # pgmpy takes seconds to import.
    )

    sizes = np.bincount(labels.indices, minlength=category_count)
    categories = np.sort(np.argsort(-sizes, kind="stable")[:MAX_CATEGORIES]).astype(np.int32)
    sample = labels, linked
    if labels.size > MAX_STRUCTURE_DOCUMENTS:
        chosen = np.random.default_rng(0).permutation(labels.size)[:MAX_STRUCTURE_DOCUMENTS]
        sample = take(labels, chosen), take(linked, chosen)
    parents = learn_parents(variable_bits(*sample, categories), sample[0].size)
    return _fit(categories, parents, plan_inference(parents), labels, linked)


def refit_tables(network: LinkNetwork, labels: Rows, linked: Rows) -> LinkNetwork:
    """The same arcs, with tables and priors from these documents alone."""
    return _fit(network.categories, network.parents, network.plan, labels, linked)


def variable_bits(labels: Rows, linked: Rows, categories: np.ndarray) -> np.ndarray:
    """The documents in which each C, then each LC, is true."""

    def block(rows: Rows) -> np.ndarray:
        documents, places = modelled_entries(rows, categories)
        return pack_variables(places, documents, (len(categories), rows.size))

    starts = range(0, max(labels.size, 1), _BLOCK)
    return np.block(
        [
            [block(span(rows, start, start + _BLOCK)) for start in starts]
            for rows in (labels, linked)
        ]
    )


def _fit(
    categories: np.ndarray, parents: np.ndarray, plan: Plan, labels: Rows, linked: Rows
) -> LinkNetwork:
    bits = variable_bits(labels, linked, categories)
    totals = count(bits)
    # Rows are smoothed toward the variable's own frequency. Smoothing toward one half would make
    # a rare category likely whenever its parents are in a state that training never saw.
    frequencies = (totals + 0.5) / (labels.size + 1)
    tables = np.repeat(frequencies[:, None], 2**MAX_PARENTS, axis=1)
    for variable, row in enumerate(parents):
        cells = split_documents(bits, row[row >= 0], labels.size)
        true = count(cells & bits[variable]) + SMOOTHING * frequencies[variable]
        tables[variable, : len(cells)] = true / (count(cells) + SMOOTHING)
    sizes = totals[: len(categories)]
    return LinkNetwork(categories, sizes, parents, tables, _marginals(parents, tables), plan)


def _marginals(parents: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Without evidence the ideal proposal is the network itself, and all weights are equal."""
    random = np.random.default_rng(0)
    states = np.zeros((len(parents) + 1, PRIOR_SAMPLES), np.uint8)  # The last row is for -1.
    marginals = np.empty(len(parents))
    for variable in topological_order(parents):
        rows = sum(states[parent] << bit for bit, parent in enumerate(parents[variable]))
        chances = tables[variable].take(rows)
        marginals[variable] = chances.mean()  # Less noisy than the share of true samples.
        states[variable] = random.random(PRIOR_SAMPLES) < chances
    return marginals
