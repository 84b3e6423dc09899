"""The units that times come in, and what the size and the step of stamps say of their unit."""

from collections.abc import Sequence
from itertools import pairwise
from reprlib import repr as short_repr
from statistics import median

from streamseg.errors import RecordError

_UNITS = (
    ("d", "days", 1 / 86_400),
    ("min", "minutes", 1 / 60),
    ("s", "seconds", 1.0),
    ("cs", "centiseconds", 1e2),
    ("ms", "milliseconds", 1e3),
    ("us", "microseconds", 1e6),
    ("100ns", "ticks of 100 ns", 1e7),
    ("ns", "nanoseconds", 1e9),
)
PER_SECOND = {unit: per_second for unit, _, per_second in _UNITS}
UNIT_NAMES = {unit: name for unit, name, _ in _UNITS}
_SPELLINGS = {spelling: unit for unit, name, _ in _UNITS for spelling in (unit, name)} | {"sec": "s"}

FRAME_UNITS = ("s", "ms", "us", "ns")
# A shorter step between frames is seconds, whatever the settings.
SLOW_STEP = 0.95

UNIX_SECONDS = (9e8, 4.2e9)
# A spreadsheet keeps a date as days since 1900. These are 2009 to 2050.
SHEET_DAYS = (40_000, 55_000)
# Usual steps of a slow logger, none of which is a usual sensor's step when days are read as seconds.
_LOGGING_SECONDS = (5, 10, 15, 30, 60, 300, 600)


def as_unit(spelled: object) -> str | None:
    """
    >>> as_unit("Milliseconds"), as_unit(None)
    ('ms', None)
    """
    if isinstance(spelled, str) and spelled.lower() in _SPELLINGS:
        return _SPELLINGS[spelled.lower()]
    if spelled is None or (isinstance(spelled, float) and spelled != spelled):
        return None
    raise RecordError(f'"time_unit" must be one of {", ".join(PER_SECOND)}, not {short_repr(spelled)}')


def unix_unit(stamp: float) -> str | None:
    """The unit in which a stamp is a Unix time of this century."""
    earliest, latest = UNIX_SECONDS
    return next((unit for unit in FRAME_UNITS if earliest < stamp / PER_SECOND[unit] < latest), None)


def step_of(stamps: Sequence[float]) -> float:
    """The usual advance a row, even where several rows share a stamp. 0 if there is none."""
    changes = [row for row in range(1, len(stamps)) if stamps[row] != stamps[row - 1]]
    if len(changes) == 1:
        return max(stamps[-1] - stamps[0], 0) / max(changes[0], len(stamps) - changes[0])
    if changes[:2] == [1, 2]:
        changes.insert(0, 0)  # Otherwise the first stamp may have been cut short.
    steps = [(stamps[late] - stamps[early]) / (late - early) for early, late in pairwise(changes)]
    return median([step for step in steps if step > 0] or [0])


def evident_unit(stamp: float, step: float, rate: float | None) -> str | None:
    """The unit of frames, if their usual stamp and step, or a stated rate, show it."""
    for unit in FRAME_UNITS if rate else ():
        if 0.7 < step / PER_SECOND[unit] * (rate or 0) < 1.4:
            return unit
    if unix := unix_unit(stamp):
        # A clock that counts from switching on reaches the size of a Unix time too, but in far longer steps.
        seconds = step / PER_SECOND[unix]
        if seconds < (400 if unix in ("s", "ms") else 2.1) or seconds % 300 == 0 or unix == "ns":
            return unix
    is_date, seconds = SHEET_DAYS[0] < stamp < SHEET_DAYS[1], step / PER_SECOND["d"]
    if 0 < seconds < (2.1 if is_date else 0.4) or (is_date and round(seconds) in _LOGGING_SECONDS):
        return "d"
    return None
