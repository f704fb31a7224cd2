"""Importance sampling of the core, after Cano, Moral and Salmerón: variables are drawn in the
reverse of the order of elimination, each from the tables that approximate elimination left."""

import numpy as np

from lucene_mles.core.compiled import fast_kernel
from lucene_mles.evidence.links.bayesian.plan import Plan


@fast_kernel
def draw(plan: Plan, tables: np.ndarray, uniforms: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Fill the core's rows of `samples` (variables x samples), and return weights that sum to 1."""
    count = samples.shape[1]
    weights = np.full(count, 1 / count)
    rows = np.empty(count, np.uint8)
    false, true = np.empty(count), np.empty(count)
    for bucket in range(len(plan.buckets) - 2, plan.exact - 1, -1):
        false[:] = 1
        true[:] = 1
        for step in range(plan.buckets[bucket], plan.buckets[bucket + 1]):
            table = tables[plan.starts[step] : plan.starts[step + 1]].reshape(-1, 2)
            _states(plan.scopes[step, 1 : plan.widths[step]], samples, rows)
            for sample in range(count):
                false[sample] *= table[rows[sample], 0]
                true[sample] *= table[rows[sample], 1]
        drawn = samples[plan.scopes[plan.buckets[bucket], 0]]
        uniform = uniforms[bucket - plan.exact]
        scale = 1 / weights.sum()
        for sample in range(count):
            total = false[sample] + true[sample]
            drawn[sample] = uniform[sample] * total < true[sample]
            weights[sample] *= total * scale
    return weights / weights.sum()


@fast_kernel
def estimate(
    plan: Plan, tables: np.ndarray, samples: np.ndarray, weights: np.ndarray, result: np.ndarray
) -> None:
    """Fill in the core's variables: the weighted mean of p(true | the rest of the sample).

    Unlike a count of true samples, that resolves probabilities far below one in their number.
    """
    count = samples.shape[1]
    flipped = np.ones(samples.shape)  # The posterior with one variable flipped, over it as drawn.
    cells = np.empty(count, np.uint8)
    inverse = np.empty(count)
    for step in range(plan.exact, len(plan.scopes)):
        table = tables[plan.starts[step] : plan.starts[step + 1]]
        _states(plan.scopes[step, : plan.widths[step]], samples, cells)
        for sample in range(count):
            inverse[sample] = 1 / table[cells[sample]]
        for bit in range(plan.widths[step]):
            ratios, flip = flipped[plan.scopes[step, bit]], np.uint8(1 << bit)
            for sample in range(count):
                ratios[sample] *= table[cells[sample] ^ flip] * inverse[sample]
    for step in plan.buckets[plan.exact : -1]:
        variable = plan.scopes[step, 0]
        true = 0.0
        for sample in range(count):
            stays = 1 / (1 + flipped[variable, sample])
            true += weights[sample] * (stays if samples[variable, sample] else 1 - stays)
        result[variable] = true


@fast_kernel
def tally(plan: Plan, samples: np.ndarray, weights: np.ndarray, outside: np.ndarray) -> None:
    """Give the exact steps that border on the core the posterior of each of their rows."""
    rows = np.empty(len(weights), np.uint8)
    for step in range(plan.exact):
        if plan.targets[step - len(plan.scopes)] >= plan.exact:
            joint = outside[plan.starts[step] // 2 : plan.starts[step + 1] // 2]
            joint[:] = 0
            _states(plan.scopes[step, 1 : plan.widths[step]], samples, rows)
            for sample in range(len(rows)):
                joint[rows[sample]] += weights[sample]


@fast_kernel
def _states(variables: np.ndarray, samples: np.ndarray, states: np.ndarray) -> None:
    """Each sample's joint state of up to eight variables."""
    states[:] = 0
    for variable in variables[::-1]:
        for sample in range(len(states)):
            states[sample] += states[sample] + samples[variable, sample]
