"""Tracks outgoing messages from their first publication until their store may delete them.

A broker that crashes loses what it acknowledged since its last save, so recent events and states are
published again after a reconnection. One that it refuses is kept, and tried again.
"""

import logging
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from streamseg_connectors.session.messages import OutboundMessage
from streamseg_connectors.session.metrics import Metrics

IN_FLIGHT = 500
# Seconds of connection. With the default keep-alive, a broker's death can go unnoticed for a minute.
RESEND_WINDOW = 70.0
# Seconds between attempts, which double, since a broker may close the connection as it refuses.
RETRY_PERIOD, MAX_RETRY_PERIOD = 2.0, 16.0
MAX_RECENT, MAX_REFUSED, MAX_REFUSED_ERRORS, RETRIED_AT_ONCE = 10_000, 200_000, 1_000, 100

log = logging.getLogger(__name__)


class Refusal(NamedTuple):
    cause: str
    is_too_large: bool = False


class Deliveries:
    """`window` is the seconds for which an acknowledged message is kept."""

    def __init__(self, window: float = 0.0) -> None:
        self.window = window
        self._clock, self._retry_period, self._retry_at = 0.0, RETRY_PERIOD, RETRY_PERIOD
        self._ready: deque[OutboundMessage] = deque()
        self._retries: list[OutboundMessage] = []
        # In the order of publication. None stands for one that has since been erased.
        self._in_flight: dict[int, OutboundMessage | None] = {}
        self._recent: dict[int, tuple[float, OutboundMessage]] = {}
        # By stream: a refused event and those after it, which must not overtake it.
        self._blocked: dict[str, dict[int, OutboundMessage]] = {}
        # Refused messages that hold up no others: states, errors and oversized events.
        self._parked: dict[int, OutboundMessage] = {}
        self._refused_errors: deque[int] = deque()
        # By id: why each message that is still unacknowledged was refused or blocked.
        self._causes: dict[int, str] = {}
        self._latest_state: dict[str, int] = {}
        self._settled: list[int] = []
        self._logged: set[str] = set()

    @property
    def unsent(self) -> int:
        """The number of messages that wait only for the connection."""
        return len(self._ready) + len(self._in_flight)

    @property
    def wants_more(self) -> bool:
        return not self._ready and len(self._in_flight) < IN_FLIGHT and len(self._causes) < MAX_REFUSED

    def add(self, batch: Iterable[OutboundMessage]) -> None:
        for message in batch:
            self._ready.append(message)
            if message.channel == "state":
                older = self._latest_state.get(message.stream, 0)
                self._latest_state[message.stream] = message.id
                if self._recent.pop(older, None) or self._parked.pop(older, None):
                    self._settle(older)

    def next_batch(self) -> list[OutboundMessage]:
        batch, self._retries = self._retries, []
        while self._ready and len(self._in_flight) + len(batch) < IN_FLIGHT:
            message = self._ready.popleft()
            if message.channel == "events" and (blocked := self._blocked.get(message.stream)):
                self._causes[message.id] = self._causes[next(iter(blocked))]
                blocked[message.id] = message
            else:
                batch.append(message)
        self._in_flight.update((message.id, message) for message in batch)
        return batch

    def mark_sent(self, through: int, refused: Mapping[int, Refusal]) -> None:
        """The broker has acknowledged or refused every message up to the id `through`."""
        while through in self._in_flight:
            if not (message := self._in_flight.pop(next(iter(self._in_flight)))):
                continue
            refusal = refused.get(message.id)
            if not refusal or refusal.is_too_large:
                self._unblock(message)
            if message.channel == "state" and self._latest_state.get(message.stream) != message.id:
                self._settle(message.id)
            elif refusal:
                self._keep_refused(message, refusal)
            elif message.channel == "errors":
                # They have no `seq` by which a subscriber could drop a copy.
                self._settle(message.id)
            else:
                self._causes.pop(message.id, None)
                self._recent[message.id] = self._clock, message

    def advance(self, seconds: float) -> None:
        """Call this with the time that the connection has lasted since the last call."""
        self._clock += seconds
        if not self._causes:
            self._retry_period, self._retry_at = RETRY_PERIOD, self._clock + RETRY_PERIOD
        elif self._clock >= self._retry_at and not self._retries:
            self._retry_period = min(2 * self._retry_period, MAX_RETRY_PERIOD)
            self._retry_at = self._clock + self._retry_period
            firsts = (blocked[min(blocked)] for blocked in self._blocked.values())
            self._retries = [message for message in firsts if message.id not in self._in_flight]
            for each in list(islice(self._parked, RETRIED_AT_ONCE)):
                self._retries.append(self._parked.pop(each))

    def rewind(self) -> None:
        """Requeue unacknowledged and recent messages after a reconnection. Refused ones stay on hold."""
        unacked = [*self._ready, *self._retries, *filter(None, self._in_flight.values())]
        self._ready = deque(sorted([*unacked, *(message for _, message in self._recent.values())]))
        self._retries, self._in_flight, self._recent = [], {}, {}

    def pop_settled(self) -> list[int]:
        """The ids of the messages that the store may now delete."""
        while self._recent:
            acked_at, message = next(iter(self._recent.values()))
            if self._clock - acked_at < self.window and len(self._recent) <= MAX_RECENT:
                break
            del self._recent[message.id]
            self._settle(message.id)
            if self._latest_state.get(message.stream) == message.id:
                del self._latest_state[message.stream]
        settled, self._settled = self._settled, []
        return settled

    def erase(self, stream: str) -> None:
        def is_erased(message: OutboundMessage | None) -> bool:
            if message and message.stream == stream:
                self._causes.pop(message.id, None)
                return True
            return False

        self._ready = deque(each for each in self._ready if not is_erased(each))
        self._retries = [each for each in self._retries if not is_erased(each)]
        self._in_flight = {key: None if is_erased(each) else each for key, each in self._in_flight.items()}
        self._recent = {key: each for key, each in self._recent.items() if not is_erased(each[1])}
        self._parked = {key: each for key, each in self._parked.items() if not is_erased(each)}
        for each in self._blocked.pop(stream, ()):
            self._causes.pop(each, None)
        self._latest_state.pop(stream, None)

    def measure(self, metrics: Metrics) -> None:
        metrics.refused_messages = len(self._causes)
        metrics.broker_refusal = next(iter(self._causes.values()), None)
        if not self._causes and self._logged and not self.unsent:
            self._logged.clear()
            log.info("no refused message is left")

    def _keep_refused(self, message: OutboundMessage, refusal: Refusal) -> None:
        if refusal.cause not in self._logged:
            self._logged.add(refusal.cause)
            fields = {"stream": message.stream, "channel": message.channel, "cause": refusal.cause}
            log.error("the broker refuses a message; keeping it and trying again", extra=fields)
        if message.channel == "errors" and message.id not in self._causes:
            self._refused_errors.append(message.id)
        self._causes[message.id] = refusal.cause
        if message.channel == "events" and not refusal.is_too_large:
            # Move the stream to the end, so that the others are retried first.
            self._blocked[message.stream] = blocked = self._blocked.pop(message.stream, {})
            blocked[message.id] = message
        else:
            self._parked[message.id] = message
        # Any sender can cause errors without end, and the log and the metrics have them too.
        if len(self._refused_errors) > MAX_REFUSED_ERRORS:
            oldest = self._refused_errors.popleft()
            if self._parked.pop(oldest, None):
                self._settle(oldest)

    def _unblock(self, message: OutboundMessage) -> None:
        if self._blocked.get(message.stream, {}).pop(message.id, None):
            self._ready.extendleft(sorted(self._blocked.pop(message.stream).values(), reverse=True))

    def _settle(self, message_id: int) -> None:
        self._causes.pop(message_id, None)
        self._settled.append(message_id)
