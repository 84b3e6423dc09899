"""The likelihood of posture and energy: within a segment, each measure keeps its mean and its variance.

A particle predicts each measure by Student's t, from the segment's blocks so far and a prior at the stream's
own scale. Features are not independent, so their log-likelihoods are averaged and not summed.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.elementary import log
from streamseg.kernels import jitable
from streamseg.motion.measures import LEVEL, MEAN, VARIANCE
from streamseg.motion.tempo import JITTER, TEMPO

# Factors are multiplied, and a logarithm taken only this often; none is larger than _LARGEST_FACTOR.
_FEATURES_PER_LOGARITHM, _LARGEST_FACTOR = 24, 1e12


class Expectation(NamedTuple):
    """What is expected of one measure. Variances are shares of the stream's, and counts are blocks.

    The weight is multiplied by the stream's jitter and tempo, to the powers given.
    """

    weight: float
    mean_count: float
    variance_count: float
    variance: float
    least_variance: float
    freedom: float
    jitter_power: float
    tempo_power: float


# Its columns in an array.
_WEIGHT, _MEAN_COUNT, _VARIANCE_COUNT, _VARIANCE, _LEAST, _FREEDOM, _JITTER, _TEMPO = range(8)


class Breadth(NamedTuple):
    """A block counts by the number of its features to this `power`; beyond the `most`, they add nothing.

    Most features may go on unchanged through a boundary, and would outvote the few that change. So a measure
    scores a young segment no more than `newcomer_cost` below an older one.
    """

    power: float
    most: float
    newcomer_cost: float


class MomentModel(NamedTuple):
    """`expectations` has an `Expectation` for each measure. A block keeps the share `kept` of the statistics.

    Those are a count, a sum and a sum of squares for each measure of each feature.
    """

    expectations: Floats
    breadth: Breadth
    kept: float


def rows_for(scales: Floats, places: Ints) -> Ints:
    """Where the statistics go of features that are about to be inserted at `places`."""
    measures, width, each = scales.shape
    return np.repeat(each * (np.arange(measures)[:, None] * width + places), each)


@jitable
def score_moments(
    model: MomentModel,
    values: Floats,
    spreads: Floats,
    tempo: Floats,
    scales: Floats,
    statistics: Floats,
    log_likelihoods: Floats,
) -> None:
    """As `Evidence.score`. The arrays of `Measures` and `Tempo` begin with the batch's first block."""
    (expectations, breadth, kept), (blocks, particles) = model, log_likelihoods.shape
    # For each particle: products of the variances, of those times 1 + t squared / freedom, and -2 log p.
    factors = np.zeros((3, particles))
    for block in range(blocks):
        born = particles - blocks + block + 1
        for measure in range(len(expectations)):
            weight = expectations[measure, _WEIGHT] * tempo[block, JITTER] ** expectations[measure, _JITTER]
            weight *= tempo[block, TEMPO] ** expectations[measure, _TEMPO]
            if weight:
                given = values[block, measure], spreads[block], scales[measure], expectations[measure]
                count = _score_measure(*given, measure, kept, statistics, born, factors)
                weight *= min(count, breadth.most) ** breadth.power / max(count, 1)
                # A running maximum: particles come oldest first, and each is floored against older ones.
                best = -np.inf
                for particle in range(born):
                    score = -weight * factors[2, particle] / 2
                    best = max(best, score)
                    log_likelihoods[block, particle] += max(score, best - breadth.newcomer_cost)


@jitable
def _score_measure(
    values: Floats,
    spreads: Floats,
    scales: Floats,
    expected: Floats,
    measure: int,
    kept: float,
    statistics: Floats,
    born: int,
    factors: Floats,
) -> int:
    """Predict one measure of one block, then add it to the statistics. Returns how many features counted."""
    mean_count, variance_count = expected[_MEAN_COUNT], expected[_VARIANCE_COUNT]
    least, freedom = expected[_LEAST], expected[_FREEDOM]
    prior_scatter, counted = variance_count * expected[_VARIANCE], 0
    for particle in range(born):
        factors[0, particle], factors[1, particle], factors[2, particle] = 1.0, 1.0, 0.0
    variances, widened, scores = factors[0, :born], factors[1, :born], factors[2, :born]
    for feature in range(len(values)):
        value, spread = values[feature], spreads[feature] if measure == LEVEL else 0.0
        row = 3 * (measure * len(values) + feature)
        counts, sums, squares = statistics[row], statistics[row + 1], statistics[row + 2]
        if not np.isnan(value) and scales[feature, VARIANCE] > 0:
            counted += 1
            prior_sum, precision = mean_count * scales[feature, MEAN], 1 / scales[feature, VARIANCE]
            prior_squares, softness = prior_sum * scales[feature, MEAN], precision / freedom
            for particle in range(born):
                # Dividing is slow, so one division serves for both counts.
                for_mean, for_variance = counts[particle] + mean_count, counts[particle] + variance_count
                inverse, total = 1 / (for_mean * for_variance), sums[particle] + prior_sum
                mean = total * for_variance * inverse
                scatter = max(squares[particle] + prior_squares - total * mean, 0.0)
                variance = (scatter * precision + prior_scatter) * (for_mean + 1) * inverse + least
                variances[particle] *= min(variance, _LARGEST_FACTOR)
                widened[particle] *= min(
                    variance + ((value - mean) ** 2 + spread) * softness, _LARGEST_FACTOR
                )
        for particle in range(0 if np.isnan(value) else born):
            counts[particle], sums[particle] = counts[particle] * kept + 1, sums[particle] * kept + value
            squares[particle] = squares[particle] * kept + (value**2 + spread)
        if (feature + 1) % _FEATURES_PER_LOGARITHM == 0 or feature + 1 == len(values):
            for particle in range(born):
                scores[particle] += (freedom + 1) * log(widened[particle]) - freedom * log(
                    variances[particle]
                )
                variances[particle] = widened[particle] = 1.0
    return counted
