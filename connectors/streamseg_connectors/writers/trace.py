"""The trace as CSV: a row for each unit of each stream."""

import csv
import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from streamseg import SettingsError, TracePoint
from streamseg_connectors.exports.tables import as_cell
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import encoded, obstacle_to_replacing

_COLUMNS = ("stream", "index", "time", "probability")


class _HashedFile:
    """Each row is flushed, for whoever follows the file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.hash = file, hashlib.sha256()

    def write(self, text: str) -> None:
        self._file.write(content := encoded(text))
        self._file.flush()
        self.hash.update(content)


class TraceWriter:
    """The heading waits for the first row, since a recorded stream brings its own number of topics."""

    def __init__(self, path: Path, file: _HashedFile) -> None:
        self._path = path.resolve()
        self._rows = csv.writer(file, lineterminator="\n")
        self._has_heading = self.has_rows = False

    def head(self, topics: int) -> None:
        if not self._has_heading:
            self._has_heading = True
            self._rows.writerow([*_COLUMNS, *(f"topic_{number}" for number in range(topics))])

    def is_at(self, path: Path | None) -> bool:
        return path is not None and path.resolve() == self._path

    def write(self, stream: str, point: TracePoint) -> None:
        self.head(len(point.topics))
        self.has_rows = True
        self._rows.writerow(
            [as_cell(stream), point.index, point.time, f"{point.probability:.6g}", *point.topics]
        )


@contextmanager
def open_trace(path: Path, topics: int, outputs: Outputs) -> Iterator[TraceWriter]:
    """A file that is no trace is refused, so that a slip in the order of arguments moves no recording."""
    try:
        if outputs.is_foreign(path, _is_trace):
            raise SettingsError(f"{path} exists and is not a trace; give --trace another name")
        earlier = None
        if path.is_file() and path.stat().st_size:
            if obstacle := obstacle_to_replacing(path):
                raise SettingsError(f"cannot write the trace to {path}: {obstacle}")
            # A link such as /dev/stdout would follow the file to its new name.
            path = path.resolve() if path.is_symlink() else path
            earlier = outputs.set_aside(path)
        file = path.open("wb")
        if earlier:
            shutil.copymode(earlier.path, path)
    except OSError as error:
        raise SettingsError(f"cannot write the trace to {path}: {error.strerror}") from None
    trace = TraceWriter(path, hashed := _HashedFile(file))
    try:
        with file:
            yield trace
            trace.head(topics)
    finally:
        if earlier and not trace.has_rows:
            earlier.path.replace(path)
        elif path.is_file():
            outputs.settle(path, earlier, hashed.hash.hexdigest())


def _is_trace(path: Path) -> bool:
    opening = ",".join(_COLUMNS).encode()
    with path.open("rb") as file:
        return file.read(len(opening)) == opening
