"""Evidence from a sharp change in any one feature: a step in its level, its energy or its slope.

The other sources average over features, and count for little in slow movement. Here each feature's mean over
the last blocks is compared with its mean before them. If the largest contrast is clear, a segment that begins
between the two windows gains by it. A step in slope is the corner of a trend; a smooth bend has none.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.kernels import jitable
from streamseg.motion.measures import LEVEL, SPEED, VARIANCE
from streamseg.motion.tempo import tempered

# For each contrast: its measure, and whether that is differenced into a slope.
KINDS = ((LEVEL, False), (SPEED, False), (LEVEL, True))
# In blocks: the window after a step, and the most of the one before, which is at least as long.
AFTER, BEFORE = 12, 25


class Contrast(NamedTuple):
    """A contrast is a squared difference over the sum of the windows' variances.

    It counts once it nears `least` plus `ratio` times the usual one across features.
    """

    weight: float
    tempo_power: float
    width_power: float
    least: float
    ratio: float
    negligible: float
    """This share of the stream's variance is added, so that a trifle in stillness is no step."""
    spread: float
    """This share of the variance within a block counts as noise."""
    noise: float
    """And so does this much, for a measure that has no unit."""


@jitable
def score_contrasts(
    contrasts: Floats,
    measured: tuple[int, Floats, Floats, Floats],
    scales: Floats,
    is_wrapped: Flags,
    starts: Ints,
    log_likelihoods: Floats,
) -> None:
    """As `Evidence.score`. `measured` is a first block, and from it on the values, spreads and tempo.

    `contrasts` has a row for each of KINDS.
    `is_wrapped` marks the angles that are mirrored as they wrap, in which a steady spin has corners.
    """
    (first, values, spreads, tempo), (blocks, particles) = measured, log_likelihoods.shape
    # The steps whose window after them ends in this batch, and the blocks that their windows cover.
    end = starts[particles - 1] + 1 - first
    earliest = max(end - blocks - AFTER + 1, AFTER + 2)
    low = max(earliest - BEFORE, 2)
    if earliest + AFTER > end:
        return
    sums = np.empty((end - low + 1, len(is_wrapped), 5))
    for kind, (measure, is_slope) in enumerate(KINDS):
        weight, _, _, least, ratio, negligible, spread, noise = contrasts[kind]
        if not weight:
            continue
        _accumulate(values[low - 2 :], spreads[low - 2 :], measure, is_slope, spread, noise, sums)
        for particle in range(particles):
            step = starts[particle] - first
            if not earliest <= step <= end - AFTER:
                continue
            largest, roots, count = 0.0, 0.0, 0
            for at in range(len(is_wrapped)):
                before = _average(sums, at, max(step - BEFORE - low, 0), step - low)
                after = _average(sums, at, step - low, step + AFTER - low)
                variance, quick = before[1] + after[1], before[2] + after[2]
                contrast = (before[0] - after[0]) ** 2
                contrast /= variance + negligible * scales[measure, at, VARIANCE]
                # A window that drifts, or holds a step itself, varies little from block to block.
                contrast *= quick / variance if quick < variance else 1.0
                if contrast < np.inf and not (is_slope and is_wrapped[at]):
                    largest, roots, count = max(largest, contrast), roots + np.sqrt(contrast), count + 1
            clarity = largest / (least + ratio * (roots / max(count, 1)) ** 2)
            log_likelihoods[step + AFTER - 1 - (end - blocks), particle] += (
                tempered(contrasts[kind], tempo[step + AFTER - 1], count) * np.log1p(clarity**4) / 4
            )


@jitable
def _accumulate(
    values: Floats,
    spreads: Floats,
    measure: int,
    is_slope: bool,
    by_spread: float,
    noise: float,
    sums: Floats,
) -> None:
    """Fill in row i of `sums` with those over the i blocks after the first two, as feature x sum.

    The sums are of values, their squares and their squared steps; and of missing values and missing steps.
    """
    for at in range(sums.shape[1]):
        total = squares = steps = no_values = no_steps = 0.0
        previous = values[1, measure, at] - is_slope * values[0, measure, at]
        for block in range(len(sums)):
            for place, each in enumerate((total, squares, steps, no_values, no_steps)):
                sums[block, at, place] = each
            if block + 1 == len(sums):
                break
            value = values[block + 2, measure, at] - is_slope * values[block + 1, measure, at]
            floor = by_spread * spreads[block + 2, at] + noise
            step, previous = (value - previous) ** 2 / 2 + floor, value
            if np.isnan(value + floor):
                no_values += 1
            else:
                total, squares = total + value, squares + (value * value + floor)
            if np.isnan(step):
                no_steps += 1
            else:
                steps += step


@jitable
def _average(sums: Floats, at: int, begin: int, end: int) -> tuple[float, float, float]:
    """A feature's mean, its variance, and that by successive differences; NaN if missing."""
    low, high, share = sums[begin, at], sums[end, at], 1 / (end - begin)
    mean = share * (high[0] - low[0]) if high[3] == low[3] else np.nan
    quick = share * (high[2] - low[2]) if high[4] == low[4] else np.nan
    return mean, max(share * (high[1] - low[1]) - mean**2, 0.0), quick
