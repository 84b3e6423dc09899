"""The views of all recordings. The engine's thread writes them, and the server's threads copy from them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock

from streamseg import End, Event, Frame, Segmenter, TracePoint, Utterance
from streamseg_connectors.intake.observer import MOST_ENDED, Observer, SavedViews
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.web.chapters import Wire
from streamseg_connectors.web.view import LIVE, MIN_PROBABILITY, RecordingView, ViewLimits, json_ready

# Items of each log in one response, so that no copy keeps the engine waiting.
_MAX_BATCH = 4_000


class Dashboard(Observer):
    least_traced = MIN_PROBABILITY

    def __init__(self, limits: ViewLimits = LIVE, max_ended: int | None = MOST_ENDED) -> None:
        self._limits, self._lock = limits, Lock()
        self.views: dict[str, RecordingView] = {}
        self.is_viewed = False
        # Whether the engine is being compiled, so that no recording can show yet.
        self.is_compiling = False
        self._live: dict[str, RecordingView] = {}
        self._ended: deque[RecordingView] = deque(maxlen=max_ended)
        self._saved: set[str] = set()
        self._back_from_break: set[str] = set()

    def on_record(self, record: Utterance | Frame, segmenter: Segmenter) -> None:
        if (view := self._live.get(segmenter.listeners.name)) and view.add_if_plain(record, segmenter):
            return
        with self._lock:
            if not view or view.seen != segmenter.seen - 1:
                view = self._begin(record, segmenter, segmenter.seen - 1)
            view.add(record)
            view.refresh(segmenter)

    def on_events(self, events: Sequence[Event]) -> None:
        with self._lock:
            for event in events:
                if view := self._live.get(event.stream):
                    view.on_event(event.to_dict())
                    if isinstance(event, End):
                        self._retire(self._live.pop(event.stream))

    def on_summary(self, summary: SegmentSummary) -> None:
        """It may come after its recording has ended, and the next has begun."""
        with self._lock:
            for view in reversed(self.views.values()):
                if view.name == summary.stream and view.on_summary(summary):
                    return

    def on_point(self, stream: str, point: TracePoint) -> None:
        with self._lock:
            if view := self._live.get(stream):
                view.add_point(point)

    def on_break_over(self, stream: str) -> None:
        self._back_from_break.add(stream)

    def saved(self, stream: str, retained_since: float) -> SavedViews:
        live = self._live.get(stream)
        ended = [each for each in self._ended if each.name == stream and each.id not in self._saved]
        self._saved.update(each.id for each in ended)
        with self._lock:
            return SavedViews(
                live.to_bytes(with_records=live.began >= retained_since) if live else b"",
                [
                    (each.began, each.to_bytes(with_records=True))
                    for each in ended
                    if each.began >= retained_since
                ],
            )

    def restore(self, view: bytes, segmenter: Segmenter | None) -> None:
        restored = RecordingView.from_bytes(view, self._limits)
        with self._lock:
            self.views[restored.id] = restored
            if segmenter:
                restored.follow_model(segmenter.model)
                self._live[restored.name] = restored
            else:
                self._retire(restored)
                self._saved.add(restored.id)

    def on_resume(
        self, segmenter: Segmenter, records: Sequence[Utterance | Frame], events: Iterable[Wire]
    ) -> None:
        if not records:
            return
        with self._lock:
            view = self._begin(records[0], segmenter, segmenter.seen - len(records))
            for record in records:
                view.add(record)
            for event in events:
                # What began earlier has no place on this timeline.
                if (
                    event["type"] == "current"
                    or event["start" if "start" in event else "index"] >= view.first
                ):
                    view.on_event(event)
            view.refresh(segmenter)

    def on_forget(self, stream: str) -> None:
        with self._lock:
            self._live.pop(stream, None)
            self._saved -= {each.id for each in self._ended if each.name == stream}
            self.views = {key: view for key, view in self.views.items() if view.name != stream}
            self._ended = deque((each for each in self._ended if each.name != stream), self._ended.maxlen)

    def list_entries(self) -> list[Wire]:
        with self._lock:
            self.is_viewed = True
            return [view.list_entry() | {"revision": view.revision} for view in self.views.values()]

    def since(self, view_id: str, cursors: Mapping[str, int]) -> Wire | None:
        with self._lock:
            update = view.since(cursors, _MAX_BATCH) if (view := self.views.get(view_id)) else None
        return update and json_ready(update)

    def _begin(self, first: Utterance | Frame, segmenter: Segmenter, index: int) -> RecordingView:
        if unfinished := self._live.get(segmenter.name):
            del self.views[unfinished.id]
        view = RecordingView(
            segmenter.name, first, segmenter.settings, segmenter.segment_length, self._limits, index
        )
        view.follow_model(segmenter.model)
        if view.name in self._back_from_break:
            self._back_from_break.remove(view.name)
            if before := next((each for each in reversed(self._ended) if each.name == view.name), None):
                view.continue_from(before, segmenter.agenda)
        self._live[view.name] = self.views[view.id] = view
        return view

    def _retire(self, view: RecordingView) -> None:
        if len(self._ended) == self._ended.maxlen:
            del self.views[self._ended[0].id]
            self._saved.discard(self._ended[0].id)
        self._ended.append(view)
