"""A stream of bytes, to the items of whichever format it has."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import BinaryIO

from streamseg_connectors.readers.entries import Item, Notice, Problem, UnreadableError
from streamseg_connectors.readers.formats import Format
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.other_files import advice_for

# Enough to tell a binary format. A zip names its members only one by one.
SIGNATURE_BYTES = 8_192


@dataclass(frozen=True)
class Hints:
    """What the user has said of the files. `select` names one of a file's several arrays or streams."""

    encoding: str | None = None
    select: str | None = None
    # Whether they are sensors, to be joined by time.
    join: bool = False


NO_HINTS = Hints()


def read_recording(
    stream: BinaryIO, suffix: str = "", kind: str = "auto", hints: Hints = NO_HINTS
) -> Iterator[Item]:
    """Yield each record of a buffered stream as soon as it is complete. The stream is left open.

    `suffix` is the file's, with its dot. If it names no format, the first lines do. `kind` is "text" or
    "motion" to overrule what they suggest.
    Raises `UnreadableError` where the stream stops being usable, after the records before that point.
    """
    from streamseg_connectors.readers import detection

    if advice := advice_for(suffix):
        raise UnreadableError(advice)
    if not (opening := _peek(stream)):
        return
    if format := detection.binary_format(opening, suffix.lower(), kind):
        yield from _read_binary(format, stream, hints)
        return
    if hints.select:
        yield Notice(0, "--select is for lab files with several arrays; choose columns with --channels")
    lines = Lines(stream, hints.encoding)
    # Whatever else goes wrong once the lines have been cut short is only a symptom.
    try:
        for item in detection.read_text(lines, suffix.lower(), kind, is_finished=stream.seekable()):
            if not lines.fault or not isinstance(item, Problem):
                yield item
    except UnreadableError:
        if not lines.fault:
            raise
    if lines.fault:
        raise lines.fault


def seekable(stream: BinaryIO) -> BinaryIO:
    """For a library that must jump about. A pipe waits in a temporary file, until that is closed."""
    if stream.seekable():
        return stream
    copy = TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(stream, copy)
    copy.seek(0)
    return copy


def _read_binary(format: Format, stream: BinaryIO, hints: Hints) -> Iterator[Item]:
    try:
        reader = format.reader
    except ImportError:
        if not format.extra:
            raise
        raise UnreadableError(
            f"{format.name} needs an extra; in streamseg's folder, run: pip install '.[{format.extra}]'"
        ) from None
    yield from reader.read(stream, hints.select)


def _peek(stream: BinaryIO) -> bytes:
    if peek := getattr(stream, "peek", None):
        return bytes(peek(SIGNATURE_BYTES)[:SIGNATURE_BYTES])
    opening = stream.read(SIGNATURE_BYTES)
    stream.seek(-len(opening), io.SEEK_CUR)
    return opening
