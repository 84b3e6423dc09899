"""The lines of names that a device prints above its rows, and again after each restart."""

from reprlib import repr as short_repr

from streamseg import RecordError
from streamseg_connectors.intake.separated_lines import names_in, names_sensors
from streamseg_connectors.intake.tables.cells import Shape, separator_in
from streamseg_connectors.intake.tables.units import are_units, with_time_units


def header_for(row: Shape, lines: list[str]) -> list[str] | None:
    """The names for the first row, from the lines that came before it and could be headers.

    "hello, world" could be one, so a line counts only if it fits the row, and plain names of sensors win.
    """
    headers = _with_units([names_in(line) for line in lines if separator_in(line) or not row.separator])
    plain = list(filter(names_sensors, headers))
    for names in reversed(plain or headers):
        if len(names) <= len(row.cells) and not any(row.cells[len(names) :]):
            return names
    if row.separator and plain and len(plain[-1]) > 2:
        raise RecordError(
            f"the header {short_repr(plain[-1])} has {len(plain[-1]):,} columns and this row has "
            f"{len(row.cells):,}; give every column a value, and write NaN for one that is missing"
        )
    return None


def check_repeated(line: str, width: int, lines: list[str]) -> None:
    """Raises RecordError unless a header that comes after the first row is that of the rows so far."""
    names, earlier = names_in(line), list(map(names_in, lines))
    if names in earlier:
        return
    # The first one is missed where the device started before we listened.
    is_first = not any(len(each) == width and names_sensors(each) for each in earlier)
    if not (is_first and len(names) == width and names_sensors(names)):
        raise RecordError(
            f"{short_repr(line)} is no frame, nor this recording's header; "
            'if the columns have changed, send {"control": "end"} first'
        )


def _with_units(rows: list[list[str]]) -> list[list[str]]:
    headers: list[list[str]] = []
    for cells in rows:
        if headers and are_units(cells):
            headers[-1] = with_time_units(headers[-1], cells)
        else:
            headers.append(cells)
    return headers
