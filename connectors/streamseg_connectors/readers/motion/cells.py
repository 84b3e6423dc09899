"""The limit on the cells in a file's row."""

from streamseg.records import MAX_VALUES
from streamseg_connectors.readers.entries import UnreadableError


def check_width(columns: int, line: int) -> None:
    if columns > MAX_VALUES:
        raise UnreadableError(
            f"a frame has {columns:,} columns, over the limit of {MAX_VALUES:,}; "
            "write one frame a row, with fewer channels",
            line,
        )
