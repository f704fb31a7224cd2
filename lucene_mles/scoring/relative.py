"""Methods whose scores mean something only beside the same text's best."""

from typing import ClassVar

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.scoring.method import Method, Scale

FEWEST_TO_FIT = 10
LEAST_SHARE = np.float32(1e-9)


class RelativeMethod(Method):
    """Dividing by the best score alone gives every text a winner at 1, even an off-topic one.

    So the divisor is the best score plus a learned floor. A text whose best is near the floor
    gets no category, and a threshold can tell a category's strong wins from its weak ones.
    """

    scale = Scale.RELATIVE
    default_threshold = float(np.log(0.6))
    floor_share: ClassVar[float]  # Of the typical best score of a text with a right answer.

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        bests = held_out.values[truth & (held_out.values[:, 1] > 0), 1]
        if len(bests) < FEWEST_TO_FIT:
            return cls.default_parameters
        return np.array([cls.floor_share * np.median(bests)], np.float32)

    @staticmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return np.log(features[:, 0] / (features[:, 1] + parameters[0]) + LEAST_SHARE)
