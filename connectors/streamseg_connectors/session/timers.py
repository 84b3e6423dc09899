"""A stream's two timeouts: for an idle sender, and for a missing record."""

from msgspec import Struct

from streamseg_connectors.session.messages import Kind

# Seconds for which records wait for an earlier one; and after an outage, from which senders return slowly.
GAP_WAIT, GAP_WAIT_AFTER_OUTAGE = 3.0, 10.0


class Waits(Struct, frozen=True, gc=False):
    """The ids of the entries at which the idle wait and the wait for a missing record began."""

    idle: int = -1
    gap: int | None = None


class Timers:
    """Times are on the owner's clock. What expires is journalled, so a replay needs no clock."""

    def __init__(self, now: float) -> None:
        self._waits: Waits | None = None
        self.last_active = self._gap_ends = now

    def update(self, waits: Waits, now: float) -> None:
        """Restart each timer whose wait has changed. Call it after loading or stepping the stream."""
        before, self._waits = self._waits or waits, waits
        if waits.idle != before.idle:
            self.last_active = now
        if waits.gap != before.gap:
            self._gap_ends = max(self._gap_ends, now + GAP_WAIT)

    def restart(self, now: float) -> None:
        """Restart both timers after an outage."""
        self.last_active, self._gap_ends = now, now + GAP_WAIT_AFTER_OUTAGE

    def next_expiry(self, idle: float, has_gap: bool) -> float:
        return min(self.last_active + idle, self._gap_ends) if has_gap else self.last_active + idle

    def expired(self, now: float, idle: float, has_gap: bool) -> Kind | None:
        if now - self.last_active >= idle:
            self.last_active = now
            return Kind.IDLE
        if has_gap and now >= self._gap_ends:
            self._gap_ends = now + GAP_WAIT
            return Kind.GAP
        return None
