"""Connects with the most that a broker supports: MQTT 5 before 3.1.1, and a retained will before a plain one.

Only under MQTT 5 does a broker state its limits, and say when it refuses a message.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from itertools import product

import aiomqtt

from streamseg_connectors.mqtt.broker import Broker, port_is_closed
from streamseg_connectors.mqtt.careful_client import (
    TIMED_OUT,
    CarefulClient,
    NoConnackError,
    Receiver,
    UnsupportedError,
)
from streamseg_connectors.mqtt.inferred_limits import InferredLimits

# Seconds. A broker without MQTT 5 may misread its CONNECT, and wait for more of it.
CONNACK_TIMEOUT = 3.0


class Negotiator:
    """With the name of a `session`, the broker keeps messages between connections."""

    def __init__(
        self,
        broker: Broker,
        on_session: Callable[[CarefulClient, bool], Receiver],
        session: str | None = None,
        will: aiomqtt.Will | None = None,
    ) -> None:
        self._broker, self._on_session, self._session = broker, on_session, session
        self._inferred, self._guess = InferredLimits(), 0
        wills = [will, replace(will, retain=False)] if will else [None]
        self._choices = list(product(["5", "3.1.1"] if broker.version == "auto" else [broker.version], wills))

    @property
    def is_probing_limits(self) -> bool:
        """Whether the last connection may have been closed for a message, so that the next need not wait."""
        return self._inferred.is_probing

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[CarefulClient]:
        self._inferred.is_probing = False
        while True:
            async with AsyncExitStack() as stack:
                client, choice, is_guess = await self._first_accepted(stack)
                # A broker that is starting may close a connection too, so a guess must come out twice.
                if not is_guess or choice == self._guess:
                    yield client
                    return
                self._guess = choice

    async def _first_accepted(self, stack: AsyncExitStack) -> tuple[CarefulClient, int, bool]:
        """Also returns the index of the choice, and whether an earlier one failed with no reason code."""
        errors: list[aiomqtt.MqttError] = []
        timed_out = None
        for choice, (version, will) in enumerate(self._choices):
            if version == timed_out:
                continue
            options = self._broker.client_options(version, self._session)
            client = CarefulClient(self._on_session, self._inferred, will=will, **options)
            stack.callback(client.close)
            default, is_last = client.timeout, version == self._choices[-1][0]
            client.timeout = default if is_last else CONNACK_TIMEOUT
            try:
                await stack.enter_async_context(client)
            except aiomqtt.MqttError as error:
                client.close()
                errors.append(error)
                if port_is_closed(error):
                    self._inferred.on_outage()
                if str(error) == TIMED_OUT and not is_last:
                    timed_out = version
                elif not isinstance(error, UnsupportedError | NoConnackError):
                    raise
            else:
                client.timeout = default
                return client, choice, not all(isinstance(error, UnsupportedError) for error in errors)
        raise errors[0]
