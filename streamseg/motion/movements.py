"""The movements that a model knows by name, and which of them a stretch is."""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.events import NEW_MOVEMENT
from streamseg.motion.descriptors import Basis, Stretch, distances, mean_of

MAX_MOVEMENTS, MAX_NAME_CHARACTERS = 200, 200
# The usual ratio of the distances to the nearest movement and to the next.
_USUAL_RATIO = 0.85
# The descriptor of so many blocks has twice the variance of a long stretch's.
_FEW_BLOCKS = 4.0


class Movements(NamedTuple):
    """`examples` are descriptors, `owners` their movements, and `variances` their scatter about their means.

    A stretch is new if it lies further than `limit` from all. `means` and `deviations` are of single blocks,
    as label x (level, speed) x feature; the last label is any movement at all.
    """

    names: tuple[str, ...]
    gains: Floats
    axes: Floats
    examples: Floats
    owners: Ints
    variances: Floats
    limit: float
    means: Floats
    deviations: Floats

    @property
    def basis(self) -> Basis:
        return Basis(self.gains, self.axes)

    def name_of(self, blocks: Stretch) -> str:
        """By the mean of two distances: to a movement's mean, and to its nearest example."""
        if np.isnan(blocks.levels).all():
            return NEW_MOVEMENT
        descriptor, scale = self.basis.descriptor(blocks), (self.variances, self.basis.parts)
        centres = centres_of(self.examples, self.owners)
        nearest = np.full(len(self.names), np.inf)
        np.fmin.at(nearest, self.owners, distances(descriptor, self.examples, *scale))
        found = np.fmin((nearest + distances(descriptor, centres, *scale)) / 2, 1e9)
        best, *others = np.sort(found).tolist()
        # Another person is far from all examples, but much nearer to one movement than to the rest.
        doubt = best / (others[0] + 1e-9) / _USUAL_RATIO if others else 1.0
        is_known = best * (doubt / (1 + _FEW_BLOCKS / len(blocks.levels))) ** 0.5 < self.limit
        return self.names[found.argmin()] if is_known else NEW_MOVEMENT

    def is_sound(self, width: int) -> bool:
        """Whether one that was read from a file fits together."""
        count, size = len(self.names), len(self.basis.parts)
        shapes = (width,), (width, min(self.axes.shape[1], width)), (len(self.owners), size), (size,)
        arrays = self.gains, self.axes, self.examples, self.variances, self.means, self.deviations
        return (
            0 < count <= MAX_MOVEMENTS
            and all(isinstance(name, str) and 0 < len(name) <= MAX_NAME_CHARACTERS for name in self.names)
            and [each.shape for each in arrays] == [*shapes, *[(count + 1, 2, width)] * 2]
            and all(each.dtype == np.float64 and not np.isinf(each).any() for each in arrays)
            and self.owners.dtype == np.int64
            and self.owners.ndim == 1
            and np.unique(self.owners).tolist() == [*range(count)]
            and bool(
                np.isfinite(self.axes).all() and (self.variances > 0).all() and (self.deviations > 0).all()
            )
            and self.limit > 0
        )


def centres_of(descriptors: Floats, owners: Ints) -> Floats:
    return np.array([mean_of(descriptors[owners == each]) for each in range(owners.max() + 1)])
