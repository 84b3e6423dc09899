"""Evidence from rhythm: a movement comes round again, so a block resembles earlier ones of its own segment.

    p(x) = (sum of K(x, y) over the segment's blocks y + kappa * q(x)) / (n + kappa)

This is the repetition of words, with likeness in place of identity. K falls as a power of the distance
between two stretches of ticks at their best alignment, so it needs no bandwidth. q is its mean over the
history, plus a little for a block that is like nothing before it. Two lengths of stretch are compared.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints, Series, kernel
from streamseg.motion.blocks import TICKS
from streamseg.motion.measures import HISTORY, LEVEL, Measured
from streamseg.motion.tempo import JITTER, TEMPO

# For the short stretch and the long one: how much of the distance so far each new block keeps.
_KEPT = (0.0, 0.65)
# A stretch is like the blocks just before it only because it overlaps or continues them.
_TOO_NEAR = 2
# The usual likeness follows a fall of its logarithm by more than this at once: stillness sets no standard.
_GREATEST_NOVELTY = 6.0
_FARTHEST = 1e12


class Likeness(NamedTuple):
    """A weight and a power for the short stretch and for the long one, and what they share."""

    short_weight: float
    long_weight: float
    short_power: float
    long_power: float
    concentration: float
    least_distance: float
    # Stretches line up only to the nearest tick, so this many times the change over one tick does not count.
    misalignment: float
    novelty: float
    # In blocks: how long the usual likeness is remembered.
    memory: float
    # Weights grow with the stream's tempo, and fall with its jitter, where blocks are alike by chance.
    tempo_power: float
    jitter_power: float


class RecurrenceEvidence:
    """A block's score depends only on how old a segment is, so it is worked out once for every age."""

    SAVED = ("scores", "distances", "usual")
    statistics = 0

    def __init__(self, likeness: Likeness) -> None:
        self._likeness = likeness
        self.scores = Series(np.float32, HISTORY + 1)
        # For each stretch: the fading sum of distances at every lag in ticks, and the usual log likeness.
        self.distances = np.zeros((len(_KEPT), HISTORY * TICKS), np.float32)
        self.usual = np.zeros((len(_KEPT), 2))

    def observe(self, blocks: Measured, tempo: Floats) -> None:
        first = self.scores.end
        _observe(
            *blocks, tempo, first, self._likeness, self.distances, self.usual, self.scores.grow(len(tempo))
        )

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        _look_up(self.scores.values, self.scores.first, starts, log_likelihoods)

    def refresh(self, starts: Ints, end: int, statistics: Floats) -> None:
        """The sweeps change nothing about what resembles what."""

    def forget(self, before: int) -> None:
        self.scores.forget(before)


@kernel
def _observe(
    ticks: NDArray[np.float32],
    end: int,
    gains: NDArray[np.float32],
    tempo: Floats,
    first: int,
    likeness: Likeness,
    distances: NDArray[np.float32],
    usual: Floats,
    scores: NDArray[np.float32],
) -> None:
    weights = likeness.short_weight, likeness.long_weight
    powers = likeness.short_power, likeness.long_power
    for block in range(len(gains)):
        earlier = min(first + block, HISTORY)
        latest = _distances(ticks, end - (len(gains) - block) * TICKS, earlier * TICKS, gains[block, LEVEL])
        least = likeness.least_distance + (likeness.misalignment * latest[-1] if earlier else 0.0)
        for age in range(HISTORY + 1):
            scores[block, age] = 0.0
        for stretch in range(len(_KEPT)):
            nearest = _nearest(latest, first + block, _KEPT[stretch], distances[stretch])
            # A long stretch lies in the segment only if its middle does.
            kernels = (nearest[_TOO_NEAR + stretch : earlier - 2 * stretch] + least) ** -powers[stretch]
            if earlier >= _TOO_NEAR + 3 * stretch + 2:
                weight = weights[stretch] * tempo[block, TEMPO] ** likeness.tempo_power
                weight /= tempo[block, JITTER] ** likeness.jitter_power
                _add_scores(kernels, _TOO_NEAR + 2 * stretch, weight, likeness, usual[stretch], scores[block])


@kernel
def _distances(
    ticks: NDArray[np.float32], begin: int, lags: int, gains: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The mean squared distance from the block at `begin` to the one at each lag, from `lags` down to 1.

    Many features tell in a few ticks what one tells in all, so they take turns.
    """
    stride = 1 if len(gains) < 6 else 2 if len(gains) < 12 else 4 if len(gains) < 20 else 8
    sums, count = np.zeros(lags, np.float32), 0
    for feature in range(len(gains)):
        gain = gains[feature]
        for tick in range(begin + feature % stride, begin + TICKS if gain else 0, stride):
            value, past = ticks[feature, tick], ticks[feature, tick - lags : tick]
            count += 1
            for place in range(lags):
                difference = (value - past[place]) * gain
                sums[place] += difference * difference
    for place in range(lags):
        sums[place] /= np.float32(max(count, 1))
    return sums


@kernel
def _nearest(latest: NDArray[np.float32], block: int, kept: float, faded: NDArray[np.float32]) -> Floats:
    """Fade the `latest` distances in, and give the least for each whole number of blocks back."""
    nearest, faded = np.zeros(len(latest) // TICKS), faded[len(faded) - len(latest) :]
    # The longest lags may only just have come within the stream, and have no past to fade.
    for place in range(TICKS if 0 < block <= HISTORY else 0):
        faded[place] = latest[place]
    for place in range(len(latest)):
        faded[place] += np.float32(1 - kept) * (latest[place] - faded[place])
    for back in range(len(nearest)):
        least = np.float32(_FARTHEST)
        for tick in range(TICKS):
            least = min(least, faded[np.uint64(len(faded) - (back + 1) * TICKS + tick)])
        nearest[back] = max(float(least), 0.0)
    return nearest


@kernel
def _add_scores(
    kernels: Floats,
    youngest: int,
    weight: float,
    likeness: Likeness,
    usual: Floats,
    scores: NDArray[np.float32],
) -> None:
    """A segment holds the block of `kernels[i]` from the age of `youngest + i`. Older ones hold more."""
    mean = 0.0
    for value in kernels:
        mean += value / len(kernels)
    usual[0] = min(usual[0] + 1, likeness.memory)
    usual[1] = min(usual[1] + (np.log(mean) - usual[1]) / usual[0], np.log(mean) + _GREATEST_NOVELTY)
    background = mean + likeness.novelty * np.exp(usual[1])
    count = total = likeness.concentration
    # Blocks too near to compare count as averagely alike. So a novel block speaks for a segment that begins
    # with it, against one that began just before.
    near = (total + youngest * mean / background) / (count + youngest)
    for age in range(youngest):
        scores[age] += weight * np.log((total + age * mean / background) / (count + age) / near)
    for age in range(youngest, len(scores)):
        if age - youngest < len(kernels):
            count, total = count + 1, total + kernels[age - youngest] / background
        scores[age] += weight * np.log(total / count)


@kernel
def _look_up(scores: NDArray[np.float32], first: int, starts: Ints, log_likelihoods: Floats) -> None:
    blocks, particles = log_likelihoods.shape
    for row in range(blocks):
        newborn = particles - blocks + row
        for particle in range(newborn + 1):
            age = min(starts[newborn] - starts[particle], HISTORY)
            log_likelihoods[row, particle] += scores[starts[newborn] - first, age]
