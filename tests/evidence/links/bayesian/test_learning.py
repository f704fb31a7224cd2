from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BDeu

from lucene_mles.core.packing import pack
from lucene_mles.evidence.links.bayesian import learning
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.evidence.links.bayesian.learning import learn_network, refit_tables, variable_bits
from lucene_mles.evidence.links.bayesian.score import EQUIVALENT_SAMPLE_SIZE, BitBDeu
from lucene_mles.evidence.links.bayesian.search import IncrementalHillClimb
from tests.evidence.links.bayesian.planted import rows, tangled


def fast_score(labels, linked):
    bits = variable_bits(rows(labels), rows(linked), np.arange(labels.shape[1]))
    return BitBDeu(bits, len(labels))


@pytest.mark.parametrize("documents", [20, 64, 333])
def test_fast_bdeu_equals_pgmpys(documents):
    labels, linked = tangled(3, documents)
    frame = pd.DataFrame(np.hstack([labels, linked]).astype(int), columns=list("abcdef"))
    stock = BDeu(frame, EQUIVALENT_SAMPLE_SIZE, {name: [0, 1] for name in frame})
    fast = fast_score(labels, linked)
    for size in range(4):
        for parents in combinations(range(1, 5), size):
            expected = stock.local_score("a", tuple("abcdef"[parent] for parent in parents))
            assert fast.local_score(0, parents) == pytest.approx(expected, abs=1e-8)


def test_every_step_is_the_best_that_pgmpys_own_generator_offers():
    # Two effects of the same causes lure the search into arcs that it must take back.
    random = np.random.default_rng(1)
    causes = random.random((2000, 4)) < 0.3
    effects = (causes[:, [0, 0, 1, 2]] | causes[:, [1, 1, 2, 3]]) ^ (random.random((2000, 4)) < 0.1)
    taken = []

    class Checked(IncrementalHillClimb):
        def _legal_operations_dag(self, **arguments):
            stock = dict(HillClimbSearch._legal_operations_dag(self, **arguments))
            ours = list(super()._legal_operations_dag(**arguments))
            best = max(0, *stock.values())
            assert sum(gain for _, gain in ours) == pytest.approx(best, abs=1e-6)
            for operation, gain in ours:
                assert stock[operation] == pytest.approx(gain, abs=1e-6)
                taken.append(operation[0])
            return ours

    search = Checked(fast_score(causes, effects))
    search.tabu_length = 2  # The usual 100 would forbid every removal in so short a search.
    search.fit(pd.DataFrame(np.zeros((2, 8))))
    assert set(taken) == {"+", "-", "flip"}


def test_a_planted_link_structure_is_recovered():
    random = np.random.default_rng(0)
    labels = random.random((3000, 5)) < 0.3
    linked = np.roll(labels, 1, axis=1) ^ (random.random(labels.shape) < 0.1)
    network = learn_network(rows(labels), rows(linked), 5)
    arcs = {frozenset([v, parent]) for v in range(10) for parent in network.parents_of(v)}
    assert arcs == {frozenset([c, 5 + (c + 1) % 5]) for c in range(5)}


def test_shuffled_links_leave_the_priors_unchanged():
    labels, linked = tangled(4)
    linked = rows(np.random.default_rng(0).permutation(linked))
    network = learn_network(rows(labels), linked, 4)
    assert abs(posteriors(network, linked) - network.priors).max() < 0.01


def test_learning_is_repeatable_and_silent(capfd):
    labels, linked = map(rows, tangled(8))
    assert pack(learn_network(labels, linked, 8)) == pack(learn_network(labels, linked, 8))
    assert capfd.readouterr() == ("", "")


def test_refitting_keeps_the_arcs_and_smooths_toward_the_frequency():
    same = rows([[1], [0]] * 20)
    network = learn_network(same, same, 1)
    assert network.parents_of(0) == [1]
    refitted = refit_tables(network, rows([[1], [0], [0], [0]]), rows([[1], [1], [0], [0]]))
    assert (refitted.parents == network.parents).all()
    # The frequency is 1.5 / 5, and two imaginary documents join the two of each row.
    assert refitted.tables[0, :2] == pytest.approx([0.6 / 4, 1.6 / 4])
    assert refitted.priors == pytest.approx([0.275], abs=0.003)


def test_only_the_largest_categories_are_modelled(monkeypatch):
    monkeypatch.setattr(learning, "MAX_CATEGORIES", 2)
    labels = rows(np.arange(40)[:, None] < [5, 20, 1, 30])
    network = learn_network(labels, labels, 4)
    assert network.categories.tolist() == [1, 3]
    results = posteriors(network, rows([[0, 1, 0, 1], [1, 1, 1, 1], [1, 0, 1, 0]]))
    assert (results[0] == results[1]).all()
    assert (results[0] > 0.8).all()
    assert (results[2] < 0.2).all()


def test_a_sample_decides_the_arcs_but_all_documents_the_tables(monkeypatch):
    monkeypatch.setattr(learning, "MAX_STRUCTURE_DOCUMENTS", 100)
    monkeypatch.setattr(learning, "_BLOCK", 128)
    labels = rows(np.arange(1000)[:, None] >= 700)
    network = learn_network(labels, labels, 1)
    assert network.parents_of(0) == [1]
    assert network.sizes.tolist() == [300]


@pytest.mark.parametrize(
    ("labels", "linked"),
    [
        ([[1], [0]], [[0], [1]]),
        ([[1], [1]], [[0], [0]]),
        ([[1, 0]], [[0, 0]]),
        ([[1, 0, 1], [1, 0, 0]], [[1, 0, 0], [1, 0, 1]]),
    ],
)
def test_tiny_and_constant_data_give_proper_probabilities(labels, linked):
    count = len(labels[0])
    network = learn_network(rows(labels), rows(linked), count)
    results = np.vstack([network.priors, posteriors(network, rows([[0] * count, [1] * count]))])
    assert results.shape == (3, count)
    assert ((results > 0) & (results < 1)).all()
