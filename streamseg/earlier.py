"""Remembers finished segments, to say which of them a stretch goes back to."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from streamseg.arrays import Floats, Series

REMEMBERED = 100

# A segment's start and start time.
Start: TypeAlias = tuple[int | None, float | None]


class EarlierSegments:
    """A segment that repeats another stands for that one, so that all of a kind name the first of it.

    `likeness` compares a signature with many, and `alike` is what it takes to be a repeat.
    """

    SAVED = ("signatures", "starts")

    def __init__(
        self, shape: tuple[int, ...], likeness: Callable[[Floats, Floats], Floats], alike: float
    ) -> None:
        self._likeness, self._alike = likeness, alike
        self.signatures = Series(np.float64, *shape, spare=4)
        self.starts: list[Start] = []

    def repeated_by(self, signature: Floats, but_the_last: bool) -> Start:
        if candidates := len(self.starts[:-1] if but_the_last else self.starts):
            likeness = self._likeness(signature, self.signatures.values)[:candidates]
            if likeness[best := int(likeness.argmax())] >= self._alike:
                return self.starts[best]
        return None, None

    def add(self, signature: Floats, start: Start) -> None:
        self.signatures.grow(1)[0] = signature
        self.starts = [*self.starts, start][-REMEMBERED:]
        self.signatures.forget(self.signatures.end - REMEMBERED)
