"""The streams that a service has in memory, and their turns."""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.lane import Lane, counters_of
from streamseg_connectors.session.limits import SLOT_RECORDS
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.summary import Summary

# Seconds of work that a stream gets before the next one's turn. A replay is quicker all in one go.
TURN, REPLAY_TURN = 0.001, 0.1


class Lanes:
    """It starts with every stream that was live or had messages that no checkpoint holds."""

    def __init__(self, folder: Folder, reports: Reports) -> None:
        self._folder, self._database, self._reports = folder, folder.database, reports
        self.by_name: dict[str, Lane] = {}
        self.with_slots: set[Lane] = set()
        self.backlog_bytes = self.closed = 0
        # Seconds of listening. Time offline or stalled is no sender's idleness.
        self.clock = 0.0
        self.journal_bytes = int(self._database.value("SELECT total(length(payload)) FROM journal"))
        self._turns: deque[Lane] = deque()
        self._reader = ThreadPoolExecutor(1, "read-ahead")
        self._last_number: int = self._database.value("SELECT max(number) FROM streams") or 0
        self.last_entry: int = max(
            self._database.value("SELECT max(id) FROM journal") or 0,
            self._database.value("SELECT max(position) FROM streams") or 0,
        )
        self._recover()
        self._recovering = {lane: lane.last_entry for lane in self.by_name.values()}

    @property
    def has_work(self) -> bool:
        return bool(self._turns)

    @property
    def have_recovered(self) -> bool:
        """Whether every stream that was live at the start is back where it was."""
        return not self._recovering

    def live_names(self) -> list[str]:
        return [name for name, lane in self.by_name.items() if lane.is_live]

    def stored(self, name: str) -> Lane | None:
        """A lane for a stream on disk, which takes no turns."""
        row = self._database.row("SELECT * FROM streams WHERE name = ?", name)
        return None if row is None else Lane(self._folder, self._reports, row, self.clock)

    def open(self, name: str, idle: float, now: float) -> Lane:
        return self._enter(self.stored(name) or self._create(name, idle, now))

    def close(self, lane: Lane) -> None:
        self.closed += 1
        self._recovering.pop(lane, None)
        self.with_slots.discard(lane)
        if self.by_name.pop(lane.name, None) and lane.has_work:
            self._turns.remove(lane)
            self.backlog_bytes -= lane.backlog_bytes

    def journal(self, lane: Lane, kind: Kind, now: float, payload: bytes = b"") -> None:
        self.last_entry += 1
        self.journal_bytes += len(payload)
        values = self.last_entry, lane.number, kind.value, now, payload
        self._database.write("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", *values)
        self._queue(lane, Entry(self.last_entry, kind, now, payload))

    def work(self, seconds: float, on_worked: Callable[[Lane, float], None]) -> None:
        """Serve the streams in turn. `on_worked` hears what each turn would cost to replay."""
        now = time.perf_counter()
        # Time on the processor, since waiting for other threads says nothing of a replay.
        until, began = now + seconds, time.thread_time()
        while self._turns and now < until:
            lane = self._turns.popleft()
            waiting = lane.backlog_bytes
            for coming in islice(self._turns, 2) if self._recovering else ():
                coming.read_ahead(self._reader)
            if not lane.timers.has_waits:
                lane.timers.note(lane.load().stream.waits, self.clock)
                began = time.thread_time()
            if lane in self._recovering:
                lane.work(now + REPLAY_TURN, through=self._recovering[lane])
                if lane.position >= self._recovering[lane]:
                    del self._recovering[lane]
            else:
                lane.work(now + TURN)
            before, began = began, time.thread_time()
            on_worked(lane, began - before)
            self.backlog_bytes -= waiting - lane.backlog_bytes
            lane.timers.note(lane.load().stream.waits, self.clock)
            if lane.takes_slot:
                self.with_slots.add(lane)
            else:
                self.with_slots.discard(lane)
            if lane.has_work:
                self._turns.append(lane)
            now = time.perf_counter()

    def _enter(self, lane: Lane) -> Lane:
        self.by_name[lane.name] = lane
        self._turns.append(lane)
        return lane

    def _queue(self, lane: Lane, entry: Entry) -> None:
        if not lane.has_work:
            self._turns.append(lane)
        lane.add(entry)
        lane.last_time = entry.time
        self.backlog_bytes += entry.size
        if len(lane.backlog) == SLOT_RECORDS:
            self.with_slots.add(lane)

    def _create(self, name: str, idle: float, now: float) -> Lane:
        self._last_number += 1
        seq, boundary = counters_of(self._database, name) or (0, 0)
        row = {"number": self._last_number, "name": name, "idle": idle, "first_time": now, "last_time": now}
        row["summary"] = Summary(seq, boundary).to_json()
        self._database.write(
            f"INSERT INTO streams ({', '.join(row)}) VALUES (?, ?, ?, ?, ?, ?)", *row.values()
        )
        return Lane(
            self._folder,
            self._reports,
            row | dict.fromkeys(("told", "checkpoint", "checkpoint_bytes", "position"), 0),
            self.clock,
        )

    def _recover(self) -> None:
        unsaved = (
            "SELECT name, id, kind, time, payload FROM journal CROSS JOIN streams ON number = stream "
            "WHERE id > position ORDER BY id"
        )
        for row in self._database.read(
            "SELECT * FROM streams WHERE is_open = 1 OR checkpoint = 0"
        ).fetchall():
            self._enter(Lane(self._folder, self._reports, row, self.clock))
        for name, *fields in self._database.read(unsaved):
            entry = Entry(*fields)
            self._queue(self.by_name.get(name) or self.open(name, 0, entry.time), entry)
