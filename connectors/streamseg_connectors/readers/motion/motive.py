"""The CSV export of OptiTrack Motive: settings, then rows that give each column's type, name and measure."""

from collections.abc import Iterator
from itertools import islice, zip_longest

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables.cells import positive, separator_in, stripped
from streamseg_connectors.intake.tables.columns import Column, marker, with_fallback
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MAX_HEADER_ROWS = 20

_FITTED = "fitted copy of a marker"


def read(lines: Lines) -> Iterator[Item]:
    first, line = next(lines)
    separator = separator_in(line.strip()[:17])
    cells = stripped(line, separator)
    settings = dict(zip(cells[::2], cells[1::2], strict=False))
    header: list[list[str]] = []
    for number, line in islice(lines, MAX_HEADER_ROWS):
        if (cells := stripped(line, separator)) and cells[0] in ("", "Frame"):
            check_width(len(cells), number)
            header.append(cells)
            if cells[0] == "Frame":
                break
    if not header or header[-1][0] != "Frame" or (len(header) < 4 and len(header[-1]) > 2):
        raise UnreadableError(
            'the rows of types and names down to "Frame,Time" are missing; export again with the header',
            first,
        )
    columns = [Column("Frame", Role.COUNTER.value), Column("Time", Role.TIME.value)]
    if len(header) >= 4:
        columns += _columns(*(row[2:] for row in (header[0], header[1], header[-2], header[-1])))
    rows = Rows(lines, separator, ["Frame", "Time", *(column.name for column in columns[2:])])
    timing = rows.timing_by_frame_and_time(positive(settings.get("Export Frame Rate")))
    frames = Frames("a Motive export", first, with_fallback(columns), timing)
    yield frames.notice()
    yield from rows.read(frames, positive(settings.get("Total Exported Frames")))


def _columns(types: list[str], names: list[str], measures: list[str], axes: list[str]) -> list[Column]:
    described = list(zip_longest(map(str.title, types), names, measures, map(str.lower, axes), fillvalue=""))
    rotation = "q" if "W" in axes else "r"
    has_markers = any(type == "Marker" and not marker(name)[0].left_out for type, name, *_ in described)
    columns = []
    for type, name, measure, axis in described:
        if measure == "Rotation" and axis:
            columns.append(Column(f"{name}.{rotation}{axis}"))
        elif measure != "Position" or not axis:
            columns.append(Column(measure or name, "not a position or rotation"))
        elif has_markers and type.endswith(" Marker"):
            columns.append(Column(name, _FITTED))
        else:
            columns += marker(name, axis[0])
    return columns
