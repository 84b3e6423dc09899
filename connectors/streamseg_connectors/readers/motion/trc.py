"""TRC, the marker format of Motion Analysis and OpenSim."""

from collections.abc import Iterator
from itertools import islice

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables.cells import is_blank, positive, separator_in, stripped
from streamseg_connectors.intake.tables.columns import Column, marker, with_fallback
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MAX_HEADER_ROWS = 30


def read(lines: Lines) -> Iterator[Item]:
    filled = (line for line in lines if not is_blank(line[1]))
    above: list[list[str]] = []
    for number, line in islice(filled, MAX_HEADER_ROWS):  # noqa: B007 (the header's line)
        cells = stripped(line, separator := separator_in(line))
        if cells[:1] and cells[0].lower().startswith("frame"):
            break
        above.append(cells)
    else:
        if not above:
            return
        raise UnreadableError('found no row that begins "Frame#", as a TRC file has; export it again', 1)
    settings = dict(zip(*above[-2:], strict=False)) if len(above) > 1 else {}
    below = list(islice(filled, 1))
    axes = [cell for _, text in below for cell in stripped(text, separator) if cell]
    if not axes or not axes[0].upper().startswith("X"):
        lines.put_back(below)
        axes = []
    # A name stands above its three columns, and may be blank.
    spaced = separator and not any(cells[3::3] + cells[4::3])
    names = cells[2::3] if spaced else [cell for cell in cells[2:] if cell]
    check_width(max(3 * len(names), len(axes)), number)
    names += [""] * (len(axes) // 3 - len(names))
    columns = [Column("Frame#", Role.COUNTER.value), Column("Time", Role.TIME.value)]
    for index, name in enumerate(names):
        columns += marker(name or f"*{index + 1}")
    # Where spaces separate, a short row does not show which markers it lacks.
    rows = Rows(lines, separator, [column.name for column in columns], ragged=separator is not None)
    timing = rows.timing_by_frame_and_time(positive(settings.get("DataRate")))
    frames = Frames("a TRC file", number, with_fallback(columns), timing)
    yield frames.notice()
    yield from rows.read(frames, positive(settings.get("NumFrames")))
