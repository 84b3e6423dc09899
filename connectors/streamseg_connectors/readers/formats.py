"""The list of formats, and the choice of one for a stream."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from reprlib import repr as short_repr
from typing import BinaryIO, NamedTuple

from streamseg_connectors.readers import captions, json_lines, plain, table
from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.other_files import DOCUMENT_ADVICE, advice_for
from streamseg_connectors.readers.speakers import begins_with_speaker, reads_as_speech

MAX_TITLE_LINES = 8
MAX_PREAMBLE_LINES = 40
# Enough of a line to tell its format.
OPENING_CHARACTERS = 10_000


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    opens: Callable[[str], bool]  # whether a stripped line can be the first of this format
    read: Callable[[Lines], Iterator[Entry | Problem]]


FORMATS = [
    Format("JSON", (".jsonl", ".ndjson", ".json"), json_lines.opens, json_lines.read),
    Format("captions", (".vtt", ".srt"), captions.opens, captions.read),
    Format("a table", (".csv", ".tsv"), table.opens, table.read),
]
# Every format gets saved as .txt, so that suffix says nothing about which one it is.
SUFFIXES = {".txt"}.union(*(format.suffixes for format in FORMATS))

_DOCUMENT = re.compile(r"%PDF-|\{\\rtf|<\?xml|<!doctype|<html", re.IGNORECASE)


def read_transcript(stream: BinaryIO, suffix: str = "") -> Iterator[Entry | Problem]:
    """Yield each record of a buffered stream as soon as it is complete. The stream is left open.

    `suffix` is the file's, with its dot. If it names no format, the first lines do.
    Raises `UnreadableError` where the stream stops being usable, after the records before that point.
    """
    if advice := advice_for(suffix):
        raise UnreadableError(advice)
    lines = Lines(stream)
    read = next((format.read for format in FORMATS if suffix.lower() in format.suffixes), _read_by_content)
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
    seen: list[Line] = []
    for number, line in islice(lines.filled(), MAX_TITLE_LINES + 1):
        if seen and number > seen[-1][0] + 1:
            seen.append((number - 1, ""))
        seen.append((number, line))
        if _DOCUMENT.match(line):
            raise UnreadableError(DOCUMENT_ADVICE, number)
        if format := _opened_by(line):
            lines.put_back(seen)
            return format.read(lines)
        if plain.is_heading(line):
            del seen[:-1]  # Where there are headings, all speech comes under one.
            break
        if reads_as_speech(line) or begins_with_speaker(line):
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
    return next((format for format in FORMATS if format.opens(line[:OPENING_CHARACTERS])), None)
