"""What a model knows of movement, beside its counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints
from streamseg.motion.body import Body, Features
from streamseg.motion.measures import LEVEL, MEAN, VARIANCE
from streamseg.motion.movements import Movements


class Repertoire(NamedTuple):
    """`centres` is (level, speed) x feature x code, with levels counted from `zeros`.

    `bigrams` holds the two codes of each symbol. `scales` and `energies` are those of `Measures`.
    Only a fit knows `movements` and the two shares: of the postures' variance, what the codes explain; and of
    the changes of controller, those within a segment. Before format 3 a model lists no `features`.
    """

    channels: Sequence[str]
    zeros: Floats
    centres: NDArray[np.float32]
    bigrams: Ints
    scales: Floats
    energies: Floats
    explained_variance: float | None = None
    changes_within_segments: float | None = None
    features: Features | None = None
    movements: Movements | None = None

    def body(self, absolute: bool) -> Body:
        return Body(self.channels, absolute, Features.saved(self.features, self.channels, absolute))

    def strangeness(self, features: Floats) -> float:
        """How many standard deviations a posture lies from the usual one, in its median feature."""
        mean, variance = self.scales[LEVEL, :, MEAN] + self.zeros, self.scales[LEVEL, :, VARIANCE]
        known = (variance > 0) & np.isfinite(features)
        return (
            float(np.median(abs(features - mean)[known] / np.sqrt(variance[known]))) if known.any() else 0.0
        )
