import numpy as np
import pytest
from scipy.optimize import nnls

from lucene_mles.evidence.least_steps import MOST_COUNTERED, TOLERANCE, least_steps


def solved(vectors, signs, amounts):
    """For one category."""
    vectors = np.array(vectors, float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, texts = (vectors @ vectors.T).astype(np.float32), np.arange(len(vectors))
    ends, signs = np.array([0, len(texts)]), np.array(signs, float)
    steps, gave_way = least_steps(cosines, ends, texts, signs, np.array(amounts, float))
    return steps, gave_way, vectors * signs[:, None]


@pytest.mark.parametrize("seed", range(20))
def test_the_change_is_the_least_that_meets_every_need(seed):
    chance = np.random.default_rng(seed)
    words = chance.random((12, 60)) ** 6
    amounts = chance.normal(0.5, 1.5, 12)
    steps, gave_way, signed = solved(words, chance.choice([-1, 1], 12), amounts)
    assert not gave_way.any()
    assert (signed @ signed.T @ steps >= amounts - TOLERANCE).all()
    factor = np.linalg.cholesky(signed @ signed.T)
    exact, _ = nnls(factor.T, np.linalg.solve(factor, amounts))
    assert steps @ signed == pytest.approx(exact @ signed, abs=0.05)


def test_copies_share_one_step():
    steps, _, _ = solved([[1, 2]] * 50, [1] * 50, [3] * 50)
    assert steps.sum() == pytest.approx(3, abs=TOLERANCE)


def test_a_lone_text_gets_all_that_it_needs():
    steps, gave_way, _ = solved([[1]], [-1], [10 * MOST_COUNTERED])
    assert (steps.tolist(), gave_way.tolist()) == ([10 * MOST_COUNTERED], [False])


@pytest.mark.parametrize("amounts", [(2, 2, -1), (-1, -1, 2), (2, -1, 2)])
def test_texts_too_alike_to_tell_apart_give_way_to_the_latest(amounts):
    steps, gave_way, _ = solved([[1, 0], [1, 0.01], [1, 0]], [1, 1, -1], amounts)
    assert gave_way[0] or gave_way[1]
    assert not gave_way[2]
    assert steps.max() < 3


def test_categories_do_not_move_each_other():
    ends, texts = np.array([0, 1, 2]), np.array([0, 0])
    signs, amounts = np.array([1.0, -1.0]), np.array([2.0, 3.0])
    steps, _ = least_steps(np.ones((1, 1), np.float32), ends, texts, signs, amounts)
    assert steps.tolist() == [2, 3]
