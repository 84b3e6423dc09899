"""What passes between a transport, the service and its journal."""

from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.session.profile import Profile

Channel: TypeAlias = Literal["events", "state", "errors"]


class Packet(NamedTuple):
    """How the transport numbers a delivery that it wants acknowledged."""

    number: int
    is_resent: bool


class Arrival(NamedTuple):
    """A message for a stream.

    One with no `profile` is none of ours, one with a `fault` is to be refused, and a `stale` one is a copy
    that the broker retained.
    """

    stream: str
    profile: Profile | None
    payload: bytes
    time: float
    packet: Packet | None = None
    fault: str | None = None
    stale: bool = False
    topic: str | None = None


class Kind(IntEnum):
    """The values are stored."""

    # Journalled by a release that passed agendas over.
    MESSAGE_BEFORE_FORMAT_3 = 0
    PROFILE = 1
    IDLE = 2
    MESSAGE = 3
    # The wait for a missing `seq` is over.
    GAP = 4
    # The journal was rolled back to here. The payload has the `seq` and `id` that were next.
    ROLLBACK = 5


class Entry(NamedTuple):
    """A line of the journal. All that changes a stream passes through one, so a replay goes the same way."""

    id: int
    kind: int
    time: float
    payload: bytes

    @property
    def size(self) -> int:
        """Roughly what it takes in memory."""
        return len(self.payload) + 200


class Part(NamedTuple):
    """One item of a message. `place` is its index if there are several, and `size` its share of the bytes."""

    item: Item
    time: float
    place: int | None
    size: int


class Letter(NamedTuple):
    """Something to publish, which is already on disk."""

    id: int
    stream: str
    channel: Channel
    payload: str
