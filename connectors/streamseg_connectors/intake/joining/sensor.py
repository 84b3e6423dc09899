"""One sensor's readings that are yet to be joined, and its value at any moment between them."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple, Self

from streamseg.units import step_of

MAX_SENSORS = 64
# Among far quicker sensors, each reading of a slower one would look like a change.
LEAST_HERTZ = 1.8
# Times are whole microseconds. Two that are this close are one moment, since clocks are rounded.
SECOND, SAME_MOMENT = 1_000_000, 2
# A sensor's rate is judged from so many readings, or from more while they share their times.
FIRST_READINGS, MOST_FIRST_READINGS = 8, 4_096
# Of the readings that share a time, so many are searched for a copy.
_MOST_SHARING = 64
# In usual gaps: a longer one is a hole, as it is for the engine.
_BRIDGED_GAPS = 4.5
# In usual changes from one reading to the next.
_JUMP = 8.0
_TIME = attrgetter("time")


class Reading(NamedTuple):
    """Missing values are left out. `arrival` is in Unix seconds, and 0 in a file."""

    time: int
    values: dict[str, float]
    arrival: float = 0.0


def shows_rate(times: Sequence[float]) -> bool:
    return len(times) >= MOST_FIRST_READINGS or (len(times) >= FIRST_READINGS and len(set(times)) > 2)


@dataclass
class Sensor:
    """`channels` gives each one's name in the stream. `last` is the latest reading that has been passed.

    `step` is the time for a reading, and `gap` the time between two, which is longer if they come in bursts.
    Both are 0 until its rate is known.
    """

    name: str
    channels: dict[str, str] = field(default_factory=dict)
    queue: deque[Reading] = field(default_factory=deque)
    last: Reading | None = None
    step: float = 0.0
    gap: float = 0.0
    change: float = 0.0
    is_left_out: bool = False

    def saved(self) -> dict[str, Any]:
        return vars(self) | {"queue": list(self.queue)}

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        last, queue = saved["last"], deque(Reading(*each) for each in saved["queue"])
        return replace(cls(**saved), queue=queue, last=last and Reading(*last))

    def measure_rate(self, times: Sequence[int]) -> None:
        count = next((count for count in range(len(times)) if shows_rate(times[:count])), len(times))
        first = sorted(times[:count])
        gaps = sorted(late - early for early, late in pairwise(first) if late > early) or [SECOND]
        self.step, self.gap = step_of(first) or SECOND, gaps[3 * (len(gaps) - 1) // 4]

    @property
    def hertz(self) -> float:
        return SECOND / self.step

    def has(self, reading: Reading) -> bool:
        """Whether this is a copy of the last reading, or of one that waits."""
        queue, alike = self.queue, [self.last]
        if queue and reading.time <= queue[-1].time:
            begin, end = (find(queue, reading.time, key=_TIME) for find in (bisect_left, bisect_right))
            alike += [queue[place] for place in range(max(begin, end - _MOST_SHARING), end)]
        return any(each and each[:2] == reading[:2] for each in alike)

    def add(self, reading: Reading) -> None:
        if self.queue and reading.time < self.queue[-1].time:
            self.queue.insert(bisect_right(self.queue, reading.time, key=_TIME), reading)
        else:
            self.queue.append(reading)

    def pass_to(self, reading: Reading) -> None:
        if last := self.last:
            if gap := reading.time - last.time:
                # It rises faster than it falls, and so stays near the longer gaps.
                self.gap += (0.1 if gap > self.gap else 0.01) * (min(gap, 10 * self.gap) - self.gap)
            change = _change(last, reading)
            self.change += (0.05 if self.change else 1.0) * (change - self.change)
        self.last = reading

    def covers(self, time: int) -> bool:
        """Whether it has a reading at this moment, or one on each side with no hole between them."""
        last, following = self.last, self.queue[0] if self.queue else None
        if (last and time - last.time <= SAME_MOMENT) or (following and following.time - time <= SAME_MOMENT):
            return True
        return bool(last and following and following.time - last.time <= _BRIDGED_GAPS * self.gap)

    def values_at(self, time: int) -> dict[str, float]:
        """At a moment that it covers, once any reading of that moment has been passed."""
        last = self.last
        assert last
        if time - last.time <= SAME_MOMENT:
            return last.values
        following = self.queue[0]
        share = (time - last.time) / (following.time - last.time)
        # An angle that wraps or a quaternion that flips has no values in between, and the engine mends both.
        if _change(last, following) > _JUMP * self.change > 0:
            return (last if share < 0.5 else following).values
        later = following.values
        return {
            name: value + share * (later[name] - value)
            for name, value in last.values.items()
            if name in later
        }


def _change(early: Reading, late: Reading) -> float:
    later = late.values
    return sum(abs(later[name] - value) for name, value in early.values.items() if name in later)
