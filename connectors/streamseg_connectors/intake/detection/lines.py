"""What a line of text shows: a row of numbers, the names of channels, or words."""

import re
from collections.abc import Iterable

from streamseg.column_roles import Role, column_roles
from streamseg.errors import RecordError
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.tables.cells import (
    COMMENT,
    Shape,
    is_number,
    separator_in,
    shape_of,
    stripped,
    without_overflows,
)
from streamseg_connectors.intake.tables.units import are_units

MAX_LINE_CHARACTERS = 200_000

_NUMBER = re.compile(r'(?<![^,;|\s"])[-+]?(?:\.?\d[\d.]*(?:e[-+]?\d+)?|nan|inf|ovf)(?![^,;|\s"])', re.I)
_NUMBERS_IN_A_ROW = re.compile(r"^[-.]*\d[\d.]* +[-.]*\d[\d.]* |\d[,;\t|] ?[-.]*\d[\d.]*(?:[,;\t|]|$)")
_BRACKET = re.compile(r"[\[\]{}]")
_NAME = re.compile(
    r"#?|[^\W\d](?:[\w/%°-]|\.\w){0,99}(?: [\w/%°-]{1,99}){0,2}(?: ?[(\[][^()\[\]]{1,30}[)\]])?"
)
_SENSOR = re.compile(r".*[\d_].*|\w{0,4}[xyz]|.*\W[xyz]|.*(?:thumb|index|middle|ring|pinky|little)", re.I)

# Times, labels before a colon and a transcriber's tags say nothing either way.
_NEUTRAL = re.compile(
    r"[{(\[][^{}()\[\]]{1,40}[})\]]|<\w{1,40}>|#?\d+:\d\d[\d:.,]*(?:-\d#)?|--?>|^[^:]{1,64}:(?=\s|$)"
)
_TOKEN_GAP = re.compile(r"[\s;|]+|,(?!\d{3}\b)")
_CODE = re.compile(r"[\d_=<>{}\\@#$^]")
_LETTER = re.compile(r"[^\W\d_]")
# Scripts that put no space between words: Thai, Lao, Myanmar, Khmer, and those of China and Japan.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")
# A log's record, or an assignment.
_MACHINE_LINE = re.compile(
    r"[\w.\[\]]{1,64} ?= |[\W\dTZ]{0,40}(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERROR)\b|[IWED] \(\d+\) \w+:"
)


def could_be_row(line: str) -> bool:
    """Most rows have two numbers side by side, which spares them the slow look."""
    return bool(_NUMBERS_IN_A_ROW.search(line) or row_shape(line))


def row_shape(line: str) -> Shape | None:
    """How a line splits into cells, if it has numbers and is neither prose, a comment nor a piece of JSON."""
    if not _NUMBER.search(line) or COMMENT.match(line) or _BRACKET.search(line):
        return None
    if len(line) > MAX_LINE_CHARACTERS:
        raise RecordError(
            f"a line has {len(line):,} characters, over the limit of {MAX_LINE_CHARACTERS:,}; "
            "write one frame a line, with fewer channels"
        )
    shape = shape_of(without_overflows(line))
    return shape if shape.could_be_frame else None


def is_header(line: str) -> bool:
    return not (line[:1].isdigit() or could_be_row(line)) and bool(names_in(line))


def names_in(line: str) -> list[str]:
    """The cells of a line that could be a header or a row of units, and otherwise none.

    >>> names_in("# Time (ms), Acc X"), names_in("t ax ay"), names_in("Booting glove, please wait")
    (['Time (ms)', 'Acc X'], ['t', 'ax', 'ay'], [])
    """
    if len(line) > MAX_LINE_CHARACTERS:
        return []
    if (comment := COMMENT.match(line)) and not separator_in(line[comment.end() :][:1]):
        line = line[comment.end() :]
    names = stripped(line, separator := separator_in(line))
    if not 1 < len(names) <= MAX_VALUES or all(map(is_number, names)):
        return []
    if separator and are_units(names):
        return names
    if not all(map(_NAME.fullmatch, names)):
        return []
    reads_as_prose = not separator or (", " in line and any(" " in name for name in names))
    return names if not reads_as_prose or names_sensors(names) else []


def names_sensors(names: list[str]) -> bool:
    """Whether these are plainly a table's names, which no stray words would be."""
    roles = column_roles(names)
    if roles[0] in (Role.TIME, Role.COUNTER) and len(names[0].split("(")[0].split()) < 2:
        return Role.MOTION in roles
    return 2 * sum(bool(_SENSOR.fullmatch(name)) for name in names) > len(names)


def are_words(lines: Iterable[str]) -> bool:
    return sum(map(lead_of_words, lines)) > 0


def lead_of_words(line: str) -> int:
    """How many more words than numbers and codes it holds. Speech has a positive lead.

    >>> lead_of_words("[0:05] Speaker 1: Item 4 is next."), lead_of_words("Humidity: 41 %")
    (2, -1)
    """
    if _MACHINE_LINE.match(line):
        return -len(line.split())
    lead = 0
    for token in _TOKEN_GAP.split(_NEUTRAL.sub(" ", line)):
        if unspaced := len(_UNSPACED.findall(token)):
            lead += (unspaced + 1) // 2
        elif _CODE.search(token):
            lead -= 1
        elif _LETTER.search(token):
            lead += 1
    return lead
