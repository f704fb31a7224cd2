"""The order in which inference sums out the C variables, worked out once per structure.

With every LC observed, each table is a factor over at most four C variables. A step multiplies
some factors that hold one variable, and sums it out to leave a new factor. First come the
variables for which one narrow step takes all their factors: that is exact. The rest are the core.
Their factors are divided among several steps (mini-buckets), which is only approximate, and so
gives the proposal for importance sampling.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from lucene_mles.core.ragged import offsets

# A step over w variables has 2**w cells. Each budget of cells takes about a millisecond.
EXACT_WIDTH, EXACT_CELLS = 16, 150_000
SAMPLED_WIDTHS, SAMPLED_CELLS = (8, 7, 6, 5), 25_000  # The sampler keeps a state in one byte.


class Plan(NamedTuple):
    """Factor v is variable v's table; after those, each step's result is a factor."""

    scopes: np.ndarray  # Steps x width, padded with -1. Bit k of a state is variable k of these.
    widths: np.ndarray  # Each step's number of variables. The first is the one summed out.
    starts: np.ndarray  # Where each step's table starts, in one array of them all.
    buckets: np.ndarray  # Where each variable's run of steps starts, in order of elimination.
    targets: np.ndarray  # The step that takes each factor, or -1 for a constant.
    strides: np.ndarray  # Factors x width: what each bit of the target's state adds to its own.
    exact: int  # The number of steps before the core.

    @property
    def is_exact(self) -> bool:
        return self.exact == len(self.scopes)


def plan_inference(parents: np.ndarray) -> Plan:
    """An exact plan if that is cheap, or else the widest that is."""
    plan = plan_steps(parents, EXACT_WIDTH)
    if plan.is_exact and plan.starts[-1] <= EXACT_CELLS:
        return plan
    for width in SAMPLED_WIDTHS:
        plan = plan_steps(parents, width)
        if plan.starts[-1] <= SAMPLED_CELLS:
            break
    return plan


def plan_steps(parents: np.ndarray, width: int) -> Plan:
    """A plan with at most `width` (4 or more) variables in a step."""
    hidden = len(parents) // 2
    factors = [[child, *row] for child, row in enumerate(parents.tolist())]
    waiting = {f: {v for v in scope if 0 <= v < hidden} for f, scope in enumerate(factors)}
    holders: dict[int, set[int]] = {variable: set() for variable in range(hidden)}
    for factor, scope in waiting.items():
        for variable in scope:
            holders[variable].add(factor)

    def neighbours(variable: int) -> set[int]:
        return set().union(*(waiting[factor] for factor in holders[variable]))

    def cost(variable: int) -> tuple[int, int, int]:
        """Narrow steps first, by the pairs that they newly join; then by width."""
        around = neighbours(variable)
        if len(around) > width:
            return 1, len(around), variable
        return 0, sum(not holders[a] & holders[b] for a, b in combinations(around, 2)), variable

    steps: list[list[int]] = []
    targets: dict[int, int] = {}
    bucket_sizes = []
    costs = {variable: cost(variable) for variable in holders}
    while costs:
        variable = min(costs.values())[-1]
        around = neighbours(variable) - {variable}
        groups = _mini_buckets({f: waiting[f] for f in sorted(holders[variable])}, width)
        for scope, members in groups:
            for factor in members:
                targets[factor] = len(steps)
                for other in waiting.pop(factor):
                    holders[other].remove(factor)
            rest = scope - {variable}
            waiting[len(factors)] = rest
            for other in rest:
                holders[other].add(len(factors))
            factors.append(sorted(rest))
            steps.append([variable, *sorted(rest)])
        bucket_sizes.append(len(groups))
        del costs[variable]
        costs.update({other: cost(other) for other in around})

    strides = np.zeros((len(factors), width), np.int32)
    for factor, step in targets.items():
        for bit, variable in enumerate(steps[step]):
            if variable in factors[factor]:
                strides[factor, bit] = 1 << factors[factor].index(variable)
    widths = np.array([len(step) for step in steps], np.int64)
    scopes = np.array([step + [-1] * (width - len(step)) for step in steps], np.int32)
    return Plan(
        scopes.reshape(-1, width),
        widths,
        offsets(1 << widths),
        offsets(bucket_sizes),
        np.array([targets.get(factor, -1) for factor in range(len(factors))], np.int32),
        strides,
        next((step for step, size in enumerate(bucket_sizes) if size > 1), len(steps)),
    )


def _mini_buckets(factors: dict[int, set[int]], width: int) -> list[tuple[set[int], list[int]]]:
    """Groups of factors, with their variables. Each, widest first, goes where it adds least."""
    groups: list[tuple[set[int], list[int]]] = []
    for factor, scope in sorted(factors.items(), key=lambda item: -len(item[1])):
        fitting = [group for group in groups if len(group[0] | scope) <= width]
        if not fitting:
            fitting = [(set(), [])]
            groups += fitting
        variables, members = min(fitting, key=lambda group: len(scope - group[0]))
        variables |= scope
        members.append(factor)
    return groups
