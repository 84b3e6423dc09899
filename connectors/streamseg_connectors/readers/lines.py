"""Bytes to numbered lines of text."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from typing import BinaryIO, TypeAlias

from streamseg_connectors.readers.entries import UnreadableError

# For one line and for one JSON document alike, since a document may be written on one line.
MAX_CHARACTERS = 32_000_000

Line: TypeAlias = tuple[int, str]

_UNDECODED_BYTE = re.compile("[\ud800-\udfff\ufffe]")
_BYTE_ORDER_MARK = "\ufeff"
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
        self._encoding = encoding
        self._fresh = self._read(stream)

    def __iter__(self) -> Iterator[Line]:
        """Every iterator shares the one position. A generator is quicker than calls of `__next__`."""
        put_back = self._put_back
        while put_back:
            yield put_back.pop()
        for line in self._fresh:
            yield line
            while put_back:
                yield put_back.pop()

    def __next__(self) -> Line:
        return self._put_back.pop() if self._put_back else next(self._fresh)

    def put_back(self, lines: Sequence[Line]) -> None:
        """Have these lines come next, in this order."""
        self._put_back.extend(reversed(lines))

    def filled(self) -> Iterator[Line]:
        """The coming lines that are not blank, stripped."""
        return ((number, text) for number, line in self if (text := line.strip()))

    def _read(self, stream: BinaryIO) -> Iterator[Line]:
        number = 0
        try:
            text = _BorrowedText(stream, encoding=self._encoding or "utf-8", errors="surrogateescape")
            while line := text.readline(MAX_CHARACTERS + 1):
                number += 1
                line = line.removesuffix("\n")
                if not line.isascii() or "\0" in line or "\x1b" in line or len(line) > MAX_CHARACTERS:
                    # Files that were joined have a mark further down too.
                    line = line.lstrip(_BYTE_ORDER_MARK)
                    if cause := self._why_unreadable(line, number):
                        self.fault = UnreadableError(cause, number)
                        return
                    line = _TERMINAL_CODE.sub("", line) if "\x1b" in line else line
                yield number, line
        except (UnicodeError, LookupError):
            self.fault = UnreadableError(self._undecodable(), number + 1)

    def _why_unreadable(self, line: str, number: int) -> str | None:
        if "\0" in line:
            return (
                "found a NUL byte, as in UTF-16, audio or other binary data; if this is text, "
                "give --encoding utf-16 (or utf-16-le, if it has no byte-order mark) or save it as UTF-8"
            )
        if not line.isascii() and _UNDECODED_BYTE.search(line):
            return self._undecodable()
        if number == 1 and self._encoding and _has_misread_mark(line, self._encoding):
            return (
                f"this begins with UTF-8's byte-order mark, so is not {self._encoding}; leave out --encoding"
            )
        if len(line) > MAX_CHARACTERS:
            return f"a line is over the limit of {MAX_CHARACTERS:,} characters; write one record a line"
        return None

    def _undecodable(self) -> str:
        if self._encoding:
            return (
                f"this is not {self._encoding} text, or it is cut short; leave out --encoding for UTF-8, "
                "or give another, such as cp1252, utf-16 or utf-16-le"
            )
        return (
            "this is not UTF-8 text; give its encoding, such as --encoding cp1252 (Western Windows), cp1251, "
            'shift_jis, gb18030 or utf-16, or save it again as UTF-8 (or "CSV UTF-8")'
        )


def _has_misread_mark(line: str, encoding: str) -> bool:
    """Whether UTF-8's byte-order mark has come out as letters, as in "ï»¿"."""
    misread = codecs.BOM_UTF8.decode(encoding, "ignore")
    return bool(misread) and line.startswith(misread)
