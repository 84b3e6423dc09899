"""A language model beside `run` or `chapters`. Events never wait for it; exports and chapter lists do."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock

from streamseg import End, Event
from streamseg_connectors.llm import ChatClient, SummaryQueue
from streamseg_connectors.llm.recording import RecordingTitles
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.summaries import SegmentSummary, WithSummaries
from streamseg_connectors.writers.terminal import tell


class Summarising:
    """The queue's thread shows summaries and writes what waited for them, since input may be silent for long.

    It takes turns with the main thread. See `SummaryQueue` for `remembered`.
    """

    def __init__(
        self, client: ChatClient, show: Callable[[SegmentSummary], None], stop: Stop, remembered: int | None
    ) -> None:
        self._show, self._stop, self._turn = show, stop, RLock()
        self._queue = SummaryQueue(client, self._on_progress, tell, remembered)
        # The recordings that end among the events being shown, by the `seq` of their end.
        self._ending: dict[int, RecordingTitles] = {}
        self._postponed = deque[tuple[RecordingTitles, WithSummaries]]()
        self._error: Exception | None = None

    @contextmanager
    def showing(self, events: Sequence[Event], is_live: bool) -> Iterator[None]:
        with self._turn:
            self._raise_error()
            for event in events:
                if isinstance(event, End):
                    self._ending[event.seq] = self._queue.recording_of(event.stream)
                self._queue.add([event], is_live=is_live)
            yield
            self._ending.clear()
            if self._postponed:
                self._catch_up()

    def after(self, end: End, action: WithSummaries) -> None:
        """Call this while `showing` the end."""
        self._postponed.append((self._ending[end.seq], action))

    def make_room(self) -> None:
        self._queue.make_room(self._is_stopped)

    def keep_title(self, stream: str, title: str) -> None:
        """For a person's title that no event tells of."""
        self._queue.recording_of(stream).given_titles.add(" ".join(title.split()))

    def finish(self) -> None:
        self._queue.wait(is_stopped=self._is_stopped)
        self._queue.close()
        with self._turn:
            self._raise_error()
            self._catch_up()

    def close(self) -> None:
        """The queue's thread writes nothing after this."""
        self._queue.close()
        with self._turn:
            self._queue.take()
            self._postponed.clear()

    def _is_stopped(self) -> bool:
        return self._stop.requested or self._error is not None

    def _on_progress(self) -> None:
        with self._turn:
            try:
                self._catch_up()
            except Exception as error:
                self._error = error

    def _raise_error(self) -> None:
        if self._error:
            raise self._error

    def _catch_up(self) -> None:
        for summary in self._queue.take():
            self._show(summary)
        while self._postponed and not self._queue.is_awaited(self._postponed[0][0]):
            recording, action = self._postponed.popleft()
            action(list(recording.summaries))
