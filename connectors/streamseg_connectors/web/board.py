"""The stories of all streams. The engine's thread writes them, and the server's threads copy from them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock

from streamseg import End, Event, Frame, Segmenter, TracePoint, Utterance
from streamseg_connectors.intake.observer import MOST_ENDED, Observer, Stories
from streamseg_connectors.web.story import LIVE, Room, Story, Wire, packed

# Of each log in one answer, so that no copy keeps the engine waiting.
_MOST_AT_ONCE = 4_000


class Board(Observer):
    wants_trace = True

    def __init__(self, room: Room = LIVE, most_ended: int | None = MOST_ENDED) -> None:
        self._room, self._lock = room, Lock()
        self.stories: dict[str, Story] = {}
        self.is_viewed = False
        self._live: dict[str, Story] = {}
        self._ended: deque[Story] = deque(maxlen=most_ended)
        self._saved: set[str] = set()
        self._back_from_break: set[str] = set()

    def on_record(self, record: Utterance | Frame, segmenter: Segmenter) -> None:
        with self._lock:
            story = self._live.get(segmenter.name)
            if not story or story.seen != segmenter.seen - 1:
                story = self._begin(record, segmenter, segmenter.seen - 1)
            story.add(record)
            story.look_at(segmenter)

    def on_events(self, events: Sequence[Event]) -> None:
        with self._lock:
            for event in events:
                if story := self._live.get(event.stream):
                    story.hear(event.to_dict())
                    if isinstance(event, End):
                        self._retire(self._live.pop(event.stream))

    def on_point(self, stream: str, point: TracePoint) -> None:
        with self._lock:
            if story := self._live.get(stream):
                story.add_point(point)

    def on_break_over(self, stream: str) -> None:
        self._back_from_break.add(stream)

    def saved(self, stream: str, retained_since: float) -> Stories:
        """Only this thread writes, so it needs no lock to read."""
        live = self._live.get(stream)
        ended = [each for each in self._ended if each.name == stream and each.id not in self._saved]
        self._saved.update(each.id for each in ended)
        return Stories(
            live.to_bytes(with_records=live.began >= retained_since) if live else b"",
            [
                (each.began, each.to_bytes(with_records=True))
                for each in ended
                if each.began >= retained_since
            ],
        )

    def restore(self, story: bytes, segmenter: Segmenter | None) -> None:
        restored = Story.from_bytes(story, self._room)
        with self._lock:
            self.stories[restored.id] = restored
            if segmenter:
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
            story = self._begin(records[0], segmenter, segmenter.seen - len(records))
            for record in records:
                story.add(record)
            for event in events:
                # What began earlier has no place on this timeline.
                if event["type"] == "current" or event["index" if "id" in event else "start"] >= story.first:
                    story.hear(event)
            story.look_at(segmenter)

    def on_forget(self, stream: str) -> None:
        with self._lock:
            self._live.pop(stream, None)
            self._saved -= {each.id for each in self._ended if each.name == stream}
            self.stories = {key: story for key, story in self.stories.items() if story.name != stream}
            self._ended = deque((each for each in self._ended if each.name != stream), self._ended.maxlen)

    def headings(self) -> list[Wire]:
        with self._lock:
            self.is_viewed = True
            return [story.heading() for story in self.stories.values()]

    def since(self, story_id: str, cursors: Mapping[str, int]) -> Wire | None:
        with self._lock:
            news = story.since(cursors, _MOST_AT_ONCE) if (story := self.stories.get(story_id)) else None
        return news and packed(news)

    def _begin(self, first: Utterance | Frame, segmenter: Segmenter, index: int) -> Story:
        if unfinished := self._live.get(segmenter.name):
            del self.stories[unfinished.id]
        story = Story(segmenter.name, first, segmenter.settings, self._room, index)
        if story.name in self._back_from_break:
            self._back_from_break.remove(story.name)
            if before := next((each for each in reversed(self._ended) if each.name == story.name), None):
                story.continue_from(before, segmenter.agenda)
        self._live[story.name] = self.stories[story.id] = story
        return story

    def _retire(self, story: Story) -> None:
        if len(self._ended) == self._ended.maxlen:
            del self.stories[self._ended[0].id]
            self._saved.discard(self._ended[0].id)
        self._ended.append(story)
