"""The service's connection to its broker: messages to the worker, and acknowledgements and letters back."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

import aiomqtt
from paho.mqtt.client import MQTTMessage

from streamseg_connectors.mqtt.broker import Broker, cause_of
from streamseg_connectors.mqtt.careful_client import CarefulClient
from streamseg_connectors.mqtt.routes import Router
from streamseg_connectors.mqtt.tasks import first_of
from streamseg_connectors.service.worker import Connection
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.messages import Arrival, Letter, Packet
from streamseg_connectors.session.summary import compact
from streamseg_connectors.setbacks import Setbacks

ONLINE, OFFLINE = (compact({"v": 1, "status": status}) for status in ("online", "offline"))

log = logging.getLogger(__name__)


class Taker(Protocol):
    """A service's worker, or a bridge. The link calls these from its own thread."""

    @property
    def is_full(self) -> bool: ...
    def connected(self, connection: Connection | None, is_new_session: bool = False) -> None: ...
    def subscribed(self) -> None: ...
    def deliver(self, arrival: Arrival) -> None: ...
    def sent(self, through: int) -> None: ...


class Link:
    """`stale_filters` are those that an earlier run left in the broker's session."""

    def __init__(
        self,
        worker: Taker,
        broker: Broker,
        session: str,
        router: Router,
        limits: Limits,
        stale_filters: Sequence[str],
    ) -> None:
        self.worker, self.broker, self.session, self.topics = worker, broker, session, router.topics
        self._router, self._limits = router, limits
        self.filters, self.stale_filters = router.filters, stale_filters
        self.is_listening = True
        self.finished = asyncio.Event()

    async def run(self) -> None:
        """Stay connected until `finished` is set."""
        setbacks = Setbacks("no connection; trying again", str(self.broker))
        while not self.finished.is_set():
            try:
                await _Connection(self).run()
            except aiomqtt.MqttError as error:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.finished.wait(), setbacks.note(cause_of(error)))

    def arrival(self, message: MQTTMessage) -> Arrival:
        name, profile, fault = self._router.find(topic := message.topic)
        fault = self._limits.excess_of(message.payload) or fault
        payload = b"" if fault else bytes(message.payload)
        packet = Packet(message.mid, bool(message.dup)) if message.qos else None
        return Arrival(name, profile, payload, time.time(), packet, fault, bool(message.retain), topic)


class _Connection:
    def __init__(self, link: Link) -> None:
        self._link, self._worker = link, link.worker
        self._loop = asyncio.get_running_loop()
        self._letters: asyncio.Queue[Sequence[Letter]] = asyncio.Queue()
        self._is_open = True
        self._client = CarefulClient(
            lambda is_new: self._worker.connected(self, is_new),
            self._receive,
            will=aiomqtt.Will(link.topics.status, OFFLINE, qos=1, retain=True),
            **link.broker.client_options(link.session),
        )

    async def run(self) -> None:
        client, link = self._client, self._link
        try:
            async with client:
                await first_of(client.until_disconnected(), self._talk(), link.finished.wait())
                # An orderly disconnection discards the will.
                await client.publish(link.topics.status, OFFLINE, qos=1, retain=True, timeout=2)
        finally:
            self._is_open = False
            client.close()
            self._worker.connected(None)

    def acknowledge(self, arrivals: Sequence[Arrival]) -> None:
        self._loop.call_soon_threadsafe(self._acknowledge, arrivals)

    def send(self, letters: Sequence[Letter]) -> None:
        self._loop.call_soon_threadsafe(self._letters.put_nowait, letters)

    def _receive(self, message: MQTTMessage) -> None:
        # What is passed over here is not acknowledged, so the broker sends it again.
        if self._is_open and self._link.is_listening:
            self._worker.deliver(self._link.arrival(message))
            if self._worker.is_full:
                self._client.set_reading(False)

    def _acknowledge(self, arrivals: Sequence[Arrival]) -> None:
        if self._is_open:
            self._client.acknowledge(arrival.packet.number for arrival in arrivals if arrival.packet)
            self._client.set_reading(not self._worker.is_full)

    async def _talk(self) -> None:
        client, link = self._client, self._link
        # Answers queue behind the messages that the broker kept. The keep-alive notices a dead connection.
        if link.stale_filters:
            await client.unsubscribe(list(link.stale_filters), timeout=math.inf)
        granted = await client.subscribe([(each, 1) for each in link.filters], timeout=math.inf)
        for topic_filter, code in zip(link.filters, granted, strict=True):
            if code != 1:
                log.error(
                    "the broker does not grant QoS 1", extra={"filter": topic_filter, "cause": str(code)}
                )
        if all(code not in (0, 1) for code in granted):
            raise aiomqtt.MqttError("the broker allows none of our subscriptions; check its access rules")
        await client.publish(link.topics.status, ONLINE, qos=1, retain=True, timeout=math.inf)
        self._worker.subscribed()
        log.info("online", extra={"broker": str(link.broker), "filters": link.filters})
        while True:
            letters = await self._letters.get()
            await asyncio.gather(*map(self._publish, letters))
            self._worker.sent(letters[-1].id)

    async def _publish(self, letter: Letter) -> None:
        topic = self._link.topics.of(letter.stream, letter.channel)
        await self._client.publish(topic, letter.payload, 1, letter.channel == "state", timeout=math.inf)
