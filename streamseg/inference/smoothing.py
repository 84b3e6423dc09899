"""Looking back from the particles: where did earlier segments start?

Every unit remembers its parents: given that a segment starts there, where the one before it started.
Parents are stored as distances back, in units.
"""

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats, Floats32, Ints
from streamseg.kernels import kernel

# A start that is less likely than this passes nothing on to its parents.
_NEGLIGIBLE = 1e-9


@kernel
def smooth(
    starts: Ints,
    weights: Floats,
    count: int,
    first: int,
    parent_distances: NDArray[np.uint16],
    parent_weights: Floats32,
    probabilities: Floats,
) -> None:
    """Fill in zeroed `probabilities`: of a start at each unit from `first` on, given all units so far.

    The parent arrays are unit x parent, the nearest parent first, padded with distances too long to follow.
    """
    for particle in range(count):
        if starts[particle] >= first:
            probabilities[starts[particle] - first] = weights[particle]
    for unit in range(len(probabilities) - 1, 0, -1):
        probability, distances, shares = probabilities[unit], parent_distances[unit], parent_weights[unit]
        for parent in range(len(shares) if probability > _NEGLIGIBLE else 0):
            if distances[parent] > unit:
                break
            # An unsigned index spares numba its test for a negative one.
            probabilities[np.uint64(unit - distances[parent])] += probability * shares[parent]


@kernel
def trace_back(last_start: int, drawn_distances: Ints) -> Flags:
    """Flag the starts on the path that leads from `last_start` through each unit's one drawn parent."""
    switches = np.zeros(len(drawn_distances), np.bool_)
    unit = last_start
    while unit > 0:
        switches[unit] = True
        unit -= drawn_distances[unit]
    return switches


@kernel
def smooth_labels(
    starts: Ints,
    weights: Floats,
    parent_distances: NDArray[np.uint16],
    parent_labels: Floats32,
    parents_by_label: Floats32,
    restart_exponents: Floats,
    posterior: Floats32,
) -> Floats:
    """As `smooth`, but the chance of a start that keeps its label is raised to that label's exponent.

    `starts` count from the first kept unit, and `weights` is label x particle. It fills in each
    unit's `posterior` over the labels.
    """
    units, labels = posterior.shape
    probabilities, starting = np.zeros(units), np.zeros((labels, units))
    current, ending = np.zeros(labels), np.zeros(labels)
    for label in range(labels):
        for particle in range(len(starts)):
            current[label] += weights[label, particle]
            if starts[particle] >= 0:
                starting[label, starts[particle]] = weights[label, particle]
    for unit in range(units - 1, -1, -1):
        for label in range(labels):
            posterior[unit, label], ending[label] = max(current[label], 0.0), 0.0
        for new in range(labels):
            start = starting[new, unit]
            if start > _NEGLIGIBLE:
                for old in range(labels):
                    ending[old] += start * parent_labels[unit, new, old]
                restart = start * parent_labels[unit, new, new]
                probabilities[unit] += start - restart + (restart and restart ** restart_exponents[new])
        for label in range(labels):
            current[label] += ending[label] - starting[label, unit]
            flow, shares = ending[label], parents_by_label[unit, label]
            for parent in range(len(shares) if flow > _NEGLIGIBLE else 0):
                if parent_distances[unit, parent] > unit:
                    break
                starting[label, np.uint64(unit - parent_distances[unit, parent])] += flow * shares[parent]
    return probabilities
