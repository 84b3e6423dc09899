"""The service's connection to its broker: messages to the worker, and acks and events back."""

import asyncio
import json
import logging
import math
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

import aiomqtt

from streamseg_connectors.backoff import LoggedBackoff
from streamseg_connectors.mqtt.broker import Broker, cause_of, port_is_closed
from streamseg_connectors.mqtt.careful_client import Ack, CarefulClient, Message, Receiver
from streamseg_connectors.mqtt.inferred_limits import Publication
from streamseg_connectors.mqtt.negotiation import Negotiator
from streamseg_connectors.mqtt.routes import Router
from streamseg_connectors.mqtt.status import OFFLINE, Status
from streamseg_connectors.mqtt.tasks import first_of
from streamseg_connectors.service.worker import Connection
from streamseg_connectors.session.deliveries import Refusal
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.messages import Arrival, OutboundMessage, with_sensor

# Seconds for which publishing waits after a reconnection, so that subscribers with no session can return.
# Where the broker has lost all sessions it is longer by the outage, since clients double their pauses.
PUBLISH_DELAY, PUBLISH_DELAY_IF_LOST, MAX_PUBLISH_DELAY = 0.5, 2.0, 20.0
# Seconds until a broker with the shipped configuration has saved a new session. Only then are we online.
BROKER_SAVE_SECONDS = 2.3
STATUS_POLL_SECONDS = 0.25
# Seconds between reads. Each takes the interpreter from the worker, which costs more than a message does.
READ_INTERVAL = 0.006

log = logging.getLogger(__name__)


class MessageHandler(Protocol):
    """A service's worker, or a bridge. The link calls these from its own thread."""

    @property
    def is_full(self) -> bool: ...
    @property
    def is_compiling(self) -> bool: ...
    def connected(self, connection: Connection | None, is_new_session: bool = False) -> None: ...
    def subscribed(self) -> None: ...
    def deliver(self, arrival: Arrival) -> None: ...
    def sent(self, through: int, refused: Mapping[int, Refusal]) -> None: ...


class Link:
    """Joins a worker to a broker. Once `is_listening` is false, it takes no more messages."""

    def __init__(self, worker: MessageHandler, broker: Broker, router: Router, limits: Limits) -> None:
        self.worker, self.broker, self.topics, self.filters = worker, broker, router.topics, router.filters
        self._router, self._limits = router, limits
        self.is_listening = True
        self.finished = asyncio.Event()

    async def run(self) -> None:
        """Until `finished` is set."""
        raise NotImplementedError

    async def announce(self, publish: Callable[[str], Awaitable[None]]) -> None:
        """Say that we are online, and say it again whenever compiling begins or ends."""
        await publish((announced := Status(True, self.worker.is_compiling)).payload)
        self.worker.subscribed()
        log.info("online", extra={"broker": str(self.broker), "filters": self.filters})
        while True:
            await asyncio.sleep(STATUS_POLL_SECONDS)
            if announced != (announced := Status(True, self.worker.is_compiling)):
                await publish(announced.payload)

    def arrival(self, message: Message) -> Arrival:
        topic, payload = message.topic, message.payload
        name, profile, fault, sensor = self._router.find(topic)
        if fault := self._limits.size_error(payload) or fault:
            payload = b""
        elif sensor:
            payload = with_sensor(sensor, payload)
        return Arrival(name, profile, payload, time.time(), message.packet, fault, message.is_retained, topic)


class ClientLink(Link):
    """`stale_filters` are those that an earlier run left in the broker's session."""

    def __init__(
        self,
        worker: MessageHandler,
        broker: Broker,
        router: Router,
        limits: Limits,
        session: str,
        stale_filters: Sequence[str] = (),
    ) -> None:
        super().__init__(worker, broker, router, limits)
        self.stale_filters = stale_filters
        will = aiomqtt.Will(self.topics.status, OFFLINE, qos=1, retain=True)
        self._negotiator = Negotiator(broker, self._open, session, will)
        self._connection: _Connection | None = None
        self._lost_at: float | None = None
        self._publish_from = 0.0

    async def run(self) -> None:
        backoff = LoggedBackoff("no connection; trying again", str(self.broker))
        while not self.finished.is_set():
            try:
                await self._connect()
            except aiomqtt.MqttError as error:
                pause = backoff.next_pause(
                    cause_of(error), port_is_closed(error) or self._negotiator.is_probing_limits
                )
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.finished.wait(), pause)

    async def _connect(self) -> None:
        try:
            async with self._negotiator.connect() as client:
                assert self._connection
                running = self._connection.run(self._publish_from)
                await first_of(client.until_disconnected(), running, self.finished.wait())
                # An orderly disconnection discards the will.
                with suppress(TimeoutError):
                    await asyncio.wait_for(client.enqueue(self.topics.status, OFFLINE, retain=True), 2)
        finally:
            if self._connection:
                self._connection, self._lost_at = None, time.monotonic()
                self.worker.connected(None)

    def _open(self, client: CarefulClient, is_new_session: bool) -> Receiver:
        if self._lost_at is not None:
            now = time.monotonic()
            wait = PUBLISH_DELAY_IF_LOST + now - self._lost_at if is_new_session else PUBLISH_DELAY
            self._publish_from = max(self._publish_from, now + min(wait, MAX_PUBLISH_DELAY))
        self._connection = _Connection(self, client, is_new_session)
        self.worker.connected(self._connection, is_new_session)
        return self._connection.receive


class _Connection:
    def __init__(self, link: ClientLink, client: CarefulClient, is_new_session: bool) -> None:
        self._link, self._worker, self._client = link, link.worker, client
        self._is_new_session = is_new_session
        self._loop = asyncio.get_running_loop()
        self._batches: asyncio.Queue[Sequence[OutboundMessage]] = asyncio.Queue()
        self._next_read: asyncio.TimerHandle | None = None

    def acknowledge(self, arrivals: Sequence[Arrival]) -> None:
        self._loop.call_soon_threadsafe(self._acknowledge, arrivals)

    def send(self, batch: Sequence[OutboundMessage]) -> None:
        self._loop.call_soon_threadsafe(self._batches.put_nowait, batch)

    def receive(self, message: Message) -> None:
        # What is skipped here is not acknowledged, so the broker sends it again.
        if self._link.is_listening:
            self._worker.deliver(self._link.arrival(message))
            if not self._next_read:
                self._client.set_reading(False)
                self._next_read = self._loop.call_later(READ_INTERVAL, self._read_if_room)

    async def run(self, publish_from: float) -> None:
        await self._subscribe()
        await first_of(self._announce_online(), self._publish_all(publish_from))

    async def _announce_online(self) -> None:
        await asyncio.sleep(BROKER_SAVE_SECONDS * self._is_new_session)
        if not self._client.can_retain:
            log.warning("the broker retains no messages, so late subscribers get no state or status")
        await self._link.announce(self._publish_status)

    async def _publish_status(self, status: str) -> None:
        if refusal := await self._client.enqueue(self._link.topics.status, status, retain=True):
            log.error("the broker refuses our status", extra={"cause": refusal.cause})

    async def _publish_all(self, start: float) -> None:
        await asyncio.sleep(start - time.monotonic())
        while True:
            await self._publish(await self._batches.get())

    def _acknowledge(self, arrivals: Sequence[Arrival]) -> None:
        self._client.acknowledge(arrival.packet for arrival in arrivals)
        self._read_if_room()

    def _read_if_room(self) -> None:
        """By the clock while messages keep coming, and otherwise as soon as one does."""
        if self._next_read:
            self._next_read.cancel()
        self._next_read = None
        if has_room := not self._worker.is_full:
            self._client.read()
        self._client.set_reading(has_room and not self._next_read)

    async def _subscribe(self) -> None:
        client, link = self._client, self._link
        for each in link.stale_filters:
            await client.unsubscribe(each, timeout=math.inf)
        link.stale_filters = ()
        granted = await client.subscribe_each(link.filters, 1)
        for topic_filter, code in zip(link.filters, granted, strict=True):
            if code != 1:
                log.error(
                    "the broker does not grant QoS 1", extra={"filter": topic_filter, "cause": str(code)}
                )
        if all(code not in (0, 1) for code in granted):
            raise aiomqtt.MqttError("the broker allows none of our subscriptions; check its access rules")

    async def _publish(self, batch: Sequence[OutboundMessage]) -> None:
        through, refused = 0, {}
        try:
            for outbound, ack in [(outbound, self._enqueue(outbound)) for outbound in batch]:
                if refusal := await ack:
                    refused[outbound.id] = refusal
                through = outbound.id
        finally:
            self._worker.sent(through, refused)

    def _enqueue(self, outbound: OutboundMessage) -> Ack:
        topic, payload = self._link.topics.of(outbound.stream, outbound.channel), outbound.payload
        if outbound.channel == "state":
            payload = _shortened(topic, payload, self._client.max_packet)
        return self._client.enqueue(topic, payload, retain=outbound.channel == "state")


def _shortened(topic: str, state: str, max_packet: float) -> str:
    """The state, less as many of its oldest segments as it takes to fit `max_packet`."""
    with suppress(ValueError, LookupError, TypeError):
        while Publication(topic, state.encode()).size > max_packet:
            document = json.loads(state)
            del document["segments"][0]
            state = compact(document)
    return state
