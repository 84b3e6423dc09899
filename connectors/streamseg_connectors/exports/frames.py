"""Every frame with its label: a table's own rows where there are such, and otherwise the frames as read."""

import csv
import io
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice, pairwise
from typing import TextIO

from streamseg import StreamsegError, frame_labels
from streamseg_connectors.exports.chapters import FinishedRecording
from streamseg_connectors.exports.kept_frames import KeptFrames, Source
from streamseg_connectors.exports.tables import as_cell, as_csv

_COLUMN = "movement"
HEAD = rf"(?:.*\n){{0,40}}?.*[,;\t|]{_COLUMN}(?:_\d+)?\r?\n"
_TABLES = (".csv", ".tsv", ".txt")
# A comma comes last, since it may be a decimal mark.
_SEPARATORS = "\t;|,"
_COMMENT = ("#", "//", "%")
# JSON, or a serial plotter's name:value.
_NO_ROW = re.compile(r"\s*(?:[\[{]|>?[^\W\d][\w ]*[:=])")


def labelled_frames(recording: FinishedRecording) -> Iterator[str]:
    if not (frames := recording.frames):
        raise StreamsegError("it is talk, and has no frames; use csv or markdown")
    labels = frame_labels([chapter.segment for chapter in recording.chapters])
    source = frames.source
    if source and len(source.lines) == len(labels) and (separator := _separator(source)):
        return _own_rows(source, separator, labels.tolist())
    return _as_read(frames, labels.tolist())


def _as_read(frames: KeptFrames, labels: Sequence[str]) -> Iterator[str]:
    rows: Iterator[Sequence[object]] = (
        [*row, label] for row, label in zip(frames.rows(), labels, strict=True)
    )
    return (as_csv([row]) for row in chain([[*frames.header, _free_name(frames.header)]], rows))


def _opened(source: Source) -> TextIO:
    return source.path.open(encoding=source.encoding or "utf-8-sig", errors="replace")


def _separator(source: Source) -> str | None:
    """None unless the file is a table in which each frame has rows of its own."""
    if source.path.suffix.lower() not in _TABLES or any(a >= b for a, b in pairwise([0, *source.lines])):
        return None
    with _opened(source) as file:
        row = re.sub(r'"[^"]*"', "", next(islice(file, source.lines[0] - 1, None), ""))
    return None if _NO_ROW.match(row) else next((each for each in _SEPARATORS if each in row), None)


def _own_rows(source: Source, separator: str, labels: Sequence[str]) -> Iterator[str]:
    """A row that gave no frame has the label of the frame before it. Comments and blank lines have none."""

    def cells(line: str) -> list[str]:
        return next(csv.reader([line], delimiter=separator), [])

    def labelled(line: str, label: str, width: int) -> str:
        csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(
            [*[""] * (1 + max(width - len(cells(line)), 0)), as_cell(label)]
        )
        return line + text.getvalue()

    with _opened(source) as file:
        rows = _rows(file, source)
        head = list(islice(rows, source.first - 1))
        first = next(row for row in rows if row[0] >= source.lines[0])
        # The header is the first row that is as wide as the frames are, but for trailing separators.
        filled = len(cells(first[1].rstrip(separator + " ")))
        wide = [row for row in head if row[1].strip(separator + " ") and len(cells(row[1])) >= max(filled, 2)]
        header = next((row for row in wide if not row[1].startswith(_COMMENT)), wide[-1] if wide else None)
        width = max(len(cells(row[1])) for row in (first, header or first))
        # R writes no name above its row names, and so must have no cell added there.
        if is_short := not header and bool(head) and len(cells(head[-1][1])) == filled - 1 > 1:
            wide = [header := head[-1]]
        for row in head:
            name = _free_name(cells(row[1])) if row is header else ""
            yield labelled(row[1], name, width - is_short) if row in wide else f"{row[1]}\n"
        for number, line in chain([first], rows):
            if number >= source.stop or (number > source.lines[-1] and not line.strip(" ")):
                break
            frame = bisect_right(source.lines, number) - 1
            is_row = number == source.lines[frame] or (line.strip(" ") and not line.startswith(_COMMENT))
            yield labelled(line, labels[frame], width) if is_row else f"{line}\n"


def _rows(file: TextIO, source: Source) -> Iterator[tuple[int, str]]:
    """Each with its first line's number. Among the frames, a quoted cell may span lines."""
    start, held = 0, ""
    for number, line in enumerate(file, 1):
        place = bisect_right(source.lines, number)
        if held and (not held.count('"') % 2 or not place or source.lines[place - 1] == number):
            yield start, held.removesuffix("\n")
            held = ""
        start, held = start if held else number, held + line
    if held:
        yield start, held.removesuffix("\n")


def _free_name(taken: Iterable[str]) -> str:
    names = {each.strip().casefold() for each in taken}
    return next(each for each in chain([_COLUMN], (f"{_COLUMN}_{n}" for n in count(2))) if each not in names)
