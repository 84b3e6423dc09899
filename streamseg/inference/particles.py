"""The particles of a filter over where the current segment started, and the weight recursion.

A particle is a start and that segment's statistics. All particles that switch at a unit have the same
future, so they merge into one newborn, which remembers its parents' weights for smoothing.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats, Floats32, Ints, Series
from streamseg.elementary import exp
from streamseg.inference.smoothing import smooth, trace_back
from streamseg.kernels import entry_to, jitable

TOO_FAR = 2**16 - 1


@dataclass(slots=True)
class Particles:
    """The first `count` columns are particles, oldest start first, that have seen the units before `end`."""

    starts: Ints
    weights: Floats
    statistics: Floats
    count: int = 0
    end: int = 0

    def copy(self) -> "Particles":
        return Particles(
            self.starts.copy(), self.weights.copy(), self.statistics.copy(), self.count, self.end
        )


# Given a start at each unit, where the segment before it started.
Parents: TypeAlias = tuple[
    int,  # the unit of the next two's first rows
    NDArray[np.uint16],  # unit x parent, the nearest first: how many units back it started
    Floats32,  # unit x parent: its probability
    int,  # the unit of the next one's first row
    Ints,  # for each unit, the distance to one parent drawn from those
]


class ParticleFilter:
    """The particles, and their ancestry. `smc.filter_units` moves them on."""

    has_labels = False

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

    def extend(self, units: int) -> tuple[Parents, Any]:
        """Room for the next units' parents; and what a filter with labels needs for them."""
        distances, weights, drawn = self.parent_distances, self.parent_weights, self.drawn_distances
        parents = (
            distances.first,
            distances.reserve(units),
            weights.reserve(units),
            drawn.first,
            drawn.reserve(units),
        )
        distances.end = weights.end = drawn.end = drawn.end + units
        return parents, None

    def smoothed(self) -> Floats:
        """The probability of a start at each unit whose parents are still kept."""
        particles, distances = self.particles, self.parent_distances
        probabilities = np.zeros(distances.end - distances.first)
        parents = distances.buffer, self.parent_weights.buffer
        smooth(particles.starts, particles.weights, particles.count, distances.first, *parents, probabilities)
        return probabilities

    def draw_switches(self, uniform: float) -> Flags:
        """One draw from the posterior over which of the remembered units, after the first, are starts."""
        drawn = self.drawn_distances
        return trace_back(self.starts.item(_pick(self.weights, uniform)) - drawn.first, drawn.values)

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

    def restart(self, first: int) -> None:
        """Have a new filter begin at this unit."""
        self.particles.end = first
        for series in self._histories():
            series.restart(first)

    def _histories(self) -> list[Series[Any]]:
        return [self.parent_distances, self.parent_weights, self.drawn_distances]


@jitable
def propose(starts: Ints, weights: Floats, statistics: Floats, count: int, begin: int, end: int) -> int:
    """Add a newborn, with no weight yet, for each unit from `begin` to `end`. Returns the new count."""
    for newborn in range(count, count + end - begin):
        starts[newborn], weights[newborn] = begin + newborn - count, 0.0
        for row in range(len(statistics)):
            statistics[row, newborn] = 0.0
    return count + end - begin


@jitable
def weigh(
    starts: Ints,
    weights: Floats,
    hazards: Floats,
    log_likelihoods: Floats,
    uniforms: Floats,
    parents: Parents,
) -> None:
    """Update the weights unit by unit. The matrices are unit x particle, and `hazards` is overwritten."""
    first, all_distances, all_shares, first_drawn, drawn = parents
    for unit in range(len(hazards)):
        newborn, leaving = len(weights) - len(hazards) + unit, hazards[unit]

        for parent in range(newborn):
            leaving[parent] *= weights[parent]
            weights[parent] -= leaving[parent]
        switched = _sum(leaving[:newborn])
        weights[newborn] = switched if newborn else 1.0

        distances, shares = all_distances[starts[newborn] - first], all_shares[starts[newborn] - first]
        known, scale = newborn if switched > 1e-300 else 0, 1 / switched
        for place in range(known):
            nearest = np.uint64(newborn - 1 - place)
            distances[place] = min(starts[newborn] - starts[nearest], TOO_FAR)
            shares[place] = leaving[nearest] * scale
        for place in range(np.uint64(known), np.uint64(len(shares))):
            distances[place], shares[place] = TOO_FAR, 0.0
        drawn[starts[newborn] - first_drawn] = (
            starts[newborn] - starts[pick(leaving[:newborn], uniforms[unit])]
        )

        reweigh(weights[: newborn + 1], log_likelihoods[unit])


@jitable
def reweigh(weights: Floats, log_factors: Floats) -> None:
    """Multiply and normalise, scaled so that at least one weight cannot underflow."""
    best = -np.inf
    for particle in range(len(weights)):
        best = max(best, log_factors[particle] if weights[particle] > 0 else -np.inf)
    for particle in range(len(weights)):
        weights[particle] *= exp(min(log_factors[particle] - best, 0.0))
    total = _sum(weights)
    for particle in range(len(weights)):
        weights[particle] /= total


@jitable
def _sum(values: Floats) -> float:
    """Each step of a running sum waits for the last, so this takes four values a step."""
    total = 0.0
    for four in range(len(values) // 4):
        total += (values[4 * four] + values[4 * four + 1]) + (values[4 * four + 2] + values[4 * four + 3])
    for place in range(len(values) // 4 * 4, len(values)):
        total += values[place]
    return total


@jitable
def pick(weights: Floats, uniform: float) -> int:
    """An index, drawn in proportion to the weights."""
    left, picked = uniform * _sum(weights), 0
    for particle in range(len(weights)):
        if weights[particle] > 0:
            picked = particle
            left -= weights[particle]
            if left < 0:
                break
    return picked


_pick = entry_to(pick)
