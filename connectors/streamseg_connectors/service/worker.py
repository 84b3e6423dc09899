"""The thread that runs a service, and the only way in for the transport's thread.

Neither the disk nor the engine can then hold up the connection and its keep-alive.
"""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from threading import Event
from typing import NamedTuple, Protocol

from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.garbage import GarbageCollector
from streamseg_connectors.service.service import Service
from streamseg_connectors.session.deliveries import RESEND_WINDOW, Refusal
from streamseg_connectors.session.limits import MB, Limits
from streamseg_connectors.session.messages import Arrival, OutboundMessage

# Seconds: of engine work between commits, between commits of few messages, and between maintenance runs.
SLICE, COMMIT_INTERVAL, MAINTENANCE_INTERVAL = 0.008, 0.008, 0.25
# Seconds in which the transport's thread has the interpreter to itself, to publish.
SEND_PAUSE = 0.0004
# A broker's usual window is 20 messages, and it sends no more until they are acknowledged.
COMMIT_BATCH, MAX_BATCH = 16, 2_000
# What waits here may be journalled and then delivered again, so `Deduplicator` must remember more than this.
MAX_WAITING, MAX_WAITING_BYTES = 8_000, 64 * MB
# Seconds at shutdown: to drain the backlog, and then for the broker to take the last events.
DRAIN_TIMEOUT, FLUSH_TIMEOUT = 20.0, 3.0
# A stream is not erased while its events are kept for resending, so they are kept only this many seconds
# under a shorter --retain, or past this share of --max-disk.
MIN_RESEND_WINDOW, NEARLY_FULL = 4.0, 0.8

log = logging.getLogger(__name__)


class Connection(Protocol):
    """The worker calls these from its own thread."""

    def acknowledge(self, arrivals: Sequence[Arrival]) -> None: ...
    def send(self, batch: Sequence[OutboundMessage]) -> None: ...


class _ConnectionChange(NamedTuple):
    connection: Connection | None
    is_new_session: bool = False


class Worker:
    """It only journals until `is_warm` says that the engine is compiled."""

    def __init__(self, folder: Folder, limits: Limits, is_warm: Event) -> None:
        self._wake, self._is_warm = Event(), is_warm
        self._service = Service(folder, limits, self._wake.set)
        self._folder, self._metrics = folder, folder.metrics
        self._inbox: deque[Arrival | _ConnectionChange] = deque()
        self._limits, self._deliveries = limits, folder.outbox.deliveries
        self._deliveries.window = self._resend_window()
        self._acks: deque[tuple[int, Mapping[int, Refusal]]] = deque()
        self._bytes_in = self._bytes_out = 0
        self._connection: Connection | None = None
        self._stopping = False
        self._committed = self._maintained = time.monotonic()
        self._rounds, self._collector = count(1), GarbageCollector()

    def connected(self, connection: Connection | None, is_new_session: bool = False) -> None:
        """The arrivals that follow are this connection's. None says that there is none."""
        self._metrics.connected = False
        self._inbox.append(_ConnectionChange(connection, is_new_session))
        self._wake.set()

    def subscribed(self) -> None:
        self._metrics.connected = True

    def deliver(self, arrival: Arrival) -> None:
        self._bytes_in += len(arrival.payload)
        self._inbox.append(arrival)
        if not self._wake.is_set():
            self._wake.set()

    @property
    def is_full(self) -> bool:
        return len(self._inbox) > MAX_WAITING or self._bytes_in - self._bytes_out > MAX_WAITING_BYTES

    @property
    def is_compiling(self) -> bool:
        return self._metrics.compiling

    def sent(self, through: int, refused: Mapping[int, Refusal]) -> None:
        self._acks.append((through, refused))
        self._wake.set()

    def stop(self) -> None:
        self._stopping = True
        self._folder.stop_retrying.set()
        self._wake.set()

    def run(self) -> None:
        """Until `stop`, and then until the backlog is used and its events are sent."""
        self._loop_while(lambda: not self._stopping)
        deadline = time.monotonic() + DRAIN_TIMEOUT
        self._loop_while(
            lambda: bool(self._inbox or self._service.scheduler.has_work) and time.monotonic() < deadline
        )
        self._service.reporter.flush()
        self._folder.commit()
        deadline = time.monotonic() + FLUSH_TIMEOUT
        self._loop_while(
            lambda: bool(self._connection and self._folder.outbox.unsent) and time.monotonic() < deadline
        )
        # The broker has outlived us, so the next start need not send those again.
        if self._connection:
            self._deliveries.window = 0.0

    def save(self) -> None:
        self._service.save_all()

    def _loop_while(self, condition: Callable[[], bool]) -> None:
        service = self._service
        while condition():
            self._wake.clear()
            self._take_acks()
            self._take_inbox()
            if self._is_warm.is_set():
                service.work(SLICE, until_news=True)
            service.publish_summaries()
            self._send()
            if self._metrics.ready:
                service.save_some(is_behind=len(self._inbox) > 2 * COMMIT_BATCH)
            self._maintain_if_due()
            self._pause()

    def _can_work(self) -> bool:
        return self._service.can_work and self._is_warm.is_set()

    def _take_acks(self) -> None:
        while self._acks:
            self._folder.outbox.mark_sent(*self._acks.popleft())

    def _resend_window(self) -> float:
        if self._metrics.disk_bytes > NEARLY_FULL * self._limits.max_disk:
            return MIN_RESEND_WINDOW
        retain = self._limits.retain
        return RESEND_WINDOW if retain is None else min(max(retain, MIN_RESEND_WINDOW), RESEND_WINDOW)

    def _take_inbox(self) -> None:
        while self._inbox and isinstance(change := self._inbox[0], _ConnectionChange):
            self._inbox.popleft()
            self._connection = change.connection
            if change.connection:
                self._take_acks()
                self._service.resume(change.is_new_session)
        if self._connection:
            self._service.mark_connected()
        began = time.monotonic()
        if arrivals := self._service.admit(self._arrivals(), may_work=self._metrics.ready):
            self._committed = began
            self._bytes_out += sum(len(arrival.payload) for arrival in arrivals)
            if self._connection:
                self._connection.acknowledge(arrivals)

    def _arrivals(self) -> Iterator[Arrival]:
        for _ in range(min(len(self._inbox), MAX_BATCH)):
            if not isinstance(arrival := self._inbox[0], Arrival) or self._service.should_wait(arrival):
                return
            self._inbox.popleft()
            yield arrival

    def _send(self) -> None:
        if self._connection and (batch := self._folder.outbox.next_batch()):
            self._connection.send(batch)
            time.sleep(SEND_PAUSE)

    def _maintain_if_due(self) -> None:
        now = self._metrics.updated = time.monotonic()
        if now - self._maintained < MAINTENANCE_INTERVAL:
            return
        if next(self._rounds) % round(1 / MAINTENANCE_INTERVAL) == 0:
            self._service.reporter.flush()
        # If this run is late, the process was stalled and messages may have been too.
        connected_seconds = min(now - self._maintained, 2 * MAINTENANCE_INTERVAL) if self._connection else 0.0
        self._deliveries.window = self._resend_window()
        self._deliveries.advance(connected_seconds)
        self._service.maintain(connected_seconds)
        self._deliveries.measure(self._metrics)
        self._maintained = now
        if self._is_warm.is_set():
            self._collector.collect()
        self._send()
        if not self._metrics.ready and self._is_warm.is_set() and self._service.scheduler.have_recovered:
            self._metrics.ready = True
            log.info("ready", extra={"live_streams": self._metrics.live_streams})

    def _pause(self) -> None:
        if self._can_work():
            return
        first = self._inbox[0] if self._inbox else None
        if first is None or (isinstance(first, Arrival) and self._service.should_wait(first)):
            self._wake.wait(max(self._maintained + MAINTENANCE_INTERVAL - time.monotonic(), 0))
        if 0 < len(self._inbox) < COMMIT_BATCH:
            time.sleep(max(self._committed + COMMIT_INTERVAL - time.monotonic(), 0))
