"""From each unit's probability of a switch to boundaries, the likeliest first. Lengths are in L."""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints


class Peaks(NamedTuple):
    """`strengths` is the number of switches expected near each of `units`."""

    units: Ints
    strengths: Floats


def spans_of(positions: Floats, probabilities: Floats, radius: float) -> Floats:
    """2 x unit: the switches expected after the first unit and before each neighbourhood, or its end."""
    passed = np.concatenate([[0.0, 0.0], probabilities[1:].cumsum()])
    ends = positions.searchsorted(positions - radius), positions.searchsorted(positions + radius, "right")
    return np.asarray(passed[np.array(ends)])


def nearby(positions: Floats, probabilities: Floats, radius: float) -> Floats:
    """The number of switches expected within `radius` of each unit."""
    low, high = spans_of(positions, probabilities, radius)
    return np.asarray(high - low)


def find_peaks(positions: Floats, probabilities: Floats, radius: float, gap: float) -> Peaks:
    """Non-maximum suppression: peaks lie `gap` from each other and the start, and half that from the end."""
    strengths = nearby(positions, probabilities, radius)
    free = (positions - positions[0] >= gap) & (positions[-1] - positions >= gap / 2)
    free[0], units = False, []
    for unit in np.argsort(-strengths * probabilities, kind="stable").tolist():
        if free[unit]:
            units.append(unit)
            free[slice(*positions.searchsorted([positions[unit] - gap, positions[unit] + gap]))] = False
    found = np.array(units, np.int64)
    found = found[np.argsort(-strengths[found], kind="stable")]
    return Peaks(found, strengths[found])


def enough_peaks(positions: Floats, probabilities: Floats, radius: float, gap: float, count: int) -> Ints:
    """At least `count` peaks, or every unit but the first. `radius` and `gap` shrink until they fit."""
    scale = min((positions[-1] - positions[0]) / (count + 1), 1.0)
    for shrunk in (scale, scale / 4, 0.0):
        units = find_peaks(positions, probabilities, radius * shrunk, gap * shrunk).units
        if len(units) >= count:
            break
    return units
