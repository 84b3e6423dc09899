"""Live chapters behind a WebSocket, with a segmenter for each connection. It needs `websockets`.

uv run python examples/websocket_backend.py [PORT]

A client sends one JSON object a message, and gets each event as one:

    {"text": "Now the budget.", "speaker": "Chair", "start": 61.5}
    {"control": "split"}    {"control": "merge", "index": 40}    {"control": "rename", "title": "Budget"}
    {"control": "end"}

A bad message is answered with {"type": "error", "cause": "..."}; only one of over 100 kB closes the
connection. There is no login and no TLS, so it listens on 127.0.0.1; put your own server in front of it.
"""

import asyncio
import json
import sys
from contextlib import suppress
from typing import Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

from streamseg import Event, RecordError, Segmenter, StreamsegError


def take(segmenter: Segmenter, message: Any) -> list[Event]:
    match message:
        case {"control": "split"}:
            return segmenter.split(message.get("index"))
        case {"control": "merge"}:
            return segmenter.merge(message.get("index"))
        case {"control": "rename"}:
            return segmenter.rename(message.get("title"), message.get("index"))
        case {"control": "end"}:
            return segmenter.finish()
        case {"control": _}:
            raise RecordError('the controls are "split", "merge", "rename" and "end"')
        case dict():
            return segmenter.update(message)
    raise RecordError('expected an object such as {"text": "Hello."}')


def answers(segmenter: Segmenter, payload: str | bytes) -> list[dict[str, Any]]:
    """A message that is refused leaves the segmenter as it was."""
    try:
        return [event.to_dict() for event in take(segmenter, json.loads(payload))]
    except StreamsegError as error:
        return [{"type": "error", "cause": str(error)}]
    except (ValueError, RecursionError) as error:
        return [{"type": "error", "cause": f"this is not JSON: {error}"}]


async def follow(connection: ServerConnection) -> None:
    # The engine works in a thread, since its first use compiles it. Each call is awaited before the next,
    # so the order holds, and a client that sends too fast is made to wait.
    segmenter = await asyncio.to_thread(Segmenter, name=str(connection.id))
    with suppress(ConnectionClosed):
        async for payload in connection:
            for answer in await asyncio.to_thread(answers, segmenter, payload):
                await connection.send(json.dumps(answer))


async def main(port: int) -> None:
    # A full queue holds up pings too, so it has room for what a client sends while the engine compiles.
    async with serve(follow, "127.0.0.1", port, max_queue=10_000, max_size=100_000) as server:
        host, bound = next(iter(server.sockets)).getsockname()
        print(f"Listening on ws://{host}:{bound}", flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 8766))
