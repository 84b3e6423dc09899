"""Reads the engine's clocks in seconds, a record at a time, for the page and for pacing."""

from copy import copy
from dataclasses import replace

import numpy as np

from streamseg import Frame, Settings, Utterance
from streamseg.features.language import language_for
from streamseg.features.motion.clock import Clock
from streamseg.features.pace import Pace
from streamseg.settings import Length


class Position:
    """`start` and `end` are those of the latest record, in seconds from the recording's first.

    >>> position = Position(Settings())
    >>> for start, end in [(500, 502), (503, 900), (505, 510)]:
    ...     position.advance(Utterance("Yes.", start=start, end=end))
    >>> position.start, position.end
    (5.0, 10.0)
    """

    def __init__(self, settings: Settings) -> None:
        self._language, self._length = settings.language, settings.motion_seconds
        self._pace, self._clock = Pace(Length.parse("1s")), Clock(self._length, settings.rate)
        self.start = self.end = 0.0

    def advance(self, record: Utterance | Frame) -> None:
        if isinstance(record, Frame):
            places = self._clock.place(np.array([record.time], np.float64))
            self.start = self.end = places.item(0) * self._length
        else:
            self._hear(record)

    def _hear(self, utterance: Utterance) -> None:
        pace, words = self._pace, language_for(self._language).read(utterance.text)[1]
        start, end, latest = utterance.start, utterance.end, pace.latest
        is_overlap = start is not None and end is not None and latest is not None and start < latest <= end
        # After a late end, `Pace` would take the talk that follows for a restarted clock and count its
        # time twice. So only starts move it, and a copy tells how far the end reaches.
        (with_end := copy(pace)).advance(replace(utterance, start=latest) if is_overlap else utterance, words)
        if not is_overlap:
            pace.advance(replace(utterance, end=None), words)
        self.start, self.end = pace.position, with_end.now
