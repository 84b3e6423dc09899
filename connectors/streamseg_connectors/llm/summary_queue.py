"""Asks a model about finished segments, one at a time and on its own thread, so that nothing waits."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from threading import Condition, Thread
from typing import Self

from streamseg import Correction, End, Event, Segment
from streamseg_connectors.llm.answers import Answer, AnswerError, ServerError, Summariser, checked
from streamseg_connectors.llm.client import TIMEOUT, ChatClient
from streamseg_connectors.llm.recording import RecordingTitles
from streamseg_connectors.summaries import SegmentSummary

MAX_WAITING, REMEMBERED = 1_000, 10
# Seconds after a failure, which double. A lone segment's tries span an outage of three minutes.
FIRST_PAUSE, MAX_PAUSE, MAX_TRIES = 0.2, 60.0, 12
# After so many failures in a row, nobody waits for the model.
_FAILURES_WHEN_DOWN = 4
# Seconds without a problem, after which it is told of again.
_RETELL = 3_600.0
_POLL = 0.05

log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Job:
    segment: Segment
    recording: RecordingTitles
    tries: int = 0


class SummaryQueue:
    """`add` takes the engine's events and `take` gives the summaries so far. Any thread may call them.

    `on_progress` is called from the queue's thread after each answer or failure. `on_problem` gets a sentence
    for the user, once for each cause. A merge is followed among the latest `remembered` segments, or all.
    """

    def __init__(
        self,
        summariser: Summariser,
        on_progress: Callable[[], None] = lambda: None,
        on_problem: Callable[[str], None] = log.warning,
        remembered: int | None = REMEMBERED,
    ) -> None:
        self._summariser, self._on_progress, self._on_problem = summariser, on_progress, on_problem
        self._remembered, self._changed = remembered, Condition()
        self._recordings: dict[str, RecordingTitles] = {}
        # The one that is being asked about stays first until it is answered.
        self._jobs, self._answered = deque[_Job](), list[tuple[_Job, Answer]]()
        self._failures, self._answered_at, self._is_closed = 0, 0.0, False
        self._told: dict[str, float] = {}
        Thread(target=self._work, name="summaries", daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, events: Iterable[Event], *, is_live: bool = True) -> None:
        """It never waits. Past `MAX_WAITING`, live input drops the oldest segment, and other input none."""
        with self._changed:
            for event in events:
                if isinstance(event, End):
                    self._recordings.pop(event.stream, None)
                elif isinstance(event, Segment | Correction):
                    recording = self.recording_of(event.stream)
                    self._jobs.extend(_Job(each, recording) for each in recording.to_ask(event))
                    self._changed.notify_all()
            while is_live and len(self._jobs) > MAX_WAITING:
                del self._jobs[1]
                self._tell(f"it is {MAX_WAITING:,} segments behind, so the oldest are passed over")

    def take(self) -> list[SegmentSummary]:
        with self._changed:
            answered, self._answered = self._answered, []
            messages = []
            for job, answer in answered:
                if (message := job.recording.message(job.segment, answer)).title or message.summary:
                    job.recording.summaries.append(message)
                    messages.append(message)
            return messages

    def recording_of(self, stream: str) -> RecordingTitles:
        with self._changed:
            return self._recordings.setdefault(stream, RecordingTitles(self._remembered))

    def is_awaited(self, recording: RecordingTitles) -> bool:
        """Whether answers are still to be expected, or to be taken."""
        with self._changed:
            jobs = [*(job for job, _ in self._answered), *(() if self._is_down else self._jobs)]
            return any(job.recording is recording for job in jobs)

    def make_room(self, is_stopped: Callable[[], bool]) -> None:
        """Call this between inputs that are not live, to keep the queue bounded."""
        self.wait(is_stopped=is_stopped, left=MAX_WAITING)
        with self._changed:
            while len(self._jobs) > MAX_WAITING:
                self._jobs.pop()

    def wait(
        self, patience: float | None = None, is_stopped: Callable[[], bool] = lambda: False, left: int = 0
    ) -> None:
        """Until only `left` segments wait, the model is down, or `patience` seconds bring no answer."""
        if patience is None:
            patience = self._summariser.timeout if isinstance(self._summariser, ChatClient) else TIMEOUT
        began = time.monotonic()
        with self._changed:
            while len(self._jobs) > left and not (self._is_down or is_stopped()):
                if time.monotonic() - max(began, self._answered_at) > patience:
                    self._tell(f"it did not answer within {patience:g} s")
                    break
                self._changed.wait(_POLL)

    def forget(self, stream: str) -> None:
        """Drops its waiting segments and its answers, even that of a request under way."""
        with self._changed:
            self._recordings.pop(stream, None)
            self._jobs = deque(job for job in self._jobs if job.segment.stream != stream)
            self._answered = [each for each in self._answered if each[0].segment.stream != stream]

    def close(self) -> None:
        """Drops the waiting segments, and returns at once."""
        with self._changed:
            self._is_closed = True
            self._jobs.clear()
            self._changed.notify_all()

    @property
    def _is_down(self) -> bool:
        return self._failures >= _FAILURES_WHEN_DOWN

    def _work(self) -> None:
        pause = 0.0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed, pause)
                self._changed.wait_for(lambda: self._is_closed or self._jobs)
                if self._is_closed:
                    return
                job = self._jobs[0]
                earlier = job.recording.before(job.segment)
            outcome = self._ask(job.segment, earlier)
            with self._changed:
                if self._is_closed:
                    return
                self._settle(job, outcome)
                pause = min(max(2 * pause, FIRST_PAUSE), MAX_PAUSE) if self._failures else 0.0
                self._changed.notify_all()
            self._on_progress()

    def _ask(self, segment: Segment, earlier: list[str]) -> Answer | AnswerError | ServerError:
        try:
            return checked(*self._summariser(segment, earlier), segment.text)
        except (AnswerError, ServerError) as error:
            return error
        except Exception as error:
            # Its message may quote the speech.
            log.debug("the summariser failed", exc_info=True)
            return ServerError(f"the summariser raised {type(error).__name__}")

    def _settle(self, job: _Job, outcome: Answer | AnswerError | ServerError) -> None:
        if not isinstance(outcome, Answer):
            self._tell(str(outcome))
        if isinstance(outcome, ServerError):
            self._failures += 1
        else:
            self._failures, self._answered_at = 0, time.monotonic()
        if not self._jobs or self._jobs[0] is not job:
            return  # Its stream has been forgotten.
        self._jobs.popleft()
        job.tries += 1
        if isinstance(outcome, Answer):
            self._answered.append((job, job.recording.accept(job.segment, outcome)))
        elif isinstance(outcome, ServerError) and job.tries < MAX_TRIES:
            # To the back, in case it is this segment that the server fails on.
            self._jobs.append(job)

    def _tell(self, cause: str) -> None:
        now, last = time.monotonic(), self._told.get(cause, -math.inf)
        self._told[cause] = now
        if now - last > _RETELL:
            where = f" at {self._summariser}" if isinstance(self._summariser, ChatClient) else ""
            self._on_problem(f"the language model{where}: {cause}. Built-in titles stand where it gives none")


def summarise(events: Iterable[Event], summariser: Summariser) -> list[SegmentSummary]:
    """The summaries of the segments among the events. Problems are logged as warnings, and not raised."""
    with SummaryQueue(summariser, remembered=None) as queue:
        queue.add(events, is_live=False)
        queue.wait()
        return queue.take()
