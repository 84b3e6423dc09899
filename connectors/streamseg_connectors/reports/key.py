"""The list below a timeline, which names what is too short to be named in its band."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from streamseg_connectors.reports.drawing import MUTED, shortened
from streamseg_connectors.reports.outline import Entry
from streamseg_connectors.writers.terminal import clock

_MOST_ROWS, _MOST_PLACES = 150, 2
# Inches, and the widths of the key, a digit and a letter in points.
_ROW_HEIGHT, _WIDTH, _DIGIT, _LETTER = 0.2, 855, 5.2, 4.9


class Row(NamedTuple):
    entry: Entry
    places: str


class Key:
    """A row for each chapter and part of talk, or for each movement. If they are too many, parts go first."""

    def __init__(self, levels: Sequence[Sequence[Entry]], is_motion: bool) -> None:
        alike = defaultdict[object, list[Entry]](list)
        for each in (each for level in levels for each in level if each.mark):
            alike[each.level, each.mark, each.chapter["label"].partition(":")[0]].append(each)
        rows = [Row(entries[0], _places(entries, is_motion)) for entries in alike.values()]
        self._rows, self._left_out = rows[:_MOST_ROWS], len(rows[_MOST_ROWS:])
        if not is_motion:
            self._rows.sort(key=lambda row: row.entry.chapter["start"])
        # A movement has several places, and its channels.
        columns = 2 if is_motion else 3
        self._column_width = _WIDTH // columns
        self._length = math.ceil((len(self._rows) + bool(self._left_out)) / columns) or 1
        self.height = _ROW_HEIGHT * self._length + 0.1

    def draw(self, axes: Axes) -> None:
        axes.set(xlim=(0, _WIDTH), ylim=(self._length - 0.5, -0.5))
        axes.set_axis_off()
        badge = 8 + _DIGIT * max((len(row.entry.mark) for row in self._rows), default=0)
        indent = badge + 10 + _DIGIT * max((len(row.places) for row in self._rows), default=0)
        for number, (entry, places) in enumerate(self._rows):
            x, y = self._corner(number)
            name = shortened(entry.chapter["label"], (self._column_width - indent) / _LETTER)
            axes.broken_barh([(x, badge)], (y - 0.42, 0.84), facecolors=entry.colour)
            axes.text(x + badge / 2, y, entry.mark, ha="center", va="center", size=8)
            axes.text(x + badge + 5, y, places, va="center", size=8, color=MUTED)
            axes.text(x + indent, y, name, va="center", size=8, in_layout=False)
        if self._left_out:
            rest = f"and {self._left_out:,} more, which a report as .html lists"
            axes.text(*self._corner(len(self._rows)), rest, va="center", size=8, color=MUTED)

    def _corner(self, number: int) -> tuple[int, int]:
        column, row = divmod(number, self._length)
        return column * self._column_width, row


def _places(entries: Sequence[Entry], is_motion: bool) -> str:
    places = [
        f"#{each['start']}" if each["start_time"] is None else clock(each["start_time"], is_motion)
        for each, *_ in entries[:_MOST_PLACES]
    ]
    return ", ".join(places) + f" +{len(entries) - _MOST_PLACES}" * (len(entries) > _MOST_PLACES)
