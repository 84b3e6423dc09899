"""How far along a stream of text is."""

from streamseg.records import Utterance
from streamseg.settings import WORDS_PER_SECOND, Length

UNKNOWN_PAUSE = -1.0
# Overlapping speech steps back a little. A step back of more seconds than this is a restarted clock.
_RESTART = 60.0


class Pace:
    """Measures how far the stream has come, in words or in seconds as L is given. It never runs back.

    Where L is a time and an utterance has no time of its own, the usual rate of speech stands in.
    """

    SAVED = ("position", "now", "shift", "last_start", "last_end")

    def __init__(self, length: Length) -> None:
        self._length = length
        self.position = self.now = 0.0
        # Seconds to add to the sender's clock to get ours.
        self.shift = 0.0
        self.last_start: float | None = None
        self.last_end: float | None = None

    def advance(self, utterance: Utterance, words: float) -> float:
        """Move `position` to the utterance's start and `now` to its end. Returns the pause before it."""
        start, end, seconds = utterance.start, utterance.end, self._length.seconds
        if start is not None and end is not None:
            # An end that no speaker could need is a slip, and must not stop the clock until it is reached.
            end = min(max(end, start), start + _RESTART + 4 * words / WORDS_PER_SECOND)
        restarted = start is not None and (self.last_start is None or start < self.last_start - _RESTART)
        if seconds is None or start is None or (start == self.last_start and end is None):
            self.position = self.now
            self.now += words / self._length.words
        else:
            if restarted:
                self.shift = self.now * seconds - start
            self.position = max(self.position, (start + self.shift) / seconds)
            self.now = max(self.now, self.position + (0.0 if end is None else end - start) / seconds)

        pause = UNKNOWN_PAUSE
        if start is not None:
            self.last_start = start
            if restarted:
                self.last_end = None
            if self.last_end is not None:
                pause = max(start - self.last_end, 0.0)
        if words:
            self.last_end = end if end is None or self.last_end is None else max(end, self.last_end)
        return pause
