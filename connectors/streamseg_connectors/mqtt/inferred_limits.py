"""Finds the limits that a broker enforces by closing the connection, as it must under MQTT 3.1.1.

A message that was in flight when the connection closed is next sent alone. If the connection closes twice
more, messages of its size count as refused for a while. Otherwise it would block all others for ever.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from streamseg_connectors.session.deliveries import Refusal

TRIALS, LIMIT_TTL = 2, 600.0
# Below this many bytes, the topic is a likelier cause than the size.
MIN_SIZE_LIMIT = 1_024
_ANY_TOPIC = "#"
_REFUSAL = Refusal("the broker closes the connection at it; check its packet size and access rules", True)


class Publication(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False

    @property
    def size(self) -> int:
        """Of its packet at QoS 1 under MQTT 5, in bytes."""
        body = len(self.topic.encode()) + len(self.payload) + 5
        return 1 + math.ceil(body.bit_length() / 7) + body


class InferredLimits:
    def __init__(self) -> None:
        self._suspects: dict[Publication, int] = {}
        self._largest_acked = 0
        # Whether the last connection closed with messages in flight.
        self.is_probing = False
        # By topic: the least size that is refused, and until when.
        self._limits: dict[str, tuple[int, float]] = {}

    def is_suspect(self, publication: Publication) -> bool:
        return bool(self._suspects) and publication in self._suspects

    def refusal_of(self, publication: Publication) -> Refusal | None:
        for topic in (publication.topic, _ANY_TOPIC):
            size, until = self._limits.get(topic, (0, 0.0))
            if until and time.monotonic() < until and publication.size >= size:
                return _REFUSAL
        return None

    def on_acked(self, publication: Publication) -> None:
        self._largest_acked = max(self._largest_acked, publication.size)
        if self._suspects:
            self._suspects.pop(publication, None)

    def on_unacked(self, publications: Sequence[Publication]) -> None:
        """The broker closed the connection just after these were sent."""
        self.is_probing = bool(publications)
        for each in publications:
            self._suspects[each] = self._suspects.get(each, -1) + 1
        if len(publications) == 1 and self._suspects[only := publications[0]] >= TRIALS:
            is_large = only.size > max(self._largest_acked, MIN_SIZE_LIMIT)
            self._limits[_ANY_TOPIC if is_large else only.topic] = only.size, time.monotonic() + LIMIT_TTL
            del self._suspects[only]

    def on_outage(self) -> None:
        """The broker is down, so no message was at fault, and it may come back with other limits."""
        self._suspects.clear()
        self._limits.clear()
