"""Maps a record's index to its time on the timeline."""

from array import array
from bisect import bisect_right

import numpy as np

from streamseg.interface import Floats

_MAX_POINTS = 16_384


class TimeIndex:
    """Older records are thinned out, and those between are interpolated."""

    def __init__(self) -> None:
        self._indices, self._times = array("q"), array("d")

    @property
    def known(self) -> Floats:
        """(Index, time) x record."""
        return np.array([self._indices, self._times], np.float64)

    @known.setter
    def known(self, known: Floats) -> None:
        self._indices, self._times = array("q", map(int, known[0])), array("d", known[1].tolist())

    def add(self, index: int, at: float, min_step: float) -> None:
        if self._times and at - self._times[-1] < min_step:
            return
        if len(self._indices) == _MAX_POINTS:
            del self._indices[1 : _MAX_POINTS // 2 : 2], self._times[1 : _MAX_POINTS // 2 : 2]
        self._indices.append(index)
        self._times.append(at)

    def at(self, index: int, end: float | None = None) -> float:
        """`end` is the answer for an index past the last known one."""
        if (after := bisect_right(self._indices, index)) == 0:
            return 0.0
        if after == len(self._indices):
            return self._times[-1] if end is None or index == self._indices[-1] else end
        first, last = self._indices[after - 1 : after + 1]
        early, late = self._times[after - 1 : after + 1]
        return early + (late - early) * (index - first) / (last - first)
