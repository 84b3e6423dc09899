"""A stretch of movement as one vector, which does not depend on its length or on what came before it.

It has four parts. For each feature: the mean level, the skew of the level, which tells a flexion from an
extension, and the mean logarithm of the speed. And the square root of the levels' covariance along their main
axes, which tells what moves together.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.motion.measures import LEVEL, SPEED, Measures

_AXES = 12
PARTS = 4
# In standard deviations: no mean level counts for more, so that one sensor's offset cannot decide.
_FURTHEST = 6.0


class Stretch(NamedTuple):
    """Each is block x feature, and NaN where missing: the level, its variance in the block, and log speed."""

    levels: Floats
    spreads: Floats
    speeds: Floats

    @classmethod
    def of(cls, measures: Measures, begin: int, end: int, seconds: float) -> "Stretch":
        """`seconds` is L. A change over some ticks grows with it, and a speed should not."""
        values = measures.values.between(begin, end)
        speeds = values[:, SPEED] / 2 - np.log(seconds)
        return cls(values[:, LEVEL] + measures.zeros, measures.spreads.between(begin, end), speeds)

    def part(self, begin: int, end: int) -> "Stretch":
        return Stretch(*(each[begin:end] for each in self))


class Basis(NamedTuple):
    """`gains` bring each feature to a variance of 1. `axes` is feature x axis."""

    gains: Floats
    axes: Floats

    @classmethod
    def of(cls, takes: Sequence[Stretch]) -> "Basis":
        """From the variance within each take, since people differ in their offsets."""
        centred = np.concatenate([take.levels - mean_of(take.levels) for take in takes])
        spreads = np.concatenate([take.spreads for take in takes])
        variances = np.nan_to_num(mean_of(centred**2 + spreads))
        gains = np.where(variances > 0, variances, np.inf) ** -0.5
        scaled = np.nan_to_num(centred * gains)
        return cls(gains, np.linalg.eigh(scaled.T @ scaled)[1][:, ::-1][:, :_AXES].copy())

    @property
    def parts(self) -> Ints:
        """Which part each number of a descriptor belongs to."""
        features, axes = self.axes.shape
        return np.repeat(np.arange(PARTS), [features] * (PARTS - 1) + [axes * (axes + 1) // 2])

    def scaled(self, blocks: Stretch) -> Stretch:
        """A feature that never varied in the takes is missing."""
        gains = np.where(self.gains > 0, self.gains, np.nan)
        return Stretch(blocks.levels * gains, blocks.spreads * gains**2, blocks.speeds + np.log(gains))

    def descriptor(self, blocks: Stretch) -> Floats:
        """It is NaN for a feature that is missing throughout."""
        levels, spreads, speeds = self.scaled(blocks)
        centred, axes = levels - (mean := mean_of(levels)), self.axes
        skew = np.cbrt(mean_of(centred * (centred**2 + 3 * spreads)))
        along, within = np.nan_to_num(centred) @ axes, np.nan_to_num(mean_of(spreads))
        variances, turn = np.linalg.eigh(along.T @ along / max(len(along), 1) + axes.T * within @ axes)
        root = turn * np.sqrt(variances.clip(0)) @ turn.T
        return np.concatenate([mean, skew, mean_of(speeds), root[np.triu_indices(len(root))]])


def mean_of(rows: Floats, axis: int = 0) -> Floats:
    """Of those that are present, or NaN."""
    is_present = ~np.isnan(rows)
    counts = is_present.sum(axis=axis)
    return np.asarray(rows.sum(axis=axis, where=is_present) / np.where(counts, counts, np.nan))


def distances(descriptor: Floats, others: Floats, variances: Floats, parts: Ints) -> Floats:
    """To each of `others`: the mean over the parts, of each one's root mean square in standard deviations."""
    squares = np.minimum((others - descriptor) ** 2 / variances, np.where(parts, np.inf, _FURTHEST**2))
    return mean_of(np.sqrt([mean_of(squares[:, parts == part], 1) for part in range(PARTS)]))
