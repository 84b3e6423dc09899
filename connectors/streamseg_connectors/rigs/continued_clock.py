"""A device's clock, continued across its restarts. An export has no place for a time that comes twice."""

import math

from streamseg.units import PER_SECOND


class ContinuedClock:
    """Times stay in the device's unit. A restart lasts as long as the arrivals, in seconds, say.

    >>> clock = ContinuedClock(0.0)
    >>> [clock.continued(*each) for each in [(900, 0), (1900, 1), (2900, 2), (900, 7), (1900, 8)]]
    [900.0, 1900.0, 2900.0, 7900.0, 8900.0]
    """

    def __init__(self, first_arrival: float) -> None:
        self._first_arrival, self.is_in_seconds = first_arrival, False
        # The last two times, as the device gave them.
        self._before = self._last = -math.inf
        self._offset = self._arrival = 0.0
        self._first: float | None = None
        # Just after a fall: the offset until then.
        self._doubted: float | None = None

    def continued(self, time: float, arrival: float) -> float:
        """One garbled time, early or late, moves no other."""
        self._first = time if self._first is None else self._first
        if self._doubted is not None:
            self._offset, self._doubted = self._doubted if time >= self._before else self._offset, None
        elif time < self._before <= self._last:
            pause = max((arrival - self._arrival) * self._per_second(self._first), self._last - self._before)
            self._doubted, self._offset = self._offset, self._offset + self._last + pause - time
        self._before, self._last, self._arrival = self._last, time, arrival
        return round(time + self._offset, 9) if self._offset else float(time)

    def _per_second(self, first: float) -> float:
        counted, waited = self._last + self._offset - first, self._arrival - self._first_arrival
        if self.is_in_seconds or counted <= 0 or waited < 1:
            return 1.0
        return min(PER_SECOND.values(), key=lambda each: abs(math.log(counted / waited / each)))
