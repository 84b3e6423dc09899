"""A stream, and what has been published of it. A transport adds only the storage.

The engine is deterministic, so replaying stored messages from a checkpoint gives the same events and reports
again. A session passes over those that were published before.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamseg import End, Event, Model
from streamseg_connectors.session.messages import Entry
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report, Stream
from streamseg_connectors.session.summary import Summary, compact


class Session:
    """`summary` holds the events so far, and `told` is the last of `Stream.steps` that published anything.

    `counters` are the first `seq` and `id` of a replay that has no checkpoint to start from.
    """

    def __init__(
        self,
        name: str,
        reports: Reports,
        model_of: Callable[[str], Model],
        counters: tuple[int, int],
        summary: Summary | None = None,
        told: int = 0,
    ) -> None:
        self.name, self._reports, self._model_of = name, reports, model_of
        self.summary, self.told = summary or Summary(*counters), told
        self.stream = Stream(name, self, model_of, counters)
        self._published = counters
        self._has_news = self._state_changed = self._is_muted = False

    @property
    def counters(self) -> tuple[int, int]:
        """The first `seq` and `id` that have never been published."""
        return max(self._published, (self.summary.next_seq, self.summary.next_id))

    def step(self, entry: Entry) -> bool:
        """Take the next item of `entry`, and say whether that was its last."""
        records = self.stream.intake.records
        is_done = self.stream.step(entry)
        self._reports.metrics.records += max(self.stream.intake.records - records, 0)
        return is_done

    @contextmanager
    def muted(self) -> Iterator[None]:
        """For a replay that also rebuilds the summary."""
        self._is_muted = True
        try:
            yield
        finally:
            self._is_muted = False

    def publish_state(self) -> bool:
        """Says whether anything was published since the last call, in which case that must be stored."""
        has_news = self._has_news
        if self._state_changed:
            self._reports.outbox.add(self.name, "state", self.summary.published(self.name))
        if has_news:
            self.told = max(self.told, self.stream.steps)
        self._has_news = self._state_changed = False
        return has_news

    def abandon(self, reason: str) -> None:
        """End the recording with no word of what was in it."""
        if self.summary.live:
            self.on_event(End(stream=self.name, seq=self.counters[0], seen=self.summary.seen, reason=reason))

    def start_over(self, cause: str) -> None:
        """The checkpoint is of no use."""
        self._reports.add(self.name, Report("lost", f"{cause}; a new recording begins", {}))
        self.abandon("error")
        self.stream = Stream(self.name, self, self._model_of, self.counters)
        self.told, self._has_news = 0, True

    def on_begin(self) -> None:
        if self.stream.steps > self.told:
            self.summary.begin()
            if not self._is_muted:
                self._has_news = self._state_changed = True

    def on_event(self, event: Event) -> None:
        if event.seq < self.summary.next_seq:
            return
        self.summary.add(wire := event.to_dict())
        # After an upgrade, even a muted replay may bring more events than were published.
        if event.seq >= self._published[0]:
            self._reports.outbox.add(self.name, "events", compact(wire))
            self._reports.metrics.events[event.type] += 1
            self._has_news = self._state_changed = True

    def on_report(self, report: Report) -> None:
        if self.stream.steps > self.told and not self._is_muted:
            self._reports.add(self.name, report)
            self._has_news = True
