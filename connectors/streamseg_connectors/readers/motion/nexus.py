"""The CSV export of Vicon Nexus: sections, each with a title, a rate, three rows of names, and frames."""

import re
from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from tempfile import TemporaryFile

from streamseg.column_roles import Role
from streamseg_connectors.intake.tables import timing
from streamseg_connectors.intake.tables.cells import is_blank, positive, separator_in, stripped
from streamseg_connectors.intake.tables.columns import Column, marker, with_fallback
from streamseg_connectors.readers.entries import Item, Notice, UnreadableError
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MARKERS = "Trajectories"

_TITLE = re.compile(r'\s*"?(Trajectories|Devices|Model Outputs|Joints|Segments|Events)[\s",;]*')
_AXES = {"X": 1, "Y": 2, "Z": 3}


def read(lines: Lines) -> Iterator[Item]:
    """Markers may come last, so the best of the other sections waits on disk in case there are none."""
    passed: list[str] = []
    kept = None
    with TemporaryFile("w+", encoding="utf-8", newline="\n") as spare:
        for (start, title), section in groupby(lines, _Titles()):
            if kept == MARKERS:
                yield Notice(start, f"left out: the section {title}")
            elif title == MARKERS:
                kept = title
                yield from _read_section(title, section, passed)
            else:
                passed.append(title)
                if title != "Events" and kept in (None, "Devices"):
                    kept = title
                    spare.seek(0)
                    spare.truncate()
                    spare.writelines(f"{number} {line}\n" for number, line in section)
        if not kept:
            raise UnreadableError("a Nexus export with no channels of motion; export it with trajectories")
        if kept != MARKERS:
            passed.remove(kept)
            spare.seek(0)
            saved = (line[:-1].partition(" ") for line in spare)
            yield from _read_section(kept, ((int(number), line) for number, _, line in saved), passed)


class _Titles:
    """Gives for each line in turn the line and the title of its section."""

    def __init__(self) -> None:
        self._current = (0, "Events")

    def __call__(self, line: Line) -> tuple[int, str]:
        if title := _TITLE.fullmatch(line[1]):
            self._current = (line[0], title[1])
        return self._current


def _read_section(title: str, lines: Iterator[Line], passed: list[str]) -> Iterator[Item]:
    head = list(islice((line for line in lines if not is_blank(line[1])), 5))
    start = head[0][0]
    separator = separator_in(head[3][1]) if len(head) == 5 else None
    rows = [stripped(line, separator) for _, line in head[1:]]
    if len(rows) < 4 or rows[2][0] != "Frame" or rows[3][0]:
        raise UnreadableError(
            f'{title} must have a rate, names, "Frame,Sub Frame" and units below it; export it again', start
        )
    check_width(max(map(len, rows)), start)
    columns = [Column("Frame", Role.COUNTER.value), Column("Sub Frame", Role.COUNTER.value)]
    name = ""
    for group, part, unit in zip_longest(*(row[2:] for row in rows[1:]), fillvalue=""):
        name = group or name
        columns.append(_column(title, name, part, unit))
    rate = positive(rows[0][0])
    # A device has several rows to a frame.
    clock = timing.by_counter("Frame", 0, rate) if rate and title != "Devices" else timing.by_rate(rate)
    frames = Frames(f"a Nexus export ({title})", start, with_fallback(columns), clock)
    yield frames.notice(*(f"the section {each}" for each in dict.fromkeys(passed)))
    yield from Rows(lines, separator, [""] * len(columns)).read(frames)


def _column(title: str, name: str, part: str, unit: str) -> Column:
    if title == MARKERS:
        return marker(name, part.lower())[0] if part in _AXES else Column(part or name, "not a position")
    if unit == "deg" and part.removeprefix("R") in _AXES:
        return Column(f"{name}.r{part[-1].lower()}")
    return Column(f"{name}.{_AXES.get(part.upper(), part)}")
