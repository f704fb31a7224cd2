"""The Bayesian network's speed against stock pgmpy's, and its cost for all of Debtags."""

from collections.abc import Callable, Iterator
from time import process_time
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination
from pgmpy.structure_score import BDeu
from scipy.sparse import csr_array

from benchmarks import harness
from benchmarks.harness import Figure
from lucene_mles.core.ragged import Rows, span, take
from lucene_mles.evidence.links.bayesian.export import to_pgmpy
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.evidence.links.bayesian.learning import learn_network
from lucene_mles.evidence.links.bayesian.network import MAX_PARENTS, LinkNetwork
from lucene_mles.evidence.links.bayesian.score import EQUIVALENT_SAMPLE_SIZE
from lucene_mles.readers.links import read_links

PAPER_CATEGORIES = 39
STOCK_DOCUMENTS = 5
STOCK_SECONDS = 60  # Its search stops here, which makes the speed-up a lower bound.

Result = TypeVar("Result")


def run() -> Iterator[Figure]:
    """Times are CPU time after imports and compilation."""
    labels, linked, ids = _load("wikispeedia", PAPER_CATEGORIES)
    _warm_up(labels, linked, len(ids))
    network, seconds = _timed(lambda: learn_network(labels, linked, len(ids)))
    yield from _learning(network, seconds, _frame(labels, linked, ids), ids)
    yield from _inference(network, linked, ids)
    yield from harness.isolated(_debtags)


class _BudgetedSearch(HillClimbSearch):
    """Stock, except that it finds no more operations once its time is up."""

    deadline = 0.0

    def _legal_operations_dag(self, **arguments: Any) -> Iterator[Any]:
        if process_time() < self.deadline:
            yield from super()._legal_operations_dag(**arguments)


def _learning(
    network: LinkNetwork, seconds: float, frame: pd.DataFrame, ids: list[str]
) -> list[Figure]:
    score = BDeu(frame, equivalent_sample_size=EQUIVALENT_SAMPLE_SIZE)
    search = _BudgetedSearch(
        score, max_indegree=MAX_PARENTS, return_type="dag", show_progress=False
    )
    search.deadline = process_time() + STOCK_SECONDS
    _, stock_seconds = _timed(lambda: search.fit(frame))
    ending = "finished" if process_time() < search.deadline else "stopped unfinished"
    return [
        Figure("39 categories, structure: s", seconds),
        Figure("39 categories, structure: BDeu", score.score(to_pgmpy(network, ids))),
        Figure(f"39 categories, structure, stock pgmpy, {ending}: s", stock_seconds),
        Figure(
            f"39 categories, structure, stock pgmpy, {ending}: BDeu",
            score.score(search.causal_graph_),
        ),
        Figure("39 categories, structure: times stock", stock_seconds / seconds, 10),
    ]


def _inference(network: LinkNetwork, linked: Rows, ids: list[str]) -> list[Figure]:
    """On documents with distinct evidence, so that sharing results gives no advantage."""
    seen = linked.to_csr(len(ids)).toarray() > 0
    distinct = np.sort(np.unique(seen, axis=0, return_index=True)[1])
    batch = take(linked, distinct)
    ours, seconds = _timed(lambda: posteriors(network, batch))
    elimination = VariableElimination(to_pgmpy(network, ids))

    def query(document: int) -> list[float]:
        states = np.where(seen[document], "yes", "no").tolist()
        evidence = {f"LC[{name}]": state for name, state in zip(ids, states, strict=True)}
        # One query per category: a query for them all would build their joint table.
        return [
            elimination.query([f"C[{c}]"], evidence, show_progress=False).values[1] for c in ids
        ]

    stock, stock_seconds = _timed(lambda: [query(d) for d in distinct[:STOCK_DOCUMENTS]])
    each, stock_each = seconds / len(distinct), stock_seconds / STOCK_DOCUMENTS
    difference = abs(ours[:STOCK_DOCUMENTS] - stock).max()
    return [
        Figure("39 categories, inference: ms per document", 1000 * each),
        Figure("39 categories, inference, stock pgmpy: ms per document", 1000 * stock_each),
        Figure("39 categories, inference: times stock", stock_each / each, 500),
        Figure("39 categories, inference: largest difference from stock", difference, at_most=1e-4),
    ]


def _debtags() -> list[Figure]:
    labels, linked, ids = _load("debtags")
    _warm_up(labels, linked, len(ids))
    network, learning_seconds = _timed(lambda: learn_network(labels, linked, len(ids)))
    posteriors(network, span(linked, 0, 1))  # Compiles the sampler.
    _, inference_seconds = _timed(lambda: posteriors(network, linked))
    return [
        Figure("540 categories, structure and tables: s", learning_seconds, at_most=300),
        Figure(
            "540 categories, inference: ms per document", 1000 * inference_seconds / linked.size
        ),
        Figure("540 categories: peak MB", harness.peak_megabytes(), at_most=4000),
    ]


def _load(corpus: str, largest: int | None = None) -> tuple[Rows, Rows, list[str]]:
    """The training documents' categories, those of their incoming links, and the category ids."""
    documents = {each.id: each.labels for each in harness.documents(corpus, "train")}
    names, sizes = np.unique([c for own in documents.values() for c in own], return_counts=True)
    ids = names[np.sort(np.argsort(-sizes, kind="stable")[:largest])].tolist()
    rows = {name: row for row, name in enumerate(documents)}
    columns = {name: column for column, name in enumerate(ids)}

    def matrix(pairs: list[tuple[int, int]], width: int) -> csr_array:
        return csr_array((np.ones(len(pairs)), np.array(pairs).T), shape=(len(rows), width))

    pairs = [(rows[d], columns[c]) for d, own in documents.items() for c in own if c in columns]
    labels = matrix(pairs, len(ids))
    links = read_links(harness.links_file(corpus))
    pairs = [(rows[b], rows[a]) for a, b in links if a in rows and b in rows and a != b]
    return Rows.from_csr(labels), Rows.from_csr(matrix(pairs, len(rows)) @ labels), ids


def _frame(labels: Rows, linked: Rows, ids: list[str]) -> pd.DataFrame:
    states = np.hstack([rows.to_csr(len(ids)).toarray() > 0 for rows in (labels, linked)])
    columns = [f"{kind}[{name}]" for kind in ("C", "LC") for name in ids]
    return pd.DataFrame(states.astype(int), columns=columns).astype("category")


def _warm_up(labels: Rows, linked: Rows, category_count: int) -> None:
    few = span(labels, 0, 20), span(linked, 0, 20)
    posteriors(learn_network(*few, category_count), few[1])


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = process_time()
    return work(), process_time() - start
