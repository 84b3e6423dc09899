"""Exponential back-off for reconnecting to a broker."""

import logging
import random
import time

FIRST_PAUSE, MAX_PAUSE = 0.01, 2.0
# Between urgent attempts, the pause is this share of the outage so far, within bounds.
POLLING_SHARE, MIN_POLLING, MAX_POLLING = 1 / 500, 0.005, 0.2
# A connection that lasts this long resets the back-off.
STABLE_SECONDS = 5.0

log = logging.getLogger(__name__)


class Backoff:
    """Pauses double, with jitter so that clients do not all return at once."""

    def __init__(self, stable_seconds: float = STABLE_SECONDS) -> None:
        self._stable_seconds, self._pause, self._began = stable_seconds, FIRST_PAUSE, time.monotonic()
        self._urgent_since: float | None = None

    @property
    def was_stable(self) -> bool:
        return time.monotonic() - self._began > self._stable_seconds

    def next_pause(self, is_urgent: bool = False) -> float:
        """The seconds to wait.

        Urgent attempts poll quickly. They are for cheap failures such as a closed port: a broker that starts
        without our session drops whatever senders publish before we have subscribed.
        """
        now = time.monotonic()
        if is_urgent or self.was_stable:
            self._pause = FIRST_PAUSE
        self._urgent_since = (self._urgent_since or now) if is_urgent else None
        if self._urgent_since:
            pause = min(max(POLLING_SHARE * (now - self._urgent_since), MIN_POLLING), MAX_POLLING)
        else:
            pause, self._pause = self._pause * random.uniform(0.5, 1), min(2 * self._pause, MAX_PAUSE)
        self._began = now + pause
        return pause


class LoggedBackoff:
    """A back-off that logs each failed attempt, unless it repeats the last one's cause."""

    def __init__(self, message: str, broker: str, stable_seconds: float = STABLE_SECONDS) -> None:
        self._message, self._broker, self._backoff = message, broker, Backoff(stable_seconds)
        self._last_cause: str | None = None

    def next_pause(self, cause: str, is_urgent: bool = False) -> float:
        """Returns the seconds to wait before the next attempt."""
        if cause != self._last_cause or self._backoff.was_stable:
            log.warning(self._message, extra={"broker": self._broker, "cause": cause})
        self._last_cause = cause
        return self._backoff.next_pause(is_urgent)
