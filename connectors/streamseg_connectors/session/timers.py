"""When a stream has waited long enough: for its sender, or for a record that is missing."""

from typing import NamedTuple

from streamseg_connectors.session.messages import Kind

# Seconds for which records wait for an earlier one; and after an outage, from which senders return slowly.
GAP_WAIT, GAP_WAIT_AFTER_OUTAGE = 3.0, 10.0


class Waits(NamedTuple):
    """The entries since which a stream has had nothing of use, and has waited for a missing record."""

    idle: int
    gap: int | None


class Timers:
    """Times are on the owner's clock. What expires is journalled, so a replay needs no clock."""

    def __init__(self, now: float) -> None:
        self._waits: Waits | None = None
        self.heard = self._gap_ends = now

    @property
    def has_waits(self) -> bool:
        return self._waits is not None

    def note(self, waits: Waits, now: float) -> None:
        """Call this when the stream is loaded, and after it has worked."""
        before, self._waits = self._waits or waits, waits
        if waits.idle != before.idle:
            self.heard = now
        if waits.gap != before.gap:
            self._gap_ends = max(self._gap_ends, now + GAP_WAIT)

    def restart(self, now: float) -> None:
        """After an outage."""
        self.heard, self._gap_ends = now, now + GAP_WAIT_AFTER_OUTAGE

    def expired(self, now: float, idle: float, has_gap: bool) -> Kind | None:
        if now - self.heard >= idle:
            self.heard = now
            return Kind.IDLE
        if has_gap and now >= self._gap_ends:
            self._gap_ends = now + GAP_WAIT
            return Kind.GAP
        return None
