"""Where a frame's time comes from: a clock in a column, a counter and a rate, or a rate alone."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import count
from reprlib import repr as short_repr
from statistics import median
from typing import Any, NamedTuple

from streamseg.column_roles import per_second
from streamseg.errors import RecordError
from streamseg.units import PER_SECOND, SLOW_STEP, UNIT_NAMES, UNIX_SECONDS, evident_unit, step_of, unix_unit
from streamseg_connectors.intake.tables.cells import CLOCK_TIME, is_missing, is_number, number
from streamseg_connectors.intake.tables.clocks import LOCAL_DATE, RiseCheck, Scaled, Unwrapped, Written

XSENS_CLOCK = re.compile(r"sample.?time.?fine", re.IGNORECASE)

_UNITS = {PER_SECOND[unit]: name for unit, name in UNIT_NAMES.items()}


class Timing(NamedTuple):
    """`seconds` takes the cell in `column`. It gives NaN for no time, or raises as `float` does."""

    description: str
    column: int | None = None
    seconds: Callable[[Any], float] | None = None
    rise_check: RiseCheck | None = None  # where the column's name does not say that it is a clock
    open_column: str | None = None  # its name, where the engine is left to find the unit

    @property
    def origin(self) -> float:
        """The seconds that are taken off the clock's times, once it has given one."""
        return float((getattr(self.seconds, "origin", None) or 0) / getattr(self.seconds, "per_second", 1))


NO_TIMES = Timing("no times")


def by_rate(rate: float | None) -> Timing:
    if not rate:
        return NO_TIMES
    frames = count()
    return Timing(f"time from the stated {rate:.5g} Hz", None, lambda _: next(frames) / rate)


def by_counter(name: str, column: int, rate: float) -> Timing:
    """Dropped frames stay gaps."""
    return Timing(f"time from {name!r} at the stated {rate:.5g} Hz", column, Unwrapped(rate))


def by_clock(
    name: str, column: int, sample: Sequence[str], unit: float | None = None, rate: float | None = None
) -> Timing | None:
    """Read a column as times, if its first cells are times."""
    filled = [cell for cell in sample if not is_missing(cell)]
    written = [cell for cell in filled if CLOCK_TIME.fullmatch(cell)]
    if 2 * len(written) > len(filled):
        return _by_written_time(name, column, written[0])
    stamps = numbers_in(filled)
    if 2 * len(stamps) <= len(filled) or (len(stamps) > 100 and len(set(stamps)) == 1):
        return None
    step = step_of(stamps)
    if XSENS_CLOCK.fullmatch(name) and not unit:
        # Xsens DOT counts microseconds at up to 120 Hz, and its other sensors tick at 10 kHz.
        ticks = 1e4 if 0 < step <= 2500 else 1e6
        return Timing(f"time from {name!r} in ticks of {1e6 / ticks:g} µs", column, Unwrapped(ticks))
    stated = unit or per_second(name)
    scale = stated or PER_SECOND.get(evident_unit(median(stamps), step, rate) or "")
    if not scale and step >= SLOW_STEP:
        # The unit depends on the settings.
        return Timing(f"time from {name!r}", column, Scaled(), open_column=name)
    scale = scale or 1.0
    description = f"time from {name!r} in {_UNITS[scale]}{'' if stated else ' (inferred)'}"
    if stamps[0] / scale < UNIX_SECONDS[0]:
        return Timing(description, column, Scaled(scale))
    return Timing(f"{description}, counted from the first", column, Scaled(scale, stamps[0]))


def numbers_in(cells: Sequence[str]) -> list[float]:
    return [value for value in map(number, filter(is_number, cells)) if math.isfinite(value)]


def epoch_unit(stamp: float) -> float | None:
    """How many make a second of the unit in which a stamp is a Unix time."""
    return PER_SECOND.get(unix_unit(stamp) or "")


def _by_written_time(name: str, column: int, first: str) -> Timing | None:
    # The order of day and month is unknown outside ISO dates, and the time of day is enough.
    of_day = bool(LOCAL_DATE.match(first)) or (first.count(":") == 2 and not re.match("0+:", first))
    seconds = Written(of_day=of_day)
    try:
        seconds(first)
    except RecordError:
        return None
    return Timing(f"time from {name!r}", column, seconds)


def time_in(cell: object, seconds: Callable[[Any], float]) -> float:
    """The slow way to a cell's time, for one that is missing or not written as Python writes numbers."""
    if is_missing(cell):
        return math.nan
    try:
        return seconds(number(cell))
    except ValueError:
        raise RecordError(
            f"cannot read the time {short_repr(cell)}; write it as in the first rows, or leave it empty"
        ) from None
