"""The likelihood of rhythm: a movement comes round again, so a block resembles earlier ones of its segment.

    p(x) = (sum of K(x, y) over the segment's blocks y + kappa * q(x)) / (n + kappa)

This is the repetition of words, with similarity in place of identity. K falls as a power of the distance
between two stretches of ticks at their best alignment, so it needs no bandwidth. q is its mean over the
history, plus a little for a block that is like nothing before it. Two lengths of stretch are compared.

The sum and n leave out the last few blocks, which are alike only by overlap. A segment that holds no others
is scored as if each of its blocks had the mean K, relative to the oldest such segment.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Series
from streamseg.elementary import exp, log
from streamseg.kernels import jitable, kernel
from streamseg.motion.blocks import TICKS
from streamseg.motion.measures import HISTORY, LEVEL, Measured
from streamseg.motion.tempo import JITTER, TEMPO

# For the short stretch and the long one: how much of the distance so far each new block keeps.
_KEPT = (0.0, 0.65)
# A stretch is like the blocks just before it only because it overlaps or continues them.
_TOO_NEAR = (2, 3)
# In blocks: how much history a stretch needs behind it, and the age from which a segment holds the nearest.
_BEHIND, _YOUNGEST = (0, 2), (2, 4)
# The usual similarity follows a fall of its logarithm by more than this at once: stillness sets no standard.
_GREATEST_NOVELTY = 6.0
_FARTHEST = 1e12


class Similarity(NamedTuple):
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
    # In blocks: how long the usual similarity is remembered.
    memory: float
    # Weights grow with the stream's tempo, and fall with its jitter, where blocks are alike by chance.
    tempo_power: float
    jitter_power: float


class Recurrence:
    """A block's log-likelihood depends only on how old a segment is, so it is kept for every age."""

    def __init__(self, similarity: Similarity) -> None:
        self._similarity = similarity[:]
        self.scores = Series(np.float32, HISTORY + 1)
        # For each stretch: the decaying sum of distances at every lag in ticks, and the usual log similarity.
        self.distances = np.zeros((len(_KEPT), HISTORY * TICKS), np.float32)
        self.usual = np.zeros((len(_KEPT), 2))

    def observe(self, blocks: Measured, tempo: Floats) -> None:
        first = self.scores.end
        _observe(
            *blocks, tempo, first, self._similarity, self.distances, self.usual, self.scores.grow(len(tempo))
        )


@kernel
def _observe(
    ticks: Floats32,
    end: int,
    gains: Floats32,
    tempo: Floats,
    first: int,
    numbers: tuple[float, ...],
    distances: Floats32,
    usual: Floats,
    scores: Floats32,
) -> None:
    similarity = Similarity(*numbers)
    sums, nearest = np.empty(HISTORY * TICKS, np.float32), np.empty(HISTORY)
    weights = similarity.short_weight, similarity.long_weight
    powers = similarity.short_power, similarity.long_power
    for block in range(len(gains)):
        earlier = min(first + block, HISTORY)
        latest = sums[: earlier * TICKS]
        _fill_distances(ticks, end - (len(gains) - block) * TICKS, gains[block, LEVEL], latest)
        least = similarity.least_distance + (similarity.misalignment * latest[-1] if earlier else 0.0)
        for age in range(HISTORY + 1):
            scores[block, age] = 0.0
        for stretch in range(len(_KEPT)):
            _fill_nearest(latest, first + block, _KEPT[stretch], distances[stretch], nearest[:earlier])
            nearest_back, extra = _TOO_NEAR[stretch], _BEHIND[stretch]
            kernels = nearest[nearest_back : max(earlier - extra, 0)]
            for back in range(len(kernels)):
                kernels[back] = exp(-powers[stretch] * log(kernels[back] + least))
            if len(kernels) >= 2:
                weight = weights[stretch] * tempo[block, TEMPO] ** similarity.tempo_power
                weight /= tempo[block, JITTER] ** similarity.jitter_power
                _add_scores(kernels, _YOUNGEST[stretch], weight, similarity, usual[stretch], scores[block])


@jitable
def _fill_distances(ticks: Floats32, begin: int, gains: Floats32, sums: Floats32) -> None:
    """The mean squared distance from the block at `begin` to the one at each lag, from the longest down to 1.

    Many features tell in a few ticks what one tells in all, so they take turns.
    """
    stride = 1 if len(gains) < 6 else 2 if len(gains) < 12 else 4 if len(gains) < 20 else 8
    lags, count = len(sums), 0
    for place in range(lags):
        sums[place] = 0.0
    for feature in range(len(gains)):
        gain = gains[feature]
        # Two ticks at a time, which halves the passes over the sums.
        for tick in range(begin + feature % stride, begin + TICKS if gain else 0, 2 * stride):
            one, past = ticks[feature, tick], ticks[feature, tick - lags : tick]
            other, later = ticks[feature, tick + stride], ticks[feature, tick + stride - lags : tick + stride]
            count += 2
            for place in range(lags):
                first, second = (one - past[place]) * gain, (other - later[place]) * gain
                sums[place] += first * first + second * second
    for place in range(lags):
        sums[place] /= np.float32(max(count, 1))


@jitable
def _fill_nearest(latest: Floats32, block: int, kept: float, faded: Floats32, nearest: Floats) -> None:
    """Fade the `latest` distances in, and give the least for each whole number of blocks back."""
    faded = faded[len(faded) - len(latest) :]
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


@jitable
def _add_scores(
    kernels: Floats,
    youngest: int,
    weight: float,
    similarity: Similarity,
    usual: Floats,
    scores: Floats32,
) -> None:
    """A segment holds the block of `kernels[i]` from the age of `youngest + i`. Older ones hold more.

    `kernels` is overwritten.
    """
    mean = 0.0
    for back in range(len(kernels)):
        mean += kernels[back]
    mean /= len(kernels)
    usual[0] = min(usual[0] + 1, similarity.memory)
    usual[1] = min(usual[1] + (np.log(mean) - usual[1]) / usual[0], np.log(mean) + _GREATEST_NOVELTY)
    background = mean + similarity.novelty * np.exp(usual[1])
    prior = similarity.concentration
    # So a novel block speaks for a segment that begins with it, against one that began just before.
    near = (prior + youngest * mean / background) / (prior + youngest)
    for age in range(youngest):
        scores[age] += weight * log((prior + age * mean / background) / (prior + age) / near)
    for back in range(1, len(kernels)):
        kernels[back] += kernels[back - 1]
    for back in range(len(kernels)):
        kernels[back] = weight * log((prior + kernels[back] / background) / (prior + back + 1))
    for age in range(youngest, len(scores)):
        scores[age] += kernels[min(age - youngest, len(kernels) - 1)]


@jitable
def score_recurrence(scores: Floats32, first: int, starts: Ints, log_likelihoods: Floats) -> None:
    """As `Evidence.score`. `scores` run from block `first`."""
    blocks, particles = log_likelihoods.shape
    for row in range(blocks):
        newborn = particles - blocks + row
        for particle in range(newborn + 1):
            age = min(starts[newborn] - starts[particle], HISTORY)
            log_likelihoods[row, particle] += scores[starts[newborn] - first, age]
