"""The likelihood of rhythm: a movement comes round again, so a block resembles earlier ones of its segment.

    p(x) = (sum of K(x, y) over the segment's blocks y + kappa * q(x)) / (n + kappa)

This is the repetition of words, with similarity in place of identity. K falls as a power of the distance
between two stretches of ticks at their best alignment, so it needs no bandwidth. q is its mean over the
history, plus a little for a block that is like nothing before it. In the sum and in n, older blocks count for
less. Two lengths of stretch are compared.

The sum and n leave out the last few blocks, which are alike only by being near. A segment that holds no
others is scored as if each of its blocks had the mean K, relative to the oldest such segment.

Stretches of noise are alike by chance. So in a quick stream all this counts only as far as the stream is
periodic: as far as its mean distance falls again, at some lag, after it has risen.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Series
from streamseg.elementary import exp, log
from streamseg.kernels import jitable, kernel
from streamseg.motion.blocks import TICKS
from streamseg.motion.measures import HISTORY, LEVEL, Measured
from streamseg.motion.tempo import WIDEST, tempered

# For the short stretch and the long one: how much of the distance so far each new block keeps.
_KEPT = (0.0, 0.65)
# A stretch is like the blocks just before it only because it overlaps or continues them.
_TOO_NEAR = (5, 6)
# In blocks: how much history a stretch needs behind it, and the age from which a segment holds the nearest.
_BEHIND, _YOUNGEST = (0, 2), (5, 7)
# In blocks: how long the usual similarity is remembered.
_USUAL_MEMORY = 10
# It follows a fall of its logarithm by more than this at once: stillness sets no standard.
_GREATEST_NOVELTY = 6.0
_FARTHEST = 1e12
# In blocks: the longest period that is looked for, and how long the distances at each lag are remembered.
LONGEST_PERIOD, _PERIOD_MEMORY = 12, 40


class Similarity(NamedTuple):
    """For one length of stretch. K is (distance + `least_distance`) ** -`power`."""

    weight: float
    tempo_power: float
    width_power: float
    power: float
    least_distance: float
    concentration: float
    novelty: float
    memory: float
    """In blocks: the age at which one counts for 1 / e."""


class Persistence(NamedTuple):
    """What each block adds to a segment that holds the whole history: such a stream may never change.

    In the first blocks every movement is the largest so far. A start there costs `opening_cost`, which fades
    over `opening` blocks.
    """

    weight: float
    tempo_power: float
    width_power: float
    opening_cost: float
    opening: float


class Recurrence:
    """A block's log-likelihood depends only on how old a segment is, so it is kept for every age."""

    def __init__(
        self, short: Similarity, long: Similarity, persistence: Persistence, least_periodicity: float
    ) -> None:
        self._model = np.array([short, long]), np.array(persistence), least_periodicity
        self.scores = Series(np.float32, HISTORY + 1, spare=16)
        # For each stretch: the decaying sum of distances at every lag in ticks, and the usual log similarity.
        self.distances = np.zeros((len(_KEPT), HISTORY * TICKS), np.float32)
        self.usual = np.zeros((len(_KEPT), 2))
        # From a lag of one tick up: the fading mean of the distance, as a share of that over these lags.
        self.variogram = np.zeros(LONGEST_PERIOD * TICKS)

    def observe(self, blocks: Measured, tempo: Floats) -> None:
        first, past = self.scores.end, (self.distances, self.usual, self.variogram)
        _observe(*blocks, tempo, first, *self._model, *past, self.scores.grow(len(tempo)))


@kernel
def _observe(
    ticks: Floats32,
    end: int,
    gains: Floats32,
    tempo: Floats,
    first: int,
    similarities: Floats,
    persistence: Floats,
    least_periodicity: float,
    distances: Floats32,
    usual: Floats,
    variogram: Floats,
    scores: Floats32,
) -> None:
    sums, nearest = np.empty(HISTORY * TICKS, np.float32), np.empty(HISTORY)
    _, _, _, opening_cost, opening = persistence
    for block in range(len(gains)):
        earlier, features = min(first + block, HISTORY), int(np.count_nonzero(gains[block, LEVEL]))
        latest = sums[: earlier * TICKS]
        _fill_distances(ticks, end - (len(gains) - block) * TICKS, gains[block, LEVEL], latest)
        # Chance dips are shallower in the mean of many features.
        periodicity = _periodicity(latest, variogram) * np.sqrt(min(features, WIDEST))
        trust = 1 - tempo[block] / (1 + (periodicity / least_periodicity) ** 8)
        bonus = tempered(persistence, tempo[block], features) if features else 0.0
        for age in range(HISTORY + 1):
            scores[block, age] = bonus if age >= earlier else 0.0
        scores[block, 0] -= opening_cost * exp(-(first + block) / opening)
        for stretch in range(len(_KEPT)):
            _fill_nearest(latest, first + block, _KEPT[stretch], distances[stretch], nearest[:earlier])
            held, similarity = (
                nearest[_TOO_NEAR[stretch] : max(earlier - _BEHIND[stretch], 0)],
                similarities[stretch],
            )
            if len(held) >= 2:
                weight = trust * tempered(similarity, tempo[block], features)
                _add_scores(held, _YOUNGEST[stretch], weight, similarity, usual[stretch], scores[block])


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
def _periodicity(latest: Floats32, variogram: Floats) -> float:
    """Fade the `latest` distances in, and return the variogram's deepest dip: up to 2, for a sine."""
    lags, summed = len(variogram), 0.0
    for lag in range(lags if len(latest) >= lags else 0):
        summed += latest[np.uint64(len(latest) - 1 - lag)]
    for lag in range(lags if summed > 0 else 0):
        share = latest[np.uint64(len(latest) - 1 - lag)] * (lags / summed)
        variogram[lag] += (share - variogram[lag]) * (1 / _PERIOD_MEMORY)
    highest = dip = total = 0.0
    for lag in range(lags):
        highest, total = max(highest, variogram[lag]), total + variogram[lag]
        dip = max(dip, highest - variogram[lag])
    # Its mean grows from 0 to 1. By this root, chance dips are no deeper while it holds few blocks.
    return float(dip / np.sqrt(total / lags)) if total > 0 else 0.0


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
    kernels: Floats, youngest: int, weight: float, similarity: Floats, usual: Floats, scores: Floats32
) -> None:
    """A segment holds the block of `kernels[i]` from the age of `youngest + i`. Older ones hold more.

    `kernels` comes with distances, and is overwritten.
    """
    _, _, _, power, least_distance, prior, novelty, memory = similarity
    for back in range(len(kernels)):
        kernels[back] = exp(-power * log(kernels[back] + least_distance))
    mean = 0.0
    for back in range(len(kernels)):
        mean += kernels[back]
    mean /= len(kernels)
    usual[0] = min(usual[0] + 1, _USUAL_MEMORY)
    usual[1] = min(usual[1] + (np.log(mean) - usual[1]) / usual[0], np.log(mean) + _GREATEST_NOVELTY)
    background = mean + novelty * np.exp(usual[1])
    # So a novel block speaks for a segment that begins with it, against one that began just before.
    near = (prior + youngest * mean / background) / (prior + youngest)
    for age in range(youngest):
        scores[age] += weight * log((prior + age * mean / background) / (prior + age) / near)
    kept, share, total, count = np.exp(-1 / memory), 1.0, prior * background, prior
    for back in range(len(kernels)):
        total, count, share = total + share * kernels[back], count + share, share * kept
        kernels[back] = total / (count * background)
    for back in range(len(kernels)):
        kernels[back] = weight * log(kernels[back])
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
