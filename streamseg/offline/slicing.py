"""Slice sampling of one number (Neal 2003)."""

from collections.abc import Callable

import numpy as np


def slice_sample(
    log_density: Callable[[float], float], now: float, low: float, high: float, random: np.random.Generator
) -> float:
    """One step that keeps a density between `low` and `high`. The bracket starts whole, and only shrinks."""
    level = log_density(now) - random.standard_exponential()
    while log_density(candidate := random.uniform(low, high)) < level:
        low, high = (candidate, high) if candidate < now else (low, candidate)
    return candidate
