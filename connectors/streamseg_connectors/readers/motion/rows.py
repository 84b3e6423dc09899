"""The rows of numbers under any text format's header."""

from collections.abc import Container, Iterator, Sequence

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables.cells import COMMENT, allow_decimal_comma, has_comma_numbers, split
from streamseg_connectors.intake.tables.sample import Sample, choose_timing, hold_back
from streamseg_connectors.intake.tables.timing import Timing
from streamseg_connectors.readers.entries import Item, Notice
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.motion.frames import Frames, check_count

MAX_EMPTY_ROWS = 1_000_000


class Rows:
    """Holds back the first rows as `sample`, and then reads them all.

    `ragged` rows may stop early, or go on with unnamed markers.
    `repeats` are lines of the header, which come again in joined files.
    """

    def __init__(
        self,
        lines: Iterator[Line],
        separator: str | None,
        names: Sequence[str],
        *,
        ragged: bool = False,
        repeats: Container[str] = (),
    ) -> None:
        self._separator, self._width, self._ragged, self._repeats = separator, len(names), ragged, repeats
        self.sample: Sample
        self.sample, self._lines = hold_back(lines, self._good_cells, names)

    def timing_by_frame_and_time(self, rate: float | None) -> Timing:
        """For the exports whose first columns are a frame number and seconds."""
        cells = [[row[index] for row in self.sample] for index in (0, 1)]
        return choose_timing(["Frame", "Time (s)"], [Role.COUNTER, Role.TIME], cells, rate)

    def read(
        self, frames: Frames, promised: float | None = None, *, keep_empty: bool = False
    ) -> Iterator[Item]:
        """`keep_empty` makes missing frames of empty rows, for a table where only position tells time."""
        separator, width, repeats, add = self._separator, self._width, self._repeats, frames.add
        frames.decimal_comma = allow_decimal_comma(self.sample, separator)
        has_commas = any("," in cell for row in self.sample for cell in row)
        swap_commas = frames.decimal_comma and has_commas and separator != ","
        checks_points = frames.decimal_comma and has_comma_numbers(self.sample)
        found, unnamed_is_news = 0, self._ragged
        empty: list[int] = []
        for number, line in self._lines:
            cells = split(line.replace(",", ".") if swap_commas else line, separator)
            if len(cells) != width or line in repeats or not line[:1].isdigit():
                if self._is_aside(line):
                    continue
                if not "".join(cells).strip():
                    if keep_empty and (width == 1 or len(cells) >= width) and len(empty) < MAX_EMPTY_ROWS:
                        empty.append(number if line.strip() else -number)
                    continue
                if unnamed_is_news and "".join(cells[width:]).strip():
                    unnamed_is_news = False
                    yield Notice(
                        number, "left out: values after the last named marker, here and in later rows"
                    )
                cells = self._fitted(cells)
            if empty:
                # One blank line is spacing, even in a table of one column.
                if len(empty) > 1 or empty[0] > 0:
                    yield from (item for each in empty for item in add(abs(each), [""] * width))
                empty.clear()
            found += 1
            if len(cells) != width:
                yield frames.wrong_width(number, len(cells))
            elif (
                checks_points
                and "." in line
                and (bad := frames.doubtful_point(number, split(line, separator)))
            ):
                yield bad
            else:
                yield from add(number, cells)
        yield from frames.flush()
        check_count(found, promised)

    def _is_aside(self, line: str) -> bool:
        return line in self._repeats or bool(COMMENT.match(line))

    def _fitted(self, cells: list[str]) -> list[str]:
        if len(cells) < self._width:
            return cells + [""] * (self._width - len(cells)) * self._ragged
        return cells if "".join(cells[self._width :]).strip() and not self._ragged else cells[: self._width]

    def _good_cells(self, line: Line) -> list[str] | None:
        cells = self._fitted(split(line[1], self._separator))
        good = len(cells) == self._width and "".join(cells).strip() and not self._is_aside(line[1])
        return cells if good else None
