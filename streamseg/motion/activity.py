"""What a stretch of movement is like: which features move in it, and how alike two stretches are."""

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.elementary import log
from streamseg.kernels import kernel
from streamseg.motion.measures import LEVEL, MEAN, SHAKE, VARIANCE, Measures

# In variances of the whole stream: a difference that is too small to tell two stretches apart.
_NEGLIGIBLE = 0.1


def totals(measures: Measures, begin: int, end: int, earlier: Floats | None = None) -> Floats:
    """(Blocks, sum, sum of squares) x measure x feature, on top of any `earlier` ones."""
    sums = np.zeros((3, *measures.scales.shape[:2])) if earlier is None else earlier.copy()
    _add_totals(measures.values.between(begin, end), measures.spreads.between(begin, end), sums)
    return sums


def describe(sums: Floats, scales: Floats, owners: Ints, parts: int) -> tuple[Floats, list[float]]:
    """The moments, as (mean, variance) x measure x feature and NaN where missing; and each part's activity.

    `owners` has the two parts that each feature belongs to.
    """
    moments, scores = np.empty((2, *sums.shape[1:])), np.zeros((2, parts))
    _describe(sums, scales, owners, moments, scores)
    return moments, scores[0].tolist()


@kernel
def _describe(sums: Floats, scales: Floats, owners: Ints, moments: Floats, scores: Floats) -> None:
    for feature in range(sums.shape[2]):
        for measure in range(sums.shape[1]):
            count = sums[0, measure, feature]
            mean, square = sums[1, measure, feature] / count, sums[2, measure, feature] / count
            moments[0, measure, feature] = mean
            moments[1, measure, feature] = max(square - mean**2, 0.0) if count else np.nan
        # How much it moves here beside the whole stream, and beside its own noise.
        variance, usual, score = moments[1, LEVEL, feature], scales[LEVEL, feature, VARIANCE], 0.0
        if variance > 0 and usual > 0:
            score = np.sqrt(variance / usual) * np.log1p(variance / np.exp(scales[SHAKE, feature, MEAN]))
        for end in range(2):
            scores[0, owners[feature, end]] += score
            scores[1, owners[feature, end]] += 1
    for part in range(scores.shape[1]):
        scores[0, part] /= scores[1, part]


@kernel
def similarity(stretch: Floats, others: Floats, scales: Floats, overlaps: Floats) -> None:
    """Fill in the Bhattacharyya overlap with each of `others`.

    Distances are combined as a root mean square, since two gestures may differ in only a few features.
    """
    distances = np.empty(scales.shape[1])
    for other in range(len(others)):
        squares, count = 0.0, 0
        for measure in range(scales.shape[0]):
            # With no sum in it, this loop vectorises.
            for feature in range(len(distances)):
                floor = _NEGLIGIBLE * scales[measure, feature, VARIANCE]
                one, two = stretch[1, measure, feature] + floor, others[other, 1, measure, feature] + floor
                apart, both = stretch[0, measure, feature] - others[other, 0, measure, feature], one + two
                distance = (apart**2 + both * log(both / one * both / two / 4)) / (4 * both)
                distances[feature] = distance if (floor > 0) & (both > 0) else np.nan
            for feature in range(len(distances)):
                if not np.isnan(distances[feature]):
                    squares, count = squares + distances[feature] ** 2, count + 1
        overlaps[other] = np.exp(-np.sqrt(squares / count)) if count else 0.0


@kernel
def _add_totals(values: Floats, spreads: Floats, sums: Floats) -> None:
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
