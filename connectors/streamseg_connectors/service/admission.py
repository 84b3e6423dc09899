"""Decides whether a message goes into the journal, is refused at the door, or waits there."""

import logging
import math

from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.lane import Lane, counters_of
from streamseg_connectors.service.lanes import Lanes
from streamseg_connectors.service.receipts import Receipts
from streamseg_connectors.session.limits import MB, REFUSAL_SHOWN, Limits
from streamseg_connectors.session.messages import Arrival, Kind
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report

ALL_BACKLOGS = 512 * MB
# While the disk is at its cap, a stream may have only this share of its backlog.
CROWDED_SHARE = 1 / 128
# Seconds. What piled up in an outage is no flood, so for as long again a full backlog is waited for.
SHORTEST_OUTAGE, LONGEST_CATCH_UP = 2.0, 600.0

log = logging.getLogger(__name__)


class Admission:
    def __init__(self, folder: Folder, limits: Limits, lanes: Lanes, reports: Reports) -> None:
        self._folder, self._limits, self._lanes, self._reports = folder, limits, lanes, reports
        self.receipts = Receipts(folder.database)
        self.disk_is_at_cap = False
        stored = folder.database.value("SELECT max(last_time) FROM streams") or 0.0
        self._listened: float = (
            max([stored, *(lane.last_time for lane in lanes.by_name.values())]) or math.inf
        )
        self._caught_up = 0.0
        self._refused = -math.inf

    def note_listening(self, now: float) -> None:
        if (outage := now - self._listened) > SHORTEST_OUTAGE:
            self._caught_up = max(self._caught_up, now + min(outage, LONGEST_CATCH_UP))
        self._listened = now

    def should_wait(self, arrival: Arrival) -> bool:
        if self._lanes.backlog_bytes > max(ALL_BACKLOGS, 2 * self._limits.max_backlog):
            return True
        lane = self._lanes.by_name.get(arrival.stream) if self._listened < self._caught_up else None
        return bool(lane and self._no_room_in(lane))

    def refusing_for(self) -> str | None:
        """The limit that has lately kept a stream out, and still would."""
        is_recent = self._lanes.clock - self._refused < REFUSAL_SHOWN
        return limit[0] if is_recent and (limit := self._limit_reached(None)) else None

    def admit(self, arrival: Arrival) -> None:
        """Whatever comes of it is on disk after the next commit."""
        if (profile := arrival.profile) is None:
            return
        if self.receipts.is_known(arrival):
            self._folder.metrics.errors["repeat"] += 1
            return
        lane = self._lanes.by_name.get(arrival.stream)
        if arrival.stale and (lane or self._has_heard_of(arrival.stream)):
            log.info("passed over a retained message", extra={"stream": arrival.stream})
            return
        if cause := arrival.fault or self._no_room_for(lane) or (self._no_room_in(lane) if lane else None):
            self._reports.add(arrival.stream, Report("refused", cause, {}))
            return
        lane = lane or self._lanes.open(arrival.stream, profile.idle, arrival.time)
        if lane.profile is not profile:
            lane.profile, lane.idle = profile, profile.idle
            self._lanes.journal(lane, Kind.PROFILE, arrival.time, profile.spelled)
            if profile.model:
                self._folder.models.note_entry(lane.number, lane.last_entry, profile.model)
        self._lanes.journal(lane, Kind.MESSAGE, arrival.time, arrival.payload)
        lane.arrived = self._lanes.clock
        self._folder.metrics.messages += 1
        self._folder.watermarks.note_message(lane.name)

    def _has_heard_of(self, name: str) -> bool:
        return bool(self._lanes.stored(name) or counters_of(self._folder.database, name))

    def _no_room_in(self, lane: Lane) -> str | None:
        cap = self._limits.max_backlog
        if self.disk_is_at_cap:
            cap = int(cap * CROWDED_SHARE)
        if lane.backlog_bytes > cap:
            return f"this stream's backlog is over {cap:,} bytes; send more slowly, or raise --max-backlog"
        return None

    def _no_room_for(self, lane: Lane | None) -> str | None:
        if not (limit := self._limit_reached(lane)):
            return None
        self._refused = self._lanes.clock
        return f"{limit[1]}; end some, or raise {limit[0]}"

    def _limit_reached(self, lane: Lane | None) -> tuple[str, str] | None:
        """The flag and the cause, if a new stream or this one cannot have a slot."""
        lanes, limits = self._lanes, self._limits
        if lane is None and self.disk_is_at_cap:
            return "--max-disk", "live streams fill the state folder"
        # Until it is loaded, there is no telling whether a recovered stream had one.
        if lane and (lane in lanes.with_slots or (lane.checkpoint and lane.session is None)):
            return None
        if len(lanes.with_slots) >= limits.max_streams:
            return "--max-streams", f"there are {limits.max_streams:,} live streams already"
        # A stream that has ended stays in memory for a moment, until it is saved.
        if lane is None and len(lanes.by_name) >= limits.max_streams + 2 * limits.max_slotless:
            return "--max-streams", "new names come faster than their streams can be ended"
        return None
