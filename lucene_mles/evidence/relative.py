"""Methods whose scores mean something only beside the same text's best."""

from typing import ClassVar

import numpy as np

from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.method import Calibration, Scale, TermMethod, Thresholding

FEWEST_TO_FIT = 10
LEAST_SHARE = np.float32(1e-9)


class RelativeMethod(TermMethod):
    """Dividing by the best score alone gives every text a winner at 1, even an off-topic one.

    So the divisor is the best score plus a learned floor. A text whose best is near the floor
    gets no category, and a threshold can tell a category's strong wins from its weak ones.
    """

    thresholding = Thresholding(Scale.RELATIVE, float(np.log(0.6)))
    calibrated_names = frozenset({"floor"})
    default_floor: ClassVar[float]
    floor_share: ClassVar[float]  # Of the typical best score of a text with a right answer.

    def calibrate(self, held_out: Rows, truth: np.ndarray) -> Calibration:
        bests = held_out.values[truth & (held_out.values[:, 1] > 0), 1]
        if len(bests) < FEWEST_TO_FIT:
            return {"floor": self.default_floor}
        return {"floor": self.floor_share * float(np.median(bests))}

    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        return np.log(features[:, 0] / (features[:, 1] + calibration["floor"]) + LEAST_SHARE)
