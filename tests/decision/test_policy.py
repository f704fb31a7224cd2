import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lucene_mles import MlesError
from lucene_mles.decision.policy import CERTAIN, Policy, checked_policy, precise_thresholds


def tags(size, seed, categories=5):
    """Calibrated: a tag is right as often as its log-odds say."""
    chance = np.random.default_rng(seed)
    evidence = chance.normal(2, 2, size).clip(-1).astype(np.float32)
    truth = chance.random(size) < 1 / (1 + np.exp(-evidence))
    return chance.integers(0, categories, size), evidence, truth


def fitted(categories, evidence, truth, precision, is_single=False):
    return precise_thresholds(
        categories, evidence, truth, np.full(5, -1, np.float32), Policy(is_single, precision)
    )


@given(st.integers(0, 600), st.integers(0, 99), st.floats(0.5, 0.99), st.booleans(), st.booleans())
def test_the_tags_that_pass_meet_the_target(size, seed, precision, has_ties, is_single):
    categories, evidence, truth = tags(size, seed)
    evidence = evidence.round() if has_ties else evidence
    thresholds = fitted(categories, evidence, truth, precision, is_single)
    right = truth[evidence >= thresholds[categories]]
    assert right.sum() >= precision * len(right)
    assert (thresholds >= -1).all()


@pytest.mark.parametrize("size", [200, 3000])
def test_the_target_mostly_holds_on_new_tags_and_a_large_sample_wastes_little(size):
    categories, evidence, truth = tags(50_000, 100)
    precisions = []
    for seed in range(40):
        passed = evidence >= fitted(*tags(size, seed), 0.95)[categories]
        precisions.append(truth[passed].mean() if passed.any() else 1)
    assert np.mean(np.array(precisions) >= 0.95) >= 0.75
    assert np.median(precisions) < (0.96 if size > 1000 else 0.985)


def test_a_few_right_tags_prove_nothing():
    assert (
        fitted(np.zeros(9, int), np.ones(9, np.float32), np.ones(9, bool), 0.95) >= CERTAIN
    ).all()


def test_a_category_that_clearly_falls_short_cannot_hide_behind_the_others():
    categories, evidence, truth = tags(20_000, 0)
    evidence[categories == 0] += 2  # Too sure of itself.
    thresholds = fitted(categories, evidence, truth, 0.9)
    assert thresholds[0] > thresholds[1:].max() + 1
    assert truth[(categories == 0) & (evidence >= thresholds[0])].mean() >= 0.885


@pytest.mark.parametrize("precision", [0, 1, 95, -0.5, float("nan"), "0.9", True])
def test_a_precision_is_a_share(precision):
    with pytest.raises(MlesError, match=r"such as 0\.95"):
        checked_policy(False, precision)
