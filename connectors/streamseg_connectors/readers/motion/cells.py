"""The limit on the cells in a file's row, and what tells a file's format from them."""

from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.tables.cells import COMMENT, Shape, separator_in, shape_of, stripped
from streamseg_connectors.readers.entries import UnreadableError

__all__ = ["COMMENT", "MAX_COLUMNS", "Shape", "check_width", "separator_in", "shape_of", "stripped"]

MAX_COLUMNS = MAX_VALUES


def check_width(columns: int, line: int) -> None:
    if columns > MAX_COLUMNS:
        raise UnreadableError(
            f"a frame has {columns:,} columns, over the limit of {MAX_COLUMNS:,}; "
            "write one frame a row, with fewer channels",
            line,
        )
