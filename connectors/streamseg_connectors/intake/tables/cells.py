"""Lines to cells, and cells to numbers."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# In order of preference: a comma may also be a decimal mark. None stands for runs of spaces.
SEPARATORS = ("\t", ";", "|", ",", None)

COMMENT = re.compile(r'\s*"?(?:#(?!N/A|NUM!|DIV/|VALUE!)|//|%)+\s*')
CLOCK_TIME = re.compile(r"(?:[\d/.-]{8,10}[T _])?\d+:\d\d?[\d:.,]*(?: ?(?:[AP]M|Z|UTC|[-+][\d:]+))?", re.I)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}")
_DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+")
_COMMA_NUMBER = re.compile(r"[-+−]?\d*,\d+(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_GROUPED_BY_POINT = re.compile(r"[-+−]?[1-9]\d{0,2}\.\d{3}")
_HUNDREDS = re.compile(r"[-+−]?[1-9]\d\d")
_OVERFLOW = re.compile(r"-?\b(?:inf|ovf)\b")
_MISSING = {"", "-", "--", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "-nan(ind)", "null", "none", "nat"}
# As "1,234.5", "(12)" and "12 mm" do. Such a cell is a bad number, where a word has its column left out.
_RESEMBLES_NUMBER = re.compile(r"[-+−(]?[\d.,'’\s]*\d[\d.,]*\s?[^\d\s]{0,5}")


class Shape(NamedTuple):
    """A line as a row: its cells, and how many hold numbers (or times) and words."""

    separator: str | None
    cells: list[str]
    numbers: int
    words: int

    @property
    def could_be_frame(self) -> bool:
        if not self.words:
            return self.numbers > 0
        if self.separator is None:
            return self.numbers > self.words + 1
        return self.numbers > self.words + 1 or (self.numbers > 0 and not any(map(is_speech, self.cells)))


def split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        text = line if separator else line.strip()
        return next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
    except csv.Error:
        return line.split(separator)


def without_overflows(line: str) -> str:
    """Arduino prints inf and ovf for a reading that it cannot give."""
    return _OVERFLOW.sub("nan", line) if "inf" in line or "ovf" in line else line


def stripped(line: str, separator: str | None) -> list[str]:
    """The cells of a header row, up to the last that is filled."""
    cells = [cell.strip() for cell in split(line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_blank(line: str) -> bool:
    """A spreadsheet saves an empty row as bare separators."""
    return not line.strip('\t;|, "')


def separator_in(line: str) -> str | None:
    """The separator of a line of names."""
    return next((each for each in SEPARATORS if each and each in line), None)


def shape_of(line: str) -> Shape:
    """Split a line with the separator that leaves the most numbers whole."""
    shapes = []
    for separator in SEPARATORS:
        if separator is None or separator in line:
            cells = [cell.strip() for cell in split(line, separator)]
            words = sum(not is_number(cell) and not is_time(cell) for cell in cells if cell)
            shapes.append(Shape(separator, cells, sum(map(bool, cells)) - words, words))
    # The comma finds twice the numbers in "1,5;2,5", but leaves "5;2" over.
    return max(shapes, key=lambda shape: (shape.numbers > 0, -_leftovers(shape), shape.separator is not None))


def _leftovers(shape: Shape) -> int:
    return sum(bool(re.search(r"[\d.][\t;|,]|[\t;|,][-\d.]|\d +-?\d", cell)) for cell in _words(shape.cells))


def _words(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if not is_number(cell) and not is_time(cell)]


def number(cell: object, decimal_comma: bool = True) -> float:
    """A cell's value, or NaN if it is missing. Raises ValueError."""
    text = str(cell).strip().removesuffix(";").replace("\N{MINUS SIGN}", "-")
    if text.lower() in _MISSING:
        return math.nan
    return float(text.replace(",", ".") if decimal_comma else text)


def allow_decimal_comma(rows: Sequence[Sequence[str]], separator: str | None) -> bool:
    """A comma may as well group thousands: beside decimal points, between commas, or as 1,023 under 998."""
    cells = [cell for row in rows for cell in row]
    if any(map(_DECIMAL_POINT.fullmatch, cells)):
        return False
    if any(_COMMA_NUMBER.fullmatch(cell) and not could_be_grouped(cell) for cell in cells):
        return True
    return separator != "," and not any(
        any(map(could_be_grouped, column)) and any(map(_HUNDREDS.fullmatch, column))
        for column in zip(*rows, strict=False)
    )


def could_be_grouped(cell: object) -> bool:
    """Whether this is a number such as 1,250, which has two readings."""
    return bool(_GROUPED.fullmatch(str(cell).strip()))


def could_be_grouped_by_point(cell: str) -> bool:
    """The same for 1.250, in a table of decimal commas."""
    return bool(_GROUPED_BY_POINT.fullmatch(cell.strip()))


def has_comma_numbers(rows: Sequence[Sequence[str]]) -> bool:
    return any(_COMMA_NUMBER.fullmatch(cell) for row in rows for cell in row)


def is_number(cell: str) -> bool:
    try:
        number(cell)
    except ValueError:
        return False
    return True


def is_missing(cell: object) -> bool:
    return str(cell).strip().lower() in _MISSING


def is_time(cell: str) -> bool:
    return bool(CLOCK_TIME.fullmatch(cell) or _DATE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return is_time(cell) or not (is_number(cell) or _RESEMBLES_NUMBER.fullmatch(cell[:50]))


def is_speech(cell: str) -> bool:
    is_formula_error = cell.startswith("#")
    return cell.count(" ") > 2 or (
        cell.endswith(tuple(".?!。")) and not (is_number(cell) or is_formula_error)
    )


def positive(cell: object) -> float | None:
    """A rate or a count from a header, if it is a usable one."""
    try:
        value = number(cell)
    except ValueError:
        return None
    return value if 1e-9 < value < 1e15 else None
