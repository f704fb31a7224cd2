"""Methods whose scores mean something only beside the same text's best."""

import numpy as np

from lucene_mles.ragged import Rows
from lucene_mles.scoring.method import Method, Scale
from lucene_mles.scoring.scut import best_cut

FLOOR_QUANTILES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5)
FEWEST_TO_FIT = 30
LEAST_SHARE = np.float32(1e-9)


class RelativeMethod(Method):
    """Dividing by the best score gives every text a winner, even an off-topic one.

    So a score is divided by the best or by a learned floor, whichever is greater.
    """

    scale = Scale.RELATIVE
    default_threshold = float(np.log(0.7))

    @staticmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return _log_shares(features, parameters[0])

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        """The floor with the best micro-F1, among quantiles of right answers' best scores."""
        bests = held_out.values[truth & (held_out.values[:, 1] > 0), 1]
        if len(bests) < FEWEST_TO_FIT:
            return cls.default_parameters
        floors = np.quantile(bests, FLOOR_QUANTILES).astype(np.float32)
        f1 = [
            best_cut(_log_shares(held_out.values, floor), truth, truth.sum()).f1 for floor in floors
        ]
        return floors[[np.argmax(f1)]]


def _log_shares(features: np.ndarray, floor: float) -> np.ndarray:
    return np.log(features[:, 0] / np.maximum(features[:, 1], floor) + LEAST_SHARE)
