"""Logistic regression on a few features, pulled towards known coefficients rather than zero.

With 20 documents the result is close to the prior; with thousands, the prior hardly counts.
"""

import numpy as np

BLOCK = 1 << 16
MOST_STEPS = 40


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def log_loss(log_odds: np.ndarray, truth: np.ndarray) -> float:
    return float(np.logaddexp(0, np.where(truth, -log_odds, log_odds)).sum(dtype=np.float64))


def fit_logistic(
    features: np.ndarray,
    truth: np.ndarray,
    prior: np.ndarray,
    pull: float,
    least: np.ndarray | float = -np.inf,
) -> np.ndarray:
    """Newton's method, halving any step that makes things worse. `least` is a lower bound."""
    coefficients, step, lowest = prior.astype(np.float64), np.zeros(len(prior)), np.inf
    for _ in range(MOST_STEPS):
        trial = np.maximum(coefficients - step, least)
        loss = 0.5 * pull * np.sum((trial - prior) ** 2)
        gradient, hessian = pull * (trial - prior), pull * np.eye(len(prior))
        for start in range(0, len(truth), BLOCK):
            block = features[start : start + BLOCK].astype(np.float64)
            is_true, log_odds = truth[start : start + BLOCK], block @ trial
            p = sigmoid(log_odds)
            loss += log_loss(log_odds, is_true)
            gradient += (p - is_true) @ block
            hessian += block.T @ (block * (p * (1 - p))[:, None])
        if loss > lowest:
            step /= 2
            continue
        coefficients, lowest, step = trial, loss, np.zeros(len(prior))
        free = (trial > least) | (gradient < 0)
        step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
        if gradient @ step < 1e-5 * max(loss, 1):
            break
    return coefficients.astype(np.float32)
