"""Brings a live sensor's times onto the stream's clock."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple, Self

from streamseg import Frame, Settings
from streamseg.interface import Times
from streamseg.units import FRAME_UNITS, PER_SECOND, UNIX_SECONDS, step_of
from streamseg_connectors.intake.joining.sensor import FIRST_READINGS, SECOND, Reading

# Clocks that are set to Unix time are believed this far apart. More is a wrong time zone.
_SET_CLOCKS_DIFFER = 900 * SECOND
# Seconds between the arrivals of single readings.
_SLOW_PACE = 0.5


def nearest_unit(counted: float, seconds: float) -> str:
    """
    >>> nearest_unit(5_000, 4.2)
    'ms'
    """
    return min(FRAME_UNITS, key=lambda unit: abs(math.log(counted / PER_SECOND[unit] / seconds)))


class Stamped(NamedTuple):
    """A reading with its time as it was written."""

    stamp: float
    values: dict[str, float]
    arrival: float


@dataclass
class SensorClock:
    """`pending` readings wait to show the unit, or that the clock has leapt. `shift` is added to its times.

    `latest` is the last time that it gave, and `heard` the arrival of the sensor's last message.
    """

    pending: list[Stamped] = field(default_factory=list)
    unit: str | None = None
    origin: int = 0
    shift: int = 0
    latest: int | None = None
    heard: float = 0.0
    first_arrivals: list[float] = field(default_factory=list)

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        return replace(cls(**saved), pending=[Stamped(*each) for each in saved["pending"]])

    def hear(self, arrival: float) -> None:
        self.heard = arrival
        if len(self.first_arrivals) < FIRST_READINGS:
            self.first_arrivals.append(arrival)

    def reading(self, stamped: Stamped) -> Reading:
        time = round(stamped.stamp / PER_SECOND[self.unit or "s"] * SECOND) + self.origin + self.shift
        return Reading(time, stamped.values, stamped.arrival)

    def find_unit(self, settings: Settings) -> None:
        """As the engine would for this sensor alone, unless it is so slow that its arrivals tell."""
        step = step_of([each.stamp for each in self.pending])
        pace = median([late - early for early, late in pairwise(self.first_arrivals)] or [0])
        if not self.unit and step and pace > _SLOW_PACE:
            self.unit = nearest_unit(step, pace)
        elif not self.unit:
            times = Times()
            times.held = [Frame((), each.stamp) for each in self.pending]
            times.flush(settings)
            self.unit = times.unit if times.unit in PER_SECOND else "s"

    def align(self, earliest: int, expected: int, slack: int, shifts: Sequence[int]) -> bool:
        """Shift the pending readings to between those two times. Says whether only arrival could tell how.

        `shifts` are the other sensors', whose clock this one may share.
        """
        first, last = (self.reading(self.pending[at]).time - self.shift for at in (0, -1))
        is_set = self.latest is None and first > UNIX_SECONDS[0] * SECOND
        slack = max(slack, _SET_CLOCKS_DIFFER * is_set)
        for shift in (0, *shifts):
            if earliest - slack <= last + shift and first + shift <= expected + slack:
                self.shift = shift
                return False
        self.shift = expected - last
        return True
