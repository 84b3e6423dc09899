"""CSV in which whatever users wrote stays text."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import chain

from streamseg import Event, segment_rows
from streamseg.rows import COLUMNS
from streamseg_connectors.exports.chapters import FinishedRecording
from streamseg_connectors.writers.terminal import printable

# Columns are added at the end, so this is how the table of any release begins.
HEAD = ",".join(COLUMNS[: COLUMNS.index("level")])


def table(recording: FinishedRecording) -> str:
    chapters = sorted(chain(*recording.levels()), key=lambda each: each.segment.seq)
    return table_of([each.segment for each in chapters], [each.summary for each in chapters])


def table_of(events: Iterable[Event], summaries: Sequence[str | None] = ()) -> str:
    """`summaries` has one for each segment. They get a column if there is any."""
    rows = [COLUMNS, *(row.values() for row in segment_rows(events))]
    if any(summaries):
        return as_csv([*row, cell] for row, cell in zip(rows, ["summary", *summaries], strict=True))
    return as_csv(rows)


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
    return text.getvalue()


def as_cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)
