"""A connection for a command that a person runs: it fails at once without a broker, and later reconnects."""

import asyncio
from collections.abc import Awaitable, Callable

import aiomqtt

from streamseg import StreamsegError
from streamseg_connectors.mqtt.broker import Broker, cause_of, port_is_closed
from streamseg_connectors.mqtt.careful_client import CarefulClient, Message, Receiver
from streamseg_connectors.mqtt.dialer import Dialer
from streamseg_connectors.mqtt.tasks import first_of
from streamseg_connectors.setbacks import Backoff

SHORTEST_PAUSE = 0.05


async def visit(
    broker: Broker,
    use: Callable[[CarefulClient], Awaitable[None]],
    tell: Callable[[str], None],
    receive: Receiver = lambda _: None,
) -> None:
    """Call `use` with each new connection, until it returns. What `receive` raises ends that too."""
    inbox = asyncio.Queue[tuple[CarefulClient, Message]]()

    async def take_messages() -> None:
        while True:
            client, message = await inbox.get()
            receive(message)
            client.acknowledge([message.packet])

    dialer = Dialer(broker, lambda client, _: lambda message: inbox.put_nowait((client, message)))
    await first_of(_stay(broker, dialer, use, tell), take_messages())


async def _stay(
    broker: Broker,
    dialer: Dialer,
    use: Callable[[CarefulClient], Awaitable[None]],
    tell: Callable[[str], None],
) -> None:
    backoff = None
    while True:
        was_connected = False
        try:
            async with dialer.connect() as client:
                backoff, was_connected = backoff or Backoff(), True
                return await first_of(use(client), client.until_disconnected())
        except aiomqtt.MqttError as error:
            if backoff is None:
                raise StreamsegError(
                    f"cannot connect to {broker}: {cause_of(error)}; check the broker and the flags for it"
                ) from None
            if was_connected:
                tell(f"lost the connection to {broker}; trying again")
            is_urgent = port_is_closed(error) or dialer.is_testing_limits
            await asyncio.sleep(max(backoff.next_pause(is_urgent), SHORTEST_PAUSE))
