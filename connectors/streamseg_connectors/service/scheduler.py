"""Schedules the streams that a service has in memory, round-robin."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.handle import SessionHandle, counters_of
from streamseg_connectors.session.limits import SLOT_RECORDS
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.summary import Summary

# Seconds of work that a stream gets at a time. A replay is quicker in long slices.
TIME_SLICE, REPLAY_TIME_SLICE = 0.001, 0.1


class Scheduler:
    """It starts with every stream that was live or had messages that no checkpoint holds."""

    def __init__(self, folder: Folder, reporter: ErrorReporter) -> None:
        self._folder, self._database, self._reporter = folder, folder.database, reporter
        self.by_name: dict[str, SessionHandle] = {}
        self.with_slots: set[SessionHandle] = set()
        self.backlog_bytes = 0
        # Seconds connected. Time offline or stalled does not count towards idle timeouts.
        self.clock = 0.0
        self.journal_bytes = int(self._database.value("SELECT total(length(payload)) FROM journal"))
        self._run_queue: deque[SessionHandle] = deque()
        # Until these times a stream needs no maintenance. Asking thousands would hold up the others.
        self._quiet_until: dict[SessionHandle, float] = {}
        self._reader = ThreadPoolExecutor(1, "read-ahead")
        self._last_number: int = self._database.value("SELECT max(number) FROM streams") or 0
        self.last_entry: int = max(
            self._database.value("SELECT max(id) FROM journal") or 0,
            self._database.value("SELECT max(position) FROM streams") or 0,
        )
        self._recover()
        self._recovering = {handle: handle.last_entry for handle in self.by_name.values()}

    @property
    def has_work(self) -> bool:
        return bool(self._run_queue)

    @property
    def with_work(self) -> Collection[SessionHandle]:
        return self._run_queue

    @property
    def have_recovered(self) -> bool:
        """Whether every stream that was live at the start is back where it was."""
        return not self._recovering

    def live_names(self) -> list[str]:
        return [name for name, handle in self.by_name.items() if handle.is_live]

    def due(self) -> list[SessionHandle]:
        """The streams without work whose timers may have expired, and all that have ended."""
        now = self.clock
        return [each for each, until in self._quiet_until.items() if until <= now and not each.has_work]

    def stored(self, name: str) -> SessionHandle | None:
        """A handle for a stream on disk, without scheduling it."""
        row = self._database.row("SELECT * FROM streams WHERE name = ?", name)
        return None if row is None else SessionHandle(self._folder, self._reporter, row, self.clock)

    def open(self, name: str, idle: float, now: float) -> SessionHandle:
        return self._register(self.stored(name) or self._create(name, idle, now))

    def close(self, handle: SessionHandle) -> None:
        self._recovering.pop(handle, None)
        self._quiet_until.pop(handle, None)
        self.with_slots.discard(handle)
        if self.by_name.pop(handle.name, None) and handle.has_work:
            self._run_queue.remove(handle)
            self.backlog_bytes -= handle.backlog_bytes
        if session := handle.session:
            handle.session = None
            session.close()

    def journal(self, handle: SessionHandle, kind: Kind, now: float, payload: bytes = b"") -> None:
        self.last_entry += 1
        self.journal_bytes += len(payload)
        values = self.last_entry, handle.number, int(kind), now, payload
        self._database.write("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", *values)
        self._queue(handle, Entry(self.last_entry, kind, now, payload))

    def work(
        self, seconds: float, on_worked: Callable[[SessionHandle, float], None], is_enough: Callable[[], bool]
    ) -> None:
        """Run the streams for `seconds`. `on_worked` gets the time of each slice, its cost to replay."""
        until = (now := time.perf_counter()) + seconds
        while self._run_queue and now < until and not is_enough():
            handle = self._run_queue.popleft()
            waiting, session = handle.backlog_bytes, handle.session
            if session is None:
                for coming in islice(self._run_queue, 2) if self._recovering else ():
                    coming.read_ahead(self._reader)
                handle.timers.update((session := handle.load()).stream.waits, self.clock)
                now = time.perf_counter()
            if handle in self._recovering:
                handle.work(now + REPLAY_TIME_SLICE, through=self._recovering[handle])
                if handle.position >= self._recovering[handle]:
                    del self._recovering[handle]
            else:
                handle.work(now + TIME_SLICE)
            began, now = now, time.perf_counter()
            on_worked(handle, now - began)
            self.backlog_bytes -= waiting - handle.backlog_bytes
            handle.timers.update(waits := (stream := session.stream).waits, self.clock)
            expiry = handle.timers.next_expiry(handle.idle, waits.gap is not None)
            self._quiet_until[handle] = expiry if stream.is_open else -math.inf
            if stream.takes_slot or len(handle.backlog) >= SLOT_RECORDS:
                self.with_slots.add(handle)
            else:
                self.with_slots.discard(handle)
            if handle.backlog:
                self._run_queue.append(handle)

    def _register(self, handle: SessionHandle) -> SessionHandle:
        self.by_name[handle.name] = handle
        self._run_queue.append(handle)
        return handle

    def _queue(self, handle: SessionHandle, entry: Entry) -> None:
        if not handle.has_work:
            self._run_queue.append(handle)
        handle.add(entry)
        handle.last_time = entry.time
        self.backlog_bytes += entry.size
        if len(handle.backlog) == SLOT_RECORDS:
            self.with_slots.add(handle)

    def _create(self, name: str, idle: float, now: float) -> SessionHandle:
        self._last_number += 1
        seq, boundary = counters_of(self._database, name) or (0, 0)
        row = {"number": self._last_number, "name": name, "idle": idle, "first_time": now, "last_time": now}
        row["summary"] = Summary(seq, boundary).to_json()
        self._database.write(
            f"INSERT INTO streams ({', '.join(row)}) VALUES (?, ?, ?, ?, ?, ?)", *row.values()
        )
        row |= dict.fromkeys(("told", "checkpoint", "checkpoint_bytes", "position"), 0)
        return SessionHandle(self._folder, self._reporter, row, self.clock)

    def _recover(self) -> None:
        unsaved = (
            "SELECT name, id, kind, time, payload FROM journal CROSS JOIN streams ON number = stream "
            "WHERE id > position ORDER BY id"
        )
        live = "SELECT * FROM streams WHERE is_open = 1 OR checkpoint = 0"
        for row in self._database.read(live).fetchall():
            self._register(SessionHandle(self._folder, self._reporter, row, self.clock))
        for name, *fields in self._database.read(unsaved):
            entry = Entry(*fields)
            self._queue(self.by_name.get(name) or self.open(name, 0, entry.time), entry)
