"""A file's rows to entries, and the notice of which columns are used."""

from collections.abc import Sequence
from typing import Any

from streamseg.errors import RecordError
from streamseg.records import EveryChannel
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.tables.cells import could_be_grouped_by_point
from streamseg_connectors.intake.tables.columns import WORDS, Column, RowReader
from streamseg_connectors.intake.tables.timing import Timing
from streamseg_connectors.readers.entries import Entry, Notice, Problem, UnreadableError
from streamseg_connectors.readers.motion.cells import check_width


class Frames(RowReader):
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
        super().__init__(columns, timing, named=named, order=order)
        self._format, self._line = format, line
        # What the first frame, and the first with a time, have yet to tell the engine.
        self.has_every_channel, self.is_in_seconds = named, True
        if not self.used:
            # A transcript whose speech is under an unknown name ends up here too.
            has_words = any(column.left_out == WORDS for column in columns)
            advice = ', or name the column of speech "text" if it is a transcript' * has_words
            raise UnreadableError(
                f"{format} with no channels of motion{self.left_out()}; "
                f"export it with markers or sensor values{advice}",
                line,
            )

    def notice(self, *also_left_out: str) -> Notice:
        return Notice(self._line, f"{self._format}: {self.describe(*also_left_out)}")

    def frame(self, line: int, cells: Sequence[Any]) -> Entry | Problem:
        _, column, _, watch = self.timing
        try:
            # The time comes first, so that a bad row still takes its turn where rows are counted.
            time = self.time(cells)
            if watch and watch.keeps_falling(time):
                raise UnreadableError(
                    f"column {(column or 0) + 1} rose like a clock and was read as one, but now it keeps "
                    'falling; add a header row, and a first column called "time"'
                )
            values = self.values(cells)
        except RecordError as error:
            return Problem(line, str(error))
        if self.has_every_channel:
            values, self.has_every_channel = EveryChannel(values), False  # type: ignore[arg-type]
        if time != time:
            return Entry(line, {"values": values})
        if self.is_in_seconds:
            self.is_in_seconds = False
            return Entry(line, {"values": values, "time": time, "time_unit": "s"})
        return Entry(line, {"values": values, "time": time})

    def wrong_width(self, line: int, width: int) -> Problem:
        return self._bad_row(
            line,
            f"a frame has {self.width:,} column{'s' * (self.width > 1)} and this one has {width:,}; "
            "give every column a value, and write NaN for one that is missing",
        )

    def doubtful_point(self, line: int, cells: Sequence[str]) -> Problem | None:
        """For a table of decimal commas, where 1.000 is likelier a thousand than one."""
        for index, cell in enumerate(cells):
            if could_be_grouped_by_point(cell) and (index in self.used or index == self.timing.column):
                return self._bad_row(
                    line,
                    f"{cell.strip()!r} in {few([self.columns[index].name])} has two readings among decimal "
                    "commas; write no point between thousands",
                )
        return None

    def _bad_row(self, line: int, cause: str) -> Problem:
        """It still takes its turn where rows are counted."""
        if self.timing.seconds and self.timing.column is None:
            self.timing.seconds(None)
        return Problem(line, cause)


def check_count(found: int, promised: float | None) -> None:
    if promised and found < promised:
        raise UnreadableError(
            f"the file ends after {found:,} of the {promised:,.0f} frames that its header promises; "
            "copy or export it again"
        )
