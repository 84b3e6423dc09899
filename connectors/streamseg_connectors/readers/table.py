"""CSV and TSV: a header that names the columns, then one utterance a row."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from reprlib import repr as short_repr

from streamseg.errors import RecordError
from streamseg_connectors.intake.detection.transcript_headers import Header, parse_header
from streamseg_connectors.intake.tables.cells import could_be_grouped, is_blank, is_speech
from streamseg_connectors.intake.tables.units import are_units
from streamseg_connectors.intake.times import Clock, bare_number
from streamseg_connectors.readers.cues import plain
from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError, utterance
from streamseg_connectors.readers.lines import Line, Lines

MAX_TITLE_ROWS, MAX_ROW_LINES = 30, 200

_FIELDS = ("text", "speaker", "start", "end", "ref")
_RULE = re.compile(r"\|[-:| ]+|```")  # Markdown's
_TIME_FORM = re.compile(r"[hms]{1,2}(?:[:.][hmsf]{1,3}){1,3}|mins?|minutes|secs", re.IGNORECASE)
_NO_TIME = {"", "-", "n/a", "na", "nan", "none", "null"}
_TIME = re.compile(r'"?\d[\d:.,]*"?')


def read(lines: Lines) -> Iterator[Entry | Problem]:
    if not (header := _find_header(lines)):
        return
    _take_units(lines, header)
    times, width = _Times(header), len(header.names)
    # A field with no column gets the empty cell that is added to each row.
    pick = itemgetter(*(header.columns.get(field, -1) for field in _FIELDS))
    for number, line in lines:
        try:
            cells = [*map(str.strip, _cells(line, lines, header))]
            if not any(cells) or cells == header.names or _RULE.fullmatch(line.strip()):
                continue
            if len(cells) != width:
                cells = _fitted(cells, header)
            text, speaker, start, end, ref = pick([*cells, ""])
            text = " ".join(text.split())
            start, end, unit = times.read(start, end, len(text))
            yield utterance(number, text, speaker or None, start, end, unit, ref or None)
        except RecordError as error:
            yield Problem(number, str(error))


def _find_header(lines: Lines) -> Header | None:
    """Read up to and including the header. An empty table has none."""
    seen: list[Line] = []
    for number, line in islice((row for row in lines if not is_blank(row[1])), MAX_TITLE_ROWS + 1):
        if (header := parse_header(line)).is_sure:
            return header
        seen.append((number, line))
    for position, (_, line) in enumerate(seen):
        if "text" in (header := parse_header(line)).columns:
            lines.put_back(seen[position + 1 :])
            return header
    if not seen:
        return None
    number, line = max(seen, key=lambda row: len(parse_header(row[1]).columns))
    raise UnreadableError(
        f"no column of text among {short_repr(parse_header(line).names)}; "
        'a transcript table needs a header such as "start,end,speaker,text"',
        number,
    )


def _take_units(lines: Lines, header: Header) -> None:
    """The row under the header may give the units of the times, or a dash for each column that has none."""
    if not (row := next((row for row in lines if not is_blank(row[1])), None)):
        return
    cells = [cell.strip('" ') for cell in row[1].split(header.separator)] + [""] * len(header.names)
    units = {field: cells[header.columns[field]] for field in ("start", "end") if field in header.columns}
    text = cells[header.columns["text"]]
    has_units = any(_is_unit(unit) for unit in units.values() if unit.strip("-") or not text.strip("-"))
    if not has_units or is_speech(text) or any(map(str.isdigit, row[1])):
        lines.put_back([row])
        return
    for field, unit in units.items():
        header.per_second |= parse_header(f"{field} ({unit.strip('()[]')})").per_second


def _is_unit(cell: str) -> bool:
    return are_units([cell]) or bool(_TIME_FORM.fullmatch(cell))


def _cells(line: str, lines: Lines, header: Header) -> list[str]:
    """Split a row, taking further lines only while a quote is open."""
    if header.names[0].startswith("Format:"):
        # SubStation Alpha quotes nothing: its last column is the rest of the line.
        *cells, text = line.split(",", len(header.names) - 1)
        return [*cells, plain(text)] if line.startswith("Dialogue:") else []
    if '"' not in line:
        return line.split(header.separator)
    taken: list[Line] = []

    def row_lines() -> Iterator[str]:
        yield line.rstrip(" ") + "\n"
        for further in islice(lines, MAX_ROW_LINES - 1):
            taken.append(further)
            if _begins_row(further[1], header):
                return
            yield further[1].rstrip(" ") + "\n"

    try:
        return next(csv.reader(row_lines(), delimiter=header.separator, skipinitialspace=True, strict=True))
    except csv.Error:
        lines.put_back(taken)
        if header.separator == "\t":
            return line.split("\t")  # Most writers of TSV never quote, so the quote is part of the speech.
        raise RecordError(
            f"a quoted cell is not closed, or is over {MAX_ROW_LINES} lines or {csv.field_size_limit():,} "
            'characters; end it with a quote, and write a quote inside it as ""'
        ) from None


def _begins_row(line: str, header: Header) -> bool:
    """Whether a line has a time where a row has one, so that an open quote above it is a mistake."""
    cells = line.split(header.separator)
    start = header.columns.get("start", len(cells))
    return start < header.columns["text"] < len(cells) and bool(_TIME.fullmatch(cells[start].strip()))


class _Times:
    """Reads the time columns, and settles whether bare numbers are seconds or milliseconds."""

    def __init__(self, header: Header) -> None:
        self._clock = Clock()
        self._is_stated = bool(stated := header.per_second)
        # A unit stated for one column also serves the other.
        self._per_second = [stated.get(field, next(iter(stated.values()), 1)) for field in ("start", "end")]
        self._infers = {"start", "end"} <= header.columns.keys() and not stated
        self._inferred: int | None = None

    def read(self, start: str, end: str, characters: int) -> tuple[float | None, float | None, str | None]:
        """A row's start and end, and "s" if they are known to be seconds."""
        first, last = bare_number(start), bare_number(end)
        of_start, of_end = self._per_second
        if self._infers:
            of_start = of_end = self._infer(start, end, first, last, characters)
        begins, ends = self._seconds(start, first, of_start), self._seconds(end, last, of_end)
        # Otherwise the engine judges the unit, as it would of the same numbers in JSON.
        is_known = (begins is not None and (self._is_stated or first is None)) or (
            ends is not None and (self._is_stated or last is None)
        )
        return begins, ends, "s" if is_known else None

    def _seconds(self, time: str, number: float | None, per_second: float) -> float | None:
        if number is None:
            return None if time.lower() in _NO_TIME else self._clock.seconds(time)
        if per_second == 1000 and could_be_grouped(time):
            raise RecordError(f"the time {time!r} has two readings; write milliseconds with no comma")
        return number / per_second

    def _infer(self, start: str, end: str, first: float | None, last: float | None, characters: int) -> int:
        """Whisper writes milliseconds and does not say so. The first row's rate of speech shows which."""
        if first is not None and last is not None and first.is_integer() and last.is_integer():
            length = last - first
            if self._inferred is None and (first or last):
                self._inferred = 1000 if length >= max(100, characters) else 1
            too_slow, too_fast = length >= max(1000, 5 * characters), 0 < length < 10 < characters
            doubtful = too_slow if self._inferred == 1 else too_fast
        elif self._inferred == 1:
            return 1
        else:
            count = len(_written(start, end))
            whole = [number for number in (first, last) if number is not None and number.is_integer()]
            if self._inferred is None and count < 2:
                doubtful = max(whole, default=0) >= 100
            else:
                self._inferred = self._inferred or 1
                doubtful = self._inferred == 1000 and len(whole) < count
        if doubtful:
            raise RecordError(
                f"cannot tell whether the times {short_repr(_written(start, end))} are seconds or "
                "milliseconds; name the columns start_s and end_s, or start_ms and end_ms"
            )
        return self._inferred or 1


def _written(*times: str) -> list[str]:
    return [time for time in times if time.lower() not in _NO_TIME]


def _fitted(cells: list[str], header: Header) -> list[str]:
    if any(cells[len(header.names) :]) or len(cells) <= header.columns["text"]:
        raise RecordError(
            f"the header has {len(header.names)} columns and this row has {len(cells)}; "
            f"give every column a cell, and put quotes around a cell that holds {header.separator!r}"
        )
    return cells + [""] * (len(header.names) - len(cells))
