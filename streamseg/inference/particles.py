"""A particle filter over where the current segment started.

A particle is a start and that segment's statistics. All particles that switch at a unit have the same
future, so they merge into one newborn, which remembers its parents' weights for smoothing.

A particle's statistics do not depend on its weight. So units go through in small batches: `branch` adds a
weightless newborn for each, the sources of evidence score every particle on the whole batch, and `weigh`
runs the recursion on those numbers. The filter never learns what a unit or a statistic is.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats, Ints, Series, kernel
from streamseg.inference.resampling import resample
from streamseg.inference.smoothing import smooth, trace_back

TOO_FAR = 2**16 - 1


@dataclass(slots=True)
class Particles:
    """The first `count` columns are particles, oldest start first, that have seen the units before `end`."""

    SAVED = ("starts", "weights", "statistics", "count", "end")

    starts: Ints
    weights: Floats
    statistics: Floats
    count: int = 0
    end: int = 0

    def copy(self) -> "Particles":
        return Particles(
            self.starts.copy(), self.weights.copy(), self.statistics.copy(), self.count, self.end
        )


class ParticleFilter:
    SAVED: tuple[str, ...] = ("particles", "parent_distances", "parent_weights", "drawn_distances")

    def __init__(self, capacity: int, statistics: int) -> None:
        self.particles = Particles(
            np.zeros(capacity, np.int64), np.zeros(capacity), np.zeros((statistics, capacity))
        )
        # All parents are kept for the few units that are smoothed; one drawn parent for the whole window.
        self.parent_distances = Series(np.uint16, capacity)
        self.parent_weights = Series(np.float32, capacity)
        self.drawn_distances = Series(np.int64)

    @property
    def starts(self) -> Ints:
        return self.particles.starts[: self.particles.count]

    @property
    def weights(self) -> Floats:
        return self.particles.weights[: self.particles.count]

    def branch(self, units: int, uniform: float) -> None:
        """Make room, and add a newborn for each of the next `units` units."""
        particles = self.particles
        room = len(particles.starts) - units
        if particles.count > room:
            particles.count = resample(self.starts, self.weights, particles.statistics, room, uniform)
        _add_newborns(
            particles.starts, particles.weights, particles.statistics, particles.count, particles.end, units
        )
        particles.count += units

    def weigh(self, hazards: Floats, log_likelihoods: Floats, uniforms: Floats) -> None:
        """Take in the units just branched for. The matrices are unit x particle; one uniform a unit."""
        units = len(hazards)
        _weigh(
            self.starts,
            self.weights,
            hazards,
            log_likelihoods,
            uniforms,
            self.parent_distances.grow(units),
            self.parent_weights.grow(units),
            self.drawn_distances.grow(units),
        )
        self.particles.end += units

    def smoothed(self) -> Floats:
        """The probability of a start at each unit whose parents are still kept."""
        distances = self.parent_distances
        return smooth(
            self.starts, self.weights, distances.first, distances.values, self.parent_weights.values
        )

    def draw_start(self, uniform: float) -> int:
        return int(self.particles.starts[_pick(self.weights, uniform)])

    def draw_switches(self, uniform: float) -> Flags:
        """One draw from the posterior over which of the remembered units, after the first, are starts."""
        return trace_back(self.draw_start(uniform) - self.drawn_distances.first, self.drawn_distances.values)

    def stop_smoothing(self, before: int) -> None:
        self.parent_distances.forget(before)
        self.parent_weights.forget(before)

    def forget(self, before: int) -> None:
        self.stop_smoothing(before)
        self.drawn_distances.forget(before)

    def rewind(self, particles: Particles) -> None:
        self.particles = particles
        for series in self._histories():
            series.rewind(particles.end)

    def _histories(self) -> list[Series[Any]]:
        return [self.parent_distances, self.parent_weights, self.drawn_distances]


@kernel
def _add_newborns(
    starts: Ints, weights: Floats, statistics: Floats, count: int, end: int, units: int
) -> None:
    for newborn in range(count, count + units):
        starts[newborn] = end + newborn - count
        weights[newborn] = 0.0
        for row in range(len(statistics)):
            statistics[row, newborn] = 0.0


@kernel
def _weigh(
    starts: Ints,
    weights: Floats,
    hazards: Floats,
    log_likelihoods: Floats,
    uniforms: Floats,
    parent_distances: NDArray[np.uint16],
    parent_weights: NDArray[np.float32],
    drawn_distances: Ints,
) -> None:
    leaving = np.zeros(len(weights))
    for unit in range(len(hazards)):
        newborn = len(weights) - len(hazards) + unit

        switched = 0.0
        for parent in range(newborn):
            leaving[parent] = weights[parent] * hazards[unit, parent]
            weights[parent] -= leaving[parent]
            switched += leaving[parent]
        weights[newborn] = switched if newborn else 1.0

        for place in range(parent_distances.shape[1]):
            parent = newborn - 1 - place
            known = parent >= 0 and switched > 0
            parent_distances[unit, place] = (
                min(starts[newborn] - starts[parent], TOO_FAR) if known else TOO_FAR
            )
            parent_weights[unit, place] = leaving[parent] / switched if known else 0.0
        drawn = _pick(leaving[:newborn], uniforms[unit])
        drawn_distances[unit] = starts[newborn] - starts[drawn]

        _multiply(weights[: newborn + 1], log_likelihoods[unit])


@kernel
def _multiply(weights: Floats, log_factors: Floats) -> None:
    """Multiply and normalise, scaled so that at least one weight cannot underflow."""
    best = -np.inf
    for particle in range(len(weights)):
        if weights[particle] > 0:
            best = max(best, log_factors[particle])
    total = 0.0
    for particle in range(len(weights)):
        if weights[particle] > 0:
            weights[particle] *= np.exp(log_factors[particle] - best)
            total += weights[particle]
    for particle in range(len(weights)):
        weights[particle] /= total


@kernel
def _pick(weights: Floats, uniform: float) -> int:
    total = 0.0
    for weight in weights:
        total += weight
    left = uniform * total
    picked = 0
    for particle in range(len(weights)):
        if weights[particle] > 0:
            picked = particle
            left -= weights[particle]
            if left < 0:
                break
    return picked
