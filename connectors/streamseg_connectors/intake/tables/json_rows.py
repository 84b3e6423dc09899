"""JSON values as the rows of a table: an object with "values", an object of numbers, or a bare array."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Self

from streamseg.column_roles import Role, column_roles
from streamseg.errors import RecordError
from streamseg.records import MAX_NAME_CHARACTERS
from streamseg.units import PER_SECOND, as_unit
from streamseg_connectors.intake.tables import timing
from streamseg_connectors.intake.tables.cells import is_missing, positive
from streamseg_connectors.intake.tables.clocks import Scaled
from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.sample import NO_HINT, ClockHint, Sample, choose_timing, settle

MAX_DEPTH = 32
OWN_FRAME_KEYS = frozenset({"values", "time", "ref", "seq"})

_AS_WRITTEN = Scaled()
_NESTED = frozenset({dict, list})
_NUMBERS = [str(number) for number in range(1, 129)]  # written once, as that is most of the cost of a name


class Row(NamedTuple):
    values: list[Any] | dict[str, Any]
    fields: dict[str, Any]  # the object's own keys, in lower case


def row_of(value: object) -> Row:
    if not isinstance(value, dict):
        return Row(value if isinstance(value, list) else [value], {})
    fields = lower_keys(value)
    values = fields.get("values", value)
    if isinstance(fields.get("time", fields.get("timestamp")), list):
        raise RecordError(
            'this holds a list of times; write one frame a line, as {"time": 0.1, "values": [1, 2]}'
        )
    if isinstance(values, dict):
        return Row(flattened(values), fields)
    return Row(values if isinstance(values, list) else [values], fields)


def stated_unit(row: Row) -> float | None:
    """How many of the row's own "time_unit" make a second."""
    unit = as_unit(row.fields.get("time_unit"))
    return PER_SECOND[unit] if unit else None


def lower_keys(value: dict[str, Any]) -> dict[str, Any]:
    """The object with its keys stripped and in lower case, which is usually the object itself."""
    if (keys := "".join(value)).lower().split() == [keys]:
        return value
    return {key.strip().lower(): field for key, field in value.items()}


def flattened(values: dict[str, Any], depth: int = MAX_DEPTH) -> dict[str, Any]:
    """
    >>> flattened({"flex": [1, 2], "imu": {"acc": {"x": 3}}})
    {'flex_1': 1, 'flex_2': 2, 'imu_acc_x': 3}
    """
    if _NESTED.isdisjoint(map(type, values.values())):
        return values
    flat: dict[str, Any] = {}
    _flatten("", values.items(), depth, flat)
    return flat


def _flatten(prefix: str, parts: Iterable[tuple[str, Any]], depth: int, flat: dict[str, Any]) -> None:
    for name, value in parts:
        if type(value) in _NESTED and depth:
            inner = value.items() if isinstance(value, dict) else _numbered(value)
            # A name that is too long to use is not repeated in full for each of its parts.
            _flatten((prefix + name)[:MAX_NAME_CHARACTERS] + "_", inner, depth - 1, flat)
        else:
            flat[prefix + name] = value


def _numbered(values: list[Any]) -> Iterable[tuple[str, Any]]:
    numbers = _NUMBERS if len(values) <= len(_NUMBERS) else map(str, count(1))
    return zip(numbers, values)  # noqa: B905 (the numbers outlast the values)


@dataclass(frozen=True)
class Table:
    """Lays rows out like the first: its values, then any times that stand `beside` "values"."""

    names: list[str]  # empty ones for a list
    keyed: bool
    beside: list[str]

    @classmethod
    def like(cls, first: Row) -> Self:
        keyed = isinstance(first.values, dict)
        names = list(first.values) if keyed else [""] * len(first.values)
        if "values" not in first.fields:
            return cls(names, keyed, [])
        keys = list(first.fields)
        times = [key for key, role in zip(keys, column_roles(keys), strict=True) if role is Role.TIME]
        return cls(names, keyed, ["time"] if "time" in times or not times else times)

    @property
    def is_own_form(self) -> bool:
        """Whether this is {"values", "time"?}, which its first row settles."""
        return self.beside == ["time"]

    def cells(self, row: Row) -> list[Any] | None:
        """None if the row has another form or width. A name that it leaves out has the cell None."""
        values, fields = row
        if isinstance(values, dict) != self.keyed:
            return None
        cells = [*map(values.get, self.names)] if isinstance(values, dict) else values
        return [*cells, *map(fields.get, self.beside)] if len(cells) == len(self.names) else None

    def leaves_unit_open(self, hint: ClockHint, clock: timing.Timing) -> bool:
        """Whether times are passed on as they were written, for the engine to find their unit."""
        return self.is_own_form and hint == NO_HINT and clock.seconds == _AS_WRITTEN

    def settle(self, sample: Sample, hint: ClockHint = NO_HINT) -> tuple[list[Column], timing.Timing]:
        width = len(self.names)
        if not self.beside:
            return settle(self.names, sample, hint=hint)
        # Whoever writes "values" has kept the clock out of them.
        columns = [Column(f"value {index + 1}") for index in range(width)]
        if self.keyed:
            inner = hint if hint.column in range(width) else NO_HINT
            columns = settle(self.names, [row[:width] for row in sample[:1]], hint=inner)[0]
        columns += [Column(key, Role.TIME.value) for key in self.beside]
        cells = [[row[index] for row in sample] for index in range(len(columns))]
        if self.is_own_form and hint.column is None:
            return columns, _own_timing(width, cells[width][0], hint.per_second)
        roles = [Role.MOTION] * width + [Role.TIME] * len(self.beside)
        return columns, choose_timing(self.names + self.beside, roles, cells, None, hint)


def _own_timing(column: int, first: str, unit: float | None) -> timing.Timing:
    """The "time" beside "values" stays as it is, unless it is a date, a Unix time or in a stated unit."""
    if is_missing(first):
        return timing.Timing("no time in the first frame", column, Scaled(unit or 1.0))
    if ":" in first or (unit or timing.epoch_unit(positive(first) or 0) or 1) != 1:
        return timing.by_clock("time", column, [first], unit) or timing.NO_TIMES
    return timing.Timing("time from 'time'", column, Scaled())
