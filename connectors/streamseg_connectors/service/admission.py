"""Admission control: journals a message, refuses it, or leaves it with the broker as back-pressure."""

import logging
import math

from streamseg_connectors.service.deduplication import Deduplicator
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.handle import SessionHandle, counters_of
from streamseg_connectors.service.scheduler import Scheduler
from streamseg_connectors.session.limits import MB, RECENT_REFUSAL, Limits
from streamseg_connectors.session.messages import Arrival, Kind
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.stream import ErrorReport

MAX_TOTAL_BACKLOG = 512 * MB
# While the disk is at its cap, a stream may have only this share of its backlog.
BACKLOG_SHARE_AT_CAP = 1 / 128
# Seconds. After an outage, and for as long as it lasted, a full backlog causes back-pressure and no refusals.
MIN_OUTAGE, MAX_CATCH_UP = 2.0, 600.0

log = logging.getLogger(__name__)


class Admission:
    def __init__(self, folder: Folder, limits: Limits, scheduler: Scheduler, reporter: ErrorReporter) -> None:
        self._folder, self._limits, self._scheduler, self._reporter = folder, limits, scheduler, reporter
        self.deduplicator = Deduplicator(folder.database)
        self.disk_is_at_cap = False
        stored = folder.database.value("SELECT max(last_time) FROM streams") or 0.0
        self._last_connected: float = (
            max([stored, *(handle.last_time for handle in scheduler.by_name.values())]) or math.inf
        )
        self._caught_up = 0.0
        self._refused = -math.inf

    def mark_connected(self, now: float) -> None:
        if (outage := now - self._last_connected) > MIN_OUTAGE:
            self._caught_up = max(self._caught_up, now + min(outage, MAX_CATCH_UP))
        self._last_connected = now

    def should_wait(self, arrival: Arrival) -> bool:
        if self._scheduler.backlog_bytes > max(MAX_TOTAL_BACKLOG, 2 * self._limits.max_backlog):
            return True
        is_catching_up = self._last_connected < self._caught_up
        return is_catching_up and bool(self._backlog_error(self._scheduler.by_name.get(arrival.stream)))

    def refusing_for(self) -> str | None:
        """The flag of the limit that recently refused a stream, if it is still reached."""
        is_recent = self._scheduler.clock - self._refused < RECENT_REFUSAL
        return limit[0] if is_recent and (limit := self._limit_reached(None)) else None

    def admit(self, arrival: Arrival) -> None:
        """Journal, refuse or drop the message. The outcome is durable after the next commit."""
        if (profile := arrival.profile) is None:
            return
        if self.deduplicator.is_duplicate(arrival):
            self._folder.metrics.errors["repeat"] += 1
            return
        handle = self._scheduler.by_name.get(arrival.stream)
        if arrival.is_retained and (handle or self._is_known(arrival.stream)):
            log.info("passed over a retained message", extra={"stream": arrival.stream})
            return
        if cause := arrival.fault or self._slot_error(handle) or self._backlog_error(handle):
            self._reporter.add(arrival.stream, ErrorReport("refused", cause, {}))
            return
        handle = handle or self._scheduler.open(arrival.stream, profile.idle, arrival.time)
        if handle.profile is not profile:
            handle.profile, handle.idle = profile, profile.idle
            self._scheduler.journal(handle, Kind.PROFILE, arrival.time, profile.encoded)
            if profile.model:
                self._folder.models.add_entry_use(handle.number, handle.last_entry, profile.model)
        self._scheduler.journal(handle, Kind.MESSAGE, arrival.time, arrival.payload)
        handle.arrived = self._scheduler.clock
        self._folder.metrics.messages += 1
        self._folder.watermarks.count_message(handle.name)

    def _is_known(self, name: str) -> bool:
        return bool(self._scheduler.stored(name) or counters_of(self._folder.database, name))

    def _backlog_error(self, handle: SessionHandle | None) -> str | None:
        cap = self._limits.max_backlog
        if self.disk_is_at_cap:
            cap = int(cap * BACKLOG_SHARE_AT_CAP)
        if handle and handle.backlog_bytes > cap:
            return f"this stream's backlog is over {cap:,} bytes; send more slowly, or raise --max-backlog"
        return None

    def _slot_error(self, handle: SessionHandle | None) -> str | None:
        if handle in self._scheduler.with_slots or not (limit := self._limit_reached(handle)):
            return None
        self._refused = self._scheduler.clock
        return f"{limit[1]}; end some, or raise {limit[0]}"

    def _limit_reached(self, handle: SessionHandle | None) -> tuple[str, str] | None:
        """The flag and the cause, if a new stream or this one cannot have a slot."""
        scheduler, limits = self._scheduler, self._limits
        if handle is None and self.disk_is_at_cap:
            return "--max-disk", "live streams fill the state folder"
        # Until it is loaded, there is no telling whether a recovered stream had one.
        if handle and handle.checkpoint and handle.session is None:
            return None
        if len(scheduler.with_slots) >= limits.max_streams:
            return "--max-streams", f"there are {limits.max_streams:,} live streams already"
        # A stream that has ended stays in memory for a moment, until it is saved.
        if handle is None and len(scheduler.by_name) >= limits.max_streams + 2 * limits.max_slotless:
            return "--max-streams", "new names come faster than their streams can be ended"
        return None
