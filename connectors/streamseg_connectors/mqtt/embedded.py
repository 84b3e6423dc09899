"""Joins the service to a broker in its own process, which stores nothing.

So a sender gets its PUBACK only once the journal has the message, and sends again what a crash interrupts.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from importlib.util import find_spec

from streamseg import StreamsegError
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.careful_client import Message
from streamseg_connectors.mqtt.link import Link, MessageHandler
from streamseg_connectors.mqtt.routes import Router
from streamseg_connectors.mqtt.status import OFFLINE
from streamseg_connectors.mqtt.tasks import first_of
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.messages import Arrival, OutboundMessage

HOST = "127.0.0.1"
# Seconds after a restart for which a new subscription also gets the events and errors since then.
CATCH_UP = 60.0


class EmbeddedLink(Link):
    def __init__(
        self, worker: MessageHandler, broker: Broker, router: Router, limits: Limits, is_restart: bool
    ) -> None:
        if not find_spec("amqtt"):
            raise StreamsegError("--embedded-broker needs the extra: pip install '.[broker]'")
        from streamseg_connectors.mqtt.embedded_broker import EmbeddedBroker

        super().__init__(worker, broker, router, limits)
        self._server = EmbeddedBroker(HOST, broker.port, self.filters, self._receive, CATCH_UP * is_restart)
        self._loop = asyncio.get_running_loop()
        self._batches: asyncio.Queue[Sequence[OutboundMessage]] = asyncio.Queue()
        self._unjournalled: deque[asyncio.Future[None]] = deque()

    async def run(self) -> None:
        self.worker.connected(self)
        async with self._server:
            await first_of(self.announce(self._publish_status), self._publish(), self.finished.wait())
            await self._publish_status(OFFLINE)

    def acknowledge(self, arrivals: Sequence[Arrival]) -> None:
        self._loop.call_soon_threadsafe(self._acknowledge, len(arrivals))

    def send(self, batch: Sequence[OutboundMessage]) -> None:
        self._loop.call_soon_threadsafe(self._batches.put_nowait, batch)

    def _receive(self, message: Message) -> "asyncio.Future[None]":
        journalled = self._loop.create_future()
        if self.is_listening:
            self._unjournalled.append(journalled)
            self.worker.deliver(self.arrival(message))
            self._server.set_reading(not self.worker.is_full)
        return journalled

    def _acknowledge(self, count: int) -> None:
        for _ in range(count):
            if not (journalled := self._unjournalled.popleft()).cancelled():
                journalled.set_result(None)
        self._server.set_reading(not self.worker.is_full)

    async def _publish_status(self, status: str) -> None:
        await self._server.publish(self.topics.status, status.encode(), retain=True)

    async def _publish(self) -> None:
        while True:
            batch = await self._batches.get()
            for _, stream, channel, payload in batch:
                # An empty state says that the stream is forgotten.
                if not payload:
                    self._server.erase(self.topics.of(stream, ""))
                await self._server.publish(
                    self.topics.of(stream, channel), payload.encode(), channel == "state"
                )
            self.worker.sent(batch[-1].id, {})
