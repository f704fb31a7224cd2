import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import decide, rescale
from lucene_mles.decision.scut import best_cut
from lucene_mles.decision.thresholds import Column, Thresholding, Thresholds, fit_column
from lucene_mles.evidence.method import Scale

PAIRS = st.lists(st.tuples(st.integers(-6, 6), st.booleans()), max_size=30)


def column(evidence, truth, log_boosts=0.0):
    evidence = np.array(evidence, np.float32)
    boosts = np.broadcast_to(np.float32(log_boosts), evidence.shape)
    return Column(evidence, boosts, np.zeros(len(evidence), bool), np.array(truth, bool))


def test_rescaling_by_hand():
    assert [rescale(score, 0.2) for score in (0, 0.1, 0.2, 0.6, 1)] == pytest.approx(
        [0, 0.25, 0.5, 0.75, 1]
    )


@given(pairs=PAIRS, unlisted=st.integers(0, 3))
def test_scut_finds_the_best_f1_of_any_threshold(pairs, unlisted):
    evidence, _, _, truth = column([value / 2 for value, _ in pairs], [right for _, right in pairs])
    positives = truth.sum() + unlisted

    def f1(threshold):
        return (
            2
            * truth[evidence >= threshold].sum()
            / max((evidence >= threshold).sum() + positives, 1)
        )

    cut = best_cut(evidence, truth, positives)
    assert cut.f1 == pytest.approx(max(map(f1, evidence), default=0))
    assert f1(cut.threshold) == pytest.approx(cut.f1)


def test_a_rare_category_stays_near_the_shared_threshold_and_a_common_one_finds_its_own():
    policy = Thresholding(Scale.ODDS, 0, 10)
    rare, common = (
        fit_column(policy, column([3, 2] * n, [1, 0] * n), n, 2 * n, 0, 0.0) for n in (1, 990)
    )
    assert rare.threshold == pytest.approx(2.1 / 11)
    assert common.threshold == pytest.approx(2.1 * 0.99)


def test_a_misleading_rule_is_fitted_weak_but_still_acts():
    misleading = column([-0.2, -0.4] * 50, [1, 0] * 50, [0, 1] * 50)
    fit = fit_column(Thresholding(Scale.RELATIVE, -0.3, 10), misleading, 50, 100, -0.3, None)
    assert 0 < fit.strength < 0.2


@pytest.mark.parametrize("scale", Scale)
@given(seed=st.integers(0, 1000), size=st.integers(0, 200), top=st.none() | st.integers(1, 250))
def test_hits_are_sorted_scores_in_the_unit_range_on_the_right_side_of_a_half(
    scale, seed, size, top
):
    random = np.random.default_rng(seed)
    evidence, thresholds = -random.exponential(2, (2, size)).astype(np.float32) - np.float32(0.01)
    boosts, strengths = (random.integers(0, 3, (2, size)) * [[2], [1]]).astype(np.float32)
    row = np.array([0, size]), np.arange(size, dtype=np.int32)
    firings, closed = (*row, boosts, np.zeros(size, np.int8)), np.zeros(size, bool)
    own = Thresholds((0, 0), thresholds, strengths)
    judged = decide(Rows(*row, evidence), firings, closed, own, scale, top)
    _, categories, scores, assigned = judged.hits()
    passes = evidence + strengths * boosts >= thresholds
    assert len(scores) == (min(top, size) if top else passes.sum())
    assert (np.diff(scores) <= 0).all()
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (assigned == passes[categories]).all()
    assert scale == Scale.PROBABILITY or (assigned == (scores >= 0.5)).all()
