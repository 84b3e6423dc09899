"""The columns that a file's frames are made of, and what the user is told about the choice."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg.errors import RecordError
from streamseg_connectors.intake.column_roles import Role, is_unlabelled
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers.entries import Entry, Notice, Problem, UnreadableError
from streamseg_connectors.readers.motion.cells import check_width, number
from streamseg_connectors.readers.motion.timing import Timing, time_in

WORDS = "words"

_AXIS = re.compile(r"(?=\.(?:[qr]?[xyzw]|\d)$)|$")


class Column(NamedTuple):
    name: str
    left_out: str = ""  # the reason, if it is


def marker(name: str, axes: str = "xyz") -> list[Column]:
    return [Column(f"{name}.{axis}", Role.UNLABELLED.value if is_unlabelled(name) else "") for axis in axes]


def with_fallback(columns: Sequence[Column], *reasons: str) -> list[Column]:
    """If every column is left out, use those left out for the first of these reasons that has any."""
    present = {column.left_out for column in columns}
    best = next((reason for reason in ("", Role.UNLABELLED.value, *reasons) if reason in present), "")
    return [Column(column.name) if column.left_out == best else column for column in columns]


class Frames:
    """Makes frames of rows that have a cell for each of `columns`."""

    def __init__(
        self,
        format: str,
        line: int,
        columns: Sequence[Column],
        timing: Timing,
        *,
        named: bool = True,
        order: Sequence[int] | None = None,
    ) -> None:
        check_width(len(columns), line)
        self.width = len(columns)
        self.decimal_comma = False
        self._format, self._line, self._columns, self._timing = format, line, columns, timing
        self._used = [index for index in order or range(self.width) if not columns[index].left_out]
        if not self._used:
            # A transcript whose speech is under an unknown name ends up here too.
            has_words = any(column.left_out == WORDS for column in columns)
            advice = ', or name the column of speech "text" if it is a transcript' * has_words
            raise UnreadableError(
                f"{format} with no channels of motion{self._left_out()}; "
                f"export it with markers or sensor values{advice}",
                line,
            )
        self._names = _unique([columns[index].name for index in self._used]) if named else None
        first, last = self._used[0], self._used[-1]
        adjacent = self._used == list(range(first, last + 1))
        self._pick: Callable[[Sequence[Any]], Sequence[Any]] = (
            itemgetter(slice(first, last + 1)) if adjacent else itemgetter(*self._used)
        )

    def notice(self, *also_left_out: str) -> Notice:
        channels = f"{len(self._used):,} channel{'s' * (len(self._used) > 1)}"
        names = f" ({few(self._names)})" if self._names else ""
        left_out = self._left_out(*also_left_out)
        return Notice(self._line, f"{self._format}: {channels}{names}; {self._timing.description}{left_out}")

    def frame(self, line: int, cells: Sequence[Any]) -> Entry | Problem:
        _, column, seconds = self._timing
        time = math.nan
        try:
            # The time comes first, so that a bad row still takes its turn where rows are counted.
            if seconds:
                try:
                    time = seconds(cells[column or 0])
                except (ValueError, TypeError, OverflowError):
                    time = time_in(cells[column or 0], seconds)
            try:
                values = self._values(map(float, self._pick(cells)))
            except (ValueError, TypeError, OverflowError):
                values = self._values([self._number(cells[index], index) for index in self._used])
        except RecordError as error:
            return Problem(line, str(error))
        return Entry(line, {"values": values, "time": time} if time == time else {"values": values})

    def wrong_width(self, line: int, width: int) -> Problem:
        if self._timing.seconds and self._timing.column is None:
            self._timing.seconds(None)
        return Problem(
            line,
            f"a frame has {self.width:,} column{'s' * (self.width > 1)} and this one has {width:,}; "
            "give every column a value, and write NaN for one that is missing",
        )

    def _values(self, numbers: Any) -> dict[str, float] | list[float]:
        return dict(zip(self._names, numbers)) if self._names else list(numbers)  # noqa: B905 (strict is slower)

    def _number(self, cell: object, index: int) -> float:
        try:
            return math.nan if cell == "" else number(cell, self.decimal_comma)
        except ValueError:
            raise RecordError(
                f"{short_repr(cell)} in {few([self._columns[index].name])} is not a number; "
                "write one such as -1234.5, or NaN if it is missing"
            ) from None

    def _left_out(self, *more: str) -> str:
        by_reason: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for index, (name, reason) in enumerate(self._columns):
            if reason and index != self._timing.column:
                by_reason[reason][_AXIS.split(name)[0]] = None
        parts = [*(f"{few(list(names), 2)} ({reason})" for reason, names in by_reason.items()), *more]
        return f"; left out: {', '.join(parts)}" if parts else ""


def check_count(found: int, promised: float | None) -> None:
    if promised and found < promised:
        raise UnreadableError(
            f"the file ends after {found:,} of the {promised:,.0f} frames that its header promises; "
            "copy or export it again"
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
