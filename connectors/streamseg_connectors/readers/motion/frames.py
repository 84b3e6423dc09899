"""A file's rows to entries, and the notice of which columns are used."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from streamseg.errors import RecordError
from streamseg.records import EveryChannel
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.tables.cells import could_be_grouped_by_point
from streamseg_connectors.intake.tables.columns import SPEECH, WORDS, Column, RowReader
from streamseg_connectors.intake.tables.pivot import Pivot
from streamseg_connectors.intake.tables.timing import Timing
from streamseg_connectors.readers.entries import (
    Entry,
    Item,
    NoChannelsError,
    Notice,
    Problem,
    UnreadableError,
)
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
        # What a recording's first frame, and its first with a time, tell the engine.
        self.has_every_channel, self.tells_of_unit = named and not self.keys, True
        self._is_first = self._is_first_time = True
        self._pivot, self._episode = Pivot(), ""
        # The seconds that were taken off the times before they came here.
        self.origin = 0.0
        if speech := [column.name for column in columns if column.left_out == SPEECH]:
            raise UnreadableError(
                f"{few(speech[:1])} has other words in each row, so this is no motion; if it is a "
                'transcript, give it a header that calls that column "text", and otherwise call it "label"',
                line,
            )
        if not self.used:
            # A transcript whose speech is under an unknown name ends up here too.
            has_words = any(column.left_out == WORDS for column in columns)
            advice = ', or name the column of speech "text" if it is a transcript' * has_words
            raise NoChannelsError(
                f"{format} with no channels of motion{self.left_out()}; "
                f"export it with markers or sensor values{advice}",
                line,
            )

    def notice(self, *also_left_out: str) -> Notice:
        return Notice(self._line, f"{self._format}: {self.describe(*also_left_out)}")

    def read(self, rows: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Item]:
        """The items of all rows, each of which comes with its line."""
        for line, cells in rows:
            yield from self.add(line, cells)
        yield from self.flush()

    def add(self, line: int, cells: Sequence[Any], late: Mapping[str, float] | None = None) -> list[Item]:
        """What a row completes. `late` are values that have no column."""
        try:
            # The time comes first, so that a bad row still takes its turn where rows are counted.
            time = self._checked_time(cells)
            values: Any = self.values(cells)
        except RecordError as error:
            return [Problem(line, str(error))]
        if late:
            values |= late
        items = [] if self.episode is None else self._end_episode(line, str(cells[self.episode]).strip())
        if not self.keys:
            items.append(self._entry(line, values, time))
        elif whole := self._pivot.add(self.key(cells), values.items(), time):
            items.append(self._entry(self._line, whole.values, whole.time))
        if self.keys and len(self._pivot.values) == len(values):
            self._line = line
        return items

    def flush(self) -> list[Item]:
        """The last frame of a long table."""
        return [self._entry(self._line, whole.values, whole.time)] if (whole := self._pivot.flush()) else []

    def _checked_time(self, cells: Sequence[Any]) -> float | None:
        time = self.time(cells)
        if self.timing.rise_check and self.timing.rise_check.keeps_falling(time):
            raise UnreadableError(
                f"column {(self.timing.column or 0) + 1} rose like a clock and was read as one, but now it "
                'keeps falling; add a header row, and a first column called "time"'
            )
        return time if time == time else None

    def _end_episode(self, line: int, episode: str) -> list[Item]:
        before, self._episode = self._episode, episode or self._episode
        if before in ("", self._episode):
            return []
        items = [*self.flush(), Entry(line, {"control": "end"})]
        self._is_first = self._is_first_time = True
        return items

    def _entry(self, line: int, values: Any, time: float | None) -> Entry:
        if self._is_first:
            values, self._is_first = EveryChannel(values) if self.has_every_channel else values, False
        if time is None:
            return Entry(line, {"values": values})
        if self._is_first_time:
            self._is_first_time = False
            column = self.timing.open_column
            told = {} if not self.tells_of_unit else {"time_column": column} if column else {"time_unit": "s"}
            return Entry(line, {"values": values, "time": time, **told}, self.origin + self.timing.origin)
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
