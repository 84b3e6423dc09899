"""Tells from a text's first lines whether it is motion, and in which format.

It reads no further than the first line that only a transcript would have, so live speech is not held up.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from streamseg_connectors.intake.column_roles import Role, column_roles
from streamseg_connectors.intake.feeds import is_feed_message
from streamseg_connectors.intake.tables.cells import (
    COMMENT,
    Shape,
    is_blank,
    separator_in,
    shape_of,
    stripped,
)
from streamseg_connectors.readers import captions, json_lines, plain, speakers
from streamseg_connectors.readers.columns import parse_header
from streamseg_connectors.readers.entries import Problem, UnreadableError
from streamseg_connectors.readers.lines import Line, Lines

MAX_LINES = 500
MAX_TITLE_LINES = 12
OPENING_CHARACTERS = 10_000
JSON_RECORDS_TRIED = 3

# Each matches a line with the next one after it. Single words could be the title of a transcript.
_OPENINGS = {
    "bvh": re.compile(r"HIERARCHY\s*\nROOT\b"),
    "trc": re.compile(r'"?PathFileType\b'),
    "amc": re.compile(r"#!OML|:(?:FULLY-SPECIFIED|DEGREES|RADIANS)\b|\d+\nroot(?: +\S+){6}$"),
    "motive": re.compile(r'"?Format Version"?[,;\t]'),
    "nexus": re.compile(
        r'"?(?:Trajectories|Devices|Model Outputs|Joints|Segments|Events)[\s",;]*\n"?\d[\d.,;"\s]*$'
    ),
}
_ARRAY = re.compile(r"\[-?\d[-+\d.,eE]*\]")
_VALUE = re.compile(r"[-+−]?[.,]?\d[-+\d.,e]*|nan", re.IGNORECASE)
_TABLE_PREAMBLE = re.compile(r'"?(?:sep=|DeviceTag:)', re.IGNORECASE)


def motion_format(lines: Lines, expected: str | None, forced: bool) -> str | None:
    """The module that reads these lines, or None for a transcript. They are put back, less any title.

    `expected` is "json_frames" or "table" if the suffix says as much. `forced` rules a transcript out.
    """
    seen: list[Line] = []

    def noted() -> Iterator[Line]:
        for line in islice(lines, 100 * MAX_LINES):
            seen.append(line)
            yield line

    if expected == "json_frames":
        module, start = expected if forced or _holds_frames(noted()) else None, 0
    else:
        module, start = _by_content(noted(), expected == "table", forced)
    lines.put_back([line for line in seen if line[0] >= start])
    if module == "json":
        return motion_format(lines, "json_frames", forced)
    return module


def _by_content(lines: Iterator[Line], is_table: bool, forced: bool) -> tuple[str | None, int]:
    """The module, and the line at which it is to begin."""
    above: Line = (0, "")
    row: Shape | None = None
    titles = 0
    for number, whole in islice(lines, MAX_LINES):
        if is_blank(whole):
            continue
        line = whole[:OPENING_CHARACTERS].strip()
        for module, opening in _OPENINGS.items():
            if opening.match(line):
                return module, number
            if opening.match(f"{above[1]}\n{line}"):
                return module, above[0]
        if not above[0] and not is_table and (json_lines.opens(line) or _ARRAY.fullmatch(line)):
            return "json", 0
        above = number, line
        is_table |= bool(_TABLE_PREAMBLE.match(line))
        if not forced and _is_transcript_header(line, is_table):
            return None, 0
        if COMMENT.match(line):
            continue
        previous, row = row, shape_of(whole[:OPENING_CHARACTERS])
        if _is_frame(row, is_table or forced):
            if previous and _is_frame(previous, is_table or forced) and previous.separator == row.separator:
                return "table", 0
        elif not (is_table or forced) and (
            (titles := titles + 1) > MAX_TITLE_LINES or _is_speech(line.rstrip("\t;,"))
        ):
            return None, 0
    return "table" if forced or _is_short_table(row, above[1], is_table, titles) else None, 0


def _is_transcript_header(line: str, is_table: bool) -> bool:
    header = parse_header(line)
    return header.is_sure or (is_table and "text" in header.columns and not COMMENT.match(line))


def _is_frame(row: Shape, is_table: bool) -> bool:
    if is_table or not row.could_be_frame:
        return row.could_be_frame
    # The times of a transcript and a dash between them are no values.
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in row.cells)
    return values > 0 and (not row.words or row.numbers >= max(row.words, 2))


def _is_speech(line: str) -> bool:
    if captions.opens(line) or json_lines.opens(line) or plain.is_heading(line):
        return True
    # A header can be as long as a sentence, but it has separators, or names such as acc_x and g12.
    cells = stripped(line, separator := separator_in(line))
    if separator:
        is_header = len(cells) > 2 and len(line.split()) <= 3 * len(cells)
    else:
        is_header = 2 * sum(not cell.isalpha() for cell in cells) > len(cells) > 2
    if is_header and not line.endswith(tuple(".?!…。？！")) and ": " not in line:
        return False
    return speakers.reads_as_speech(line) or speakers.begins_with_speaker(line)


def _is_short_table(row: Shape | None, line: str, is_table: bool, titles: int) -> bool:
    """Whether a text that ended before a second frame is a table of one frame or none."""
    if row is None:
        return False
    if _is_frame(row, is_table):
        return is_table or (
            row.numbers > 1 and not row.words and (titles > 0 or "." in line or row.numbers > 3)
        )
    names = stripped(line, separator_in(line) or ",")
    roles = column_roles(names)
    is_header = (
        not row.numbers and Role.MOTION in roles and not any(" " in name for name in names if not is_table)
    )
    return is_header and Role.TIME in roles


def _holds_frames(lines: Iterator[Line]) -> bool:
    from streamseg_connectors.intake.tables.json_rows import has_quoted_channels, is_frame
    from streamseg_connectors.readers.motion.json_values import json_values

    def is_control(value: object) -> bool:
        return isinstance(value, dict) and "control" in map(str.lower, value)

    def has_words(value: object) -> bool:
        return isinstance(value, dict) and "values" not in value and str in map(type, value.values())

    records = (each for each in json_values(lines) if isinstance(each, Problem) or not is_control(each[1]))
    likely = False
    with suppress(UnreadableError):
        for record in islice(records, JSON_RECORDS_TRIED):
            # A lone number may be what is left of a line that was joined halfway.
            if isinstance(record, Problem) or not isinstance(value := record[1], dict | list | str | float):
                continue
            if isinstance(value, dict) and is_feed_message(value):
                return False
            # An unknown recogniser may open with a flat object of words and numbers, so that needs a second.
            has_channels = is_frame(value) or (isinstance(value, dict) and has_quoted_channels(value))
            if likely or not has_channels or not has_words(value):
                return has_channels
            likely = True
    return likely
