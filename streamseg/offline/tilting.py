"""A filtered recording under another rate of switches, without filtering it again.

Multiplying the odds of every switch by one factor reweighs each unit's parents, and nothing else.
"""

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats
from streamseg.inference.particles import ParticleFilter
from streamseg.inference.smoothing import smooth
from streamseg.kernels import kernel

_LARGEST_LOG_FACTOR, _HALVINGS = 24.0, 11


def expecting(filtered: ParticleFilter, switches: int) -> Floats:
    """Each unit's probability of a start, at the rate that makes the expected number of switches this."""
    log_factor, step = 0.0, _LARGEST_LOG_FACTOR
    for _ in range(_HALVINGS):
        step /= 2
        log_factor += step if tilted(filtered, log_factor)[1:].sum() < switches else -step
    return tilted(filtered, log_factor)


def tilted(filtered: ParticleFilter, log_factor: float) -> Floats:
    distances, weights = filtered.parent_distances.values, filtered.parent_weights.values.copy()
    gains = _reweigh(distances, weights, log_factor)[filtered.starts]
    with np.errstate(divide="ignore"):
        last = np.log(filtered.weights) + gains
    last = np.exp(last - last.max())
    smooth(
        filtered.starts,
        last / last.sum(),
        len(last),
        0,
        distances,
        weights,
        probabilities := np.zeros(len(weights)),
    )
    return probabilities


@kernel
def _reweigh(distances: NDArray[np.uint16], weights: NDArray[np.float32], log_factor: float) -> Floats:
    """Returns the logarithm of what the paths to a start at each unit gain."""
    gains = np.zeros(len(weights))
    for unit in range(1, len(weights)):
        parents, best = 0, -np.inf
        while parents < distances.shape[1] and distances[unit, parents] <= unit:
            if weights[unit, parents]:
                best = max(best, gains[unit - distances[unit, parents]])
            parents += 1
        total = 0.0
        for parent in range(parents):
            if weights[unit, parent]:
                weights[unit, parent] *= np.exp(gains[unit - distances[unit, parent]] - best)
                total += weights[unit, parent]
        for parent in range(parents if total else 0):
            weights[unit, parent] /= total
        gains[unit] = best + np.log(total) + log_factor if total else gains[unit - 1]
    return gains
