"""The columns that frames are made of, and what the user is told about the choice."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg.column_roles import Role, is_unlabelled, prefix_for
from streamseg.errors import RecordError
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.tables.cells import could_be_grouped, number
from streamseg_connectors.intake.tables.timing import Timing, time_in

WORDS, SPEECH = "words", "speech"

_AXIS = re.compile(r"(?=\.(?:[qr]?[xyzw]|\d)$)|$")


class Column(NamedTuple):
    name: str
    left_out: str = ""  # the reason, if it is
    seconds: float | None = None  # what 1 stands for, in a part of a clock that has several


def marker(name: str, axes: str = "xyz") -> list[Column]:
    return [Column(f"{name}.{axis}", Role.UNLABELLED.value if is_unlabelled(name) else "") for axis in axes]


def with_fallback(columns: Sequence[Column], *reasons: str) -> list[Column]:
    """If every column is left out, use those left out for the first of these reasons that has any."""
    present = {column.left_out for column in columns}
    best = next((reason for reason in ("", Role.UNLABELLED.value, *reasons) if reason in present), "")
    return [Column(column.name) if column.left_out == best else column for column in columns]


class RowReader:
    """Takes the values and the time from rows that have a cell for each of `columns`."""

    def __init__(
        self, columns: Sequence[Column], timing: Timing, *, named: bool, order: Sequence[int] | None = None
    ) -> None:
        self.columns, self.timing, self.width = columns, timing, len(columns)
        self.decimal_comma = False
        reasons = [column.left_out for column in columns]
        self.episode = reasons.index(Role.EPISODE.value) if Role.EPISODE.value in reasons else None
        self.keys = [
            (at, prefix_for(columns[at].name)) for at, why in enumerate(reasons) if why == Role.KEY.value
        ]
        self._parts = [(at, column.seconds) for at, column in enumerate(columns) if column.seconds]
        self.used = used = [index for index in order or range(self.width) if not columns[index].left_out]
        self._names = _unique([columns[index].name for index in used]) if named else None
        first = used[0] if used else 0
        adjacent = used == list(range(first, first + len(used)))
        self._pick: Callable[[Sequence[Any]], Sequence[Any]] = (
            itemgetter(slice(first, first + len(used))) if adjacent else itemgetter(*used)
        )

    def describe(self, *also_left_out: str) -> str:
        channels = f"{len(self.used):,} channel{'s' * (len(self.used) > 1)}"
        names = f" ({few(self._names)})" if self._names else ""
        if self.keys:
            names += f" for each {' and '.join(repr(self.columns[at].name) for at, _ in self.keys)}"
        return f"{channels}{names}; {self.timing.description}{self.left_out(*also_left_out)}"

    def left_out(self, *more: str) -> str:
        by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for index, (name, reason, seconds) in enumerate(self.columns):
            if reason not in ("", Role.KEY.value) and index != self.timing.column and seconds is None:
                by_reason[reason][_AXIS.split(name)[0]] = None
        parts = [*(f"{few(list(names), 2)} ({reason})" for reason, names in by_reason.items()), *more]
        return f"; left out: {', '.join(parts)}" if parts else ""

    def time(self, cells: Sequence[Any]) -> float:
        """Seconds, or NaN for no time."""
        _, column, seconds, _, _ = self.timing
        if not seconds:
            return math.nan
        if self._parts:
            return seconds(
                sum(number_in(cells[at], self.columns[at].name, True) * each for at, each in self._parts)
            )
        try:
            return seconds(cells[column or 0])
        except (ValueError, TypeError, OverflowError):
            _check_comma(cells[column or 0], self.columns[column or 0].name, self.decimal_comma)
            return time_in(cells[column or 0], seconds)

    def key(self, cells: Sequence[Any]) -> str:
        """Whose readings a row of a long table holds."""
        parts = ((prefix, str(cells[at]).strip().removesuffix(".0")) for at, prefix in self.keys)
        return "_".join(prefix + cell if cell.isdigit() else cell for prefix, cell in parts)

    def values(self, cells: Sequence[Any]) -> dict[str, float] | list[float]:
        try:
            numbers = list(map(float, self._pick(cells)))
        except (ValueError, TypeError, OverflowError):
            numbers = [
                number_in(cells[index], self.columns[index].name, self.decimal_comma) for index in self.used
            ]
        return dict(zip(self._names, numbers)) if self._names else numbers  # noqa: B905 (strict is slower)


def number_in(cell: object, column: str, decimal_comma: bool) -> float:
    try:
        return math.nan if cell == "" else number(cell, decimal_comma)
    except ValueError:
        _check_comma(cell, column, decimal_comma)
        raise RecordError(
            f"{short_repr(cell)} in {few([column])} is not a number; "
            "write one such as -1234.5, or NaN if it is missing"
        ) from None


def _check_comma(cell: object, column: str, decimal_comma: bool) -> None:
    if not decimal_comma and could_be_grouped(cell):
        raise RecordError(
            f"{short_repr(cell)} in {few([column])} is not a number that has one reading; "
            "write a decimal point, and no comma between thousands"
        )


def _unique(names: Sequence[str]) -> list[str]:
    """Number the repeats, in front of the axis so that a repeated marker is still a marker."""
    taken, uses, unique = set(names), dict[str, int](), []
    for name in names:
        chosen = name
        while name in uses and chosen in taken:
            uses[name] += 1
            chosen = _AXIS.sub(f"_{uses[name]}", name, count=1)
        uses.setdefault(name, 1)
        taken.add(chosen)
        unique.append(chosen)
    return unique
