"""What a stretch of movement is like: which features move in it, and how alike two stretches are."""

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.motion.measures import LEVEL, MEAN, SHAKE, VARIANCE, Measures

# In variances of the whole stream: a difference that is too small to tell two stretches apart.
_NEGLIGIBLE = 0.1


def totals(measures: Measures, begin: int, end: int) -> Floats:
    """(Blocks, sum, sum of squares) x measure x feature, which add up from stretch to stretch."""
    return _totals(measures.values.between(begin, end), measures.spreads.between(begin, end))


def moments(sums: Floats) -> Floats:
    """(Mean, variance) x measure x feature, NaN where a feature was missing throughout."""
    with np.errstate(invalid="ignore"):
        result: Floats = sums[1:] / sums[0]
    result[1] = np.maximum(result[1] - result[0] ** 2, 0.0)
    return result


@kernel
def liveliness(stretch: Floats, scales: Floats) -> Floats:
    """For each feature: how much it moves here beside the whole stream, and beside its own noise."""
    scores = np.zeros(stretch.shape[2])
    for feature in range(len(scores)):
        variance, usual = stretch[1, LEVEL, feature], scales[LEVEL, feature, VARIANCE]
        if variance > 0 and usual > 0:
            above_noise = np.log1p(variance / np.exp(scales[SHAKE, feature, MEAN]))
            scores[feature] = np.sqrt(variance / usual) * above_noise
    return scores


@kernel
def likeness(stretch: Floats, others: Floats, scales: Floats) -> Floats:
    """The Bhattacharyya overlap with each of `others`.

    Distances are combined as a root mean square, since two gestures may differ in only a few features.
    """
    overlaps = np.zeros(len(others))
    for other in range(len(others)):
        squares, count = 0.0, 0
        for measure in range(scales.shape[0]):
            for feature in range(scales.shape[1]):
                floor = _NEGLIGIBLE * scales[measure, feature, VARIANCE]
                one, two = stretch[1, measure, feature] + floor, others[other, 1, measure, feature] + floor
                if floor > 0 and one + two > 0:
                    apart = stretch[0, measure, feature] - others[other, 0, measure, feature]
                    ratio = (one + two) / one * (one + two) / two / 4
                    squares += ((apart**2 / (one + two) + np.log(ratio)) / 4) ** 2
                    count += 1
        overlaps[other] = np.exp(-np.sqrt(squares / count)) if count else 0.0
    return overlaps


@kernel
def _totals(values: Floats, spreads: Floats) -> Floats:
    sums = np.zeros((3, values.shape[1], values.shape[2]))
    for block in range(len(values)):
        for measure in range(values.shape[1]):
            for feature in range(values.shape[2]):
                value = values[block, measure, feature]
                if not np.isnan(value):
                    sums[0, measure, feature] += 1
                    sums[1, measure, feature] += value
                    sums[2, measure, feature] += value**2 + (
                        spreads[block, feature] if measure == LEVEL else 0.0
                    )
    return sums
