"""The Bayesian network's speed against stock pgmpy's, and its cost for all of Debtags.

python -m benchmarks.network_speed [--budget SECONDS]
"""

import argparse
import gzip
import json
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination
from pgmpy.structure_score import BDeu
from scipy.sparse import csr_array

from lucene_mles.links.bayesian.export import to_pgmpy
from lucene_mles.links.bayesian.inference import posteriors
from lucene_mles.links.bayesian.learning import learn_network
from lucene_mles.links.bayesian.network import MAX_PARENTS, LinkNetwork
from lucene_mles.links.bayesian.score import EQUIVALENT_SAMPLE_SIZE
from lucene_mles.ragged import Rows, span, take

PAPER_CATEGORIES = 39
STOCK_DOCUMENTS = 5

Result = TypeVar("Result")


def run(budget: float = 60) -> dict[str, float]:
    """Times are CPU time after imports and compilation. Stock pgmpy's search stops after `budget`
    seconds; `learning_stock_finished` is then 0, and `learning_speedup` a lower bound."""
    labels, linked, ids = _load("wikispeedia", PAPER_CATEGORIES)
    _warm_up(labels, linked, len(ids))
    network, seconds = _timed(lambda: learn_network(labels, linked, len(ids)))
    figures = _learning(network, seconds, _frame(labels, linked, ids), ids, budget)
    figures |= _inference(network, linked, ids)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:  # For its own peak memory.
        return figures | process.submit(_debtags).result()


class _BudgetedSearch(HillClimbSearch):
    """Stock, except that it finds no more operations once its time is up."""

    deadline = 0.0

    def _legal_operations_dag(self, **arguments: Any) -> Iterator[Any]:
        if process_time() < self.deadline:
            yield from super()._legal_operations_dag(**arguments)


def _learning(
    network: LinkNetwork, seconds: float, frame: pd.DataFrame, ids: list[str], budget: float
) -> dict[str, float]:
    score = BDeu(frame, equivalent_sample_size=EQUIVALENT_SAMPLE_SIZE)
    search = _BudgetedSearch(
        score, max_indegree=MAX_PARENTS, return_type="dag", show_progress=False
    )
    search.deadline = process_time() + budget
    _, stock_seconds = _timed(lambda: search.fit(frame))
    return {
        "learning_seconds": seconds,
        "learning_stock_seconds": stock_seconds,
        "learning_stock_finished": float(process_time() < search.deadline),
        "learning_speedup": stock_seconds / seconds,
        "bdeu": float(score.score(to_pgmpy(network, ids))),
        "bdeu_stock": float(score.score(search.causal_graph_)),
    }


def _inference(network: LinkNetwork, linked: Rows, ids: list[str]) -> dict[str, float]:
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
    return {
        "inference_ms_per_document": 1000 * each,
        "inference_stock_ms_per_document": 1000 * stock_each,
        "inference_speedup": stock_each / each,
        "inference_largest_difference": float(abs(ours[:STOCK_DOCUMENTS] - stock).max()),
    }


def _debtags() -> dict[str, float]:
    labels, linked, ids = _load("debtags")
    _warm_up(labels, linked, len(ids))
    network, learning_seconds = _timed(lambda: learn_network(labels, linked, len(ids)))
    posteriors(network, span(linked, 0, 1))  # Compiles the sampler.
    _, inference_seconds = _timed(lambda: posteriors(network, linked))
    patterns = len({frozenset(linked.row(row)[0].tolist()) for row in range(linked.size)})
    figures = {
        "debtags_categories": float(len(network.categories)),
        "debtags_learning_seconds": learning_seconds,
        "debtags_inference_seconds": inference_seconds,
        "debtags_inference_ms_per_pattern": 1000 * inference_seconds / patterns,
    }
    # Only Linux has this. `getrusage` would include the peak of the parent process.
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        figures["debtags_peak_megabytes"] = int(peak[1]) / 1024
    return figures


def _load(corpus: str, largest: int | None = None) -> tuple[Rows, Rows, list[str]]:
    """The training documents' categories, those of their incoming links, and the category ids."""
    folder = Path(os.environ.get("MLES_DATA", "../shared/data")) / corpus
    with gzip.open(folder / "train.jsonl.gz") as lines:
        documents = {record["id"]: record["labels"] for record in map(json.loads, lines)}
    names, sizes = np.unique([c for own in documents.values() for c in own], return_counts=True)
    ids = names[np.sort(np.argsort(-sizes, kind="stable")[:largest])].tolist()
    rows = {name: row for row, name in enumerate(documents)}
    columns = {name: column for column, name in enumerate(ids)}

    def matrix(pairs: list[tuple[int, int]], width: int) -> csr_array:
        return csr_array((np.ones(len(pairs)), np.array(pairs).T), shape=(len(rows), width))

    pairs = [(rows[d], columns[c]) for d, own in documents.items() for c in own if c in columns]
    labels = matrix(pairs, len(ids))
    with gzip.open(folder / "links.tsv.gz", "rt", encoding="utf-8") as table:
        links = (line.rstrip("\n").split("\t") for line in table)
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=float, default=60, help="seconds for pgmpy's search")
    print(json.dumps(run(parser.parse_args().budget), indent=2))
