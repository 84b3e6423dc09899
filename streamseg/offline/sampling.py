"""Elementary random draws that the samplers share."""

from collections.abc import Callable

import numpy as np

from streamseg.arrays import Floats
from streamseg.kernels import kernel


@kernel
def choose_index(weights: Floats, pointer: float) -> int:
    """The index at which the cumulative weight passes `pointer`. Rounding never selects a weight of zero."""
    choice = 0
    for index in range(len(weights)):
        if weights[index] and pointer >= 0:
            choice, pointer = index, pointer - weights[index]
    return choice


def slice_sample(
    log_density: Callable[[float], float], now: float, low: float, high: float, random: np.random.Generator
) -> float:
    """One step of slice sampling (Neal 2003), by shrinking the bracket from `low` to `high`."""
    level = log_density(now) - random.standard_exponential()
    while log_density(candidate := random.uniform(low, high)) < level:
        low, high = (candidate, high) if candidate < now else (low, candidate)
    return candidate
