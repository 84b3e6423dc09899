"""Tells clocks and counters by their values, from the first cells of each column."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from streamseg.column_roles import Role, per_second, spoken
from streamseg.units import step_of
from streamseg_connectors.intake.tables.timing import epoch_unit, numbers_in

# A slow movement rises too, so a column with no telling name is watched for this long.
RISING_ROWS = 64
LEADING_COLUMNS = 4

_OVERFLOWS = (16, 64, 100, 128, 256, 1_000, 1_024, 4_096, 2**16, 10**6, 10**9, 2**32)
# Year, month, day, hour and minute: the range of each, and its seconds. A new month restarts the clock.
_DATE_RANGES = [(1990, 2100), (1, 12), (1, 31), (0, 23), (0, 59)]
_DATE_SECONDS = {"year": 0.0, "month": 0.0, "day": 86_400.0, "hour": 3_600.0, "minute": 60.0}
_WHOLE_SECONDS = ("s", "sec", "secs", "second", "seconds")


def clock_parts(names: Sequence[str], cells: Sequence[Sequence[str]]) -> dict[int, float]:
    """The columns that add up to one time, each with the seconds that 1 stands for in it.

    >>> clock_parts(["stamp.sec", "stamp.nanosec", "x"], [["7", "8"], ["900000000", "0"], ["1", "2"]])
    {0: 1.0, 1: 1e-09}
    """
    for place, name in enumerate(names):
        words = spoken(name).split()
        if not (seconds := _all_numbers(cells[place])):
            continue
        parts = _date_before(place, names, cells) if 0 <= seconds[0] < 61 else {}
        if parts or (words and words[-1] in _WHOLE_SECONDS) or epoch_unit(seconds[0]) == 1:
            if place + 1 < len(names) and (scale := _fraction(seconds, names[place + 1], cells[place + 1])):
                return parts | {place: 1.0, place + 1: 1 / scale}
            if parts:
                return parts | {place: 1.0}
    return {}


def _all_numbers(cells: Sequence[str]) -> list[float]:
    return values if len(values := numbers_in(cells)) == len(cells) else []


def _are_whole(values: Sequence[float], lowest: float, highest: float) -> bool:
    return bool(values) and all(value.is_integer() and lowest <= value <= highest for value in values)


def _date_before(place: int, names: Sequence[str], cells: Sequence[Sequence[str]]) -> dict[int, float]:
    """The fields of a date or a time of day whose seconds are in `place`."""
    if place < 2:
        return {}
    first = max(place - len(_DATE_RANGES), 0)
    words = [spoken(name).removeprefix("utc ").removesuffix("s") for name in names[first:place]]
    if words[-2:] in (["hour", "minute"], ["hour", "min"], ["hh", "mm"]):
        days = {first + words.index("day"): _DATE_SECONDS["day"]} if "day" in words else {}
        return days | {place - 2: 3_600.0, place - 1: 60.0}
    fields = [_all_numbers(column) for column in cells[first:place]]
    if len(fields) < len(_DATE_RANGES):
        return {}
    # The year may come third, after the day and the month in either order.
    is_year_last = _are_whole(fields[2], *_DATE_RANGES[0])
    ranges = [(1, 31), (1, 31), _DATE_RANGES[0], *_DATE_RANGES[3:]] if is_year_last else _DATE_RANGES
    if not all(_are_whole(values, *limits) for values, limits in zip(fields, ranges, strict=True)):
        return {}
    times = list(zip(*fields[3:], _all_numbers(cells[place]), strict=True))
    if sum(late < early for early, late in pairwise(times)) > 1:
        return {}
    seconds = [0.0, 0.0, 0.0, 3_600.0, 60.0] if is_year_last else _DATE_SECONDS.values()
    return dict(zip(range(first, place), seconds, strict=True))


def _fraction(seconds: Sequence[float], name: str, cells: Sequence[str]) -> float | None:
    """How many make a second in a column that holds the fractions of `seconds`."""
    values = _all_numbers(cells)
    if not (_are_whole(seconds, 0, math.inf) and _are_whole(values, 0, 1e9 - 1)) or len(
        set(values)
    ) == 1 < len(values):
        return None
    steps = [(b > a, y < x) for (a, x), (b, y) in pairwise(zip(seconds, values, strict=True))]
    if any(falls and not ticks for ticks, falls in steps):
        return None
    stated, has_carried = per_second(name) or 0, (True, True) in steps
    # Within its first second, a whole clock in milliseconds would look the same.
    if stated > 1e3 or (stated > 1 and (has_carried or seconds[0] > 0)):
        return stated if max(values) < stated else None
    return next(scale for scale in (1e3, 1e6, 1e9) if max(values) < scale) if has_carried else None


def guess_clocks(
    names: Sequence[str], cells: Sequence[Sequence[str]], roles: Sequence[Role]
) -> dict[int, Role]:
    """The clocks and counters among the columns whose names do not say so."""
    guessed = {} if Role.TIME in roles else _leading(names, cells, roles)
    clocks = [place for place, role in enumerate(roles) if Role.TIME in (role, guessed.get(place))]
    paces = [step_of(numbers_in(cells[place])) for place in clocks]
    channels = [place for place, role in enumerate(roles) if role is Role.MOTION and place not in guessed]
    others: dict[int, Role] = {}
    for place in channels:
        if role := _role_by_values(numbers_in(cells[place]), paces, place == len(roles) - 1):
            others[place] = role
    # Where most columns rise evenly, that is the movement.
    return guessed | others if 2 * len(others) <= len(channels) else guessed


def may_be_clock(cells: Sequence[str]) -> bool:
    """Whether it is worth waiting for `RISING_ROWS` of these."""
    return _is_even(_unwrapped(numbers_in(cells)), 0.25)


def _role_by_values(values: list[float], paces: Sequence[float], is_last: bool) -> Role | None:
    """`paces` are the steps of the table's clocks."""
    if len(values) > 2 and epoch_unit(values[0]) and never_falls(values) and values[0] < values[-1]:
        return (
            Role.TIME if (values[-1] - values[0]) / (epoch_unit(values[0]) or 1) < 60 * len(values) else None
        )
    if len(values) < RISING_ROWS or not _is_even(rising := _unwrapped(values), 0.25):
        return None
    is_whole, step = _are_whole(values, 0, math.inf), (rising[-1] - rising[0]) / (len(rising) - 1)
    if is_whole and step_of(rising) == 1:
        return Role.COUNTER
    units = (1e-9, 1e-6, 1e-3, 1, 1e3, 1e6, 1e9)
    if any(math.isclose(step, pace * unit, rel_tol=0.02) for pace in paces for unit in units):
        return Role.DATE
    if not paces and (is_whole or is_last) and _rises_steadily(values, named=not is_whole):
        return Role.TIME
    return Role.COUNTER if is_whole and _is_even(rising, 0) else None


def _unwrapped(values: list[float]) -> list[float]:
    size = next((size for size in _OVERFLOWS if max(values, default=0) < size), 0)
    rising = values[:1]
    for early, late in pairwise(values):
        rising.append(rising[-1] + late - early + size * (late < early))
    return rising


def _is_even(values: Sequence[float], tolerance: float) -> bool:
    """Every step rises, and all but a few, which may be dropped frames, are alike."""
    if not (steps := [late - early for early, late in pairwise(values)]) or min(steps) <= 0:
        return False
    usual = median(steps)
    odd = [step for step in steps if not math.isclose(step, usual, rel_tol=tolerance)]
    return 10 * len(odd) <= len(steps) and all(usual < step <= 10 * usual for step in odd)


def _leading(names: Sequence[str], cells: Sequence[Sequence[str]], roles: Sequence[Role]) -> dict[int, Role]:
    """A leading clock, a leading counter, or one of each."""
    guessed: dict[int, Role] = {}
    for place in range(min(LEADING_COLUMNS, len(names) - 1)):
        values = numbers_in(cells[place])
        if not names[place] and len(set(values)) < 2:
            continue  # An id or a label may come first.
        role = Role.COUNTER if step_of(values) == 1 and not epoch_unit(values[0]) else Role.TIME
        if roles[place] is not Role.MOTION and (names[place] or role is Role.COUNTER):
            continue
        if role in (*roles[:place], *guessed.values()) or not _rises_steadily(values, bool(names[place])):
            break
        guessed[place] = role
    return guessed


def never_falls(values: Sequence[float]) -> bool:
    return all(early <= late for early, late in pairwise(values))


def _rises_steadily(values: Sequence[float], named: bool) -> bool:
    """A column that has a name of its own must rise like a ruler. One without may jitter and drop frames."""
    if len(values) < (RISING_ROWS if named else 3) or not never_falls(values) or values[0] == values[-1]:
        return False
    if epoch_unit(values[0]):
        return True
    steps = [late - early for early, late in pairwise(values)]
    usual = step_of(values)
    if named:
        return all(math.isclose(step, usual, rel_tol=0.02) for step in steps)
    if 0 in steps and values[0] != 0:
        return False
    # A movement gathers or loses speed, where a clock keeps its pace. Gaps are no part of the pace.
    steps = [step for step in steps if step < 1.9 * median(filter(None, steps))]
    half = len(steps) // 2
    early, late = sum(steps[:half]), sum(steps[len(steps) - half :])
    jitter = 4 * (max(steps) - min(steps)) + 1e-6 * early
    return len(steps) >= 0.75 * (len(values) - 1) and abs(early - late) <= min(0.1 * early, jitter)
