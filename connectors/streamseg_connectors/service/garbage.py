"""Keeps Python's garbage collector from stopping the service for half a second every few minutes.

That is how long a full collection takes with 500 streams. So objects that survive a collection are frozen.
Reference counts still free them; only cycles, such as ended streams, wait for the next full collection.
"""

import gc
import time

# A full collection runs after so many seconds, or so many streams evicted from memory.
MAX_INTERVAL, MAX_EVICTIONS = 3_600.0, 500


class GarbageCollector:
    def __init__(self) -> None:
        self._last_full, self._evictions = time.monotonic(), 0

    def collect(self, evictions: int) -> None:
        """`evictions` counts the streams that have left memory since the start."""
        if time.monotonic() - self._last_full > MAX_INTERVAL or evictions - self._evictions > MAX_EVICTIONS:
            self._last_full, self._evictions = time.monotonic(), evictions
            gc.unfreeze()
        gc.collect()
        gc.freeze()
