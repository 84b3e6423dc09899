"""Refines a boundary from the filter's block to a frame.

On either side of a cut, each feature is fitted by an autoregression of order 2 about a line: forwards up to
the cut, and backwards down to it. That finds a jump, or a change of level, trend, size or frequency. Smooth
movement fits better wherever it is cut at a turn, which says little. So distance from the filter's choice is
penalised in proportion to how much the fit usually varies, and only a sharp peak moves a boundary far.
"""

from typing import TypeAlias

import numpy as np

from streamseg.arrays import Floats, Floats32
from streamseg.elementary import log
from streamseg.kernels import jitable, kernel
from streamseg.motion.blocks import BLOCK
from streamseg.motion.history import History

# In L: how far a boundary may go, which is under half the shortest segment; and what is fitted on each side.
REACH, CONTEXT = 0.1, 0.25
# In the fit's median change over a block: the penalty at a block's distance, and the gain that a move needs.
_PENALTY, _MARGIN = 1.3, 0.5
_FEWEST = 4
_ORDER, _PARAMETERS = 2, 4
# A side's residual variance is shrunk towards that of both together, as by so many samples.
_PRIOR_SAMPLES = 2.0
# As a share of a feature's variance: no fit counts as better.
_FLOOR = 1e-6
# A triple is a value y, the one before it a, and the one before that b, with y's row t. These are their
# count, their sums, and the sums of their products: n, y, a, b, t, yy, ya, yb, aa, ab, bb, yt, at, bt, tt.
_Sums: TypeAlias = tuple[float, ...]
_SUMS = 15


def best_sample(history: History, seconds: float, length: float, earliest: int, current: int) -> int | None:
    """The row at which a boundary near `seconds` is best put, or None if there are too few samples to tell.

    It is not before the row `earliest`. The record `current` is kept unless another is clearly better.
    """
    edges = [seconds + length * away for away in (-CONTEXT, -REACH, REACH, CONTEXT)]
    begin, low, high, end = history.samples.values["seconds"].searchsorted(edges).tolist()
    # The sample before a cut is within reach too, so that no two boundaries share one beside a hole.
    low, high = max(low + 1, begin + _FEWEST, earliest), min(high, end - _FEWEST + 1)
    if high - low < 2:
        return None
    samples, fits = history.samples.buffer[low:high], np.zeros(high - low)
    _fill_fits(history.values.buffer[begin:end], low - begin, fits)
    lag = max(int(len(fits) * BLOCK / (2 * REACH)), 1)
    changes = np.sort(abs(fits[lag:] - fits[:-lag]))
    usual = changes[len(changes) // 2] + 1e-9
    blocks = (samples["seconds"] - seconds) / (BLOCK * length)
    return low + int(
        (fits / usual - _PENALTY * blocks**2 + _MARGIN * (samples["record"] == current)).argmax()
    )


@kernel
def _fill_fits(values: Floats32, first: int, fits: Floats) -> None:
    """Add twice the log-likelihood, but for a constant, of a cut before each row from `first` on."""
    cuts = len(fits)
    # Over the triples that end before each cut, and then over those that end one and two rows later.
    sums, own = np.empty((_SUMS, cuts + _ORDER)), np.empty(cuts)
    for feature in range(values.shape[1]):
        whole = _sum_triples(values, feature, first, sums)
        n, y, a, b, t, yy, ya, yb, aa, ab, bb, yt, at, bt, tt = whole
        floor = _FLOOR * ((yy + aa + bb) / (3 * n) - ((y + a + b) / (3 * n)) ** 2)
        if not floor > 0:
            continue
        precision = 1 / (_residual(whole, floor) / n + floor)
        # Short loops that write to one array vectorise.
        for cut in range(cuts):
            own[cut] = _residual(_column(sums, cut), floor)
        for cut in range(cuts):
            fits[cut] -= _misfit(sums[0, cut], own[cut] * precision)
        for cut in range(cuts):
            p = _column(sums, cut + _ORDER)
            # Backwards, y and b change places.
            linear = n - p[0], b - p[3], a - p[2], y - p[1], t - p[4]
            products = bb - p[10], ab - p[9], yb - p[7], aa - p[8], ya - p[6], yy - p[5]
            own[cut] = _residual((*linear, *products, bt - p[13], at - p[12], yt - p[11], tt - p[14]), floor)
        for cut in range(cuts):
            fits[cut] -= _misfit(n - sums[0, cut + _ORDER], own[cut] * precision)


@jitable
def _sum_triples(values: Floats32, feature: int, first: int, prefixes: Floats) -> _Sums:
    """Over all triples with no missing value; and in `prefixes` over those before each row from `first`."""
    n = y = a = b = t = yy = ya = yb = aa = ab = bb = yt = at = bt = tt = 0.0
    zero = value = last = np.nan
    for row in range(len(values) + 1):
        if 0 <= row - first < prefixes.shape[1]:
            for place, each in enumerate((n, y, a, b, t, yy, ya, yb, aa, ab, bb, yt, at, bt, tt)):
                prefixes[place, np.uint64(row - first)] = each
        if row == len(values):
            break
        if np.isnan(zero):
            zero = np.float64(values[row, feature])
        value, last, earlier = values[row, feature] - zero, value, last
        if not np.isnan(value + last + earlier):
            n, y, a, b, t = n + 1, y + value, a + last, b + earlier, t + row
            yy, ya, yb = yy + value * value, ya + value * last, yb + value * earlier
            aa, ab, bb = aa + last * last, ab + last * earlier, bb + earlier * earlier
            yt, at, bt, tt = yt + value * row, at + last * row, bt + earlier * row, tt + row * row
    return n, y, a, b, t, yy, ya, yb, aa, ab, bb, yt, at, bt, tt


@jitable
def _column(sums: Floats, at: int) -> _Sums:
    s = sums[:, at]
    return s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8], s[9], s[10], s[11], s[12], s[13], s[14]


@jitable
def _residual(sums: _Sums, floor: float) -> float:
    """The sum of squares that y keeps once the line is taken out, then a, then b."""
    n, y, a, b, t, yy, ya, yb, aa, ab, bb, yt, at, bt, tt = sums
    each = 1 / max(n, 1.0)
    line = each, 1 / (tt - t * t * each + _FLOOR)
    of_y, of_a, of_b = (y, yt - y * t * each), (a, at - a * t * each), (b, bt - b * t * each)
    per_a, a_with_y = 1 / (_off_line(aa, of_a, of_a, line) + floor), _off_line(ya, of_y, of_a, line)
    a_with_b = _off_line(ab, of_a, of_b, line)
    b_with_b = _off_line(bb, of_b, of_b, line) - a_with_b**2 * per_a + floor
    b_with_y = _off_line(yb, of_y, of_b, line) - a_with_y * a_with_b * per_a
    return max(_off_line(yy, of_y, of_y, line) - a_with_y**2 * per_a - b_with_y**2 / b_with_b, 0.0)


@jitable
def _misfit(count: float, residual: float) -> float:
    """Of one side, whose `residual` is in units of the usual variance."""
    return count * log((residual + _PRIOR_SAMPLES) / (max(count - _PARAMETERS, 0.0) + _PRIOR_SAMPLES))


@jitable
def _off_line(
    products: float, one: tuple[float, float], other: tuple[float, float], line: tuple[float, float]
) -> float:
    """What a sum of products keeps once each factor's projections on a constant and on time are taken out."""
    return products - one[0] * other[0] * line[0] - one[1] * other[1] * line[1]
