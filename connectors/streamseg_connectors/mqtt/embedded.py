"""A broker inside the process, for trying things out. It keeps nothing across a restart."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streamseg import StreamsegError

HOST = "127.0.0.1"


@asynccontextmanager
async def embedded_broker(port: int) -> AsyncIterator[None]:
    try:
        from amqtt.broker import Broker
        from amqtt.errors import BrokerError
    except ImportError:
        raise StreamsegError("--embedded-broker needs the extra: pip install '.[broker]'") from None
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
            "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        }
    )
    try:
        await broker.start()
    except BrokerError as error:
        raise StreamsegError(
            f"cannot start a broker on {HOST}:{port} ({error.__cause__ or error}); "
            f"if one runs there, leave out --embedded-broker, or else give --broker mqtt://{HOST}:PORT"
        ) from None
    try:
        yield
    finally:
        await broker.shutdown()
