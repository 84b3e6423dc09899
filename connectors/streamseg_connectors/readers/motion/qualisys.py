"""The TSV export of Qualisys Track Manager: settings in capitals, perhaps a row of names, and the frames."""

import re
from collections.abc import Iterator
from itertools import islice

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables import timing
from streamseg_connectors.intake.tables.cells import (
    is_blank,
    is_word,
    positive,
    separator_in,
    split,
    stripped,
)
from streamseg_connectors.intake.tables.columns import Column, marker, with_fallback
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

# Each event has a line.
MAX_HEADER_ROWS = 100_000
FIRST_ROWS = 8

_MEASURE = re.compile(r"(?:(.*?) +)?(?:pos +)?(q?[xyz]|qw|roll|pitch|yaw)", re.IGNORECASE)
_SETTING = re.compile(r"(?!(?:null|nan?|inf|infinity|frame|time)$)[a-z][a-z_\d]+", re.IGNORECASE)
_TURNS = {"roll": "rx", "pitch": "ry", "yaw": "rz"}
_LEADING = [Column("Frame", Role.COUNTER.value), Column("Time", Role.TIME.value)]


def read(lines: Lines) -> Iterator[Item]:
    filled = (line for line in lines if not is_blank(line[1]))
    first, line = next(filled)
    lines.put_back([(first, line)])
    separator = separator_in(line.strip())
    settings: dict[str, list[str]] = {}
    for number, line in islice(filled, MAX_HEADER_ROWS):  # noqa: B007 (the line below the settings)
        cells = stripped(line, separator)
        if not cells or not _SETTING.fullmatch(cells[0]) or cells[1:3] == ["X", "Y"]:
            break
        settings[cells[0].upper()] = cells[1:]
    else:
        cells = []
    check_width(max(len(cells), len(markers := settings.get("MARKER_NAMES", []))), number)
    if any(map(_MEASURE.fullmatch, cells)):
        columns = list(_named_columns(cells))
    else:
        below = [(number, line)] * bool(cells) + list(islice(filled, FIRST_ROWS))
        lines.put_back(below)
        columns = _marker_columns(markers, [split(text, separator) for _, text in below], number)
    rows = Rows(lines, separator, [column.name for column in columns], ragged=separator is not None)
    rate, promised = (positive("".join(settings.get(key, [])[:1])) for key in ("FREQUENCY", "NO_OF_FRAMES"))
    clock = rows.timing_by_frame_and_time(rate) if columns[:2] == _LEADING else timing.by_rate(rate)
    frames = Frames("a Qualisys export", first, with_fallback(columns), clock)
    yield frames.notice()
    yield from rows.read(frames, promised, keep_empty=clock.column is None)


def _named_columns(cells: list[str]) -> Iterator[Column]:
    """A body's or a segment's name stands only above its first column, or in a column before that."""
    name = ""
    for cell in cells:
        if measure := _MEASURE.fullmatch(cell):
            name, axis = measure[1] or name, measure[2].lower()
            yield marker(name)[0]._replace(name=f"{name}.{_TURNS.get(axis, axis)}")
        else:
            name = cell
            leading = (column for column in _LEADING if column.name.lower() == cell.lower())
            yield next(leading, Column(cell or "an empty column", "not a position or rotation"))


def _marker_columns(markers: list[str], rows: list[list[str]], line: int) -> list[Column]:
    """With no row of names, the first rows show whether frame, time and trajectory types were exported."""
    has_types = 2 * sum(any(is_word(cell.strip()) for cell in row[3:]) for row in rows) > len(rows)
    columns = [
        column
        for name in markers
        for column in marker(name) + [Column("type", Role.STATUS.value)] * has_types
    ]
    # The last markers may be hidden, and a row may end in a separator.
    widths = [len(row) - (not row[-1].strip()) for row in rows] or [len(columns)]
    spare = max(widths) - len(columns)
    if markers and spare in (-1, 0):
        return columns
    if markers and spare in (1, 2) and all(row[0].strip().isdigit() for row in rows):
        return _LEADING + columns
    raise UnreadableError(
        "the header does not say what these columns are; export 3D or 6D data with the column headers", line
    )
