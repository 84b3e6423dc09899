"""CSV and its kin: one frame a row, with or without a header. Xsens exports are such tables."""

from collections.abc import Iterator

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables.sample import settle
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows
from streamseg_connectors.readers.motion.table_head import find_head


def read(lines: Lines) -> Iterator[Item]:
    if not (head := find_head(lines)):
        return
    rows = Rows(lines, head.separator, head.names, repeats=head.lines)
    columns, timing = settle(head.names, rows.sample, head.rate)
    named = any(head.names)
    is_xsens = not {"PacketCounter", "SampleTimeFine"}.isdisjoint(head.names)
    format = "an Xsens export" if is_xsens else "a table" if named else "a table with no header"
    frames = Frames(format, head.line, columns, timing, named=named)
    yield frames.notice()
    numbered = any(column.left_out.endswith((Role.COUNTER.value, Role.TIME.value)) for column in columns)
    yield from rows.read(frames, keep_empty=not numbered)
