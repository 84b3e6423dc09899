"""A record of the input topic. Senders need no headers; these are the bridge's and the workers' own."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from zlib import crc32

from streamseg_connectors.session.messages import Arrival

Headers = list[tuple[str, bytes]]


class InputRecord(NamedTuple):
    """`fingerprint` identifies an MQTT delivery, or is 0.

    A record with `quiet_since` is a worker's timeout marker: the stream has been idle since that offset, or
    with `is_gap` has waited that long for a missing record.
    """

    offset: int
    time: float
    payload: bytes
    mqtt_topic: str | None = None
    fingerprint: int = 0
    is_resent: bool = False
    is_retained: bool = False
    fault: str | None = None
    quiet_since: int | None = None
    is_gap: bool = False

    @classmethod
    def parse(
        cls, offset: int, timestamp: int, payload: bytes | None, headers: Iterable[tuple[str, bytes | None]]
    ) -> Self:
        time, payload = max(timestamp, 0) / 1_000, payload or b""
        given = {name: (value or b"").decode(errors="replace") for name, value in headers}
        if not given:
            return cls(offset, time, payload)
        packet, since = given.get("mqtt-packet"), given.get("streamseg-quiet-since")
        return cls(
            offset,
            time,
            payload,
            given.get("mqtt-topic"),
            crc32(payload, crc32(packet.encode())) if packet else 0,
            "mqtt-resent" in given,
            "mqtt-retained" in given,
            given.get("streamseg-fault", "")[:500] or None,
            None if since is None else int(since) if since.isdecimal() and len(since) < 20 else -1,
            "streamseg-gap" in given,
        )


def headers_of(arrival: Arrival) -> Headers:
    packet = arrival.packet
    values = {
        "mqtt-topic": arrival.topic,
        "mqtt-packet": packet and str(packet.number),
        "mqtt-resent": packet and packet.is_resent and "1",
        "mqtt-retained": arrival.is_retained and "1",
        "streamseg-fault": arrival.fault,
    }
    return [(name, value.encode()) for name, value in values.items() if isinstance(value, str)]


def quiet_since(offset: int, is_gap: bool) -> Headers:
    return [("streamseg-quiet-since", str(offset).encode()), *[("streamseg-gap", b"1")] * is_gap]
