"""Bytes to numbered lines of text."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, Self, TypeAlias

from streamseg_connectors.readers.entries import UnreadableError

# For one line and for one JSON document alike, since a document may be written on one line.
MAX_CHARACTERS = 32_000_000

Line: TypeAlias = tuple[int, str]

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
# Recognisers colour their output by confidence, even in a pipe.
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the caller's stream open."""


class Lines:
    """The lines of a stream, without their endings.

    An unreadable line ends the iteration and sets `fault`. It does not raise, so that a reader still hands
    over the record that it was holding.
    """

    def __init__(self, stream: BinaryIO, encoding: str | None = None) -> None:
        self.fault: UnreadableError | None = None
        self._put_back: list[Line] = []
        self._fresh = self._read(
            _BorrowedText(stream, encoding=encoding or "utf-8-sig", errors="surrogateescape")
        )

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Line:
        return self._put_back.pop() if self._put_back else next(self._fresh)

    def put_back(self, lines: Sequence[Line]) -> None:
        """Have these lines come next, in this order."""
        self._put_back.extend(reversed(lines))

    def filled(self) -> Iterator[Line]:
        """The coming lines that are not blank, stripped."""
        return ((number, text) for number, line in self if (text := line.strip()))

    def _read(self, text: io.TextIOWrapper) -> Iterator[Line]:
        number = 0
        while line := text.readline(MAX_CHARACTERS + 1):
            number += 1
            line = line.removesuffix("\n")
            if cause := _why_unreadable(line):
                self.fault = UnreadableError(cause, number)
                return
            yield number, _TERMINAL_CODE.sub("", line) if "\x1b" in line else line


def _why_unreadable(line: str) -> str | None:
    if "\0" in line:
        return "found a NUL byte, as in UTF-16, audio or other binary data; give text saved as UTF-8"
    if not line.isascii() and _UNDECODED_BYTE.search(line):
        return 'this is not UTF-8 text; save the file again with the encoding UTF-8 (or "CSV UTF-8")'
    if len(line) > MAX_CHARACTERS:
        return f"a line is over the limit of {MAX_CHARACTERS:,} characters; write one record a line"
    return None
