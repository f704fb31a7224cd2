"""The search for terms that tell a category's errors from its right answers.

F1 moves in steps, and among thousands of terms some always raise it by luck. So terms are chosen
by the likelihood of a logistic model on evidence and boost, where luck has a known size.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lucene_mles.core.logistic import fit_logistic, log_loss, sigmoid
from lucene_mles.decision.thresholds import Column

if TYPE_CHECKING:
    from scipy.sparse import csr_array

KEYS = ("relevant", "irrelevant")
MOST_TERMS = 20
TRIED_PER_STEP = 4  # Of each kind.
LEAST_GAIN = 7.0  # In log-likelihood, per term.
LEAST_SKILL = 10.0  # Beyond that, of evidence and terms together over guessing.
PULL = 0.1  # Towards the last fit's weights. It keeps them finite where a term is never wrong.


class Step(NamedTuple):
    """A term added to those before it, and the boosts that they all give."""

    term: int
    key: str
    log_boosts: np.ndarray


class _Fit(NamedTuple):
    likelihood: float
    weights: np.ndarray  # Of 1, the evidence and the log boost.
    chances: np.ndarray


def choose_terms(column: Column, holds: "csr_array") -> list[Step]:
    """Greedily. `holds` is terms x the column's candidates, 1 where the text has the term."""
    truth = column.truth
    features = np.stack([np.ones(len(truth)), column.evidence, column.log_boosts])
    # The boost's numerator and denominator. They are exact unless a text has terms of both kinds.
    tallies = np.exp(np.maximum([features[2], -features[2]], 0))
    fit, is_free = _fitted(features, truth, np.zeros(3)), np.ones(holds.shape[0], bool)
    steps: list[Step] = []
    while len(steps) < MOST_TERMS:
        best = None
        for kind, sign in enumerate((1, -1)):
            shifts = sign * np.log1p(1 / tallies[kind])
            promise = _promise(holds, shifts, features, truth, fit) * is_free
            for term in np.argsort(-promise, kind="stable")[:TRIED_PER_STEP].tolist():
                if promise[term] <= 0:
                    break
                rows = holds.indices[holds.indptr[term] : holds.indptr[term + 1]]
                shifted = features.copy()
                shifted[2, rows] += shifts[rows]
                tried = _fitted(shifted, truth, fit.weights)
                if tried.weights[2] > 0 and (not best or tried.likelihood > best[0].likelihood):
                    best = tried, shifted, term, kind, rows
        if not best or best[0].likelihood - fit.likelihood < LEAST_GAIN:
            break
        fit, features, term, kind, rows = best
        tallies[kind, rows] += 1
        is_free[term] = False
        steps.append(Step(term, KEYS[kind], features[2].astype(np.float32)))
    # One of many categories may meet a lucky term. Then nothing else will predict its labels.
    guess = _fitted(features[:1], truth, np.zeros(1))
    skill = fit.likelihood - guess.likelihood - LEAST_GAIN * len(steps)
    return steps if skill >= LEAST_SKILL else []


def _promise(
    holds: "csr_array", shifts: np.ndarray, features: np.ndarray, truth: np.ndarray, fit: _Fit
) -> np.ndarray:
    """Each term's score statistic: its slope, over the curvature that the features leave to it."""
    variances = fit.chances * (1 - fit.chances)
    weighted = features * variances
    sums = holds @ (np.vstack([truth - fit.chances, variances * shifts, weighted]) * shifts).T
    shared = sums[:, 2:]
    inverse = np.linalg.inv(weighted @ features.T + PULL * np.eye(3))
    return sums[:, 0] / np.sqrt(sums[:, 1] - ((shared @ inverse) * shared).sum(axis=1) + 0.1)


def _fitted(features: np.ndarray, truth: np.ndarray, near: np.ndarray) -> _Fit:
    weights = fit_logistic(features.T, truth, near, PULL).astype(np.float64)
    log_odds = weights @ features
    return _Fit(-log_loss(log_odds, truth), weights, sigmoid(log_odds))
