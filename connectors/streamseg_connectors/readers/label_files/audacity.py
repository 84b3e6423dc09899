"""Audacity's label tracks: a start, an end and a text on each line."""

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from reprlib import repr as short_repr

from streamseg import RecordError
from streamseg_connectors.readers.entries import located
from streamseg_connectors.readers.label_files.marks import Mark, content_of
from streamseg_connectors.readers.lines import Lines

_TIME = re.compile(r"(?:\d{1,4}:){0,2}-?(?:\d{1,12}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?")
_HEADER = re.compile(r"(?i)\W*(?:start|begin|onset|from)")
# A backslash begins the line of a label's frequencies.
_NO_LABEL = ("\\", "# ")
# Blanks separate the cells of a line that fits none of these.
_SEPARATORS = {"\t": r".*\t", ";": r"[^\s;]*\s*;", ",": r"[^\s,]*,\s*[^\s,]*,"}


def read(path: Path, encoding: str | None = None) -> list[Mark]:
    marks: list[Mark] = []
    lines = Lines(io.BytesIO(content_of(path)), encoding)
    said = [(number, line) for number, line in lines if not _says_nothing(line)]
    for number, line in said[_heading([line for _, line in said]) :]:
        if not (mark := _mark(line, number)):
            expected = "expected a start and an end in seconds, and a label, with tabs between them"
            raise RecordError(located(path, number, f"{expected}, not {short_repr(line)}"))
        if mark.end < mark.start:
            raise RecordError(located(path, number, "this label ends before it starts"))
        marks.append(mark)
    if lines.fault:
        raise RecordError(located(path, lines.fault.line, str(lines.fault)))
    return marks


def is_in(path: Path, needs_words: bool) -> bool:
    """By its first lines. Three columns of numbers could as well be frames, unless the name tells."""
    with suppress(OSError), path.open("rb") as file:
        opening = file.read(4_000).decode("utf-8-sig", "ignore").replace("\0", "")
        lines = [each for each in opening.splitlines()[:10] if not _says_nothing(each)]
        # Other words above the rows may name a recording's columns.
        first = bool(lines and _HEADER.match(lines[0])) if needs_words else _heading(lines)
        marks = [_mark(line, 0) for line in lines[first:]]
        has_words = any(each and re.search(r"[^\W\d_]{2}", each.text.replace("nan", "")) for each in marks)
        return all(marks) and (has_words or not needs_words)
    return False


def _heading(lines: Sequence[str]) -> int:
    """How many lines are a title or a header. A line with digits may be a mistyped label."""
    opening = list(takewhile(lambda line: not _mark(line, 0), lines))
    if len(opening) < len(lines) and not re.search(r"\d", "".join(opening)):
        return len(opening)
    return max((count for count, line in enumerate(opening, 1) if _HEADER.match(line)), default=0)


def _says_nothing(line: str) -> bool:
    return not line.strip(";, \t") or line.lstrip().startswith(_NO_LABEL)


def _mark(line: str, number: int) -> Mark | None:
    """A line with one time is a point, as Audacity reads it."""
    separator = next((each for each, form in _SEPARATORS.items() if re.match(form, line)), None)
    cells = [re.sub(r'^"(.*)"$', r"\1", each.strip()) for each in line.split(separator)]
    count = next((place for place, each in enumerate(cells[:2]) if not _TIME.fullmatch(each)), len(cells[:2]))
    # A second time that is mistyped must not become a point's text.
    if not count or (count == 1 and len(cells) > 1 + bool(separator) and re.match(r"[-\d]|$", cells[1])):
        return None
    return Mark(_seconds(cells[0]), _seconds(cells[count - 1]), " ".join(cells[count:]).strip(), number)


def _seconds(text: str) -> float:
    """
    >>> _seconds("2,5"), _seconds("1:02.5")
    (2.5, 62.5)
    """
    return sum(
        float(part) * 60.0**place for place, part in enumerate(text.replace(",", ".").split(":")[::-1])
    )
