"""When to try a broker again."""

import logging
import random
import time

FIRST_PAUSE, LONGEST_PAUSE = 0.01, 2.0
# Between urgent attempts, the pause is this share of the outage so far, within bounds.
POLLING_SHARE, FIRST_POLLING, LONGEST_POLLING = 1 / 500, 0.005, 0.2
# A connection that lasted this many seconds was a good one, so the next attempt comes soon.
STEADY = 5.0

log = logging.getLogger(__name__)


class Backoff:
    """Pauses double, and are uneven so that clients do not all return at once."""

    def __init__(self, steady: float = STEADY) -> None:
        self._steady, self._pause, self._began = steady, FIRST_PAUSE, time.monotonic()
        self._urgent_since: float | None = None

    @property
    def was_steady(self) -> bool:
        return time.monotonic() - self._began > self._steady

    def next_pause(self, is_urgent: bool = False) -> float:
        """In seconds.

        An urgent attempt is one such as at a closed port, which costs its host next to nothing. A broker that
        starts without our session drops whatever senders publish before we have subscribed.
        """
        now = time.monotonic()
        if is_urgent or self.was_steady:
            self._pause = FIRST_PAUSE
        self._urgent_since = (self._urgent_since or now) if is_urgent else None
        if self._urgent_since:
            pause = min(max(POLLING_SHARE * (now - self._urgent_since), FIRST_POLLING), LONGEST_POLLING)
        else:
            pause, self._pause = self._pause * random.uniform(0.5, 1), min(2 * self._pause, LONGEST_PAUSE)
        self._began = now + pause
        return pause


class Setbacks:
    """Logs failed attempts to stay connected, but not the same cause over and over."""

    def __init__(self, message: str, broker: str, steady: float = STEADY) -> None:
        self._message, self._broker, self._backoff = message, broker, Backoff(steady)
        self._told: str | None = None

    def note(self, cause: str, is_urgent: bool = False) -> float:
        """Returns the seconds to wait before the next attempt."""
        if cause != self._told or self._backoff.was_steady:
            log.warning(self._message, extra={"broker": self._broker, "cause": cause})
        self._told = cause
        return self._backoff.next_pause(is_urgent)
