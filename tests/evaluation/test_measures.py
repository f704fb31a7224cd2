"""Every measure against scikit-learn or hand arithmetic."""

from itertools import permutations

import msgspec
import numpy as np
import pytest
from sklearn import metrics

from lucene_mles.core.ragged import Rows, offsets
from lucene_mles.decision.hits import HitRows
from lucene_mles.evaluation.measures import by_coverage, measure
from lucene_mles.evaluation.report.curves import precision_by_recall

UNLISTED = -1.0


def measured(scores, truth):
    """From documents x categories. Scores from 0.5 up are assigned."""
    scores = np.array(scores, float)
    ranked = [[at for at in np.argsort(-row, kind="stable") if row[at] >= 0] for row in scores]
    listed = np.concatenate([row[at] for row, at in zip(scores, ranked, strict=True)])
    categories = np.array([at for row in ranked for at in row], np.int32)
    hits = HitRows(offsets(list(map(len, ranked))), categories, listed, listed >= 0.5)
    return measure(hits, Rows.of_sets([np.flatnonzero(row) for row in truth]), scores.shape[1])


def generated(seed, *, ties, documents=40, categories=9):
    """With ties, a third of the pairs are unlisted too, and two categories are never true."""
    random = np.random.default_rng(seed)
    truth = random.random((documents, categories)) < 0.3
    scores = 0.25 * truth + 0.75 * random.random(truth.shape)
    if ties:
        scores = np.where(random.random(truth.shape) < 1 / 3, UNLISTED, scores.round(1))
        truth[:, :2], scores[:, 0], truth[0] = False, UNLISTED, False
    return scores, truth


def expected_among_best(scores, truth):
    """The right pairs among as many as are true, averaged over every order of equal scores."""
    found = []
    for order in map(list, permutations(range(len(scores)))):
        best = np.array(order)[np.argsort(-scores[order], kind="stable")][: truth.sum()]
        found.append((truth[best] & (scores[best] != UNLISTED)).sum())
    return np.mean(found)


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_averages_agree_with_scikit_learn(seed, ties):
    scores, truth = generated(seed, ties=ties)
    assigned, got = scores >= 0.5, measured(scores, truth)
    present, is_true = (truth | assigned).any(axis=0), truth.any(axis=0)
    for average, columns, ranked in (
        ("micro", slice(None), slice(None)),
        ("macro", present, is_true),
    ):
        pair = truth[:, columns], assigned[:, columns]
        expected = (
            *metrics.precision_recall_fscore_support(*pair, average=average, zero_division=0)[:3],
            1 - metrics.hamming_loss(*pair),
            metrics.roc_auc_score(truth[:, ranked], scores[:, ranked], average=average),
        )
        assert msgspec.structs.astuple(getattr(got, average)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_rankings_of_labelled_documents_agree_with_scikit_learn(seed):
    scores, truth = generated(seed, ties=False)
    truth[:3] = False
    got, labelled = measured(scores, truth), truth.any(axis=1)
    assert (got.documents, got.labelled_documents) == (40, labelled.sum())
    scores, truth = scores[labelled], truth[labelled]
    ranks = (-scores).argsort(axis=1).argsort(axis=1)
    assert got.map == pytest.approx(metrics.label_ranking_average_precision_score(truth, scores))
    assert got.ndcg == pytest.approx(metrics.ndcg_score(truth, scores))
    assert got.ndcg_at_5 == pytest.approx(metrics.ndcg_score(truth, scores, k=5))
    assert got.f1_at_5 == pytest.approx(metrics.f1_score(truth, ranks < 5, average="samples"))
    assert [got.p_at_1, got.p_at_3, got.p_at_5] == pytest.approx(
        [metrics.precision_score(truth, ranks < k, average="samples") for k in (1, 3, 5)]
    )


def test_rankings_take_ties_as_listed_and_never_find_an_unlisted_label():
    got = measured([[0.7, 0.7, UNLISTED], [UNLISTED] * 3], [[0, 1, 1], [1, 0, 0]])
    gain = 1 / np.log2(3)
    assert got.map == pytest.approx(1 / 2 / 2 / 2)
    assert [got.p_at_1, got.p_at_3, got.p_at_5] == pytest.approx([0, 1 / 3 / 2, 1 / 5 / 2])
    assert got.f1_at_5 == pytest.approx(2 * 1 / (2 + 2) / 2)
    assert got.ndcg == got.ndcg_at_5 == pytest.approx(gain / (1 + gain) / 2)


def test_the_two_break_even_points_cut_different_rankings():
    got = measured([[0.9, 0.3], [0.8, 0.2], [0.7, 0.1]], [[1, 1], [1, 0], [0, 0]])
    assert (got.pooled_bep, got.per_category_bep) == pytest.approx((2 / 3, 1))


@pytest.mark.parametrize("seed", range(12))
def test_break_even_points_average_over_the_orders_of_ties(seed):
    random = np.random.default_rng(seed)
    scores, truth = random.choice([UNLISTED, 0, 0.4, 0.8], (3, 2)), random.random((3, 2)) < 0.5
    truth[0, 0] = True
    got = measured(scores, truth)
    assert got.pooled_bep * truth.sum() == pytest.approx(
        expected_among_best(scores.ravel(), truth.ravel())
    )
    assert got.per_category_bep * truth.sum() == pytest.approx(
        sum(map(expected_among_best, scores.T, truth.T))
    )


def test_calibration_error_weighs_bins_by_their_pairs_and_skips_low_scores():
    got = measured([[1.0, 0.92, 0.25, 0.1, 0.05]], [[1, 0, 0, 1, 1]])
    assert got.calibration_error == pytest.approx((2 * (0.96 - 0.5) + 1 * 0.25) / 3)


def test_with_no_hits_at_all_nothing_is_found_and_ranking_is_chance():
    got = measured([[UNLISTED] * 2] * 2, [[1, 0], [0, 0]])
    assert msgspec.structs.astuple(got.micro) == pytest.approx((0, 0, 0, 0.75, 0.5))
    assert got.pooled_bep == got.map == got.ndcg == got.calibration_error == 0


@pytest.mark.parametrize("ties", [False, True])
def test_the_precision_recall_curve_lies_on_scikit_learns(ties):
    scores, truth = (each.ravel() for each in generated(0, ties=ties, documents=200))
    precision, recall, _ = metrics.precision_recall_curve(truth, scores)
    listed = scores != UNLISTED
    points = precision_by_recall(scores[listed], truth[listed], truth.sum())
    assert {*map(tuple, np.round(points, 9))} <= {*map(tuple, np.c_[recall, precision].round(9))}
    assert points[-1][0] == pytest.approx(truth[listed].sum() / truth.sum())
    assert 5 < len(points) <= 201


def test_precision_by_coverage_takes_the_surest_best_guesses_first_and_equals_together():
    scores = np.array([0.6, 0.5, 0.9, 0.6, 0.2])
    hits = HitRows(np.array([0, 2, 3, 4, 5, 5]), np.array([1, 0, 0, 0, 0]), scores, scores > 0.55)
    truth = Rows.of_sets([[0], [0], [0], [], [0]])
    points = by_coverage(hits, truth, [0.2, 0.4, 0.6, 1])
    assert points == [(0.2, 1, 0.9), (0.6, 2 / 3, 0.6), (0.8, 0.5, 0.2)]
    assert measure(hits, truth, 2).coverage == 0.6
