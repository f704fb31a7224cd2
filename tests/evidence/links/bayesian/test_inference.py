import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace
from pgmpy.inference import VariableElimination

from lucene_mles.core.packing import pack, unpack
from lucene_mles.evidence.links.bayesian.export import to_pgmpy
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.evidence.links.bayesian.learning import learn_network
from lucene_mles.evidence.links.bayesian.network import LinkNetwork
from lucene_mles.evidence.links.bayesian.plan import plan_inference, plan_steps
from tests.evidence.links.bayesian.planted import rows, tangled

COUNT = 30
IDS = [str(number) for number in range(COUNT)]
LABELS, LINKED = tangled(COUNT)
EVIDENCE = np.vstack([LINKED[:3], np.ones(COUNT, bool)])


@pytest.fixture(scope="module")
def exact():
    network = learn_network(rows(LABELS), rows(LINKED), COUNT)
    assert network.plan.is_exact
    return network


@pytest.fixture(scope="module")
def sampled(exact):
    plan = plan_steps(exact.parents, 4)
    assert 0 < plan.exact < COUNT - 10
    return replace(exact, plan=plan)


@pytest.fixture(scope="module")
def expected(exact):
    return np.array([pgmpy_posteriors(exact, seen) for seen in EVIDENCE])


def pgmpy_posteriors(network, seen):
    elimination = VariableElimination(to_pgmpy(network, IDS))
    evidence = {f"LC[{c}]": "yes" if true else "no" for c, true in enumerate(seen)}
    return [elimination.query([f"C[{c}]"], evidence, show_progress=False).values[1] for c in IDS]


def test_exact_posteriors_equal_pgmpys(exact, expected):
    assert posteriors(exact, rows(EVIDENCE)) == pytest.approx(expected, rel=1e-5)


def test_sampled_posteriors_are_near_pgmpys(sampled, expected):
    errors = abs(posteriors(sampled, rows(EVIDENCE)) - expected)
    assert errors.mean() < 0.01
    assert errors.max() < 0.05


def test_more_samples_converge_on_pgmpys_posteriors(sampled, expected):
    assert posteriors(sampled, rows(EVIDENCE), 100_000) == pytest.approx(expected, abs=0.004)


def test_priors_are_near_pgmpys(exact):
    assert exact.priors == pytest.approx(pgmpy_posteriors(exact, []), abs=0.005)


@pytest.mark.parametrize("kind", ["exact", "sampled"])
def test_a_result_depends_on_neither_the_batch_nor_the_thread(kind, request):
    network = request.getfixturevalue(kind)
    batch = LINKED[[*range(20), 3, 3, 0]]
    with ThreadPoolExecutor(2) as threads:
        alone = list(threads.map(lambda seen: posteriors(network, rows([seen]))[0], batch))
    assert np.array_equal(posteriors(network, rows(batch)), alone)


def test_an_empty_batch_has_no_rows(exact):
    results = posteriors(exact, rows(LINKED[:0]))
    assert (results.shape, results.dtype) == ((0, COUNT), np.float32)


def test_hundreds_of_unlikely_observations_neither_underflow_nor_reach_certainty():
    count = 600
    parents = np.full((2 * count, 3), -1, np.int32)
    parents[count:, 0] = 0
    tables = np.full((2 * count, 8), 0.5)
    tables[count:, :2] = 1e-5, 1e-3
    numbers = np.arange(count, dtype=np.int32)
    network = LinkNetwork(numbers, numbers, parents, tables, tables[:, 0], plan_inference(parents))
    results = posteriors(network, rows([[1] * count]))[0]
    assert 0.9999 < results[0] < 1
    assert results[1:] == pytest.approx(0.5)


def test_a_stored_network_gives_the_same_results(sampled):
    stored = unpack(pack(sampled), LinkNetwork)
    assert np.array_equal(posteriors(stored, rows(EVIDENCE)), posteriors(sampled, rows(EVIDENCE)))


def test_inference_loads_neither_pgmpy_nor_pandas(sampled):
    script = """
import sys
import numpy as np
from lucene_mles.evidence.links.bayesian.inference import LinkNetwork
from lucene_mles.evidence.links.bayesian.inference import Rows
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.core.packing import unpack
network = unpack(sys.stdin.buffer.read(), LinkNetwork)
posteriors(network, Rows.of([(np.int32([1]), np.ones(1))], float))
print(sorted({"pgmpy", "pandas"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=pack(sampled), capture_output=True, check=True)
    assert done.stdout.strip() == b"[]"
