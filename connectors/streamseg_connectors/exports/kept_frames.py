"""A recording's frames as the rows of a table, and the lines of the file that they came from."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any, NamedTuple

from streamseg import Frame

if TYPE_CHECKING:
    from streamseg_connectors.readers.entries import Item

_BYTES_IN_MEMORY = 8_000_000


class Columns:
    """A channel may first be named by any frame, and has a column from then on."""

    def __init__(self) -> None:
        self._names: dict[str, None] = {}

    def row(self, frame: Frame) -> list[float]:
        """The time, and the values of the channels so far. What is missing is NaN."""
        if not self._names:
            from streamseg.interface import Channels  # The readers import this file, and need no numba.

            self._names = dict.fromkeys(Channels.of(frame.values, ()).names)
        values: Iterable[float | None] = frame.values
        if isinstance(frame.values, Mapping):
            self._names |= dict.fromkeys(frame.values)
            values = map(frame.values.get, self._names)
        return [each if type(each) is float else _number(each) for each in (frame.time, *values)]

    def header(self, is_timed: bool) -> list[str]:
        return ["time"] * is_timed + list(self._names)

    def cells(self, row: Sequence[float], is_timed: bool) -> list[float | None]:
        known = [None if math.isnan(each) else each for each in row[not is_timed :]]
        return known + [None] * (1 + len(self._names) - len(row))


def _number(value: Any) -> float:
    """A channel that the run passes over may hold anything."""
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


class Source(NamedTuple):
    """`lines` has the line on which each frame begins, and `first` that of the file's first frame.

    `stop` is the first line that is not the recording's.
    """

    path: Path
    encoding: str | None
    lines: Sequence[int]
    first: int
    stop: float


class SourceLines:
    """Notes the line of each record that is taken from a file."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._encoding: str | None = None
        self._lines, self._first, self._line = array("q"), 0, 0

    def noting(
        self, items: Iterable["Item"], path: Path | None, encoding: str | None, taken: Callable[[], int]
    ) -> Iterator["Item"]:
        """`taken` counts the records that the items have brought."""
        self._path, self._encoding = path if path and path.is_file() else None, encoding
        self._lines, self._first = array("q"), 0
        for item in items:
            before, self._line = taken(), item.line
            yield item
            if self._path and taken() > before:
                self._lines.append(item.line)
                self._first = self._first or item.line
            self._line = item.line + 1

    def take(self, is_whole: bool) -> Source | None:
        """Those of the recording that has just ended. `is_whole` if it ended with its file."""
        lines, self._lines = self._lines, array("q")
        stop = math.inf if is_whole else self._line
        return Source(self._path, self._encoding, lines, self._first, stop) if self._path else None


class KeptFrames:
    """They wait in a temporary file, since a correction may change any label until the recording ends."""

    def __init__(self) -> None:
        self.source: Source | None = None
        self._columns, self._is_timed = Columns(), False
        self._file, self._sizes = SpooledTemporaryFile(_BYTES_IN_MEMORY), array("I")  # noqa: SIM115
        self._fault: OSError | None = None

    def add(self, frame: Frame) -> None:
        self._is_timed |= frame.time is not None
        try:
            self._sizes.append(self._file.write(array("d", self._columns.row(frame))))
        except OSError as error:
            self._fault = error  # A full disk fails this export, and not the stream.

    @property
    def header(self) -> list[str]:
        return self._columns.header(self._is_timed)

    def rows(self) -> Iterator[list[float | None]]:
        if self._fault:
            raise self._fault
        self._file.seek(0)
        return (
            self._columns.cells(array("d", self._file.read(size)), self._is_timed) for size in self._sizes
        )

    def close(self) -> None:
        self._file.close()
