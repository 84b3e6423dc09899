"""Buffers single frames while they cannot make a step due, since a batch costs little more than one.

No event comes later for it: a frame moves the clock by at most the usual step or the time since the last
frame, and the usual step grows to at most the longest such time.
"""

import struct
from typing import Any

import numpy as np

from streamseg.motion.channels import Channels, Frames
from streamseg.records import Frame

MAX_FRAMES = 256


class FrameBuffer:
    """In seconds: `room` is how far the clock may go, `step` its usual step, and `last` its last time."""

    __slots__ = ("_channels", "_last", "_pack", "_room", "_rows", "_stamps", "_step", "_wider")

    def __init__(self, channels: Channels, room: float, step: float, last: float) -> None:
        self._channels, self._room, self._step, self._last = channels, room, step, last
        self._pack = channels.pack_plain
        self._rows: list[bytes] = []
        # Each frame's time and ref, in turns.
        self._stamps: list[Any] = []
        # A last frame that brings new channels.
        self._wider: list[tuple[Channels, Frames]] = []

    def __len__(self) -> int:
        return len(self._rows) + len(self._wider)

    def add(self, frame: Frame) -> bool:
        """Whether the frames may go on waiting."""
        values, time = frame.values, frame.time
        try:
            if type(values) is list:
                row = self._pack(*values)
            elif type(values) is dict and list(values) == self._channels.names:
                row = self._pack(*values.values())
            else:
                row = b""
        except (struct.error, TypeError, OverflowError):
            row = b""
        if not row and self._channels.widened(values) is not self._channels:
            self._wider = self._channels.read_runs([frame])
            return False
        self._rows.append(row or self._channels.read_one(frame))
        self._stamps += time, frame.ref
        if time is not None:
            if time - self._last > self._step:
                self._step = time - self._last
            self._last = time
        self._room -= self._step
        return self._room > 0 and len(self._rows) < MAX_FRAMES

    def runs(self) -> list[tuple[Channels, Frames]]:
        if not self._rows:
            return self._wider
        times, refs = np.array(self._stamps[::2], np.float64), self._stamps[1::2]
        values = np.frombuffer(bytearray().join(self._rows)).reshape(len(times), -1)
        return [
            (self._channels, Frames(values, times, refs if refs.count(None) < len(refs) else None)),
            *self._wider,
        ]
