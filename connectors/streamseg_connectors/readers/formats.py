"""The list of formats, and the choice of one for a stream."""

import io
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from reprlib import repr as short_repr
from types import ModuleType
from typing import BinaryIO, NamedTuple, Protocol

from streamseg_connectors.readers.entries import Entry, Item, Problem, UnreadableError
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.other_files import DOCUMENT_ADVICE, advice_for

MAX_TITLE_LINES = 8
MAX_PREAMBLE_LINES = 40
MAX_SPOKEN_NUMBERS = 15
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
    motion_module: str | None = None  # for the files with these suffixes that hold frames

    @property
    def reader(self) -> Reader:
        # Imported on first use: compiling every reader's patterns would double the time to start.
        return import_module(f"{__package__}.{self.module}")


_TABLE = Format("a table", "table", (".csv", ".tsv"), "table")
FORMATS = [
    Format("JSON", "json_lines", (".jsonl", ".ndjson", ".json"), "json_frames"),
    Format("captions", "captions", (".vtt", ".srt")),
    _TABLE,
]
# The modules in motion/ that have a suffix of their own. Those of binary formats read a stream, not lines.
TEXT_MOTION = {".amc": "amc", ".bvh": "bvh", ".trc": "trc"}
BINARY_MOTION = {".c3d": "c3d_file", ".npy": "npy"}
# Every format gets saved as .txt, so that suffix says nothing about which one it is.
SUFFIXES = {".txt"}.union(TEXT_MOTION, BINARY_MOTION, *(format.suffixes for format in FORMATS))

_DOCUMENT = re.compile(r"%PDF-|\{\\rtf|<\?xml|<!doctype|<html", re.IGNORECASE)
_MAGIC = {"npy": re.compile(rb"\x93NUMPY"), "c3d_file": re.compile(rb"[\x02-\x08]P")}
# Frames or a table with no header. Claiming them gets them an error in place of a reading as speech.
_LEADING_NUMBERS = re.compile(r"(?!\d+(?:,\d+)+[ .?!](?!\d))(?:-?\d[\d.]*[,;\t]+){2}|(?:-?\d+\.\d+,? +){2}")
_ONLY_NUMBERS = re.compile(r"[-+\d.,;|\se]*\d")


def read_recording(stream: BinaryIO, suffix: str = "", kind: str = "auto") -> Iterator[Item]:
    """Yield each record of a buffered stream as soon as it is complete. The stream is left open.

    `suffix` is the file's, with its dot. If it names no format, the first lines do. `kind` is "text" or
    "motion" to overrule what they suggest.
    Raises `UnreadableError` where the stream stops being usable, after the records before that point.
    """
    if advice := advice_for(suffix):
        raise UnreadableError(advice)
    if not (opening := _peek(stream)):
        return
    suffix = suffix.lower()
    binary = next((name for name, magic in _MAGIC.items() if magic.match(opening)), BINARY_MOTION.get(suffix))
    if kind == "text" and (binary or suffix in TEXT_MOTION):
        raise UnreadableError("this is a motion file, and holds no text; leave out --kind text")
    if binary:
        yield from _motion(binary).read(stream)
        return
    lines = Lines(stream)
    # Whatever else goes wrong once the lines have been cut short is only a symptom.
    try:
        for item in _read_lines(lines, suffix, kind):
            if not lines.fault or not isinstance(item, Problem):
                yield item
    except UnreadableError:
        if not lines.fault:
            raise
    if lines.fault:
        raise lines.fault


def _peek(stream: BinaryIO) -> bytes:
    if peek := getattr(stream, "peek", None):
        return bytes(peek(8)[:8])
    opening = stream.read(8)
    stream.seek(-len(opening), io.SEEK_CUR)
    return opening


def _motion(module: str) -> ModuleType:
    return import_module(f"{__package__}.motion.{module}")


def _read_lines(lines: Lines, suffix: str, kind: str) -> Iterator[Item]:
    format = next((each for each in FORMATS if suffix in each.suffixes), None)
    module = TEXT_MOTION.get(suffix)
    if not module and kind != "text" and (not format or format.motion_module or kind == "motion"):
        module = _motion("detect").motion_format(lines, format and format.motion_module, kind == "motion")
    if module:
        yield from _motion(module).read(lines)
    else:
        yield from format.reader.read(lines) if format else _read_by_content(lines, kind == "text")


def _read_by_content(lines: Lines, surely_text: bool) -> Iterator[Entry | Problem]:
    """Read on while the lines could be a title. If no format opens below it, this is plain text."""
    from streamseg_connectors.readers import plain, speakers

    seen: list[Line] = []
    for number, line in islice(lines.filled(), MAX_TITLE_LINES + 1):
        if seen and number > seen[-1][0] + 1:
            seen.append((number - 1, ""))
        seen.append((number, line))
        if _DOCUMENT.match(line):
            raise UnreadableError(DOCUMENT_ADVICE, number)
        if format := _opened_by(line, surely_text):
            lines.put_back(seen)
            return format.reader.read(lines)
        if plain.is_heading(line):
            del seen[:-1]  # Where there are headings, all speech comes under one.
            break
        if speakers.reads_as_speech(line) or speakers.begins_with_speaker(line):
            break
    lines.put_back(seen)
    return plain.read(_checked_as_plain(lines, surely_text))


def _checked_as_plain(lines: Lines, surely_text: bool) -> Iterator[Line]:
    """Stop if what was taken for speech turns out to have been the preamble of another format."""
    numbers = 0
    for number, line in islice(lines.filled(), MAX_PREAMBLE_LINES):
        numbers = numbers + 1 if not surely_text and _ONLY_NUMBERS.fullmatch(line[:200]) else 0
        if format := _TABLE if numbers > MAX_SPOKEN_NUMBERS else _opened_by(line, surely_text):
            raise UnreadableError(
                f"the first lines read as speech, but {short_repr(line)} looks like {format.name}; "
                f"if it is, remove the lines above it or name the file {format.suffixes[0]}",
                number,
            )
        yield number, line
    yield from lines.filled()


def _opened_by(line: str, surely_text: bool) -> Format | None:
    opening = line[:OPENING_CHARACTERS]
    by_numbers = _TABLE if not surely_text and _LEADING_NUMBERS.match(opening) else None
    return next((format for format in FORMATS if format.reader.opens(opening)), by_numbers)
