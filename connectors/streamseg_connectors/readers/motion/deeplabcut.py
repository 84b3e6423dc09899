"""DeepLabCut's CSV: rows for the scorer, any individuals, the body parts and the axes."""

from collections.abc import Iterator
from itertools import islice, zip_longest

from streamseg.column_roles import Role, channel_name
from streamseg_connectors.intake.tables.cells import is_blank, separator_in, stripped
from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.timing import NO_TIMES
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

_AXES = ("x", "y", "z")


def read(lines: Lines) -> Iterator[Item]:
    header: list[list[str]] = []
    for number, line in islice((line for line in lines if not is_blank(line[1])), 4):
        header.append(stripped(line, separator := separator_in(line)))
        check_width(len(header[-1]), number)
        if header[-1] and header[-1][0].lower() == "coords":
            break
    else:
        raise UnreadableError('found no row that begins "coords", as DeepLabCut writes; export it again', 1)
    columns = [Column("frame", Role.COUNTER.value)]
    for parts in islice(zip_longest(*header, fillvalue=""), 1, None):
        is_axis = parts[-1].lower() in _AXES
        columns.append(Column(channel_name(parts)) if is_axis else Column(parts[-1], Role.STATUS.value))
    rows = Rows(lines, separator, [column.name for column in columns])
    frames = Frames("a DeepLabCut file", number, columns, NO_TIMES)
    yield frames.notice()
    yield from rows.read(frames)
