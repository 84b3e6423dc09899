"""Chooses a file's format, by its signature, its suffix, or what `intake.detection` makes of its first lines.

In a pipe it reads no further than the first line of speech, so live speech is not held up.
"""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from reprlib import repr as short_repr

from streamseg.column_roles import Role, column_roles
from streamseg_connectors.intake.detection.lines import are_words, lead_of_words
from streamseg_connectors.intake.detection.messages import RUN_OF_FRAMES, first_records
from streamseg_connectors.intake.detection.transcript_headers import Header, parse_header
from streamseg_connectors.intake.envelopes import named_values
from streamseg_connectors.intake.tables import cells
from streamseg_connectors.intake.tables.cells import (
    COMMENT,
    Shape,
    is_blank,
    separator_in,
    shape_of,
    stripped,
)
from streamseg_connectors.readers import plain, speakers
from streamseg_connectors.readers.entries import Item, Notice, Problem, UnreadableError
from streamseg_connectors.readers.formats import (
    BY_SUFFIX,
    FORMATS,
    JSON,
    JSON_FRAMES,
    PLAIN,
    TABLE,
    TABLE_OF_FRAMES,
    Format,
)
from streamseg_connectors.readers.json_values import json_values
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.other_files import advice_for_opening

MAX_LINES = 500
# A JSON document is held whole.
MAX_HELD_LINES = 2_000_000
MAX_TITLE_LINES = 12
# Enough of a line to tell its format.
OPENING_CHARACTERS = 10_000
# So many rows of numbers are no part of a transcript.
RUN_OF_ROWS = 16
# What was taken for speech is checked for so many lines.
CHECKED_LINES = 40

_SIGNED = [(re.compile(each.signature), each) for each in FORMATS if each.signature]
_VALUE = re.compile(r"[-+−]?[.,]?\d[-+\d.,e]*|nan", re.IGNORECASE)
# Frames, or a transcript's table with no header.
_LEADING_NUMBERS = re.compile(r"(?!\d+(?:,\d+)+[ .?!](?!\d))(?:-?\d[\d.]*[,;\t]+){2}|(?:-?\d+\.\d+,? +){2}")
_TABLE_PREAMBLE = re.compile(r'"?(?:sep=|DeviceTag:)', re.IGNORECASE)


def binary_format(opening: bytes, suffix: str, kind: str) -> Format | None:
    signed = (each for sign, each in _SIGNED if isinstance(sign.pattern, bytes) and sign.match(opening))
    format = next(signed, BY_SUFFIX.get(suffix))
    if format and kind == "text" != format.kind:
        raise UnreadableError("this is a motion file, and holds no text; leave out --kind text")
    return format if format and isinstance(format.signature, bytes) else None


def read_text(lines: Lines, suffix: str, kind: str, is_finished: bool) -> Iterator[Item]:
    """`is_finished`: nobody is waiting for these lines, so they may be read ahead."""
    format = BY_SUFFIX.get(suffix)
    if format in (None, TABLE) or (format is not JSON and kind == "motion" != format.kind):
        format = _by_lines(lines, format is TABLE, kind, is_finished)
    if format is JSON:
        format = yield from _by_messages(lines, kind)
    yield from format.reader.read(_checked_as_speech(lines, kind == "text") if format is PLAIN else lines)


def _by_lines(lines: Lines, is_table: bool, kind: str, is_finished: bool) -> Format:
    """The lines are put back, less any title above a signature of motion."""
    if is_table and kind == "text":
        return TABLE
    seen: list[Line] = []
    format, start = _by_opening(_noted(lines, seen), is_table, kind, is_finished)
    lines.put_back([line for line in seen if line[0] >= start])
    return format


def _noted(lines: Lines, seen: list[Line]) -> Iterator[Line]:
    for line in islice(lines, MAX_HELD_LINES):
        seen.append(line)
        yield line


def _by_opening(lines: Iterator[Line], is_table: bool, kind: str, is_finished: bool) -> tuple[Format, int]:
    """The format, and the line at which its reader is to begin."""
    filled = ((number, line[:OPENING_CHARACTERS]) for number, line in lines if not is_blank(line))
    titles: list[Line] = []
    above: Line = (0, "")
    row: Shape | None = None
    may_be_text = kind != "motion"
    for number, whole in islice(filled, MAX_LINES):
        line = whole.strip()
        if advice := advice_for_opening(line):
            raise UnreadableError(advice, number)
        frame = None if kind == "text" else named_values(line)
        if frame and frame.keys() == (named_values(above[1]) or {}).keys():
            return (
                (PLAIN, 0)
                if may_be_text and _is_speech_below(filled, is_finished)
                else (JSON_FRAMES, above[0])
            )
        # A serial monitor's stamp and arrow look like a cue's timing.
        if not (frame and "->" in line) and (found := _by_signature(above, (number, line), kind, is_table)):
            return found
        above = number, line
        is_table |= bool(_TABLE_PREAMBLE.match(line))
        header = parse_header(line)
        is_header = header.is_sure or (is_table and "text" in header.columns and not COMMENT.match(line))
        if may_be_text and is_header and (kind == "text" or not _heads_readings(header, filled)):
            return TABLE, 0
        if may_be_text and is_header:
            return TABLE_OF_FRAMES, 0
        if COMMENT.match(line) or frame:
            continue
        previous, row = row, shape_of(whole)
        if kind != "text" and _is_row(row, is_table or not may_be_text):
            if previous and _is_row(previous, is_table or not may_be_text) and previous[0] == row[0]:
                is_spoken = may_be_text and not is_table and _is_speech_below(filled, is_finished)
                return PLAIN if is_spoken else TABLE_OF_FRAMES, 0
        elif may_be_text and not is_table:
            titles.append(above)
            if kind != "text" and _LEADING_NUMBERS.match(line) and any(map(cells.is_speech, row.cells)):
                return TABLE, 0
            if plain.is_heading(line):
                return PLAIN, 0
            if _is_speech(line.rstrip("\t;,")) or _are_many_words(titles, kind):
                return (is_finished and kind != "text" and _frames_below(filled)) or (PLAIN, 0)
    if not may_be_text or (kind != "text" and _is_short_table(row, above[1], is_table, len(titles))):
        return TABLE_OF_FRAMES, 0
    return TABLE if is_table else PLAIN, 0


def _by_signature(above: Line, line: Line, kind: str, is_table: bool) -> tuple[Format, int] | None:
    for signature, format in _SIGNED:
        if isinstance(signature.pattern, bytes) or (format is not JSON and kind not in ("auto", format.kind)):
            continue
        if is_table and format.kind == "text":
            continue
        if signature.match(line[1]):
            return format, line[0] * (format.kind == "motion")
        if format.kind == "motion" and signature.match(f"{above[1]}\n{line[1]}"):
            return format, above[0]
    return None


def _is_row(row: Shape, is_table: bool) -> bool:
    if is_table or not row.could_be_frame:
        return row.could_be_frame
    # The times of a transcript and a dash between them are no values.
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in row.cells)
    return values > 0 and (not row.words or row.numbers >= max(row.words, 2))


def _is_speech(line: str) -> bool:
    # A header can be as long as a sentence, but it has separators, or names such as acc_x and g12.
    names = stripped(line, separator := separator_in(line))
    if separator:
        is_header = len(names) > 2 and len(line.split()) <= 3 * len(names)
    else:
        is_header = 2 * sum(not name.isalpha() for name in names) > len(names) > 2
    if is_header and not line.endswith(tuple(".?!…。？！")) and ": " not in line:
        return False
    if line.endswith("...") and len(names) < 6:
        return False  # "Starting the sensor...", as firmware prints it.
    return (speakers.reads_as_speech(line) or speakers.begins_with_speaker(line)) and are_words([line])


def _are_many_words(titles: list[Line], kind: str) -> bool:
    """Too many to be a title, as the lines of a recogniser that does not punctuate are."""
    return len(titles) > MAX_TITLE_LINES and (kind == "text" or are_words(text for _, text in titles))


def _is_speech_below(lines: Iterator[Line], is_finished: bool) -> bool:
    """Whether two rows were only numbers said aloud. A pipe waits no longer than a table would."""
    below = [
        line for _, line in islice(lines, CHECKED_LINES + RUN_OF_ROWS if is_finished else RUN_OF_FRAMES - 2)
    ]
    spoken = [line for line in below if not COMMENT.match(line) and lead_of_words(line) > 2]
    return 2 * len(spoken) > len(below) > 3 and not any(shape_of(line).could_be_frame for line in spoken)


def _frames_below(lines: Iterator[Line]) -> tuple[Format, int] | None:
    """Their format and first line, if a sentence was only a remark above frames."""
    below = list(islice(lines, CHECKED_LINES + RUN_OF_ROWS))
    if len(last := below[-min(RUN_OF_ROWS, max(2 * len(below) // 3, 4)) :]) < 4:
        return None
    forms = [tuple(named_values(line) or ()) for _, line in below]
    if forms[-1] and len(set(forms[-len(last) :])) == 1:
        return JSON_FRAMES, below[forms.index(forms[-1])][0]
    rows = [shape_of(line) for _, line in last]
    widths = {len(each.cells) for each in rows}
    is_run = len(widths) == 1 and (widths != {1} or len(last) == RUN_OF_ROWS)
    return (TABLE_OF_FRAMES, 0) if is_run and all(_is_row(each, False) for each in rows) else None


def _heads_readings(header: Header, lines: Iterator[Line]) -> bool:
    """Whether a column such as "message" only stands beside a sensor's channels. It may take a few rows."""
    others = [
        place
        for place, role in enumerate(column_roles(header.names))
        if role is Role.MOTION and place not in header.columns.values()
    ]
    if len(others) < 2 or "speaker" in header.columns or {"start", "end"} <= header.columns.keys():
        return False
    rows = 0
    for rows, (_, line) in enumerate(islice(lines, RUN_OF_FRAMES), 1):  # noqa: B007
        row = [cell.strip() for cell in cells.split(line, header.separator)] + [""] * len(header.names)
        if cells.is_speech(row[header.columns["text"]]) or not all(cells.is_number(row[at]) for at in others):
            return False
    return rows > 0


def _is_short_table(row: Shape | None, line: str, is_table: bool, titles: int) -> bool:
    """Whether a text that ended before a second frame is a table of one frame or none."""
    if row is None:
        return False
    if _is_row(row, is_table):
        return is_table or (
            row.numbers > 1 and not row.words and (titles > 0 or "." in line or row.numbers > 3)
        )
    names = stripped(line, separator_in(line) or ",")
    roles = column_roles(names)
    is_header = (
        not row.numbers and Role.MOTION in roles and not any(" " in name for name in names if not is_table)
    )
    return is_header and Role.TIME in roles


def _checked_as_speech(lines: Lines, is_surely_text: bool) -> Iterator[Line]:
    """Stop where what was taken for speech proves to be something else."""
    held: list[Line] = []
    codes: list[Line] = []
    spoken = 0
    for number, line in islice(lines.filled(), CHECKED_LINES):
        _check_signature(number, opening := line[:OPENING_CHARACTERS], is_surely_text)
        lead = 1 if is_surely_text or plain.is_heading(opening) else lead_of_words(opening)
        spoken += lead > 0
        codes += [(number, line)] * (lead < 0)
        if len(codes) >= max(RUN_OF_ROWS, 2 * spoken):
            raise _neither(codes[0])
        held.append((number, line))
        if spoken:
            yield from held
            held.clear()
    if held:
        raise _neither(held[0])
    yield from lines.filled()


def _check_signature(number: int, line: str, is_surely_text: bool) -> None:
    found = _by_signature((0, ""), (number, line), "text", False)
    is_table = parse_header(line).is_sure or (not is_surely_text and _LEADING_NUMBERS.match(line))
    if format := found[0] if found else TABLE if is_table else None:
        raise UnreadableError(
            f"the first lines read as speech, but {short_repr(line)} looks like {format.name}; "
            f"if it is, remove the lines above it or name the file {format.suffixes.split()[0]}",
            number,
        )


def _neither(line: Line) -> UnreadableError:
    return UnreadableError(
        f"{short_repr(line[1])} and what follows is neither speech nor a format of motion that streamseg "
        "knows; write frames one a row under a header, such as time,thumb,index; or if it is speech, "
        "give --kind text",
        line[0],
    )


def _by_messages(lines: Lines, kind: str) -> Generator[Notice, None, Format]:
    """JSON is what its first records are. Status messages above a recogniser's or frames are left out."""
    if kind == "text":
        return JSON
    seen: list[Line] = []
    found, strays = first_records(_valid_values(_noted(lines, seen)))
    # Only in JSON Lines is a message a line.
    if strays and next(text for _, text in seen if text.strip()).lstrip().startswith('{"'):
        seen = [line for line in seen if line[0] not in strays]
        yield Notice(min(strays), f"left out {len(strays):,} status message{'s' * (len(strays) > 1)}")
    lines.put_back(seen)
    return JSON_FRAMES if "motion" in (kind, found) else JSON


def _valid_values(lines: Iterator[Line]) -> Iterator[tuple[int, object]]:
    """Up to the third bad line. Those of one document are no records, though some may be JSON."""
    problems = 0
    with suppress(UnreadableError):
        for each in islice(json_values(lines), MAX_LINES):
            if not isinstance(each, Problem):
                yield each
            elif (problems := problems + 1) > 2:
                return
