"""The likelihood of a model's movements: each feature's level and speed in a block, by Student's t.

Features are not independent, so their log-likelihoods are averaged.
"""

import numpy as np

from streamseg.arrays import Floats
from streamseg.inference.labelled import FIT
from streamseg.motion.descriptors import mean_of
from streamseg.motion.movements import Movements
from streamseg.motion.stream import MotionStream

_FREEDOM = 4.0


class KnownMovementLikelihood:
    def __init__(self, movements: Movements, stream: MotionStream, weight: float) -> None:
        self._movements, self._stream, self._weight = movements, stream, weight

    def score(self, begin: int, end: int) -> Floats:
        known = self._movements
        levels, _, speeds = known.basis.scaled(self._stream.measured(begin, end))
        errors = (np.stack([levels, speeds], axis=1)[:, None] - known.means) / known.deviations
        costs = np.log(known.deviations) + (_FREEDOM + 1) / 2 * np.log1p(errors**2 / _FREEDOM)
        fits = -self._weight * np.nan_to_num(mean_of(costs.reshape(*costs.shape[:2], -1), 2))
        scores = np.zeros((4, *fits.shape))
        scores[FIT] = fits - fits.max(axis=1, keepdims=True)
        return scores
