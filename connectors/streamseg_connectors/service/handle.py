"""The MQTT service's handle on a stream session: its backlog, its journal position, and lazy loading."""

import hashlib
import json
import math
import sqlite3
import time
from collections import deque
from concurrent.futures import Executor, Future
from dataclasses import fields
from typing import Any

from streamseg import Correction, StateError
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.database import Database
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.views import restore_live
from streamseg_connectors.session.archive import ArchiveChunk
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.session import StreamSession
from streamseg_connectors.session.summary import Summary
from streamseg_connectors.session.timers import Timers


def counters_of(database: Database, name: str) -> tuple[int, int] | None:
    """Where `seq` and `id` go on for a stream whose checkpoint is gone."""
    row = database.row("SELECT seq, id FROM counters WHERE name_digest = ?", _digest(name))
    return None if row is None else (row["seq"], row["id"])


def _rename(wire: dict[str, Any]) -> Correction:
    return Correction(**{each.name: wire[each.name] for each in fields(Correction)})


def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=16).digest()


class SessionHandle:
    def __init__(
        self, folder: Folder, reporter: ErrorReporter, row: sqlite3.Row | dict[str, Any], clock: float
    ) -> None:
        self._folder, self._reporter = folder, reporter
        self.number: int = row["number"]
        self.name: str = row["name"]
        self.idle: float = row["idle"]
        self.last_time: float = row["last_time"]
        self.checkpoint: int = row["checkpoint"]
        self.checkpoint_bytes: int = row["checkpoint_bytes"]
        self.position: int = row["position"]
        self._stored_summary: str = row["summary"]
        self._stored_step: int = row["told"]

        self.session: StreamSession | None = None
        self._reading: Future[tuple[dict[str, Any], bytes, bytes]] | None = None
        self.profile: Profile | None = None
        self.backlog: deque[Entry] = deque()
        self.backlog_bytes = 0
        # On the scheduler's clock, which stops while the service is disconnected.
        self.timers, self.arrived = Timers(clock), clock
        # This stream no longer needs the journal's entries up to `pinned`.
        self.pinned: int | None = None
        self.last_entry = self.position

    @property
    def is_live(self) -> bool:
        return self.has_work or (self.session is not None and self.session.stream.is_open)

    @property
    def has_work(self) -> bool:
        return self.session is None or bool(self.backlog)

    def add(self, entry: Entry) -> None:
        self.backlog.append(entry)
        self.backlog_bytes += entry.size
        self.last_entry = entry.id
        if self.pinned is None:
            self.pinned = entry.id - 1

    def read_ahead(self, reader: Executor) -> None:
        if self.checkpoint and not (self.session or self._reading):
            self._reading = reader.submit(
                checkpoint.read, self._folder.checkpoint_path(self.number, self.checkpoint)
            )

    def load(self) -> StreamSession:
        self.session = self.session or self._from_checkpoint()
        return self.session

    def work(self, until: float, through: float = math.inf) -> None:
        """Process at least one item, and stop at the time `until` or after the entry `through`."""
        session = self.session or self.load()
        while self.backlog and self.position < through:
            if session.step(self.backlog[0]):
                entry = self.backlog.popleft()
                self.backlog_bytes -= entry.size
                self.position = entry.id
            if self.backlog and time.perf_counter() >= until:
                break
        self._store_progress(session)

    def abandon(self, reason: str) -> None:
        """End the recording with a bare `end` event, and store the counters for the next."""
        self.session = self.session or self._new_session()
        self.session.abandon(reason)
        self._keep_counters(self.session)

    def _keep_counters(self, session: StreamSession) -> None:
        if session.counters[0]:
            statement = "INSERT OR REPLACE INTO counters VALUES (?, ?, ?)"
            self._folder.database.write(statement, _digest(self.name), *session.counters)

    def _store_progress(self, session: StreamSession) -> None:
        if session.publish_state():
            values = session.summary.to_json(), session.published_step, self.number
            self._folder.database.write("UPDATE streams SET summary = ?, told = ? WHERE number = ?", *values)
            self._folder.watermarks.set_counters(self.name, session.summary)

    def _new_session(self) -> StreamSession:
        counters = counters_of(self._folder.database, self.name) or (0, 0)
        summary = Summary.from_json(self._stored_summary)
        return StreamSession(
            self.name, self._reporter, self._folder.models.get, counters, summary, self._stored_step
        )

    def _from_checkpoint(self) -> StreamSession:
        folder, session, view = self._folder, self._new_session(), b""
        if self.checkpoint:
            path = folder.checkpoint_path(self.number, self.checkpoint)
            reading, self._reading = self._reading, None
            try:
                document, segmenter, saved = reading.result() if reading else checkpoint.read(path)
                session.stream.restore(document, segmenter)
                view = saved
            except StateError as error:
                path.unlink(missing_ok=True)
                self._start_over(session, str(error))
        session.stream.chunk = ArchiveChunk()
        if summaries := folder.summaries:
            session.on_published = lambda event: summaries.add([event])
            # A person's titles from before a restart still overrule the model's.
            stored = session.summary.segments if session.summary.live else ()
            summaries.add(_rename(each) for each in stored if each["type"] == "rename")
        if folder.observer:
            session.stream.attach(folder.observer)
            restore_live(folder.observer, folder.database, self.number, session, view)
        return session

    def _start_over(self, session: StreamSession, cause: str) -> None:
        for entry in self.backlog:
            if entry.kind == Kind.ROLLBACK:
                session.summary.skip_to(**json.loads(entry.payload))
        session.start_over(cause)
        self.checkpoint = 0
        self._folder.database.write(
            "UPDATE streams SET checkpoint = 0, is_open = 0 WHERE number = ?", self.number
        )
        self._keep_counters(session)
        self._store_progress(session)
