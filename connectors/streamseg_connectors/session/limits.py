"""The limits that an operator sets for a service."""

from dataclasses import dataclass

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30
IDLE = 600.0
# A recording takes one of --max-streams once it has this many records, so that junk names take none.
SLOT_RECORDS = 20
# How long /health reports a refused stream, if there is still no room.
RECENT_REFUSAL = 60.0


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Sizes are bytes, and `retain` is seconds."""

    max_message: int = 16 * MB
    max_streams: int = 2_500
    max_backlog: int = 128 * MB
    max_disk: int = 10 * GB
    retain: float | None = None

    @property
    def max_slotless(self) -> int:
        """The limit on live streams that take no slot. Past it, the shortest are ended as idle."""
        return max(5 * self.max_streams, 1_000)

    def size_error(self, payload: bytes | bytearray) -> str | None:
        if len(payload) <= self.max_message:
            return None
        return (
            f"this message has {len(payload):,} bytes and the limit is {self.max_message:,}; "
            "split it, or raise --max-message"
        )
