"""Keeps Python's garbage collector from stopping the service for half a second every few minutes.

That is how long it takes to walk through 500 streams. So whatever survives a round is frozen, out of its
sight. Reference counts still free frozen objects; only cycles, such as ended streams, wait for a full walk.
"""

import gc
import time

# A full walk comes after so many seconds, or so many ended streams.
LONGEST_WAIT, MOST_ENDED = 3_600.0, 500


class Garbage:
    def __init__(self) -> None:
        self._walked, self._ended = time.monotonic(), 0

    def collect(self, ended: int) -> None:
        """`ended` counts the streams that have left memory since the start."""
        if time.monotonic() - self._walked > LONGEST_WAIT or ended - self._ended > MOST_ENDED:
            self._walked, self._ended = time.monotonic(), ended
            gc.unfreeze()
        gc.collect()
        gc.freeze()
