"""The probability of each category, given the categories of the documents that link to one."""

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.links.bayesian.elimination import ascend, descend, new_workspace, observe
from lucene_mles.evidence.links.bayesian.network import LinkNetwork, modelled_entries
from lucene_mles.evidence.links.bayesian.sampling import draw, estimate, tally

SAMPLES = 128
ROUNDS = 4  # Of approximate elimination, each informed by the one before.
# The last round's own answer counts as this many samples. It sees rare states that they miss.
PROPOSAL_WEIGHT = 128
MARGIN = 1e-7  # How far posteriors stay from 0 and 1. Float32 can tell 1 - MARGIN from 1.


def posteriors(network: LinkNetwork, linked: Rows, samples: int = SAMPLES) -> np.ndarray:
    """Documents x modelled categories, float32: p(c | every LC). `linked` lists the true LCs.

    A document's result depends on nothing but its own row. Any thread may call this.
    """
    count = len(network.categories)
    if not linked.size or not count:
        return np.empty((linked.size, count), np.float32)
    documents, places = modelled_entries(linked, network.categories)
    evidence = np.zeros((linked.size, -(-count // 8)), np.uint8)
    np.bitwise_or.at(evidence, (documents, places // 8), (128 >> places % 8).astype(np.uint8))
    keys = evidence.view(f"V{evidence.shape[1]}").ravel()
    _, firsts, patterns = np.unique(keys, return_index=True, return_inverse=True)

    propagation = _Propagation(network, samples)
    results = np.empty((len(firsts), count), np.float32)
    for result, first in zip(results, firsts, strict=True):
        result[:] = propagation.run(np.unpackbits(evidence[first], count=count).view(bool))
    return results.clip(MARGIN, 1 - MARGIN, out=results)[patterns]


class _Propagation:
    """Scratch memory for one thread, and the random numbers that every pattern shares."""

    def __init__(self, network: LinkNetwork, samples: int) -> None:
        self.plan, self.parents = network.plan, network.parents
        self.factors = np.stack([1 - network.tables, network.tables], axis=-1)
        self.work = new_workspace(self.plan)
        if not self.plan.is_exact:
            # A Latin hypercube: each variable gets one number from each of `samples` intervals.
            random = np.random.default_rng(0)
            shape = len(network.categories) - self.plan.exact, samples
            strata = random.permuted(np.broadcast_to(np.arange(samples), shape), axis=1)
            self.uniforms = np.ascontiguousarray((strata + random.random(shape)) / samples)
            self.samples = np.zeros((len(network.categories), samples), np.uint8)

    def run(self, seen: np.ndarray) -> np.ndarray:
        plan, work = self.plan, self.work
        result = np.empty(len(seen))
        observe(plan, work, self.parents, self.factors, seen)
        ascend(plan, work, 0, plan.exact)
        if plan.is_exact:
            descend(plan, work, 0, plan.exact, result)
            return result
        core = slice(plan.starts[plan.exact], None)
        products, totals = work.products[core].copy(), work.totals.copy()
        for remaining in reversed(range(ROUNDS)):
            work.products[core], work.totals[:] = products, totals
            ascend(plan, work, plan.exact, len(seen))
            descend(plan, work, plan.exact if remaining else 0, len(plan.scopes), result)
        sampled, worth = self._sample()
        return (worth * sampled + PROPOSAL_WEIGHT * result) / (worth + PROPOSAL_WEIGHT)

    def _sample(self) -> tuple[np.ndarray, float]:
        """The posteriors by importance sampling, and the effective number of samples."""
        plan, work = self.plan, self.work
        result = np.empty(len(self.samples))
        weights = draw(plan, work.tables, self.uniforms, self.samples)
        estimate(plan, work.tables, self.samples, weights, result)
        tally(plan, self.samples, weights, work.outside)
        descend(plan, work, 0, plan.exact, result)
        if not np.isfinite(result).all():  # Weights beyond the range of a float say nothing.
            return np.zeros_like(result), 0.0
        return result, 1 / np.square(weights).sum()
