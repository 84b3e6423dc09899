"""The stories of all streams. The engine's thread writes them, and the server's threads copy from them."""

import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock

from streamseg import End, Event, Frame, Segmenter, TracePoint, Utterance
from streamseg_connectors.intake.onlooker import Onlooker
from streamseg_connectors.session.stream import LONGEST_BREAK
from streamseg_connectors.web.story import LIVE, Room, Story, Wire, packed

MOST_ENDED = 100
# Of each log in one answer, so that no copy keeps the engine waiting.
_MOST_AT_ONCE = 4_000


class Board(Onlooker):
    wants_trace = True

    def __init__(self, room: Room = LIVE, most_ended: int | None = MOST_ENDED) -> None:
        self._room, self._lock = room, Lock()
        self.stories: dict[str, Story] = {}
        self.is_viewed = False
        self._live: dict[str, Story] = {}
        self._ended: deque[Story] = deque(maxlen=most_ended)
        # By stream: the story of a meeting that may go on after a break, and when the break began.
        self._paused: dict[str, tuple[Story, float]] = {}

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
                        if event.reason == "idle" and event.agenda:
                            self._paused[event.stream] = story, time.monotonic()

    def on_point(self, stream: str, point: TracePoint) -> None:
        with self._lock:
            if story := self._live.get(stream):
                story.add_point(point)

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
                story.hear(event)
            story.look_at(segmenter)

    def on_forget(self, stream: str) -> None:
        with self._lock:
            self._live.pop(stream, None)
            self._paused.pop(stream, None)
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
        if (paused := self._paused.pop(story.name, None)) and time.monotonic() - paused[1] <= LONGEST_BREAK:
            story.continue_from(paused[0], segmenter.agenda)
        self._live[story.name] = self.stories[story.id] = story
        return story

    def _retire(self, story: Story) -> None:
        if len(self._ended) == self._ended.maxlen:
            oldest = self.stories.pop(self._ended[0].id)
            self._paused = {name: each for name, each in self._paused.items() if each[0] is not oldest}
        self._ended.append(story)
