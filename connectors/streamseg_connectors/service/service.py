"""The service's steps, each of which ends with a commit. One thread takes them all."""

import logging
import time
from collections.abc import Callable, Iterable

from streamseg_connectors.service.admission import Admission
from streamseg_connectors.service.checkpointer import Checkpointer
from streamseg_connectors.service.eraser import Eraser
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.lanes import Lanes
from streamseg_connectors.service.reconnection import reconnect
from streamseg_connectors.service.stories import restore_ended
from streamseg_connectors.session.limits import IDLE, Limits
from streamseg_connectors.session.messages import Arrival, Kind
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report
from streamseg_connectors.session.summary import compact

# Seconds that an ended stream stays in memory, in case its name is used again at once.
LINGER = 2.0
# The engine waits while more than this is still to be published.
MAX_UNSENT = 20_000

log = logging.getLogger(__name__)


class Service:
    def __init__(self, folder: Folder, limits: Limits, wake: Callable[[], None] = lambda: None) -> None:
        self.folder, self._metrics = folder, folder.metrics
        self.reports = Reports(folder.outbox, folder.metrics)
        self.lanes = Lanes(folder, self.reports)
        self._admission = Admission(folder, limits, self.lanes, self.reports)
        self._checkpointer = Checkpointer(folder, limits.retain, wake)
        self.eraser = Eraser(folder, limits, self.lanes, self._checkpointer)
        self._limits = limits
        self._make_good_losses()
        if folder.observer:
            restore_ended(folder.observer, folder.database)

    @property
    def can_work(self) -> bool:
        return self.lanes.has_work and self.folder.outbox.unsent < MAX_UNSENT

    def resume(self, is_new_session: bool) -> None:
        """The transport is back. Messages that waited for it need time to arrive."""
        for lane in self.lanes.by_name.values():
            lane.timers.restart(self.lanes.clock)
        reconnect(
            self.folder, self.reports, self._admission.receipts, self.lanes.live_names(), is_new_session
        )
        self.folder.commit()

    def note_listening(self) -> None:
        self._admission.note_listening(time.time())

    def should_wait(self, arrival: Arrival) -> bool:
        """Whether this and all that follows it is better left with the broker for now."""
        return self._admission.should_wait(arrival)

    def admit(self, arrivals: Iterable[Arrival]) -> list[Arrival]:
        """Returns them once they may be acknowledged."""
        admitted = []
        for arrival in arrivals:
            self._admission.admit(arrival)
            admitted.append(arrival)
        self._admission.receipts.save()
        self.folder.commit()
        return admitted

    def work(self, seconds: float) -> None:
        self.lanes.work(seconds, self._checkpointer.note_work)
        self.folder.commit()

    def save_some(self) -> None:
        self._checkpointer.advance(is_busy=self.lanes.has_work)

    def tidy(self, listened: float) -> None:
        """Call this a few times a second, with the time that the service has listened since."""
        self.lanes.clock += listened
        self._expire_timers()
        self._end_excess_streams()
        self._admission.receipts.trim()
        self.folder.outbox.trim()
        self.folder.commit()
        self.eraser.forget_requested()
        self.eraser.trim_journal()
        self.eraser.expire()
        self._keep_to_cap()
        self._measure()

    def save_all(self) -> None:
        self.reports.end_round()
        self.folder.outbox.trim()
        self.folder.commit()
        self._checkpointer.save_all()
        while self.eraser.trim_journal():
            pass

    def _make_good_losses(self) -> None:
        for name, (messages, reached) in self.folder.losses.items():
            if messages:
                cause = (
                    f"the journal's write-ahead log was damaged or missing, and {messages:,} messages with it"
                )
                self.reports.add(name, Report("lost", cause, {"messages": messages}))
            if reached:
                lane = self.lanes.by_name.get(name) or self.lanes.open(name, IDLE, time.time())
                self.lanes.journal(lane, Kind.ROLLBACK, time.time(), compact(reached).encode())
        self.reports.end_round()
        self.folder.skip_lost_commits()
        self.folder.purge_log()

    def _expire_timers(self) -> None:
        lanes = self.lanes
        for lane in list(lanes.by_name.values()):
            if lane.has_work:
                continue
            if lane.is_live:
                has_gap = lane.load().stream.waits.gap is not None
                if kind := lane.timers.expired(lanes.clock, lane.idle, has_gap):
                    lanes.journal(lane, kind, time.time())
            elif lanes.clock - lane.arrived >= LINGER:
                self._checkpointer.hurry(lane)
                if lane.pinned is None:
                    lanes.close(lane)

    def _end_excess_streams(self) -> None:
        lanes, most = self.lanes, self._limits.max_slotless
        if len(lanes.by_name) > most:
            slotless = [each for each in lanes.by_name.values() if not each.has_work and each.is_live]
            slotless = [each for each in slotless if each not in lanes.with_slots]
            for lane in sorted(
                slotless, key=lambda each: (each.load().stream.intake.segmenter.seen, each.timers.heard)
            )[:-most]:
                lanes.journal(lane, Kind.IDLE, time.time())

    def _keep_to_cap(self) -> None:
        is_at_cap = not self.eraser.keep_to_cap()
        if is_at_cap and not self._admission.disk_is_at_cap:
            log.warning("the state folder is at --max-disk with nothing left to erase; refusing new streams")
        self._admission.disk_is_at_cap = is_at_cap

    def _measure(self) -> None:
        metrics, lanes = self._metrics, self.lanes.by_name.values()
        oldest = min((lane.backlog[0].time for lane in lanes if lane.backlog), default=None)
        metrics.lag_seconds = 0.0 if oldest is None else max(time.time() - oldest, 0.0)
        metrics.live_streams = sum(lane.is_live for lane in lanes)
        metrics.backlog_messages = sum(len(lane.backlog) for lane in lanes)
        metrics.refusing_for = self._admission.refusing_for()
        metrics.unsent_messages = self.folder.outbox.unsent
