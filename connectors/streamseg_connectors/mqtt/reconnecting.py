"""The connection of an interactive command. It fails at once without a broker, and later reconnects."""

import asyncio
from collections.abc import Awaitable, Callable

import aiomqtt

from streamseg import StreamsegError
from streamseg_connectors.backoff import Backoff
from streamseg_connectors.mqtt.broker import Broker, cause_of, port_is_closed
from streamseg_connectors.mqtt.careful_client import CarefulClient, Message, Receiver
from streamseg_connectors.mqtt.negotiation import Negotiator
from streamseg_connectors.mqtt.tasks import first_of

MIN_PAUSE = 0.05


async def run_client(
    broker: Broker,
    use: Callable[[CarefulClient], Awaitable[None]],
    notify: Callable[[str], None],
    receive: Receiver = lambda _: None,
) -> None:
    """Call `use` with each new connection, until it returns. What `receive` raises ends that too."""
    inbox = asyncio.Queue[tuple[CarefulClient, Message]]()

    async def take_messages() -> None:
        while True:
            client, message = await inbox.get()
            receive(message)
            client.acknowledge([message.packet])

    negotiator = Negotiator(broker, lambda client, _: lambda message: inbox.put_nowait((client, message)))
    await first_of(_stay_connected(broker, negotiator, use, notify), take_messages())


async def _stay_connected(
    broker: Broker,
    negotiator: Negotiator,
    use: Callable[[CarefulClient], Awaitable[None]],
    notify: Callable[[str], None],
) -> None:
    backoff = None
    while True:
        was_connected = False
        try:
            async with negotiator.connect() as client:
                backoff, was_connected = backoff or Backoff(), True
                return await first_of(use(client), client.until_disconnected())
        except aiomqtt.MqttError as error:
            if backoff is None:
                raise StreamsegError(
                    f"cannot connect to {broker}: {cause_of(error)}; check the broker and the flags for it"
                ) from None
            if was_connected:
                notify(f"lost the connection to {broker}; trying again")
            is_urgent = port_is_closed(error) or negotiator.is_probing_limits
            await asyncio.sleep(max(backoff.next_pause(is_urgent), MIN_PAUSE))
