"""Detects that the whole process stalled, as it does under SIGSTOP or in a paused virtual machine."""

import time
from threading import Event, Thread
from typing import Self

_HEARTBEAT_SECONDS = 0.25


class StallWatchdog:
    """The heartbeat has its own thread, so a long replay or a slow broker is no stall."""

    def __init__(self) -> None:
        self._beat, self._longest, self._done = time.monotonic(), 0.0, Event()

    def __enter__(self) -> Self:
        Thread(target=self._run, name="stillness", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    @property
    def longest(self) -> float:
        """The longest gap between heartbeats in seconds, including one that has not ended."""
        return max(time.monotonic() - self._beat, self._longest)

    def _run(self) -> None:
        while not self._done.wait(_HEARTBEAT_SECONDS):
            self._longest = self.longest
            self._beat = time.monotonic()
