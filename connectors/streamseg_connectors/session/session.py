"""A stream and what has been published of it. A transport adds only the storage.

The engine is deterministic, so replaying stored messages from a checkpoint gives the same events and reports
again. A session skips those that were already published.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamseg import End, Event, Model
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.messages import Entry
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.stream import ErrorReport, Stream
from streamseg_connectors.session.summary import Summary


class StreamSession:
    """`summary` sums up the events so far. `published_step` is the last step that published anything.

    `counters` are the first `seq` and `id` of a replay that has no checkpoint to start from.
    """

    def __init__(
        self,
        name: str,
        reporter: ErrorReporter,
        model_of: Callable[[str], Model],
        counters: tuple[int, int],
        summary: Summary | None = None,
        published_step: int = 0,
    ) -> None:
        self.name, self._reporter, self._model_of = name, reporter, model_of
        self.summary, self.published_step = summary or Summary(*counters), published_step
        self.stream = Stream(name, self, model_of, counters)
        self._published = counters
        # It gets each event once, and none again in a replay.
        self.on_published: Callable[[Event], None] | None = None
        self._is_dirty = self._state_changed = self._is_muted = False

    @property
    def counters(self) -> tuple[int, int]:
        """The first `seq` and `id` that have never been published."""
        return max(self._published, (self.summary.next_seq, self.summary.next_id))

    def step(self, entry: Entry) -> bool:
        """Take the next item of `entry`, and say whether that was its last."""
        records = self.stream.intake.records
        is_done = self.stream.step(entry)
        self._reporter.metrics.records += self.stream.intake.records - records
        return is_done

    def consume(self, entry: Entry) -> None:
        """Take all items of `entry`."""
        while not self.step(entry):
            pass

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Suppress reports and states during a replay that also rebuilds the summary."""
        self._is_muted = True
        try:
            yield
        finally:
            self._is_muted = False

    def publish_state(self) -> bool:
        """Publish the state if it changed. True if anything was published since the last call."""
        is_dirty = self._is_dirty
        if self._state_changed:
            self._reporter.outbox.add(self.name, "state", self.summary.state_payload(self.name))
        if is_dirty:
            self.published_step = max(self.published_step, self.stream.steps)
        self._is_dirty = self._state_changed = False
        return is_dirty

    def abandon(self, reason: str) -> None:
        """End the recording with a bare `end` event, and no last segment."""
        if self.summary.live:
            self.on_event(End(stream=self.name, seq=self.counters[0], seen=self.summary.seen, reason=reason))

    def start_over(self, cause: str) -> None:
        """Report the checkpoint as lost, and begin a new recording."""
        self._reporter.add(self.name, ErrorReport("lost", f"{cause}; a new recording begins", {}))
        self.abandon("error")
        self.stream = Stream(self.name, self, self._model_of, self.counters)
        self.published_step, self._is_dirty = 0, True

    def close(self) -> None:
        """Free it at once. Its parts call back into it, and such cycles would wait for a full collection."""
        for each in (self.stream.intake, self.stream, self):
            vars(each).clear()

    def on_begin(self) -> None:
        if self.stream.steps > self.published_step:
            self.summary.begin()
            if not self._is_muted:
                self._is_dirty = self._state_changed = True

    def on_event(self, event: Event) -> None:
        if event.seq < self.summary.next_seq:
            return
        self.summary.add(wire := event.to_dict())
        # After an upgrade, even a muted replay may bring more events than were published.
        if event.seq >= self._published[0]:
            self._reporter.outbox.add(self.name, "events", compact(wire))
            self._reporter.metrics.events[event.type] += 1
            if self.on_published:
                self.on_published(event)
            self._is_dirty = self._state_changed = True

    def on_report(self, report: ErrorReport) -> None:
        if self.stream.steps > self.published_step and not self._is_muted:
            self._reporter.add(self.name, report)
            self._is_dirty = True
