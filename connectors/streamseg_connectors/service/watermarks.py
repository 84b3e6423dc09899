"""Each stream's progress at every commit that only SQLite's write-ahead log holds.

If that log is lost or damaged, SQLite goes back to an earlier commit and says nothing. This file then tells
which streams lost messages, and which `seq` they had reached. It starts afresh whenever the log is emptied.
"""

import json
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from streamseg import StateError
from streamseg_connectors.session.encoding import as_json
from streamseg_connectors.session.summary import Summary

FILE = "watermarks"
# Past this many bytes it is time to empty the log.
MAX_BYTES = 256 << 10


class Loss(NamedTuple):
    """Of one stream. `reached` has the next `seq` and `id`, and `live`, if any event of it is lost too."""

    messages: int
    reached: dict[str, Any] | None


class Mark(NamedTuple):
    """One commit's line."""

    line: bytes
    has_counters: bool


class Watermarks:
    """A line has a commit's number, its messages by stream, and the counters that it moved, if any."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        self._messages: dict[str, int] = {}
        self._reached: dict[str, dict[str, Any]] = {}
        self._file: int | None = None
        self.size = self.last_commit = 0

    @property
    def is_dirty(self) -> bool:
        return bool(self._messages or self._reached)

    @property
    def has_counters(self) -> bool:
        """Whether the next commit has something to publish."""
        return bool(self._reached)

    def count_message(self, stream: str) -> None:
        self._messages[stream] = self._messages.get(stream, 0) + 1

    def set_counters(self, stream: str, summary: Summary) -> None:
        self._reached[stream] = {"seq": summary.next_seq, "id": summary.next_id, "live": summary.live}

    def losses_after(self, commit: int) -> dict[str, Loss]:
        """`commit` is the last that the database has."""
        lines = self._lines()
        if lines and lines[0][1:] == ({}, {}) and commit < lines[0][0]:
            raise StateError(
                f"the journal in {self._path.parent} is older than the rest of the folder; restore the whole "
                f"folder from one backup, or delete its file {FILE} to go on, which may use a seq again"
            )
        messages, reached = Counter[str](), dict[str, Any]()
        for number, counts, counters in lines:
            self.last_commit = number
            if number > commit:
                messages.update(counts)
                reached |= counters
        return {name: Loss(messages[name], reached.get(name)) for name in [*messages, *reached]}

    def take(self, commit: int) -> Mark:
        # A line starts with its break, so that one that a full disk cut short spoils no other.
        mark = Mark(f"\n{as_json([commit, self._messages, self._reached])}".encode(), self.has_counters)
        self._messages, self._reached = {}, {}
        return mark

    def append(self, mark: Mark) -> None:
        """Call this after its commit, and before any of that is acknowledged or published."""
        line, has_counters = mark
        self._file = self._file or os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        if os.write(self._file, line) < len(line):
            raise OSError("the disk is full")
        # Only a `seq` is worth a sync: after a power cut, a count that lags misstates less.
        if has_counters:
            os.fsync(self._file)
        self.size += len(line)

    def restart(self, commit: int) -> None:
        """Truncate the file, now that the main database file holds `commit`."""
        self.close()
        self._path.touch(mode=0o600)
        self.size = self._path.write_text(as_json([commit, {}, {}]))

    def close(self) -> None:
        if self._file:
            os.close(self._file)
        self._file = None

    def _lines(self) -> list[tuple[int, dict[str, int], dict[str, Any]]]:
        lines = []
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValueError, TypeError):
                number, messages, reached = json.loads(line)
                lines.append((number, messages, reached))
        return lines
