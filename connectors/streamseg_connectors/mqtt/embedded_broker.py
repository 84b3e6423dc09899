"""amqtt, changed to let its owner hold back a PUBACK. No other file uses its private parts."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, Self

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.errors import BrokerError

from streamseg import StreamsegError
from streamseg_connectors.mqtt.careful_client import Message
from streamseg_connectors.session.deliveries import MAX_RECENT
from streamseg_connectors.session.messages import Packet

# Seconds that subscribers get to take the last messages.
FLUSH_TIMEOUT = 2.0
_REJECTED = 0x80


class _PausingReader(StreamReaderAdapter):  # type: ignore[misc]
    def __init__(self, reader: asyncio.StreamReader, reading: asyncio.Event) -> None:
        super().__init__(reader)
        self._reading = reading

    async def read(self, n: int = -1) -> bytes:
        await self._reading.wait()
        return bytes(await super().read(n))


class EmbeddedBroker(Broker):  # type: ignore[misc]
    """`receive` gets each message that fits one of `filters`, which is acknowledged once its result is done.

    For the first `catch_up` seconds, a new subscription at QoS 1 or 2 also gets what `publish` has sent.
    """

    def __init__(
        self,
        host: str,
        port: int,
        filters: Sequence[str] = (),
        receive: Callable[[Message], Awaitable[None]] = lambda _: asyncio.sleep(0),
        catch_up: float = 0.0,
    ) -> None:
        self._host, self._address, self._filters, self._receive = host, f"{host}:{port}", filters, receive
        super().__init__(
            {
                "listeners": {"default": {"type": "tcp", "bind": self._address}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
        self._reading = asyncio.Event()
        self._reading.set()
        self._history: deque[tuple[str, bytes]] = deque(maxlen=MAX_RECENT)
        self._loop.call_later(catch_up, self._end_catch_up)

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BrokerError as error:
            raise StreamsegError(
                f"cannot start a broker on {self._address} ({error.__cause__ or error}); "
                f"if one runs there, leave out --embedded-broker, or else give --broker mqtt://{self._host}:PORT"
            ) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        self._reading.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH_TIMEOUT):
                while not (self._broadcast_queue.empty() and all(task.done() for task in self._tasks_queue)):
                    await asyncio.sleep(0.01)
        await self.shutdown()

    async def publish(self, topic: str, payload: bytes, retain: bool) -> None:
        if retain:
            await self.retain_message(None, topic, payload, 1)
        else:
            self._history.append((topic, payload))
        await self.internal_message_broadcast(topic, payload, 1)

    def erase(self, prefix: str) -> None:
        """Drop from the history what was published under that."""
        kept = (each for each in self._history if not each[0].startswith(prefix))
        self._history = deque(kept, self._history.maxlen)

    def set_reading(self, is_wanted: bool) -> None:
        """While nothing is read, senders keep what follows."""
        (self._reading.set if is_wanted else self._reading.clear)()

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        await self.external_connected(
            _PausingReader(reader, self._reading), StreamWriterAdapter(writer), listener_name
        )

    async def add_subscription(self, subscription: tuple[str, int], session: Any) -> int:
        qos: int = await super().add_subscription(subscription, session)
        if qos not in (0, _REJECTED) and (handler := self._get_handler(session)):
            for topic, payload in self._history:
                if self._matches(topic, subscription[0]):
                    self._tasks_queue.append(
                        asyncio.create_task(handler.mqtt_publish(topic, payload, 1, False))
                    )
        return qos

    def _end_catch_up(self) -> None:
        self._history = deque(maxlen=0)

    def _is_wanted(self, topic: str) -> bool:
        return any(self._matches(topic, each) for each in self._filters)

    async def _initialize_client_session(self, *arguments: Any, **named: Any) -> tuple[Any, Any]:
        handler: Any
        handler, session = await super()._initialize_client_session(*arguments, **named)
        acknowledge_and_forward = handler.handle_publish

        async def handle_publish(sent: Any) -> None:
            if self._is_wanted(sent.topic_name):
                packet = Packet(sent.packet_id, sent.dup_flag) if sent.qos else None
                done = self._receive(Message(sent.topic_name, bytes(sent.data), packet, False))
                if packet:
                    await done
            await acknowledge_and_forward(sent)

        handler.handle_publish = handle_publish
        return handler, session

    async def _broadcast_message(
        self, session: Any, topic: Any, data: Any, *others: Any, **named: Any
    ) -> None:
        # A will passes through no handler.
        if session and others and topic and self._is_wanted(topic):
            self._receive(Message(topic, bytes(data or b""), None, False))
        await super()._broadcast_message(session, topic, data, *others, **named)
