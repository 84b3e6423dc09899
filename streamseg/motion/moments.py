"""Evidence from posture and energy: within a segment, each measure keeps its mean and its variance.

A particle foretells each measure by Student's t, from the segment's blocks so far and a prior at the stream's
own scale. Features are not independent, so their log-likelihoods are averaged and not summed.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.motion.measures import LEVEL, MEAN, VARIANCE, Measures
from streamseg.motion.tempo import JITTER, TEMPO, Tempo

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


class Breadth(NamedTuple):
    """A block counts by the number of its features to this `power`; beyond the `most`, they add nothing.

    Most features may go on unchanged through a boundary, and would outvote the few that change. So a measure
    scores a young segment no more than `newcomer_cost` below an older one.
    """

    power: float
    most: float
    newcomer_cost: float


class MomentEvidence:
    """`expectations` has one for each measure. Over `memory` blocks, one's say shrinks by a factor of e."""

    def __init__(
        self,
        measures: Measures,
        tempo: Tempo,
        expectations: tuple[Expectation, ...],
        breadth: Breadth,
        memory: float,
    ) -> None:
        self._measures, self._tempo, self._expectations = measures, tempo, np.array(expectations, np.float64)
        self._breadth, self._kept = breadth, np.exp(-1 / memory)

    @property
    def statistics(self) -> int:
        """A count, a sum and a sum of squares for each measure of each feature."""
        return self._measures.scales.size

    def rows_for(self, places: Ints) -> Ints:
        """Where the statistics go of features that are about to be inserted at `places`."""
        measures, width, each = self._measures.scales.shape
        return (each * (np.arange(measures)[:, None] * width + places)).repeat(each)

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        end = int(starts[-1]) + 1
        begin, measures = end - len(log_likelihoods), self._measures
        _score(
            measures.values.between(begin, end),
            measures.spreads.between(begin, end),
            self._tempo.values.between(begin, end),
            measures.scales,
            self._expectations,
            *self._breadth,
            self._kept,
            statistics,
            log_likelihoods,
        )

    def refresh(self, starts: Ints, end: int, statistics: Floats) -> None:
        """The sweeps change nothing about the measures."""

    def forget(self, before: int) -> None:
        """The measures are the stream's to forget, since descriptions need them too."""


@kernel
def _score(
    values: Floats,
    spreads: Floats,
    tempo: Floats,
    scales: Floats,
    expectations: Floats,
    breadth_power: float,
    most_features: float,
    newcomer_cost: float,
    kept: float,
    statistics: Floats,
    log_likelihoods: Floats,
) -> None:
    blocks, particles = log_likelihoods.shape
    # For each particle: the products of its variances and of 1 + t squared / freedom, and their logarithms.
    factors = np.zeros((3, particles))
    for block in range(blocks):
        born = particles - blocks + block + 1
        for measure in range(len(expectations)):
            weight = expectations[measure, 0] * tempo[block, JITTER] ** expectations[measure, 6]
            weight *= tempo[block, TEMPO] ** expectations[measure, 7]
            if weight:
                given = values[block, measure], spreads[block], scales[measure], expectations[measure]
                count = _score_measure(*given, measure, kept, statistics, born, factors)
                weight *= min(count, most_features) ** breadth_power / max(count, 1)
                best = -np.inf
                for particle in range(born):
                    score = -weight * factors[2, particle] / 2
                    best = max(best, score)
                    log_likelihoods[block, particle] += max(score, best - newcomer_cost)


@kernel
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
    """Foretell one measure of one block, then add it to the statistics. Returns how many features counted."""
    mean_count, variance_count, least, freedom = expected[1], expected[2], expected[4], expected[5]
    prior_scatter, counted = variance_count * expected[3], 0
    for particle in range(born):
        factors[0, particle], factors[1, particle], factors[2, particle] = 1.0, 1.0, 0.0
    for feature in range(len(values)):
        value, spread = values[feature], spreads[feature] if measure == LEVEL else 0.0
        row = 3 * (measure * len(values) + feature)
        if not np.isnan(value) and scales[feature, VARIANCE] > 0:
            counted += 1
            prior_sum, precision = mean_count * scales[feature, MEAN], 1 / scales[feature, VARIANCE]
            prior_squares, softness = prior_sum * scales[feature, MEAN], precision / freedom
            for particle in range(born):
                count, total = statistics[row, particle], statistics[row + 1, particle] + prior_sum
                doubt = 1 / (count + mean_count)
                scatter = max(statistics[row + 2, particle] + prior_squares - total * total * doubt, 0.0)
                variance = (scatter * precision + prior_scatter) / (count + variance_count) * (
                    1 + doubt
                ) + least
                miss = ((value - total * doubt) ** 2 + spread) * softness / variance
                factors[0, particle] *= min(variance, _LARGEST_FACTOR)
                factors[1, particle] *= min(1 + miss, _LARGEST_FACTOR)
        if not np.isnan(value):
            for offset, amount in enumerate((1.0, value, value**2 + spread)):
                for particle in range(born):
                    statistics[row + offset, particle] = statistics[row + offset, particle] * kept + amount
        if (feature + 1) % _FEATURES_PER_LOGARITHM == 0 or feature + 1 == len(values):
            for particle in range(born):
                factors[2, particle] += np.log(factors[0, particle]) + (freedom + 1) * np.log(
                    factors[1, particle]
                )
                factors[0, particle] = factors[1, particle] = 1.0
    return counted
