"""Finds where a table's numbers begin, and what the lines above them say."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from streamseg_connectors.intake.detection.headers import has_clock, header_above, stated_rate
from streamseg_connectors.intake.tables import cells
from streamseg_connectors.intake.tables.cells import (
    COMMENT,
    SEPARATORS,
    Shape,
    is_blank,
    shape_of,
    stripped,
)
from streamseg_connectors.intake.tables.timing import numbers_in
from streamseg_connectors.intake.tables.units import are_units
from streamseg_connectors.readers.entries import UnreadableError
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.motion.cells import check_width

MAX_HEAD_LINES = 500
ROWS_COMPARED, MAX_SETTINGS = 8, 64


class Head(NamedTuple):
    line: int
    separator: str | None
    names: list[str]  # all empty if there is no header
    rate: float | None
    lines: frozenset[str]


def find_head(lines: Lines) -> Head | None:
    """Read up to the first row of numbers. A file of blank lines has no head."""
    seen: list[Line] = []
    above: list[Line] = []
    rows: list[Shape] = []
    for number, line in islice(lines, MAX_HEAD_LINES):
        seen.append((number, line))
        if is_blank(line):
            continue
        check_width(max(len(line.split(each)) for each in SEPARATORS) - 1, number)
        if not COMMENT.match(line) and (rows := _rows_from(line, lines, above)):
            break
        above.append((number, line))
    if not rows:
        return _head_alone(above)
    separator = rows[0].separator
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if above and _is_one_column_with_decimal_commas(above[-1][1], rows):
        separator, width = ";", 1
    texts = [text for _, text in above]
    names, place = header_above(texts, separator, width, rows)
    # A trailing separator makes no column.
    if not any(names) and width > 1 and not any(row.cells[-1] for row in rows):
        names.pop()
    start = above[-1][0] if above else seen[-1][0] - 1
    lines.put_back([each for each in seen if each[0] > start])
    repeats = frozenset(text for text in texts if not text[0].isdigit())
    return Head(
        seen[-1][0] if place is None else above[place][0], separator, names, stated_rate(texts), repeats
    )


def _rows_from(line: str, lines: Lines, above: Sequence[Line]) -> list[Shape]:
    """This row and the next few, if the numbers begin here."""
    # A row of dashes stands for no units, or rules off the header.
    if not line.strip("-\t;|, "):
        return []
    row = shape_of(line)
    is_headed = any(_heads(text, row) for _, text in above[-2:])
    # A dash among units would pass for a missing value.
    is_units = row.words and are_units(row.cells) and not numbers_in(row.cells)
    if is_units or not (row.could_be_frame or is_headed):
        return []
    ahead: list[Line] = []
    rows = [row]
    # Settings such as "Gain,2" each have a name of their own, and there may be many.
    settings = {row.cells[0]} if row.numbers <= 2 and cells.is_word(row.cells[0]) and not is_headed else set()
    for each in islice(lines, MAX_HEAD_LINES):
        ahead.append(each)
        if not is_blank(each[1]) and not COMMENT.match(each[1]):
            rows.append(shape_of(each[1][:1_000_000]))
            if settings and not (cells.is_word(name := rows[-1].cells[0]) and name not in settings):
                if len(rows[-1].cells) > len(row.cells):
                    lines.put_back(ahead)
                    return []
                settings.clear()
            elif settings:
                settings.add(name)
        if len(rows) >= (MAX_SETTINGS if settings else ROWS_COMPARED):
            break
    lines.put_back(ahead)
    del rows[ROWS_COMPARED:]
    if len(rows) == 1:
        return rows
    if _is_numbered_header(row, rows[1], first=not above):
        return []
    if row.words or row.numbers == 1:
        # Settings such as "Gain,2" have a header below them, or are narrower than the rows that follow.
        prose = [other for other in rows if other.words > 1 and not other.numbers]
        if row.words and any(other.separator or not is_headed for other in prose):
            return []
        if 2 * sum(len(other.cells) == len(row.cells) for other in rows) < len(rows) and row.numbers <= 2:
            return []
    return rows


def _heads(line: str, row: Shape) -> bool:
    """Whether a line names this row's cells. A sentence in one of them then makes no title of the row."""
    if not row.separator or row.numbers < max(row.words, 1) or COMMENT.match(line):
        return False
    names = stripped(line, row.separator)
    return len(names) == len(row.cells) and not any(map(cells.is_number, filter(None, names)))


def _is_numbered_header(row: Shape, below: Shape, first: bool) -> bool:
    """As pandas writes for columns that have no names: "time,0,1,2", ",0,1,2" or "0,1,2"."""
    numbers = [cell for cell in row.cells if cell and cells.is_number(cell)]
    counts_up = any(numbers == [str(start + step) for step in range(len(numbers))] for start in (0, 1))
    if row.words > below.words or (not row.cells[0] and below.cells[0]):
        return counts_up and not cells.is_time(row.cells[0]) and not (row.cells[0] in numbers and row.words)
    has_fractions = any("." in cell for cell in below.cells[1:])
    return (
        first
        and counts_up
        and row.cells[0] == "0"
        and len(numbers) > 2
        and (has_fractions or len(numbers) > 4)
    )


def _is_one_column_with_decimal_commas(above: str, rows: Sequence[Shape]) -> bool:
    pairs = all(row.separator == "," and re.fullmatch(r"-?\d+,\d+", ",".join(row.cells)) for row in rows)
    return pairs and bool(re.fullmatch(r'"?\w+"?\s*', above))


def _head_alone(above: Sequence[Line]) -> Head | None:
    """A header with no rows under it is a recording of no frames."""
    if not above:
        return None
    number, line = above[-1]
    names = stripped(line, separator := cells.separator_in(line))
    if len(above) > 1 and not has_clock(names):
        raise UnreadableError(
            f"found no row of numbers up to line {number:,}; write one frame a row, such as 0.01,1.5,-2.3",
            above[0][0],
        )
    return Head(number, separator, names, None, frozenset())
