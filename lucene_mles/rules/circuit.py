"""Rules as a circuit of counting gates, so that a text costs only what its terms touch.

A node holds a number, and a gate is on while its number is not negative. An input that occurs adds
its weight (-1 under NOT) to a node; a gate that flips does the same to its parent. Each tree of
gates ends in one of the tallies of a block, from which `outcome` reads a category's verdict.

A query that term counts cannot decide is an input like a term. It also gets a block of its own,
which fires to say that the text is worth reading for it.
"""

from array import array
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from lucene_mles.core.compiled import kernel, uint64
from lucene_mles.rules.clauses import Clause
from lucene_mles.rules.queries import AtLeast, Not, Query, Term, TextQuery, all_of, leaves
from lucene_mles.rules.rule_set import Rule

VETO, PASS, INCLUDE = -1, 0, 1

# The nodes of a block: three constants, then the tallies.
OWNER, CLOSED, NEEDS_POSITIVE, POSITIVE, RELEVANT, IRRELEVANT, VETOES, INCLUDES, MET = range(9)
BLOCK = 9
TALLIES = {
    "positive": POSITIVE,
    "relevant": RELEVANT,
    "irrelevant": IRRELEVANT,
    "negative": VETOES,
    "exclude": VETOES,
    "include": INCLUDES,
    "require": MET,
}

# The columns of nodes and edges. In a block, a node's target is ~(its place in the block).
TARGET, WEIGHT, INITIAL = range(3)
TITLE_ONLY = 2

ALWAYS = -1  # The input that every text has. Text queries count down from the next number.
MOST_GUARDS = 4
LARGEST_GUARD = 16


@kernel
def outcome(block: Any) -> tuple[int, float]:
    """The verdict and the boost B."""
    if block[VETOES] > 0:
        return VETO, 1.0
    boost = (1 + block[POSITIVE] + block[RELEVANT]) / (1 + block[IRRELEVANT])
    if block[INCLUDES] > 0:
        return INCLUDE, boost
    if block[MET] == 0 or block[POSITIVE] < block[NEEDS_POSITIVE]:
        return VETO, 1.0
    return PASS, boost


def empty_block(rule: Rule) -> list[int]:
    """A rule's block before any of its clauses is counted."""
    block = [0] * BLOCK
    block[VETOES] = int(rule.action == "reject")
    block[NEEDS_POSITIVE] = int(bool(rule.positive))
    block[MET] = int(not rule.require)
    block[CLOSED] = int(bool(block[VETOES] or rule.positive or rule.require))
    return block


class Circuit:
    """One rule's nodes and edges, three numbers to each. Its own block comes first."""

    def __init__(self, rule: Rule, clauses: Sequence[Clause]) -> None:
        self.nodes = array("i")
        self.edges = array("i")
        self.inputs: list[str | TextQuery | None] = []  # Of each edge; None is ALWAYS.
        self.questions: list[tuple[int, TextQuery]] = []  # With the block that asks each.
        self.unfiltered: list[TextQuery] = []  # Those that any text may match.
        self._add_block(empty_block(rule))
        for clause in clauses if rule.action == "accept" else ():
            self._wire(clause.query, TALLIES[clause.key], 1, ())
        block = self.nodes[INITIAL : 3 * BLOCK : 3]
        if outcome.py_func(block) != (VETO if block[CLOSED] else PASS, 1.0):
            self._add_edge(None, INCLUDES, 0, False)  # It fires on a text with none of its terms.

    def _wire(self, query: Query, target: int, weight: int, guards: tuple[Query, ...]) -> None:
        """Add `weight` to the target while the query holds. It matters only if the guards do."""
        if isinstance(query, Term):
            self._add_edge(query.term, target, weight, query.in_title)
        elif isinstance(query, Not):
            self.nodes[3 * target + INITIAL] += weight
            self._wire(query.part, target, -weight, guards)
        elif isinstance(query, AtLeast):
            gate = len(self.nodes) // 3
            self.nodes.extend((target, weight, -query.count))
            for part in query.parts:
                if isinstance(part, Term):
                    self._add_edge(part.term, gate, 1, part.in_title)
            if others := [part for part in query.parts if not isinstance(part, Term)]:
                if query.count == len(query.parts):
                    guards = (*guards, *filter(_is_guard, query.parts))[:MOST_GUARDS]
                for part in others:
                    self._wire(part, gate, 1, guards)
            if self.nodes[3 * gate + INITIAL] >= 0:
                self.nodes[3 * target + INITIAL] += weight
        else:
            assert isinstance(query, TextQuery)
            self._add_edge(query, target, weight, False)
            self._ask(query, all_of((*query.needs, *guards)))

    def _ask(self, query: TextQuery, condition: Query) -> None:
        block = self._add_block(empty_block(Rule()))
        self._wire(condition, block + INCLUDES, 1, ())
        self.questions.append((block, query))
        if self.nodes[3 * (block + INCLUDES) + INITIAL] > 0:
            self.unfiltered.append(query)

    def _add_block(self, values: list[int]) -> int:
        first = len(self.nodes) // 3
        for place, value in enumerate(values):
            self.nodes.extend((~place, 0, value))
        return first

    def _add_edge(self, source: Any, target: int, weight: int, title_only: bool) -> None:
        self.inputs.append(source)
        self.edges.extend((target, weight, title_only))


def _is_guard(query: Query) -> bool:
    """Whether term counts decide it, and it is small enough to copy for each text query."""
    parts = list(islice(leaves(query), LARGEST_GUARD + 1))
    return len(parts) <= LARGEST_GUARD and all(isinstance(part, Term) for part in parts)


@kernel
def fire(
    indptr: np.ndarray,
    inputs: np.ndarray,
    titled: np.ndarray,
    lowest: int,
    starts: np.ndarray,
    edges: np.ndarray,
    nodes: np.ndarray,
    state: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of a `Firings`. Input i has `edges[starts[i - lowest]:starts[i - lowest + 1]]`.

    `state` has a row of values and a row of stamps, with a column for each node and one more for
    the clock. A value counts only if it has the current text's stamp, so nothing is ever cleared.
    """
    values, stamps, known = state[0], state[1], len(starts) - 1
    size = (len(indptr) - 1) * (starts[ALWAYS - lowest + 1] - starts[ALWAYS - lowest])
    for source in inputs:
        if source - lowest < known:
            size += starts[uint64(source - lowest + 1)] - starts[uint64(source - lowest)]
    size = min(size, (len(indptr) - 1) * (len(nodes) // BLOCK))
    ends = np.zeros(len(indptr), np.int64)
    owners = np.empty(size, np.int32)
    log_boosts = np.empty(size, np.float32)
    verdicts = np.empty(size, np.int8)
    found = 0
    for text in range(len(indptr) - 1):
        stamps[-1] += 1
        now, touched = stamps[-1], found
        for entry in range(indptr[text] - 1, indptr[text + 1]):
            row = (ALWAYS if entry < indptr[text] else inputs[uint64(entry)]) - lowest
            if row >= known:
                continue
            for edge in range(starts[uint64(row)], starts[uint64(row + 1)]):
                if edges[edge, TITLE_ONLY] and not titled[entry]:
                    continue
                node, change = np.int64(edges[edge, TARGET]), np.int64(edges[edge, WEIGHT])
                while nodes[node, TARGET] >= 0 and change != 0:
                    before = values[node] if stamps[node] == now else nodes[node, INITIAL]
                    values[node], stamps[node] = before + change, now
                    flip = np.int64(before + change >= 0) - np.int64(before >= 0)
                    node, change = np.int64(nodes[node, TARGET]), flip * nodes[node, WEIGHT]
                if change == 0 and entry >= indptr[text]:
                    continue
                block = node - ~nodes[node, TARGET]
                if stamps[block] != now:
                    stamps[block] = now
                    for place in range(block, block + BLOCK):
                        values[place] = nodes[place, INITIAL]
                    owners[touched] = block
                    touched += 1
                values[node] += change
        for entry in range(found, touched):
            block = owners[entry]
            verdict, boost = outcome(values[block : block + BLOCK])
            if verdict != (VETO if values[block + CLOSED] else PASS) or boost != 1:
                owners[found], verdicts[found] = values[block + OWNER], verdict
                log_boosts[found] = np.log(np.float32(boost))
                found += 1
        ends[text + 1] = found
    return ends, owners[:found], log_boosts[:found], verdicts[:found]
