"""Resampling without duplicates (Fearnhead and Liu 2007).

Copies of a particle would share their whole future, so copies are waste. Heavy particles are kept as they
are; the light ones are thinned by one systematic draw, and their survivors share the weight.
"""

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.kernels import jitable


@jitable
def resample(starts: Ints, weights: Floats, statistics: Floats, keep: int, uniform: float) -> int:
    """Thin to at most `keep` particles, packed at the front in their old order, and return their number.

    Each particle's expected weight is unchanged. `statistics` is statistic x particle.
    """
    cutoff = _cutoff(weights, keep)
    survivors = np.empty(len(starts), np.int64)
    count = 0
    pointer = uniform * cutoff
    for particle in range(len(weights)):
        weight = weights[particle]
        if weight <= cutoff:
            pointer -= weight
            if pointer >= 0:
                continue
            pointer += cutoff
        if count < keep:
            survivors[count] = particle
            starts[count] = starts[particle]
            weights[count] = max(weight, cutoff)
            count += 1
    for row in range(len(statistics)):
        for place in range(count):
            statistics[row, place] = statistics[row, survivors[place]]
    return count


@jitable
def _cutoff(weights: Floats, keep: int) -> float:
    """The c at which the chances of survival, min(1, weight / c), add up to `keep`."""
    cutoff, heavy = 2.0, -1
    while True:
        now_heavy, light_mass = 0, 0.0
        for weight in weights:
            if weight > cutoff:
                now_heavy += 1
            else:
                light_mass += weight
        # The second test guards against rounding, when the light ones weigh next to nothing.
        if now_heavy <= heavy or now_heavy >= keep:
            return cutoff
        heavy = now_heavy
        cutoff = light_mass / (keep - heavy)
