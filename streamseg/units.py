"""The units that times come in, and what the size of a stamp says of its unit."""

from reprlib import repr as short_repr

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

UNIX_SECONDS = (9e8, 4.2e9)
# A spreadsheet keeps a date as days since 1900. These are 2009 to 2050.
SHEET_DAYS = (40_000, 55_000)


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
    units = ("s", "ms", "us", "ns")
    return next((unit for unit in units if earliest < stamp / PER_SECOND[unit] < latest), None)
