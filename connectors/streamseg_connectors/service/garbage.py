"""Keeps Python's garbage collector from stopping the service every few minutes.

A full collection takes about a second for each thousand streams. So objects that survive a collection are
frozen. Reference counts still free them; only cycles wait for the next full collection.
"""

import gc
import time

# Seconds between full collections.
FULL_INTERVAL = 24 * 3_600.0


class GarbageCollector:
    def __init__(self) -> None:
        self._next_full = time.monotonic() + FULL_INTERVAL

    def request_full(self) -> None:
        self._next_full = 0.0

    def collect(self) -> None:
        if (now := time.monotonic()) > self._next_full:
            self._next_full = now + FULL_INTERVAL
            gc.unfreeze()
        gc.collect()
        gc.freeze()
