"""Times as people and programs write them, to seconds."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from datetime import time as time_of_day
from reprlib import repr as short_repr

from streamseg.errors import RecordError

_NUMBER = re.compile(r"([-+]?(?:\d{1,19}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:[eE][-+]?\d\d?)?) ?(ms|s|sec|)")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d{1,9})?)\s?(?:([ap])\.?m\.?)?")
_ISO_CLOCK = re.compile(r"[01]\d:[0-5]\d:[0-5]\d(?:[.,]\d{1,6})?", re.ASCII)
_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[t ]\d")
_LEAP = 3_600
_HALF_DAY = 12 * 3600


def bare_number(written: str) -> float | None:
    """The value of a time written with no unit, as 4200, 4,2 and 4.2E+03 are."""
    number = _NUMBER.fullmatch(written)
    return float(number[1].replace(",", ".")) if number and not number[2] else None


def has_unit(written: str) -> bool:
    """Whether a time says what it counts, as a bare number does not."""
    return bare_number(written.strip()) is None


@dataclass
class Clock:
    """Reads the times of one stream. Dates and times of day count from the first one."""

    origin: float | None = None
    latest: float = 0.0
    # The origin and the latest time before the last leap, and how many times have been read since.
    left: tuple[float, float, int] | None = None

    def seconds(self, written: str, *, per_second: float = 1, of_day: bool = False) -> float:
        """Read a time. A bare number is in units of which there are `per_second` in a second.

        >>> [Clock().seconds(time) for time in ("62,5", "1:02.5", "00:01:02,500")]
        [62.5, 62.5, 62.5]
        """
        if not of_day and _ISO_CLOCK.fullmatch(written):  # As captions have two a cue; three times faster.
            at = time_of_day.fromisoformat(written)
            return (((at.hour * 60 + at.minute) * 60 + at.second) * 1_000_000 + at.microsecond) / 1e6
        time = written.strip().lower()
        if clock := _CLOCK.fullmatch(time):
            first, middle, last, half = clock.groups()
            hours, minutes, seconds = float(first or 0), float(middle), float(last.replace(",", "."))
            if (half or of_day) and not first:
                hours, minutes, seconds = minutes, seconds, 0.0
            if half:
                hours = hours % 12 + 12 * (half == "p")
            total = round(hours * 3600 + minutes * 60 + seconds, 6)
            return self._since_first(total) if half or of_day else total
        if number := _NUMBER.fullmatch(time):
            return float(number[1].replace(",", ".")) / {"": per_second, "ms": 1000}.get(number[2], 1)
        if _DATE_AND_TIME.match(time):
            try:
                moment = datetime.fromisoformat(time.upper())
            except ValueError:
                pass
            else:
                return self._since_first(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        raise RecordError(
            f"cannot read the time {short_repr(written)}; write seconds (62.5), a clock time (0:01:02.5) "
            "or an ISO date and time"
        )

    def _since_first(self, moment: float) -> float:
        if self.origin is None:
            self.origin = moment
        if self.left:
            # A record's times were wild if the clock goes on as before them, and then no day has passed.
            origin, latest, since = self.left
            self.left = (origin, latest, since + 1) if since < 2 else None
            if abs(moment - origin - latest) < _LEAP:
                self.origin, self.latest, self.left = origin, latest, None
        elapsed = moment - self.origin
        if abs(elapsed - self.latest) > _LEAP and not self.left:
            self.left = self.origin, self.latest, 1
        # A step back of many hours is the clock passing midnight, or one o'clock on a 12-hour dial.
        if _HALF_DAY / 2 < (step_back := self.latest - elapsed) <= 2 * _HALF_DAY:
            turn = round(step_back / _HALF_DAY) * _HALF_DAY
            self.origin -= turn
            elapsed += turn
        self.latest = elapsed
        return round(elapsed, 6)
