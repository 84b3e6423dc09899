"""Maps a record's index to its time on the timeline."""

import math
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

    @property
    def last(self) -> int:
        """Up to this index, later records change no answer."""
        return self._indices[-1] if self._indices else -1

    def extend(self, first: int, places: list[float], min_step: float) -> None:
        """Of the records from the index `first` on."""
        if min_step:
            last = self._times[-1] if self._times else -math.inf
            for index, at in enumerate(places, first):
                if at - last >= min_step:
                    self._indices.append(index)
                    self._times.append(last := at)
        else:
            self._indices.extend(range(first, first + len(places)))
            self._times.fromlist(places)
        while len(self._indices) > _MAX_POINTS:
            del self._indices[1 : _MAX_POINTS // 2 : 2], self._times[1 : _MAX_POINTS // 2 : 2]

    def at(self, index: int, end: float | None = None) -> float:
        """`end` is the answer for an index past the last known one."""
        if (after := bisect_right(self._indices, index)) == 0:
            return 0.0
        if after == len(self._indices):
            return self._times[-1] if end is None or index == self._indices[-1] else end
        first, last = self._indices[after - 1 : after + 1]
        early, late = self._times[after - 1 : after + 1]
        return early + (late - early) * (index - first) / (last - first)
