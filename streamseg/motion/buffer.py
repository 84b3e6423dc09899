"""Where single frames wait while they cannot make a step due, since a batch costs little more than one.

No event comes later for it: a frame moves the clock by at most the usual step or the time since the last
frame, and the usual step grows to at most the longest such time.
"""

import numpy as np

from streamseg.motion.channels import Frames
from streamseg.records import Ref

MAX_FRAMES = 256


class Lobby:
    """`room` is how far the clock may go, and `step` its usual step, both in L. `last` is its last time."""

    def __init__(self, length: float = 1.0, room: float = 0.0, step: float = 0.0, last: float = 0.0) -> None:
        self._length, self._room, self._step, self._last = length, room, step, last
        self.rows: list[bytes] = []
        self._times: list[float | None] = []
        self._refs: list[Ref] = []

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, row: bytes, time: float | None, ref: Ref) -> bool:
        """Whether the frames may go on waiting."""
        self.rows.append(row)
        self._times.append(time)
        self._refs.append(ref)
        if time is not None:
            if (step := (time - self._last) / self._length) > self._step:
                self._step = step
            self._last = time
        self._room -= self._step
        return self._room > 0 and len(self.rows) < MAX_FRAMES

    def frames(self) -> Frames:
        refs = self._refs if self._refs.count(None) < len(self._refs) else None
        values = np.frombuffer(bytearray().join(self.rows)).reshape(len(self.rows), -1)
        return Frames(values, np.array(self._times, np.float64), refs)
