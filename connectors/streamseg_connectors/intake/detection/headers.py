"""The names of a table of frames, from the lines above its first row, in a file or from a device."""

import re
from collections.abc import Sequence
from reprlib import repr as short_repr

from streamseg import RecordError
from streamseg.column_roles import Role, column_roles
from streamseg_connectors.intake.detection.lines import names_in, names_sensors
from streamseg_connectors.intake.tables.cells import (
    COMMENT,
    SEPARATORS,
    Shape,
    is_number,
    positive,
    split,
    stripped,
)
from streamseg_connectors.intake.tables.units import are_units, with_time_units

_RATE = re.compile(
    r"(?:(?:sampl(?:e|ing)|update|output|frame|data)[ _]?|^\W*)(?:rate|freq(?:uency)?|fps|fs)"
    r"(?:[ _(\[]+hz)?[^\w.-]{1,8}(\d+(?:[.,]\d+(?= ?k?hz)|\.\d+)?) ?(k(?=hz))?",
    re.IGNORECASE,
)


def header_above(
    above: Sequence[str], separator: str | None, width: int, rows: Sequence[Shape]
) -> tuple[list[str], int | None]:
    """The names of the columns and their place in `above`, or empty names."""
    filled = max(max((index for index, cell in enumerate(row.cells) if cell), default=0) for row in rows) + 1
    filled = min(filled, width)
    # A comment is the header only where no other line is.
    plain = [place for place, line in enumerate(above) if not COMMENT.match(line)]
    for places in (plain[-2:], range(len(above))[-2:]):
        found = [(names, place) for place in places if (names := _names(above[place], separator, width))]
        if len(found) == 2 and are_units(found[1][0]):
            names, place = with_time_units(found[0][0], found[1][0]), found[0][1]
        elif found and (found[-1][1] == places[-1] or len(found[-1][0]) > 1):
            names, place = found[-1]
        else:
            continue
        if len(names) == filled - 1 and [row.cells[0] for row in rows[:3]] == ["1", "2", "3"]:
            return ["", *names], place  # R writes no name above its row numbers.
        padded = len(split(above[place], separator)) >= filled
        return names + [""] * (filled - len(names)) * padded, place
    return [""] * width, None


def header_among(printed: Sequence[str], row: Shape) -> list[str] | None:
    """The same among a device's banners. "hello, world" could be a header, so plain names of sensors win."""
    sure = [line for line in printed if names_sensors(names := names_in(line)) or are_units(names)]
    names, place = header_above(sure or printed, row.separator, len(row.cells), [row])
    if place is not None and len(names) <= len(row.cells) and not any(row.cells[len(names) :]):
        return names if row.separator or names_sensors(names) else None
    if sure and row.separator and place is not None and len(names) > 2:
        raise RecordError(
            f"the header {short_repr(names)} has {len(names):,} columns and this row has "
            f"{len(row.cells):,}; give every column a value, and write NaN for one that is missing"
        )
    return None


def check_repeated(line: str, width: int, printed: Sequence[str]) -> None:
    """Raises RecordError unless a header that comes after the first row is that of the rows so far."""
    names, earlier = names_in(line), list(map(names_in, printed))
    if names in earlier:
        return
    # The first one is missed where the device started before we listened.
    is_first = not any(len(each) == width and names_sensors(each) for each in earlier)
    if not (is_first and len(names) == width and names_sensors(names)):
        raise RecordError(
            f"{short_repr(line)} is no frame, nor this recording's header; "
            'if the columns have changed, send {"control": "end"} first'
        )


def stated_rate(above: Sequence[str]) -> float | None:
    """Hz."""
    match = next(filter(None, (_RATE.search(line[:200]) for line in above)), None)
    rate = positive(match[1]) if match else None
    return rate * 1000 if match and rate and match[2] else rate


def has_clock(names: Sequence[str]) -> bool:
    return not {Role.TIME, Role.COUNTER}.isdisjoint(column_roles(names))


def _names(line: str, separator: str | None, width: int) -> list[str] | None:
    """The names in a line, unless it is a title."""
    comment = COMMENT.match(line)
    if comment and (rest := line[comment.end() :])[:1] not in ("", separator):
        line = rest
    readings = [stripped(line, each) for each in (separator, *SEPARATORS[:-1])]
    if separator is None:
        readings += [re.split(gap, line.strip()) for gap in (r"\s{2,}", r"(?<!\s)\s+(?![\s(\[])")]
    if line.lower().startswith(("sep=", '"sep=')) or _RATE.search(line):
        return None
    if names := next((names for names in readings if len(names) == width), None):
        return names
    names = readings[0]
    is_timed = has_clock([name for name in names if name])
    fits = is_timed or 2 * sum(map(bool, names)) > width or are_units(names)
    # With a header of the wrong width each row is reported, which is better than losing the names.
    sure = len(split(line, separator)) > 1 and not comment and (separator or is_timed)
    is_setting = len(names) == 2 and is_number(names[1]) and not is_timed
    return names if fits and sure and not is_setting else None
