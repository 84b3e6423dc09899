"""Evidence from a trend that reverses: a steady fall that turns, at a corner, into a steady rise, or back.

No other source sees it: energy has no sign, and the way back repeats the postures of the way there. The
levels on either side of a turn are fitted by two lines, and by one cubic, which has as many parameters. A
slow sine or a drift that bends suits the cubic; only a corner is fitted far better by the lines.
"""

from typing import NamedTuple

from streamseg.arrays import Flags, Floats, Ints
from streamseg.kernels import jitable
from streamseg.motion.measures import LEVEL

# In blocks: the trend before a turn, and the least and the most of the one after it.
_BEFORE, _SOONEST, _LATEST = 12, 4, 12
# A block has 16 ticks, but there may be as few as four frames behind them.
_NOISE_IN_LEVEL = 0.25
# As `straightness`, for noise.
_NOISIEST = 0.1


class Corner(NamedTuple):
    weight: float
    """What each block that bears a corner out adds to a segment that begins there."""
    clarity: float
    """What the lines must explain beyond the cubic, in variances of what they leave."""
    straightness: float
    """Beside noise, they may leave this share of the lesser trend's change over `_BEFORE` blocks."""


@jitable
def score_reversals(
    corner: Corner,
    values: Floats,
    spreads: Floats,
    first: int,
    is_wrapped: Flags,
    starts: Ints,
    log_likelihoods: Floats,
) -> None:
    """As `Evidence.score`, for measures that run from block `first`.

    `is_wrapped` marks the angles that are mirrored as they wrap, in which a steady spin has corners.
    """
    weight, clarity, straightness = corner
    blocks, particles = log_likelihoods.shape
    for row in range(blocks if weight else 0):
        newborn = particles - blocks + row
        last, best, found = starts[newborn] - first, clarity, -1
        for turn in range(max(last + 1 - _LATEST, _BEFORE), last + 2 - _SOONEST):
            early = values[turn - _BEFORE, LEVEL]
            middle = values[turn - _BEFORE // 2, LEVEL]
            late = values[turn - 1, LEVEL]
            after, now, spread = values[turn, LEVEL], values[last, LEVEL], spreads[turn]
            # A first pass with no branch is vectorised, and nearly always finds none.
            count = 0
            for at in range(len(is_wrapped)):
                count += _may_turn(early[at], middle[at], late[at], now[at] - after[at], spread[at])
            for at in range(len(is_wrapped) if count else 0):
                if not is_wrapped[at] and _may_turn(
                    early[at], middle[at], late[at], now[at] - after[at], spread[at]
                ):
                    span = slice(turn - _BEFORE, last + 1)
                    clear = _clarity(values[span, LEVEL, at], spreads[span, at], straightness)
                    if clear > best:
                        best, found = clear, first + turn
        for particle in range(newborn + 1 if found >= 0 else 0):
            log_likelihoods[row, particle] += weight * max(1 - abs(starts[particle] - found) / 3, 0.0)


@jitable
def _may_turn(early: float, middle: float, late: float, since: float, spread: float) -> bool:
    """Whether three levels lie about in line, stand out from the spread, and have `since` gone back."""
    change = late - early
    return (
        (abs(2 * middle - early - late) < abs(change) / 2)
        & (change * change > 4 * spread)
        & (change * since < 0)
    )


@jitable
def _clarity(levels: Floats, spreads: Floats, straightness: float) -> float:
    """Of a corner after the first `_BEFORE` levels; 0 unless two straight and opposite trends meet there."""
    middle, slope, left = _line(levels[:_BEFORE])
    later_middle, later_slope, later_left = _line(levels[_BEFORE:])
    count, change = len(levels), _BEFORE * min(abs(slope), abs(later_slope))
    gap = later_middle - later_slope * (count - _BEFORE) / 2 - middle - slope * _BEFORE / 2
    variance = (left + later_left) / (count - 4) + (1e-3 * change) ** 2
    # What a block's spread holds beyond the trend is noise, of which a share is left in its level.
    noise = max(_line(spreads[:_BEFORE])[0] - slope**2 / 12, 0.0) * _NOISE_IN_LEVEL
    is_straight = variance < (straightness * change) ** 2 + min(noise, (_NOISIEST * change) ** 2)
    if not (slope * later_slope < 0 and abs(gap) < abs(slope - later_slope) and is_straight):
        return 0.0
    return (_left_by_cubic(levels) - left - later_left) / variance


@jitable
def _line(levels: Floats) -> tuple[float, float, float]:
    """The mean, the slope, and the sum of the squares that are left."""
    count = len(levels)
    total = moment = squares = 0.0
    for place in range(count):
        level = levels[place] - levels[0]
        total, moment = total + level, moment + level * (place - (count - 1) / 2)
        squares += level**2
    slope = moment * 12 / (count * (count**2 - 1))
    return levels[0] + total / count, slope, max(squares - total**2 / count - slope * moment, 0.0)


@jitable
def _left_by_cubic(levels: Floats) -> float:
    """By the polynomials of degrees 2 and 3 that are orthogonal over evenly spaced points."""
    count = len(levels)
    second = third = second_norm = third_norm = 0.0
    for place in range(count):
        along, level = place - (count - 1) / 2, levels[place] - levels[0]
        square, cube = along**2 - (count**2 - 1) / 12, along**3 - along * (3 * count**2 - 7) / 20
        second, third = second + level * square, third + level * cube
        second_norm, third_norm = second_norm + square**2, third_norm + cube**2
    return _line(levels)[2] - second**2 / second_norm - third**2 / third_norm
