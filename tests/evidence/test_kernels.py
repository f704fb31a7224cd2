from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.sparse import csr_array, random_array
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from lucene_mles.core import inverted
from lucene_mles.core.inverted import Inverted
from lucene_mles.core.logistic import fit_logistic
from lucene_mles.core.postings import Postings
from lucene_mles.core.ragged import Rows
from lucene_mles.core.selection import best_entries
from lucene_mles.evidence.linear import svm
from lucene_mles.evidence.linear import training as training

SEEDS = st.integers(0, 10_000)


def sparse(rows, columns, density, seed):
    return random_array((rows, columns), density=density, rng=seed, format="csr", dtype=np.float32)


@given(
    seed=SEEDS,
    size=st.integers(0, 600),
    count=st.integers(1, 30),
    levels=st.sampled_from([1, 3, 10**6]),
    shift=st.sampled_from([0, -5, 5, -(10**7)]),
    scale=st.sampled_from([1, 1e-20, 1e30]),
)
def test_the_best_entries_are_those_of_a_stable_sort(seed, size, count, levels, shift, scale):
    values = np.random.default_rng(seed).integers(-levels, levels + 1, size) + shift
    values = np.where(np.arange(size) % 7 == 3, -np.inf, values * scale).astype(np.float32)
    rows = Rows(np.array([0, size]), np.arange(size, dtype=np.int32), values)
    for floor in (0.0, -np.inf):
        expected = [at for at in np.argsort(-values, kind="stable")[:count] if values[at] > floor]
        assert best_entries(rows, count, floor).indices.tolist() == sorted(expected)


@given(seed=SEEDS, density=st.sampled_from([0.02, 0.15, 0.9]))
def test_postings_multiply_as_scipy_does_with_dense_and_sparse_terms(seed, density):
    matrix, queries = sparse(50, 30, density, seed), sparse(4, 35, 0.3, seed + 1)
    postings = Postings.invert(Rows.from_csr(matrix), 30)
    expected = (queries[:, :30] @ matrix.T).toarray()
    np.testing.assert_allclose(postings.multiply(Rows.from_csr(queries)), expected, rtol=1e-5)
    np.testing.assert_allclose(postings.column(np.arange(31), 7), [*matrix.toarray()[7], 0])


def test_the_svm_reaches_the_optimum_of_its_objective():
    vectors, scales = normalize(sparse(120, 40, 0.15, 0)), np.linspace(0.5, 2, 40, dtype=np.float32)
    signs = np.where(np.arange(120) < 25, 1, -1)

    def objective(weights):
        losses = np.maximum(1 - signs * (vectors @ weights + svm.BIAS), 0)
        return 0.5 * np.sum(weights**2 / scales) + svm.COST * np.sum(losses**2)

    weights = np.zeros(40, np.float32)
    svm.solve(*Rows.from_csr(vectors), np.arange(120, dtype=np.int32), 25, scales, weights)
    assert objective(weights) == pytest.approx(minimize(objective, np.zeros(40)).fun, rel=0.01)


def test_training_against_a_shortlist_ranks_as_training_against_all(monkeypatch):
    random, topics = np.random.default_rng(0), np.arange(1500) % 150
    vectors = sparse(1500, 900, 0.01, 1).toarray()
    for column in range(3):
        vectors[np.arange(1500), topics * 3 + column] += random.random(1500)
    vectors = Rows.from_csr(csr_array(normalize(vectors)))
    members = Rows.of_sets([np.flatnonzero(topics == topic) for topic in range(150)])

    def best_topics():
        weights = training.train_weights(vectors, 900, members, np.arange(150))
        return Postings.invert(weights, 900).multiply(vectors).argmax(axis=1)

    against_all = best_topics()
    monkeypatch.setattr(training, "NEGATIVES_IN_ALL", 0)
    assert (against_all == topics).mean() > 0.95
    assert (best_topics() == against_all).mean() > 0.98


def test_logistic_regression_equals_scikit_learns_and_keeps_its_bounds():
    random = np.random.default_rng(0)
    features = random.normal(size=(500, 3))
    truth = features @ [2, -1, 0] + random.logistic(size=500) > 0
    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(features, truth).coef_[0]
    np.testing.assert_allclose(fit_logistic(features, truth, np.zeros(3), 1), expected, atol=0.02)
    assert fit_logistic(features, truth, np.zeros(3), 1, least=0)[1] == 0
    assert fit_logistic(features[:0], truth[:0], np.ones(3), 1).tolist() == [1, 1, 1]


@given(seed=SEEDS, most_recent=st.sampled_from([0, 0.2, 1]))
def test_an_edited_matrix_multiplies_as_one_inverted_afresh(seed, most_recent):
    chance, shares = np.random.default_rng(seed), np.linspace(1, 0, 30) ** 3  # Dense, then sparse.
    matrix = np.zeros((50, 30), np.float32)
    each_term = Rows.from_csr(csr_array(np.eye(30, dtype=np.float32)))
    rows = Rows.from_csr(csr_array(matrix[:0]))
    edited = Inverted.of(rows, 25)
    with patch.multiple(inverted, FEWEST_ENTRIES=0, MOST_RECENT=most_recent):
        for size, terms, changes in [(45, 25, 45), (45, 25, 3), (47, 28, 3), (50, 30, 5)]:
            for row in chance.choice(size, changes):
                matrix[row, :terms] = (chance.random(30) * (chance.random(30) < shares))[:terms]
            old, rows = rows, Rows.from_csr(csr_array(matrix[:size]))
            edited = edited.edited(old, rows, terms)
            np.testing.assert_array_equal(edited.multiply(each_term), matrix[:size].T)
            for row in range(size):
                np.testing.assert_array_equal(edited.column(np.arange(30), row), matrix[row])


@given(seed=SEEDS, width=st.sampled_from([1, 31, 32, 33, 64, 90, 1024, 1025, 1200]))
def test_postings_of_any_width_give_each_query_its_own_sums(seed, width):
    chance = np.random.default_rng(seed)
    is_filled = chance.random((width, 30)) < np.linspace(1, 0, 30) ** 3
    matrix = (chance.normal(size=(width, 30)) * is_filled).astype(np.float32)
    size = chance.integers(6)
    queries = (chance.random((size, 35)) * (chance.random((size, 35)) < 0.3)).astype(np.float32)
    postings = Postings.invert(Rows.from_csr(csr_array(matrix)), 30)
    sums = postings.multiply(Rows.from_csr(csr_array(queries)))
    np.testing.assert_allclose(sums, queries[:, :30] @ matrix.T, atol=1e-5)
    for query, own in zip(queries, sums, strict=True):
        np.testing.assert_array_equal(postings.multiply(Rows.from_csr(csr_array([query])))[0], own)
    for column in (0, width // 2, width - 1):
        np.testing.assert_array_equal(postings.column(np.arange(30), column), matrix[column])
