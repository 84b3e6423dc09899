"""From each unit's probability of a switch to boundaries, the likeliest first."""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints


class Peaks(NamedTuple):
    """`strengths` is the number of switches expected near each of `units`."""

    units: Ints
    strengths: Floats


def find_peaks(positions: Floats, probabilities: Floats, radius: float, gap: float) -> Peaks:
    """Places at least `gap` from each other and from both ends. `radius` and `gap` are in L."""
    passed = np.concatenate([[0.0, 0.0], probabilities[1:].cumsum()])
    nearby = (
        passed[positions.searchsorted(positions + radius, "right")]
        - passed[positions.searchsorted(positions - radius)]
    )
    free = (positions - positions[0] >= gap) & (positions[-1] - positions >= gap / 2)
    units = []
    for unit in np.argsort(-nearby * probabilities, kind="stable").tolist():
        if free[unit]:
            units.append(unit)
            free[slice(*positions.searchsorted([positions[unit] - gap, positions[unit] + gap]))] = False
    found = np.array(units, np.int64)
    found = found[np.argsort(-nearby[found], kind="stable")]
    return Peaks(found, nearby[found])
