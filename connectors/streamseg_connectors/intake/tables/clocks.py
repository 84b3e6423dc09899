"""The kinds of clock that a column can hold. Each turns a cell into seconds, and its state is plain data."""

import math
import re
from dataclasses import dataclass
from typing import Any

from streamseg_connectors.intake.times import Clock

MAX_FALLS = 10
LOCAL_DATE = re.compile(r"^(?!\d{4}-\d\d-\d\d[T ])[\d/.-]{8,10}[T _]")


@dataclass
class Scaled:
    """A number in some unit. Unix times have an `origin`."""

    per_second: float = 1.0
    origin: float | None = None

    def __call__(self, cell: Any) -> float:
        if self.origin is None:
            return float(cell) / self.per_second
        return round((float(cell) - self.origin) / self.per_second, 6)


@dataclass
class Unwrapped:
    """Seconds since the first value of a counter that may overflow. One that restarts begins again at 0."""

    per_second: float
    origin: float | None = None
    latest: float = 0.0

    def __call__(self, cell: Any) -> float:
        ticks = float(cell)
        if not math.isfinite(ticks):
            return math.nan
        if self.origin is None:
            self.origin = ticks
        elif ticks < self.latest:
            sizes = (size for size in (2**8, 2**16, 2**32) if self.latest < size)
            if self.latest - ticks > 0.9 * (size := next(sizes, math.inf)):
                self.origin -= size
            self.origin = min(self.origin, ticks)
        self.latest = ticks
        return (ticks - self.origin) / self.per_second


@dataclass
class Written(Clock):
    """A duration, a time of day, or a date and time."""

    of_day: bool = False

    def __call__(self, cell: object) -> float:
        if ":" not in (time := str(cell).strip().removesuffix(" UTC")):
            raise ValueError(time)
        return self.seconds(LOCAL_DATE.sub("", time), of_day=self.of_day)


@dataclass
class RiseCheck:
    """Notices that a column which was only guessed to be a clock falls as a movement does."""

    latest: float | None = None
    falls: int = 0

    def keeps_falling(self, time: float) -> bool:
        if time != self.latest and not math.isnan(time):
            self.falls = self.falls + 1 if self.latest is not None and time < self.latest else 0
            self.latest = time
        return self.falls >= MAX_FALLS
