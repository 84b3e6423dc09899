"""What each block shows of each feature: its level, and the energy of its speed and of its shake.

Nothing is known of units, so each measure comes with its running mean and variance, its scale.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Series, inserted
from streamseg.kernels import jitable, kernel
from streamseg.motion.blocks import TICKS

# In blocks: how far back ticks are kept, and how long scales are remembered.
HISTORY = 100
_SCALE_MEMORY = 150
_SPARE_BLOCKS = 24
# Speed is the change over this many ticks.
SPEED_LAG = 3
# A feature that is new, or was long away, has no past to compare with for this many blocks.
_SETTLING = 40
# One that comes within this many blocks of the start is not new.
_PUNCTUAL = 4
# What a feature of pure noise weighs beside one of pure movement.
_IDLE_SHARE = 0.01

LEVEL, SPEED, SHAKE = range(3)
_COUNT, MEAN, VARIANCE = range(3)


class Floors(NamedTuple):
    """Differences of energy that do not count, so that a very clean signal is not split by trifles."""

    stillness: float
    """Energy below this share of the usual is stillness, however much stiller it gets."""
    rounding: float
    """Energy below this share of a resolution squared may be a last digit's flicker."""
    smoothness: float
    """Shake below this share of the speed may be no more than a dropped frame."""
    steadiness: float
    """The logarithm of an energy is never taken to vary less than this."""


class Measured(NamedTuple):
    """New blocks. Their ticks end at column `end` of `ticks`, which is feature x tick and never missing.

    `gains` is block x (LEVEL, SPEED) x feature: what scales and weighs a change; 0 for a missing feature.
    """

    ticks: Floats32
    end: int
    gains: Floats32


class Measures:
    def __init__(self, width: int, floors: Floors) -> None:
        self._floors = floors[:]
        # Block x measure x feature, NaN where missing; and the variance of the level within each block.
        self.values = Series(np.float64, 3, width, spare=16)
        self.spreads = Series(np.float64, width, spare=16)
        # Measure x feature x (count, mean, variance): of `values`, and of the energies before the logarithm.
        self.scales = np.zeros((3, width, 3))
        self.energies = np.zeros((3, width, 3))
        # Levels count from each feature's first value, so that a large offset costs no precision.
        self.zeros = np.full(width, np.nan)
        # How many ticks in a row each feature has been present, or if negative, missing.
        self.runs = np.zeros(width, np.int64)
        self.absences = np.zeros(width, np.int64)
        self.ticks = np.zeros((width, (HISTORY + _SPARE_BLOCKS) * TICKS), np.float32)
        self.end = 0

    @property
    def history(self) -> Floats32:
        """The ticks that later blocks are compared with, as feature x tick."""
        return self.ticks[:, max(self.end - HISTORY * TICKS, 0) : self.end]

    @history.setter
    def history(self, ticks: Floats32) -> None:
        self.end = ticks.shape[1]
        self.ticks[:, : self.end] = ticks

    def inherit(self, zeros: Floats, scales: Floats, energies: Floats, blocks: float = _SCALE_MEMORY) -> None:
        """With known scales, the first movements do not all look large. They count as so many `blocks`."""
        self.zeros[:], self.scales[:], self.energies[:] = zeros, scales, energies
        for each in (self.scales, self.energies):
            each[..., _COUNT].clip(max=blocks, out=each[..., _COUNT])

    def widen(self, places: Ints) -> None:
        """Insert features that have been missing so far."""
        self.values.widen(places, np.nan)
        self.spreads.widen(places, 0.0)
        self.scales, self.energies = (inserted(each, places, 0.0, 1) for each in (self.scales, self.energies))
        self.zeros, self.ticks = inserted(self.zeros, places, np.nan), inserted(self.ticks, places, 0.0, 0)
        blocks = self.values.end
        self.runs = inserted(self.runs, places, -blocks * TICKS)
        self.absences = inserted(self.absences, places, 2 * _SETTLING if blocks > _PUNCTUAL else blocks)

    def observe(self, ticks: Floats, resolutions: Floats) -> Measured:
        """Measure whole blocks, given as tick x feature."""
        if self.end + len(ticks) > self.ticks.shape[1]:
            self.history = self.history  # Moves it to the front.
        blocks = len(ticks) // TICKS
        gains = np.zeros((blocks, 2, len(self.zeros)), np.float32)
        _measure(
            ticks,
            resolutions,
            self._floors,
            (self.zeros, self.runs, self.absences, self.ticks, self.end),
            self.scales,
            self.energies,
            self.values.grow(blocks),
            self.spreads.grow(blocks),
            gains,
        )
        self.end += len(ticks)
        return Measured(self.ticks, self.end, gains)

    def forget(self, before: int) -> None:
        self.values.forget(before)
        self.spreads.forget(before)


@kernel
def _measure(
    ticks: Floats,
    resolutions: Floats,
    numbers: tuple[float, ...],
    past: tuple[Floats, Ints, Ints, Floats32, int],
    scales: Floats,
    energies: Floats,
    values: Floats,
    spreads: Floats,
    gains: Floats32,
) -> None:
    zeros, runs, absences, history, end = past
    floors = Floors(*numbers)
    for block in range(len(values)):
        own, first = ticks[block * TICKS :], end + block * TICKS
        for feature in range(len(zeros)):
            offset, square, speed, shake = _record(own, feature, zeros, runs, history[feature], first)
            level, rounding = history[feature, first] + offset, resolutions[feature] ** 2
            spread = max(square - offset**2, 0.0) + rounding / 2
            values[block, LEVEL, feature], spreads[block, feature] = level, spread
            values[block, SPEED, feature] = values[block, SHAKE, feature] = np.nan
            if np.isnan(level):
                # A model gives a feature scales, but no past.
                is_new = not scales[LEVEL, feature, _COUNT] or -runs[feature] >= first + TICKS
                is_late = is_new and first >= _PUNCTUAL * TICKS
                absences[feature] = 2 * _SETTLING if is_late else min(absences[feature] + 1, 2 * _SETTLING)
                continue
            absences[feature] = max(absences[feature] - 1, 0)
            _update_scale(scales, LEVEL, feature, level, spread)
            if np.isnan(speed):
                continue

            for measure in (SPEED, SHAKE):
                energy = (speed if measure == SPEED else shake) + floors.rounding * rounding
                if measure == SHAKE:
                    energy += floors.smoothness * speed
                _update_scale(energies, measure, feature, energy, 0.0)
                usual = energies[measure, feature, MEAN]
                if usual > 0:
                    values[block, measure, feature] = np.log(energy + floors.stillness * usual)
                    _update_scale(
                        scales, measure, feature, values[block, measure, feature], floors.steadiness
                    )
            if absences[feature] <= _SETTLING:
                gains[block, LEVEL, feature] = _gain(scales[LEVEL, feature, VARIANCE])
                gains[block, SPEED, feature] = _gain(energies[SPEED, feature, MEAN])
        _favour_movement(gains, block)


@jitable
def _favour_movement(gains: Floats32, block: int) -> None:
    """Weigh features by how much of their variance is not noise, so that idle ones drown no moving one."""
    shares, total, count = np.zeros(gains.shape[2]), 0.0, 0
    for feature in range(len(shares)):
        if gains[block, SPEED, feature]:
            noise = (gains[block, LEVEL, feature] / gains[block, SPEED, feature]) ** 2 / 2
            shares[feature] = max(1 - noise, 0.0) ** 2 + _IDLE_SHARE
            total, count = total + shares[feature], count + 1
    for feature in range(len(shares) if count else 0):
        for measure in (LEVEL, SPEED):
            gains[block, measure, feature] *= np.sqrt(shares[feature] * count / total)


@jitable
def _record(
    ticks: Floats, feature: int, zeros: Floats, runs: Ints, past: Floats32, first: int
) -> tuple[float, float, float, float]:
    """Add one feature's block to its `past`, from tick `first` on, and return four means.

    They are of its level beside the first tick's, and of the squares of that, its speed and its shake.
    Each is missing unless half the block was there.
    """
    run, zero, present, moving = runs[feature], zeros[feature], 0, 0
    offset = square = speed = shake = 0.0
    for row in range(TICKS):
        value, tick = ticks[row, feature], first + row
        if np.isnan(value):
            past[tick], run = past[max(tick - 1, 0)], min(run, 0) - 1
            continue
        if np.isnan(zero):
            zero = value
        past[tick] = value - zero
        # A short hole is filled in, so that the stretch around it can still be recognised.
        for back in range(1, 1 - run if run < 0 and -run <= min(TICKS, tick - 1) else 0):
            past[tick - back] = past[tick] + (past[tick + run - 1] - past[tick]) * back / (1 - run)
        level, run, present = np.float64(past[tick]), max(run, 0) + 1, present + 1
        offset, square = offset + (level - past[first]), square + (level - past[first]) ** 2
        if run > SPEED_LAG:
            speed, moving = speed + (level - past[tick - SPEED_LAG]) ** 2, moving + 1
            shake += (level - 2 * np.float64(past[tick - 1]) + past[tick - 2]) ** 2
    runs[feature], zeros[feature] = run, zero
    levels, changes = present if 2 * present >= TICKS else np.nan, moving if 2 * moving >= TICKS else np.nan
    return offset / levels, square / levels, speed / changes, shake / changes


@jitable
def _update_scale(scales: Floats, measure: int, feature: int, value: float, spread: float) -> None:
    count = min(scales[measure, feature, _COUNT] + 1, _SCALE_MEMORY)
    deviation, variance = value - scales[measure, feature, MEAN], scales[measure, feature, VARIANCE]
    scales[measure, feature, _COUNT] = count
    scales[measure, feature, MEAN] += deviation / count
    scales[measure, feature, VARIANCE] = (1 - 1 / count) * (variance + deviation**2 / count) + spread / count


@jitable
def _gain(variance: float) -> float:
    return float(variance**-0.5) if variance > 1e-60 else 0.0
