"""The message types that pass between a transport, the service and its journal.

Those that are made for every message are structs, which take a fifth as long to make as named tuples.
"""

from contextlib import suppress
from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from streamseg.records import MAX_NAME_CHARACTERS
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.session.profile import Profile

Channel: TypeAlias = Literal["events", "state", "errors", "summaries"]
# No UTF-8 holds this byte, so no payload that was ever taken begins with it.
_SENSOR_MARK = b"\xff"


def with_sensor(sensor: str, payload: bytes) -> bytes:
    """A message of one of a stream's joined sensors, as it is journalled."""
    return _SENSOR_MARK + sensor.encode() + _SENSOR_MARK + payload


def sensor_in(stored: bytes) -> tuple[str | None, bytes]:
    """The sensor, if any, and the payload.

    >>> sensor_in(with_sensor("gyro", b"1,2")), sensor_in(b"1,2")
    (('gyro', b'1,2'), (None, b'1,2'))
    """
    if stored.startswith(_SENSOR_MARK):
        name, mark, payload = stored[1:].partition(_SENSOR_MARK)
        with suppress(UnicodeDecodeError):
            if mark and 0 < len(sensor := name.decode()) <= MAX_NAME_CHARACTERS:
                return sensor, payload
    return None, stored


class Packet(Struct, frozen=True, gc=False):
    """MQTT's packet identifier and DUP flag."""

    number: int
    is_resent: bool


class Arrival(Struct, frozen=True, gc=False):
    """An incoming message.

    With no `profile` it matches no route and is ignored. With a `fault` it is refused for that cause.
    """

    stream: str
    profile: Profile | None
    payload: bytes
    time: float
    packet: Packet | None = None
    fault: str | None = None
    is_retained: bool = False
    topic: str | None = None


class Kind(IntEnum):
    """The type of a journal entry. The values are stored, so they must not change."""

    # Journalled by a release that ignored agendas.
    MESSAGE_BEFORE_FORMAT_3 = 0
    PROFILE = 1
    IDLE = 2
    MESSAGE = 3
    # The wait for a missing `seq` is over, or that for a sensor may be.
    GAP = 4
    # The journal was rolled back to here. The payload has the `seq` and `id` that were next.
    ROLLBACK = 5


class Entry(Struct, frozen=True, gc=False):
    """A journal entry. Every change to a stream is one, so a replay is deterministic."""

    id: int
    kind: int
    time: float
    payload: bytes

    @property
    def size(self) -> int:
        """Its approximate size in memory, in bytes."""
        return len(self.payload) + 200


class Part(Struct, frozen=True, gc=False):
    """One item of a message. `place` is its index if there are several, and `size` its share of the bytes."""

    item: Item
    time: float
    place: int | None
    size: int


class OutboundMessage(NamedTuple):
    """A message to publish, which is already stored."""

    id: int
    stream: str
    channel: Channel
    payload: str
