"""Applying a model's rules to texts."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lucene_mles.core.documents import Text
from lucene_mles.core.ragged import keep, offsets, row_numbers
from lucene_mles.lucene.analysis.terms import TermCounts, TermDictionary
from lucene_mles.rules.circuit import (
    ALWAYS,
    CLOSED,
    INCLUDE,
    INITIAL,
    OWNER,
    PASS,
    TARGET,
    VETO,
    Circuit,
    fire,
)
from lucene_mles.rules.compiling import CompiledRules, compile_rules
from lucene_mles.rules.findings import Finding, findings_of
from lucene_mles.rules.queries import Phrase, Prefix, TextQuery
from lucene_mles.rules.reading import Cues, Reading

__all__ = [
    "INCLUDE",
    "PASS",
    "VETO",
    "CompiledRules",
    "Finding",
    "Firings",
    "Matcher",
    "compile_rules",
]


class Firings(NamedTuple):
    """For each text, in no order, the categories whose outcome is not their default.

    The default is a veto for a closed category, and otherwise a pass with a boost of 1.
    """

    indptr: np.ndarray  # int64
    categories: np.ndarray  # int32
    log_boosts: np.ndarray  # float32; 0 with a veto
    verdicts: np.ndarray  # int8


class Matcher:
    """Safe to share between threads. Rules for categories without a number are left out."""

    def __init__(
        self,
        compiled: CompiledRules,
        dictionary: TermDictionary,
        category_numbers: Mapping[str, int],
        category_count: int,
    ) -> None:
        self._rules = {id: rule for id, rule in compiled.rules.items() if id in category_numbers}
        self._analyzer = compiled.analyzer
        self._dictionary = dictionary
        circuits = [rule.circuit for rule in self._rules.values()]
        self._queries = list(dict.fromkeys(q for each in circuits for _, q in each.questions))
        self._inputs = {query: ALWAYS - 1 - number for number, query in enumerate(self._queries)}
        self._cues = Cues(dict.fromkeys(query for each in circuits for query in each.unfiltered))
        self._idle: deque[np.ndarray] = deque()
        firsts = self._link(circuits)
        numbers = np.array([category_numbers[category] for category in self._rules], np.int64)
        self._nodes[firsts + OWNER, INITIAL] = numbers
        self.needs_rule = np.zeros(category_count, bool)
        self.needs_rule[numbers] = self._nodes[firsts + CLOSED, INITIAL]

    def match(self, counts: TermCounts, texts: Sequence[Text]) -> Firings:
        """Reads a text only for phrases, prefixes and exact terms that counts cannot rule out."""
        firings = self._fire(counts.indptr, counts.terms, counts.titled)
        if not self._queries or not (self._cues or (firings.categories < 0).any()):
            return firings
        rows, inputs = self._read(firings, counts, texts)
        if rows:
            ends = counts.indptr[1:][rows]
            firings = self._fire(
                counts.indptr + offsets(np.bincount(rows, minlength=counts.size)),
                np.insert(counts.terms, ends, inputs),
                np.insert(counts.titled, ends, False),
            )
        return keep(firings, firings.categories >= 0)

    def findings(self, text: Text, category_id: str) -> list[Finding]:
        """What the category's rule finds in the text, and what it misses."""
        rule = self._rules.get(category_id)
        return findings_of(rule, Reading(text, self._analyzer)) if rule else []

    def _link(self, circuits: list[Circuit]) -> np.ndarray:
        """Join the circuits, and index their edges by input. Returns each one's first node."""
        nodes, edges = (
            np.frombuffer(bytearray().join(parts), np.int32).reshape(-1, 3)
            for parts in ([each.nodes for each in circuits], [each.edges for each in circuits])
        )
        sizes = np.array([len(each.nodes) // 3 for each in circuits], np.int64)
        firsts = offsets(sizes)[:-1]
        nodes[:, TARGET] += np.where(nodes[:, TARGET] < 0, 0, np.repeat(firsts, sizes))
        edges[:, TARGET] += np.repeat(firsts, [len(each.inputs) for each in circuits])
        for first, circuit in zip(firsts.tolist(), circuits, strict=True):
            for block, query in circuit.questions:
                nodes[first + block + OWNER, INITIAL] = self._inputs[query]
        terms, others = self._dictionary.numbers, self._inputs
        inputs = [
            terms[source] if isinstance(source, str) else others[source] if source else ALWAYS
            for circuit in circuits
            for source in circuit.inputs
        ]
        self._lowest = ALWAYS - len(self._queries)
        rows = np.array(inputs, np.int64) - self._lowest
        self._starts = offsets(np.bincount(rows, minlength=-self._lowest)).astype(np.int32)
        self._nodes, self._edges = nodes, edges[np.argsort(rows)]
        return firsts

    def _fire(self, indptr: np.ndarray, inputs: np.ndarray, titled: np.ndarray) -> Firings:
        try:
            state = self._idle.pop()
        except IndexError:
            state = np.zeros((2, len(self._nodes) + 1), np.int64)
        arrays = fire(
            indptr, inputs, titled, self._lowest, self._starts, self._edges, self._nodes, state
        )
        self._idle.append(state)
        return Firings(*arrays)

    def _read(
        self, firings: Firings, counts: TermCounts, texts: Sequence[Text]
    ) -> tuple[list[int], list[int]]:
        """The text queries that match, as rows and inputs. A question fires as its input."""
        asked: dict[int, set[TextQuery]] = {}
        is_question = firings.categories < 0
        questions = row_numbers(firings.indptr)[is_question], firings.categories[is_question]
        for row, source in zip(*(column.tolist() for column in questions), strict=True):
            asked.setdefault(row, set()).add(self._queries[ALWAYS - 1 - source])
        rows, inputs = [], []
        for row in range(counts.size) if self._cues else asked:
            reading, queries = Reading(texts[row], self._analyzer), asked.get(row, set())
            if reading.text:
                queries.update(self._cues.candidates(reading) if self._cues else ())
                found = list(filter(reading.holds, queries))
            else:
                found = self._guess(queries.union(self._cues.queries()), counts, row)
            rows += [row] * len(found)
            inputs += [self._inputs[query] for query in found]
        return rows, inputs

    def _guess(self, queries: set[TextQuery], counts: TermCounts, row: int) -> list[TextQuery]:
        """Without the text, a phrase matches by its words and a prefix by the terms."""
        span, names = slice(*counts.indptr[row : row + 2]), self._dictionary.terms
        entries = zip(counts.terms[span].tolist(), counts.titled[span].tolist(), strict=True)
        terms = [(names[term], titled) for term, titled in entries if term < len(names)]

        def begins_a_term(prefix: Prefix) -> bool:
            in_title = prefix.field == "title"
            return any(t.startswith(prefix.text) and titled >= in_title for t, titled in terms)

        return [
            query
            for query in queries
            if isinstance(query, Phrase) or (isinstance(query, Prefix) and begins_a_term(query))
        ]
