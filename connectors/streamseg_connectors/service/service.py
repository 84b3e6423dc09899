"""The service's steps, each of which ends with a commit. One thread takes them all."""

import logging
import time
from collections.abc import Callable, Iterable

from streamseg_connectors.service.admission import Admission
from streamseg_connectors.service.checkpointer import Checkpointer
from streamseg_connectors.service.eraser import Eraser
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.handle import SessionHandle
from streamseg_connectors.service.scheduler import Scheduler
from streamseg_connectors.service.views import restore_ended
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.limits import IDLE, Limits
from streamseg_connectors.session.messages import Arrival, Kind
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.stream import ErrorReport

# Seconds that an ended stream stays in memory, in case its name is used again at once.
LINGER = 2.0
# The engine pauses while the outbox holds this many messages.
MAX_UNSENT = 20_000
# Seconds of work between looks at a commit that is under way.
BRIEF_WORK = 0.0005
# Bytes. With less waiting, an event is worth a commit of its own.
SMALL_BACKLOG = 50_000

log = logging.getLogger(__name__)


class Service:
    def __init__(self, folder: Folder, limits: Limits, wake: Callable[[], None] = lambda: None) -> None:
        self.folder, self._metrics = folder, folder.metrics
        self.reporter = ErrorReporter(folder.outbox, folder.metrics)
        self.scheduler = Scheduler(folder, self.reporter)
        self._admission = Admission(folder, limits, self.scheduler, self.reporter)
        self._checkpointer = Checkpointer(folder, limits.retain, wake)
        self.eraser = Eraser(folder, limits, self.scheduler, self._checkpointer)
        self._limits = limits
        self._recover_from_losses()
        if folder.observer:
            restore_ended(folder.observer, folder.database)

    @property
    def can_work(self) -> bool:
        return self.scheduler.has_work and self.folder.outbox.unsent < MAX_UNSENT

    def resume(self, is_new_session: bool) -> None:
        """Call this on each connection. Timers restart, since queued messages need time to arrive."""
        for handle in self.scheduler.by_name.values():
            handle.timers.restart(self.scheduler.clock)
        self.folder.outbox.deliveries.rewind()
        if is_new_session:
            self._admission.deduplicator.clear()
            if (live := self.scheduler.live_names()) or self.folder.database.metadata("has_had_session"):
                self.reporter.report_lost_session(live)
            self.folder.database.set_metadata("has_had_session", "1")
            # A broker that has lost the session has lost the retained states too.
            self.folder.outbox.add_states()
        self.folder.commit()

    def mark_connected(self) -> None:
        self._admission.mark_connected(time.time())

    def should_wait(self, arrival: Arrival) -> bool:
        """Whether to apply back-pressure, and leave this and later messages with the broker."""
        return self._admission.should_wait(arrival)

    def admit(self, arrivals: Iterable[Arrival], may_work: bool = False) -> list[Arrival]:
        """Journal and commit the messages. Returns them, since they may now be acknowledged.

        If it `may_work`, the engine starts on them while the disk syncs, and `work` must follow.
        """
        admitted = []
        for arrival in arrivals:
            self._admission.admit(arrival)
            admitted.append(arrival)
        self._admission.deduplicator.save()
        self.folder.commit(self._work_briefly if may_work and admitted else None)
        return admitted

    def work(self, seconds: float, until_news: bool = False) -> None:
        if self.can_work:
            self.scheduler.work(
                seconds, self._checkpointer.add_replay_cost, self._has_news if until_news else lambda: False
            )
        self.folder.commit()

    def publish_summaries(self) -> None:
        """A language model's answers so far. They are no part of the journal, so no replay repeats them."""
        folder = self.folder
        if summaries := folder.summaries.take() if folder.summaries else ():
            for summary in summaries:
                folder.outbox.add(summary.stream, "summaries", compact(summary.to_dict()))
                if folder.observer:
                    folder.observer.on_summary(summary)
            folder.commit()

    def save_some(self, is_behind: bool = False) -> None:
        self._checkpointer.advance(is_busy=is_behind or self.scheduler.has_work)

    def maintain(self, connected_seconds: float) -> None:
        """Timers, retention and metrics. Call it a few times a second, with the time connected since."""
        self.scheduler.clock += connected_seconds
        self._expire_timers(due := self.scheduler.due())
        self._end_excess_streams()
        self._admission.deduplicator.trim()
        self.folder.outbox.trim()
        self.eraser.trim_journal()
        self.folder.commit()
        self.eraser.forget_requested()
        self.eraser.expire()
        self._enforce_cap()
        self._measure(due)

    def save_all(self) -> None:
        self.reporter.flush()
        self.folder.outbox.trim()
        self.folder.commit()
        self._checkpointer.save_all()
        while self.eraser.trim_journal():
            pass

    def _work_briefly(self) -> bool:
        if self.can_work:
            self.scheduler.work(BRIEF_WORK, self._checkpointer.add_replay_cost, self._has_news)
        return self.can_work and not self._has_news()

    def _has_news(self) -> bool:
        return self.folder.watermarks.has_counters and self.scheduler.backlog_bytes < SMALL_BACKLOG

    def _recover_from_losses(self) -> None:
        for name, (messages, reached) in self.folder.losses.items():
            if messages:
                cause = (
                    f"the journal's write-ahead log was damaged or missing, and {messages:,} messages with it"
                )
                self.reporter.add(name, ErrorReport("lost", cause, {"messages": messages}))
            if reached:
                handle = self.scheduler.by_name.get(name) or self.scheduler.open(name, IDLE, time.time())
                self.scheduler.journal(handle, Kind.ROLLBACK, time.time(), compact(reached).encode())
        self.reporter.flush()
        self.folder.skip_lost_commits()
        self.folder.purge_log()

    def _expire_timers(self, due: list[SessionHandle]) -> None:
        scheduler = self.scheduler
        for handle in due:
            if handle.is_live:
                has_gap = handle.load().stream.waits.gap is not None
                if kind := handle.timers.expired(scheduler.clock, handle.idle, has_gap):
                    scheduler.journal(handle, kind, time.time())
            elif scheduler.clock - handle.arrived >= LINGER:
                self._checkpointer.prioritise(handle)
                if handle.pinned is None:
                    scheduler.close(handle)

    def _end_excess_streams(self) -> None:
        scheduler, most = self.scheduler, self._limits.max_slotless
        if len(scheduler.by_name) > most:
            slotless = [each for each in scheduler.by_name.values() if not each.has_work and each.is_live]
            slotless = [each for each in slotless if each not in scheduler.with_slots]
            for handle in sorted(
                slotless, key=lambda each: (each.load().stream.intake.segmenter.seen, each.timers.last_active)
            )[:-most]:
                scheduler.journal(handle, Kind.IDLE, time.time())

    def _enforce_cap(self) -> None:
        is_at_cap = not self.eraser.enforce_cap()
        if is_at_cap and not self._admission.disk_is_at_cap:
            log.warning("the state folder is at --max-disk with nothing left to erase; refusing new streams")
        self._admission.disk_is_at_cap = is_at_cap

    def _measure(self, due: list[SessionHandle]) -> None:
        metrics, scheduler = self._metrics, self.scheduler
        backlogs = [handle.backlog for handle in scheduler.with_work if handle.backlog]
        now = time.time()
        metrics.lag_seconds = max([0.0, *(now - backlog[0].time for backlog in backlogs)])
        ended = [each for each in due if not each.is_live and each.name in scheduler.by_name]
        metrics.live_streams = len(scheduler.by_name) - len(ended)
        metrics.backlog_messages = sum(map(len, backlogs))
        metrics.refusing_for = self._admission.refusing_for()
        metrics.unsent_messages = self.folder.outbox.unsent
