"""How far along a stream of text is."""

import math
from typing import Any

import numpy as np

from streamseg.kernels import jitable
from streamseg.records import Utterance
from streamseg.settings import WORDS_PER_SECOND, Length

UNKNOWN_PAUSE = -1.0
# Overlapping speech steps back a little. A clock that goes back more seconds than this has restarted,
# and so has one that stays behind for more words than this.
RESTART_SECONDS, _RESTART_WORDS = 60.0, 25
_OVERLAP_SECONDS = 3.0

# As the attributes of `TextClock`.
CLOCK = np.dtype(
    [(name, "<f8") for name in ("position", "now", "shift", "latest", "words_behind", "last_end")]
)


class TextClock:
    """Measures how far a stream has come, in words or in seconds as L is given. It never runs back.

    Where L is a time and an utterance has no time of its own, the usual rate of speech stands in.
    """

    def __init__(self, length: Length) -> None:
        self._length = length.words, length.seconds or 0.0
        self.position = self.now = 0.0
        # Seconds to add to the sender's clock to get ours.
        self.shift = 0.0
        # The furthest that the sender's clock has been, and how much has been said behind that since.
        self.latest, self.words_behind = math.nan, 0.0
        self.last_end = math.nan

    def advance(self, utterance: Utterance, words: float) -> float:
        start, end = (math.nan if time is None else time for time in (utterance.start, utterance.end))
        return advance_clock(self, self._length, start, end, words)


@jitable
def advance_clock(clock: Any, length: tuple[float, float], start: float, end: float, words: float) -> float:
    """Move `position` to an utterance's start and `now` to its end. Returns the pause before it.

    `length` is L in words and in seconds, or 0 seconds if it was given in words. A missing time is NaN.
    """
    size, seconds = words / length[0], length[1]
    if math.isnan(start):
        clock.position, clock.now = clock.now, clock.now + size
        clock.last_end = math.nan if words else clock.last_end
        return UNKNOWN_PAUSE

    # An end that no speaker could need is a slip, and must not stop the clock until it is reached.
    until = min(end, start + (RESTART_SECONDS + 4 * words / WORDS_PER_SECOND)) if end >= start else start
    stuck = until == clock.latest and start + clock.shift <= clock.position * seconds + 1e-6
    is_first = math.isnan(clock.latest)
    if until >= clock.latest:
        clock.latest, clock.words_behind = until, 0.0
    elif (
        is_first
        or until < clock.latest - RESTART_SECONDS
        or (clock.words_behind > 0 and clock.words_behind + words > _RESTART_WORDS)
    ):
        # If the starts have not gone back, it was an end that came late, and the clock is the same.
        if is_first or start + clock.shift < clock.position * seconds - _OVERLAP_SECONDS:
            clock.shift = clock.now * seconds + clock.words_behind / WORDS_PER_SECOND - start
        clock.latest, clock.words_behind, clock.last_end = until, 0.0, math.nan
    else:
        clock.words_behind += words

    if seconds and stuck and until > start:
        # Several records share one span, and follow each other within it.
        clock.position += size
        clock.now = max(clock.now, clock.position)
    elif stuck or not seconds:
        clock.position, clock.now = clock.now, clock.now + size
    else:
        clock.position = max(clock.position, (start + clock.shift) / seconds)
        clock.now = max(clock.now, (until + clock.shift) / seconds)

    pause: float = UNKNOWN_PAUSE if math.isnan(clock.last_end) else max(start - clock.last_end, 0.0)
    if words:
        clock.last_end = math.nan if math.isnan(end) else clock.latest
    return pause
