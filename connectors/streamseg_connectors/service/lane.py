"""A stream's place in a running service: its backlog, and how much of it is on disk.

The engine is deterministic, so replaying the journal from a checkpoint gives the same events again. A lane
passes over those that are already stored.
"""

import hashlib
import math
import sqlite3
import time
from collections import deque
from concurrent.futures import Executor, Future
from typing import Any

from streamseg import End, Event, StateError
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.database import Database
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.resuming import resume
from streamseg_connectors.session.messages import Entry
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report, Stream
from streamseg_connectors.session.summary import Summary, compact


def counters_of(database: Database, name: str) -> tuple[int, int] | None:
    """Where `seq` and `id` go on for a stream whose checkpoint is gone."""
    row = database.row("SELECT seq, id FROM counters WHERE name_digest = ?", _digest(name))
    return None if row is None else (row["seq"], row["id"])


def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


class Lane:
    def __init__(self, folder: Folder, reports: Reports, row: sqlite3.Row | dict[str, Any]) -> None:
        self._folder, self._reports = folder, reports
        self.number: int = row["number"]
        self.name: str = row["name"]
        self.idle: float = row["idle"]
        self.last_time: float = row["last_time"]
        self.summary = Summary.from_json(row["summary"])
        self.checkpoint: int = row["checkpoint"]
        self.checkpoint_bytes: int = row["checkpoint_bytes"]
        self.position: int = row["position"]
        self._told: int = row["told"]
        self._has_news = self._summary_changed = False

        self.stream: Stream | None = None
        self._reading: Future[tuple[dict[str, Any], bytes]] | None = None
        self.profile: Profile | None = None
        self.backlog: deque[Entry] = deque()
        self.backlog_bytes = 0
        # On the service's clock, which stands while it cannot listen.
        self.heard = 0.0
        # The journal's entries up to `pinned` hold nothing that this lane still needs.
        self.pinned: int | None = None
        self.last_entry = self.position

    @property
    def is_live(self) -> bool:
        return self.has_work or (self.stream is not None and self.stream.intake.is_open)

    @property
    def has_work(self) -> bool:
        return self.stream is None or bool(self.backlog)

    def add(self, entry: Entry) -> None:
        self.backlog.append(entry)
        self.backlog_bytes += entry.size
        self.last_entry = entry.id
        if self.pinned is None:
            self.pinned = entry.id - 1

    def read_ahead(self, reader: Executor) -> None:
        if self.checkpoint and not (self.stream or self._reading):
            self._reading = reader.submit(
                checkpoint.read, self._folder.checkpoint_path(self.number, self.checkpoint)
            )

    def load(self) -> Stream:
        self.stream = self.stream or self._from_checkpoint()
        return self.stream

    def work(self, until: float, through: float = math.inf) -> None:
        """Go on until that time, but by at least one item, and no further than that entry."""
        stream = self.load()
        records = stream.intake.records
        while self.backlog and self.position < through:
            if stream.step(self.backlog[0]):
                entry = self.backlog.popleft()
                self.backlog_bytes -= entry.size
                self.position = entry.id
            if time.perf_counter() >= until:
                break
        self._folder.metrics.records += stream.intake.records - records
        self._store_news()

    def abandon(self, reason: str) -> None:
        """End the recording with no word of what was in it, and keep the counters for the next."""
        summary = self.summary
        if summary.live:
            self.on_event(End(stream=self.name, seq=summary.next_seq, seen=summary.seen, reason=reason))
        if summary.next_seq:
            values = _digest(self.name), summary.next_seq, summary.next_id
            self._folder.database.write("INSERT OR REPLACE INTO counters VALUES (?, ?, ?)", *values)

    def on_begin(self) -> None:
        if self._is_new_step():
            self.summary.begin()
            self._has_news = self._summary_changed = True

    def on_event(self, event: Event) -> None:
        if event.seq >= self.summary.next_seq:
            self.summary.add(wire := event.to_dict())
            self._folder.outbox.add(self.name, "events", compact(wire))
            self._folder.metrics.events[event.type] += 1
            self._has_news = self._summary_changed = True

    def on_report(self, report: Report) -> None:
        if self._is_new_step():
            self._reports.add(self.name, report)
            self._has_news = True

    def _is_new_step(self) -> bool:
        return self.stream is not None and self.stream.steps > self._told

    def _store_news(self) -> None:
        if self._summary_changed:
            self._folder.outbox.add(self.name, "state", self.summary.published(self.name))
        if self._has_news:
            self._told = max(self._told, self.stream.steps if self.stream else 0)
            values = self.summary.to_json(), self._told, self.number
            self._folder.database.write("UPDATE streams SET summary = ?, told = ? WHERE number = ?", *values)
        self._has_news = self._summary_changed = False

    def _from_checkpoint(self) -> Stream:
        folder = self._folder
        stream = Stream(self.name, self, folder.models.get, counters_of(folder.database, self.name) or (0, 0))
        if self.checkpoint:
            path = folder.checkpoint_path(self.number, self.checkpoint)
            reading, self._reading = self._reading, None
            try:
                stream.restore(*reading.result() if reading else checkpoint.read(path))
            except StateError as error:
                path.unlink(missing_ok=True)
                stream = self._start_over(str(error))
        if folder.onlooker:
            stream.show_to(folder.onlooker)
            resume(folder.onlooker, folder.database, self.number, stream.intake.segmenter, self.summary)
        return stream

    def _start_over(self, cause: str) -> Stream:
        self._reports.add(
            self.name, Report("lost", f"{cause}; a new recording begins with what is journalled", {})
        )
        self.abandon("error")
        self._told = self.checkpoint = 0
        self._has_news = True
        self._folder.database.write(
            "UPDATE streams SET checkpoint = 0, is_open = 0 WHERE number = ?", self.number
        )
        stream = Stream(
            self.name, self, self._folder.models.get, (self.summary.next_seq, self.summary.next_id)
        )
        self._store_news()
        return stream
