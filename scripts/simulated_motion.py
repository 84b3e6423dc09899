"""Families of simulated movement with known boundaries. They are all that motion's weights are fitted to.

Sizes, speeds and the differences within and between segments are drawn from wide ranges, so that the weights
suit no one sensor.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from streamseg.arrays import Floats


class Stream(NamedTuple):
    """`length` is L in frames. Segments with the same number in `kinds` are the same movement."""

    values: Floats
    boundaries: list[int]
    length: int
    kinds: tuple[int, ...] = ()


def drills(random: Generator) -> Stream:
    """A segment is one movement, made again and again with rests between."""
    length = int(_between(random, 400, 1500))
    return _repetitions(random, length, length / _between(random, 4, 12), 5, length)


def holds(random: Generator) -> Stream:
    """The same, where each movement and each rest is a segment."""
    length = int(_between(random, 60, 400))
    return _repetitions(random, 2 * length, 2 * length, 2, length)


def activities(random: Generator) -> Stream:
    """Whole-body cycles and bursts that differ in posture, size and pace, and come back."""
    length, width = int(_between(random, 40, 900)), int(_between(random, 3, 12))
    wavering, apart = _between(random, 0.1, 0.55), _between(random, 0.3, 1.2)
    seeds, kinds = random.integers(2**32, size=5), np.cumsum(random.integers(1, 5, 7)) % 5
    parts = []
    for frames, kind in zip(_lengths(random, length, len(kinds)), kinds, strict=True):
        own = np.random.default_rng(seeds[kind])
        period = max(length / _between(own, 1, 12), 6)
        sizes = _sizes(own, width, 0.7) * own.normal(size=(3, width)) * [[1], [0.4], [0.15]]
        angle = np.cumsum(np.exp(0.4 * wavering * _wander(random, frames, 1, period / 2)), axis=0)
        angle *= 2 * np.pi / period
        cycle = sum(
            size * np.sin(order * angle + own.uniform(0, 7, width)) for order, size in enumerate(sizes, 1)
        )
        if own.random() < 0.4:
            cycle = (cycle + 1.5 * sizes[0]) * np.sin(angle / 2) ** 2
        cycle *= np.exp(0.6 * wavering * _wander(random, frames, width, period / 2))
        sway = (0.1 + abs(sizes[0]) / 2) * _wander(random, frames, width, period / 3)
        sway += _wander(random, frames, width, length / 4) / 2
        parts.append(apart * own.normal(size=width) + cycle + wavering * sway)
    values, boundaries = _joined(parts)
    blend = length * _between(random, 0.01, 0.05)
    near = np.exp(-0.5 * ((np.arange(len(values))[:, None] - boundaries) / blend) ** 2).max(axis=1)[:, None]
    values += near * (gaussian_filter1d(values, blend, axis=0) - values)
    # A body has more sensors than independent movements.
    sensors = int(width * _between(random, 1, 6))
    mixing = np.eye(width)[:, np.arange(sensors) % width]
    values = values @ (mixing + _between(random, 0.03, 0.5) * random.normal(size=mixing.shape))
    values += _between(random, 0.002, 0.05) * random.normal(size=values.shape)
    return Stream(values, boundaries, length, tuple(kinds.tolist()))


def shapes(random: Generator) -> Stream:
    """Cycles of one period, level and size, which differ only in shape."""
    length, width = int(_between(random, 300, 1200)), 1 if random.random() < 0.75 else 3
    period = max(int(length / _between(random, 5, 35)), 12)
    detail, apart = period / _between(random, 8, 30), _between(random, 0.35, 1.5)
    wavering, warp = apart * _between(random, 0.35, 1.1), period * _between(random, 0.01, 0.06)
    shared, steps, parts = _wander(random, period, width, detail), np.arange(period), []
    for frames in _lengths(random, 1.3 * length, 4):
        shape = shared + apart * _wander(random, period, width, detail * _between(random, 0.7, 1.4))
        cycles = []
        for _ in range(max(3, frames // period)):
            times = steps + warp * _wander(random, period, 1, period / 5)[:, 0]
            cycle = shape + wavering * _wander(random, period, width, detail)
            cycle = np.column_stack([np.interp(times, steps, column) for column in cycle.T])
            cycles.append((cycle - cycle.mean(axis=0)) / cycle.std(axis=0))
        parts.append(np.concatenate(cycles))
    values, boundaries = _joined(parts)
    return Stream(values + 0.02 * random.normal(size=values.shape), boundaries, length)


def phases(random: Generator) -> Stream:
    """Movement with no cycle, which changes in level, size and smoothness."""
    length, width = int(_between(random, 80, 600)), int(_between(random, 2, 12))
    detail, apart, parts = length / _between(random, 6, 150), _between(random, 0.5, 1.5), []
    for frames in _lengths(random, length, 7):
        moving = _wander(random, frames, width, detail * _between(random, 0.6, 1.6))
        moving += 0.2 * _wander(random, frames, width, detail / 5)
        parts.append(apart * random.normal(size=width) + _sizes(random, width, 0.4) * moving)
    values, boundaries = _joined(parts)
    return Stream(
        gaussian_filter1d(values, length * _between(random, 0.001, 0.015), axis=0), boundaries, length
    )


def errands(random: Generator) -> Stream:
    """Slow, irregular movement from rest to rest, whose phases differ only a little and in a few channels."""
    length, width = int(_between(random, 50, 400)), int(_between(random, 3, 12))
    lengths, detail = _lengths(random, 1.4 * length, 6), length / _between(random, 8, 25)
    levels, sizes = np.zeros((len(lengths), width)), np.exp(0.25 * random.normal(size=(len(lengths), width)))
    levels += (
        _between(random, 1, 2.5) * random.normal(size=levels.shape) * (random.random(levels.shape) < 0.3)
    )
    sizes[[0, -1]] *= _between(random, 0.03, 0.3)
    level, size = (
        gaussian_filter1d(each.repeat(lengths, axis=0), detail, axis=0) for each in (levels, sizes)
    )
    moving = _wander(random, len(level), width, detail) + 0.25 * _wander(
        random, len(level), width, detail / 5
    )
    return Stream(level + size * moving, np.cumsum(lengths[:-1]).tolist(), length)


def steps(random: Generator) -> Stream:
    """Plain noise whose level or size steps, in one channel or in some."""
    length, width = int(_between(random, 50, 600)), int(_between(random, 1, 12))
    level, size, parts = np.zeros(width), np.ones(width), []
    for frames in _lengths(random, 1.3 * length, 3):
        parts.append(level + size * random.normal(size=(frames, width)))
        changing = (random.random(width) < 0.5) | (np.arange(width) == 0)
        if random.random() < 0.7:
            level = level + changing * size * _between(random, 2, 10) * random.choice([-1, 1], width)
        else:
            size = size * _between(random, 2.5, 6) ** (changing * random.choice([-1, 1]))
    return Stream(*_joined(parts), length)


def steady(random: Generator) -> Stream:
    """No change: noise, wandering, flicker, or a clean cycle on a sensor that drifts and loses frames."""
    length, width = int(_between(random, 50, 900)), int(_between(random, 1, 16))
    frames, sort = 5 * length, random.integers(5)
    values = random.normal(size=(frames, width))
    if sort == 1:
        values = _wander(random, frames, width, length / _between(random, 30, 200))
    elif sort == 2:
        values = np.round(values * _between(random, 0.15, 0.6))
    elif sort > 2:
        angle = 2 * np.pi * np.arange(frames)[:, None] / max(length / _between(random, 4, 20), 6)
        values = values * _between(random, 0.003, 0.3) + np.sin(angle + random.uniform(0, 7, width))
        values += np.linspace(0, random.uniform(0, 0.8), frames)[:, None] * random.normal(size=width)
        values[2 * length : 3 * length][random.random(length) < random.uniform(0, 0.3)] = np.nan
    return Stream(values, [], length)


def ramps(random: Generator) -> Stream:
    """Steady trends that reverse, in one channel or in some, with corners that may be a little round."""
    length, width = int(_between(random, 100, 1200)), int(_between(random, 1, 6))
    lengths = _lengths(random, 1.2 * length, 4)
    slopes = np.exp(0.3 * random.normal(size=(len(lengths), width))) * random.choice([-1, 1], width)
    slopes *= (-1.0) ** np.arange(len(lengths))[:, None] * (
        (random.random(width) < 0.5) | (np.arange(width) == 0)
    )
    trends = gaussian_filter1d(slopes.repeat(lengths, axis=0), length * _between(random, 0.001, 0.02), axis=0)
    values = trends.cumsum(axis=0) / length
    values += _between(random, 0.001, 0.1) * random.normal(size=values.shape)
    return Stream(values, np.cumsum(lengths[:-1]).tolist(), length)


def bends(random: Generator) -> Stream:
    """Trends with no corner: a slow sine, a drift that wanders smoothly, or a random walk."""
    length, width = int(_between(random, 100, 1200)), int(_between(random, 1, 6))
    frames, sort = 6 * length, random.integers(3)
    if sort == 0:
        angle = 2 * np.pi * np.arange(frames)[:, None] / length / _between(random, 0.7, 6)
        values = np.sin(angle + random.uniform(0, 7, width))
    elif sort == 1:
        values = _wander(random, frames, width, length * _between(random, 0.1, 1))
    else:
        values = random.normal(size=(frames, width)).cumsum(axis=0) / math.sqrt(length)
    return Stream(values + _between(random, 0.001, 0.1) * random.normal(size=values.shape), [], length)


FAMILIES: tuple[Callable[[Generator], Stream], ...] = (
    drills,
    holds,
    activities,
    shapes,
    phases,
    errands,
    steps,
    steady,
    ramps,
    bends,
)


def _repetitions(random: Generator, drill: float, cycle: float, count: int, length: int) -> Stream:
    width, wavering = int(random.integers(5, 23)), _between(random, 0.1, 0.45)
    target, rest, pose = random.normal(size=width), np.zeros(width), np.zeros(width)
    parts: list[Floats] = []
    for frames in _lengths(random, drill, count):
        target = 0.4 * target + random.normal(size=width) * np.exp(0.8 * random.normal(size=width))
        rest, pieces = 0.6 * rest + 0.1 * random.normal(size=width), []
        for _ in range(max(2, round(frames / cycle))):
            slips = wavering * random.normal(size=(4, width))
            target, rest = target + 0.4 * slips[0], rest + 0.4 * slips[1]
            moving = int(cycle * random.uniform(0.3, 0.6))
            along = np.linspace(0, 1, moving)[:, None]
            ramp = random.uniform(0.15, 0.4) * np.exp(0.2 * random.normal(size=width))
            reach = np.sin(np.pi / 2 * np.minimum(np.minimum(along, 1 - along) / ramp, 1)) ** 2
            aim = target * random.normal(1, wavering / 2) + slips[2]
            aim = aim + wavering / 2 * _wander(random, moving, width, moving / 6)
            start, pose = pose, rest + 0.6 * slips[3]
            pieces.append(start + along * (pose - start) + reach * aim)
            pieces.append(np.tile(pose, (int((cycle - moving) * random.uniform(0.8, 1.2)), 1)))
        parts += pieces if cycle > length else [np.concatenate(pieces)]
    values, boundaries = _joined(parts)
    values += _between(random, 0.01, 0.08) * _wander(random, len(values), width, cycle / 3)
    values += 0.003 * random.normal(size=values.shape)
    gains = _between(random, 8, 60) * np.exp(0.5 * random.normal(size=width))
    return Stream(np.round(values * gains), boundaries, length)


def _between(random: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** random.random())


def _lengths(random: Generator, length: float, count: int) -> list[int]:
    return [int(length * _between(random, 0.5, 1.8)) for _ in range(count)]


def _sizes(random: Generator, width: int, spread: float) -> Floats:
    """How much each channel moves. Now and then all are nearly still."""
    sizes: Floats = np.exp(spread * random.normal(size=width) + 0.4 * random.normal())
    return sizes * (0.04 if random.random() < 0.15 else 1.0)


def _wander(random: Generator, frames: int, width: int, detail: float) -> Floats:
    """Noise of variance about 1 that is smooth over `detail` frames."""
    detail, margin = max(detail, 0.3), int(4 * detail) + 2
    noise: Floats = gaussian_filter1d(random.normal(size=(frames + 2 * margin, width)), detail, axis=0)
    return noise[margin:-margin] * math.sqrt(2 * math.sqrt(math.pi) * detail)


def _joined(parts: list[Floats]) -> tuple[Floats, list[int]]:
    return np.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]]).tolist()
