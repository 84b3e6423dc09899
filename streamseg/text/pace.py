"""How far along a stream of text is."""

from streamseg.records import Utterance
from streamseg.settings import WORDS_PER_SECOND, Length

UNKNOWN_PAUSE = -1.0
# Overlapping speech steps back a little. A clock that goes back more seconds than this has restarted,
# and so has one that stays behind for more words than this.
_RESTART_SECONDS, _RESTART_WORDS = 60.0, 25
_OVERLAP_SECONDS = 3.0


class Pace:
    """Measures how far the stream has come, in words or in seconds as L is given. It never runs back.

    Where L is a time and an utterance has no time of its own, the usual rate of speech stands in.
    """

    SAVED = ("position", "now", "shift", "latest", "words_behind", "last_end")

    def __init__(self, length: Length) -> None:
        self._length = length
        self.position = self.now = 0.0
        # Seconds to add to the sender's clock to get ours.
        self.shift = 0.0
        # The furthest that the sender's clock has been, and how much has been said behind that since.
        self.latest: float | None = None
        self.words_behind = 0.0
        self.last_end: float | None = None

    def advance(self, utterance: Utterance, words: float) -> float:
        """Move `position` to the utterance's start and `now` to its end. Returns the pause before it."""
        start, end, seconds = utterance.start, utterance.end, self._length.seconds
        if start is None:
            self._count(words)
            self.last_end = None if words else self.last_end
            return UNKNOWN_PAUSE

        # An end that no speaker could need is a slip, and must not stop the clock until it is reached.
        longest = _RESTART_SECONDS + 4 * words / WORDS_PER_SECOND
        until = start if end is None or end < start else end if end < start + longest else start + longest
        stuck = until == self.latest and start + self.shift <= self.position * (seconds or 0.0) + 1e-6
        self._follow_clock(start, until, words)
        if seconds and stuck and until > start:
            # Several records share one span, and follow each other within it.
            self.position += words / self._length.words
            self.now = max(self.now, self.position)
        elif seconds is None or stuck:
            self._count(words)
        else:
            self.position = max(self.position, (start + self.shift) / seconds)
            self.now = max(self.now, (until + self.shift) / seconds)

        pause = UNKNOWN_PAUSE if self.last_end is None else max(start - self.last_end, 0.0)
        if words:
            self.last_end = None if end is None else self.latest
        return pause

    def _count(self, words: float) -> None:
        self.position = self.now
        self.now += words / self._length.words

    def _follow_clock(self, start: float, until: float, words: float) -> None:
        if self.latest is not None and until >= self.latest:
            self.latest, self.words_behind = until, 0.0
        elif (
            self.latest is None
            or until < self.latest - _RESTART_SECONDS
            or (self.words_behind and self.words_behind + words > _RESTART_WORDS)
        ):
            seconds = self._length.seconds or 0.0
            # If the starts have not gone back, it was an end that came late, and the clock is the same.
            if self.latest is None or start + self.shift < self.position * seconds - _OVERLAP_SECONDS:
                self.shift = self.now * seconds + self.words_behind / WORDS_PER_SECOND - start
            self.latest, self.words_behind, self.last_end = until, 0.0, None
        else:
            self.words_behind += words
