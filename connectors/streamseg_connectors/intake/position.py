"""Reads the engine's clocks in seconds, for the page and for pacing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamseg import Frame, Settings, Utterance
from streamseg.interface import LONGEST_STEP, Clock, Floats, LineClock, language_for


class Position:
    """`start` and `end` are those of the latest record, in seconds from the recording's first.

    >>> position = Position(Settings())
    >>> position.advance([Utterance("Yes.", None, *times) for times in [(500, 502), (503, 506), (505, 510)]])
    [0.0, 3.0, 5.0]
    >>> position.start, position.end
    (5.0, 10.0)
    """

    def __init__(self, settings: Settings) -> None:
        self._language, self._infers_length = settings.language, settings.infers_length
        self.text_clock, self._clock = LineClock(), Clock(settings.motion_seconds, settings.rate)
        self.start = self.end = 0.0

    def advance(self, records: Sequence[Any]) -> list[float]:
        """Where each starts. They are all utterances or all frames."""
        if not records:
            return []
        starts = self._place_frames(records) if isinstance(records[0], Frame) else self._place_lines(records)
        self.start = starts[-1]
        return starts

    def _place_frames(self, frames: Sequence[Frame]) -> list[float]:
        clock, times, starts = self._clock, np.array([frame.time for frame in frames], np.float64), []
        if self._infers_length and 0 <= (second := 1 - clock.state["frames"].item()) < len(times):
            # A clock cuts short a leap of many L, so a slow logger needs a longer one.
            starts, times = self._seconds(times[:second]), times[second:]
            clock.rescale(float(np.fmax(clock.length, (times[0] - clock.progress[2]) / LONGEST_STEP)))
        starts += self._seconds(times)
        self.end = starts[-1]
        return starts

    def _seconds(self, times: Floats) -> list[float]:
        seconds: list[float] = (self._clock.place(times)[:, 0] * self._clock.length).tolist()
        return seconds

    def _place_lines(self, utterances: Sequence[Utterance]) -> list[float]:
        length, last = language_for(self._language).length, utterances[-1]
        lines = (
            [each.start for each in utterances],
            [each.end for each in utterances],
            [length(each.text) for each in utterances],
        )
        starts: list[float] = self.text_clock.place(np.array(lines, np.float64)).tolist()
        _, self.end, shift, *_ = self.text_clock.state.item()
        if last.start is not None and last.end is not None and last.end > last.start:
            # `now` is the latest end of all, and one that came late would hold everything up.
            self.end = min(self.end, max(last.end + shift, starts[-1]))
        return starts
