"""Variable elimination along a plan: factors go up through the steps, and posteriors come down.

The kernels share flat arrays with a cell for each state of each step, in which the variable that
is summed out is bit 0, or with a row for each state of its other variables. The tables are so
small that slicing them, or checking for negative indices, would take most of the time.
"""

from typing import NamedTuple

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.evidence.links.bayesian.plan import Plan

_TINY = 1e-200  # Keeps products of hundreds of factors from reaching zero.
_MAX_ODDS = 1e9


class Workspace(NamedTuple):
    products: np.ndarray  # Per cell: the product of the factors that the step has taken.
    totals: np.ndarray  # Per step: the sum of those products.
    tables: np.ndarray  # Per cell: the product over the factor that the step passes on.
    passed: np.ndarray  # Per row: that factor.
    outside: np.ndarray  # Per row: the weight that the rest of the network gives it.
    odds: np.ndarray  # Per step: the odds that the variable's other steps give it.
    beliefs: np.ndarray  # Per cell: its posterior.
    places: np.ndarray  # Per factor, and cell of the step that takes it: the factor's own state.
    first_places: np.ndarray  # Per factor.


@kernel
def new_workspace(plan: Plan) -> Workspace:
    first_places = np.zeros(len(plan.targets) + 1, np.int64)
    for factor, step in enumerate(plan.targets):
        first_places[factor + 1] = first_places[factor] + (step >= 0) * (1 << plan.widths[step])
    places = np.zeros(first_places[-1], np.uint32)
    for factor, step in enumerate(plan.targets):
        first = first_places[factor]
        for bit in range(plan.widths[step] if step >= 0 else 0):
            for cell in range(first, first + (1 << bit)):
                places[cell + (1 << bit)] = places[cell] + plan.strides[factor, bit]
    cells, steps = plan.starts[-1], len(plan.scopes)
    return Workspace(
        np.empty(cells),
        np.empty(steps),
        np.empty(cells),
        np.empty(cells // 2),
        np.empty(cells // 2),
        np.empty(steps),
        np.empty(cells),
        places,
        first_places,
    )


@kernel
def observe(
    plan: Plan, work: Workspace, parents: np.ndarray, factors: np.ndarray, seen: np.ndarray
) -> None:
    """Start afresh from the network's `factors` (variables x parents' state x own state), given
    whether each LC is `seen`."""
    hidden = len(seen)
    work.products[:] = 1
    work.totals[:] = 1
    work.outside[:] = 1
    size, flat = factors[0].size, factors.ravel()
    for variable in range(len(parents)):
        if plan.targets[variable] >= 0:
            offset = variable * size + (variable >= hidden and seen[variable - hidden])
            for bit in range(parents.shape[1]):
                if parents[variable, bit] >= hidden and seen[parents[variable, bit] - hidden]:
                    offset += 2 << bit
            _absorb(plan, work, variable, flat, offset)


@kernel
def ascend(plan: Plan, work: Workspace, first: int, last: int) -> None:
    """Eliminate the variables of the buckets from `first` up to `last`.

    In the end the product of all `tables` is proportional to the posterior, and an exact step's
    is p(its variable | its other variables, evidence), doubled. Where a variable has several
    steps, each sums it out with the odds that the others give it, judged by `outside`.
    """
    products, totals, tables, passed, outside, odds = work[:6]
    starts, buckets, targets = plan.starts, plan.buckets, plan.targets
    own = np.zeros(len(odds))  # The log-odds that each step gives its variable.
    for bucket in range(first, last):
        steps = range(buckets[bucket], buckets[bucket + 1])
        together = 0.0
        for step in steps:
            if len(steps) > 1:
                false = true = _TINY
                for row in _span(starts[step] // 2, starts[step + 1] // 2):
                    false += outside[row] * products[row + row]
                    true += outside[row] * products[row + row + uint64(1)]
                own[step] = np.log(true) - np.log(false)
                together += own[step]
        for step in steps:
            odds[step] = min(max(np.exp(together - own[step]), 1 / _MAX_ODDS), _MAX_ODDS)
            share = 1 / (1 + odds[step])
            weight = odds[step] * share
            for row in _span(starts[step] // 2, starts[step + 1] // 2):
                false, true = products[row + row], products[row + row + uint64(1)]
                total = share * false + weight * true
                passed[row] = total / totals[step]
                tables[row + row], tables[row + row + uint64(1)] = false / total, true / total
            factor = len(targets) - len(odds) + step
            if targets[factor] >= 0:
                _absorb(plan, work, factor, passed, starts[step] // 2)


@kernel
def descend(plan: Plan, work: Workspace, first: int, last: int, result: np.ndarray) -> None:
    """Set the `beliefs` of the steps from `last` down to `first`, and their variables' `result`.

    Where an exact step passes its factor to the core, its rows of `outside` must already hold
    their posterior, which only the samples can tell.
    """
    _, _, tables, passed, outside, odds, beliefs, places, first_places = work
    starts, targets = plan.starts, plan.targets
    for step in range(last - 1, first - 1, -1):
        factor = len(targets) - len(odds) + step
        target = targets[factor]
        rows = _span(starts[step] // 2, starts[step + 1] // 2)
        if target < 0:
            outside[rows.start] = 1
        elif target < last:
            for row in rows:
                outside[row] = 0
            shift = uint64(first_places[factor] - starts[target])
            for cell in _span(starts[target], starts[target + 1]):
                outside[rows.start + places[cell + shift]] += beliefs[cell]
        share = 1 / (1 + odds[step])
        weight = odds[step] * share
        true = 0.0
        for row in rows:
            beliefs[row + row] = outside[row] * share * tables[row + row]
            beliefs[row + row + uint64(1)] = outside[row] * weight * tables[row + row + uint64(1)]
            true += beliefs[row + row + uint64(1)]
            outside[row] /= passed[row]
        result[plan.scopes[step, 0]] = true


@kernel
def _absorb(plan: Plan, work: Workspace, factor: int, values: np.ndarray, offset: int) -> None:
    """Multiply a factor, which starts at `values[offset]`, into its step, and rescale that."""
    step, products, places = plan.targets[factor], work.products, work.places
    scale, total = 1 / work.totals[step], 0.0
    shift = uint64(work.first_places[factor] - plan.starts[step])
    for cell in _span(plan.starts[step], plan.starts[step + 1]):
        product = products[cell] * scale * values[uint64(offset) + places[cell + shift]] + _TINY
        products[cell] = product
        total += product
    work.totals[step] = total


@kernel
def _span(start: int, stop: int) -> range:
    return range(uint64(start), uint64(stop))
