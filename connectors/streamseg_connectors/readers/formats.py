"""The list of formats, and the choice of one for a stream."""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from reprlib import repr as short_repr
from typing import BinaryIO, NamedTuple, Protocol

from streamseg_connectors.readers.entries import Entry, Notice, Problem, UnreadableError
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.other_files import DOCUMENT_ADVICE, advice_for

MAX_TITLE_LINES = 8
MAX_PREAMBLE_LINES = 40
# Enough of a line to tell its format.
OPENING_CHARACTERS = 10_000


class Reader(Protocol):
    """A format's module."""

    def opens(self, line: str) -> bool:
        """Whether a stripped line can be the first of this format."""

    def read(self, lines: Lines) -> Iterator[Entry | Problem]: ...


class Format(NamedTuple):
    name: str
    module: str
    suffixes: tuple[str, ...]

    @property
    def reader(self) -> Reader:
        # Imported on first use: compiling every reader's patterns would double the time to start.
        return import_module(f"{__package__}.{self.module}")


FORMATS = [
    Format("JSON", "json_lines", (".jsonl", ".ndjson", ".json")),
    Format("captions", "captions", (".vtt", ".srt")),
    Format("a table", "table", (".csv", ".tsv")),
]
# Every format gets saved as .txt, so that suffix says nothing about which one it is.
SUFFIXES = {".txt"}.union(*(format.suffixes for format in FORMATS))

_DOCUMENT = re.compile(r"%PDF-|\{\\rtf|<\?xml|<!doctype|<html", re.IGNORECASE)


def read_recording(
    stream: BinaryIO, suffix: str = "", kind: str = "auto"
) -> Iterator[Entry | Problem | Notice]:
    """Yield each record of a buffered stream as soon as it is complete. The stream is left open.

    `suffix` is the file's, with its dot. If it names no format, the first lines do.
    Raises `UnreadableError` where the stream stops being usable, after the records before that point.
    """
    if advice := advice_for(suffix):
        raise UnreadableError(advice)
    lines = Lines(stream)
    read = next((each.reader.read for each in FORMATS if suffix.lower() in each.suffixes), _read_by_content)
    # Whatever else goes wrong once the lines have been cut short is only a symptom.
    try:
        for item in read(lines):
            if not lines.fault or isinstance(item, Entry):
                yield item
    except UnreadableError:
        if not lines.fault:
            raise
    if lines.fault:
        raise lines.fault


def _read_by_content(lines: Lines) -> Iterator[Entry | Problem]:
    """Read on while the lines could be a title. If no format opens below it, this is plain text."""
    from streamseg_connectors.readers import plain, speakers

    seen: list[Line] = []
    for number, line in islice(lines.filled(), MAX_TITLE_LINES + 1):
        if seen and number > seen[-1][0] + 1:
            seen.append((number - 1, ""))
        seen.append((number, line))
        if _DOCUMENT.match(line):
            raise UnreadableError(DOCUMENT_ADVICE, number)
        if format := _opened_by(line):
            lines.put_back(seen)
            return format.reader.read(lines)
        if plain.is_heading(line):
            del seen[:-1]  # Where there are headings, all speech comes under one.
            break
        if speakers.reads_as_speech(line) or speakers.begins_with_speaker(line):
            break
    lines.put_back(seen)
    return plain.read(_checked_as_plain(lines))


def _checked_as_plain(lines: Lines) -> Iterator[Line]:
    """Stop if what was taken for speech turns out to have been the preamble of another format."""
    for number, line in islice(lines.filled(), MAX_PREAMBLE_LINES):
        if format := _opened_by(line):
            raise UnreadableError(
                f"the first lines read as speech, but {short_repr(line)} looks like {format.name}; "
                f"if it is, remove the lines above it or name the file {format.suffixes[0]}",
                number,
            )
        yield number, line
    yield from lines.filled()


def _opened_by(line: str) -> Format | None:
    return next((format for format in FORMATS if format.reader.opens(line[:OPENING_CHARACTERS])), None)
