"""Makes L mean what it says: a stream that gets too few alerts expects more switches, and the reverse."""

import math

# In L: how long alerts are remembered.
_MEMORY = 15.0
# Both the expected alerts and those raised start from this many, so that a few decide nothing.
_BENEFIT_OF_DOUBT = 2.0
# Alerts grow about as the root of the rate of switches.
_GAIN = 2.0
# A long stretch on one subject must not be cut up by force.
_MOST_PACE = 3.0
# Openings are short. A stream starts with so many times more switches, which fade over so many L.
_OPENING_PACE, _OPENING_LENGTH = 1.7, 1.5


class Steering:
    """Fading counts of how far the stream has come, and of its alerts.

    >>> steering = Steering()
    >>> steering.count(now=1_000.0, alerts=20)
    >>> steering.pace(aim=0.6), steering.pace(aim=10), steering.pace(aim=None)
    (0.25, 3.0, 1.0)
    """

    SAVED = ("now", "elapsed", "alerts")

    def __init__(self) -> None:
        self.now = self.elapsed = self.alerts = 0.0

    def count(self, now: float, alerts: int) -> None:
        kept = math.exp((self.now - now) / _MEMORY)
        self.elapsed = kept * self.elapsed + (1 - kept) * _MEMORY
        self.alerts = kept * self.alerts + alerts
        self.now = now

    def pace(self, aim: float | None) -> float:
        """The factor on the rate of switches, for `aim` alerts in an L."""
        if aim is None:
            return 1.0
        shortfall = (aim * self.elapsed + _BENEFIT_OF_DOUBT) / (self.alerts + _BENEFIT_OF_DOUBT)
        opening = 1 + _OPENING_PACE * math.exp(-self.now / _OPENING_LENGTH)
        return float(min(opening * shortfall**_GAIN, _MOST_PACE))
