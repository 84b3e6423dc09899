"""Publishes records from ordinary code, in order and through reconnections."""

import asyncio
import json
import queue
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from threading import Thread

import aiomqtt

from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.link import ONLINE
from streamseg_connectors.mqtt.tasks import first_of, run_loop
from streamseg_connectors.mqtt.topics import Topics
from streamseg_connectors.mqtt.visit import visit

LIST_BYTES = 64 * 1024
# Seconds: for the service's status at the start, and for its last refusals at the end.
GRACE = 0.3


class Sender:
    """One message is on its way at a time, and the records that come meanwhile make up the next as a list.

    A fast replay then cannot overrun the queue that a broker keeps for the service.
    """

    def __init__(self, broker: Broker, topics: Topics, stream: str, tell: Callable[[str], None]) -> None:
        self._topics, self._stream, self._tell = topics, stream, tell
        self._records: queue.Queue[str | None] = queue.Queue(2_000)
        self._unsent: list[str] = []
        self._is_closed = self._service_is_online = False
        self._connected, self._done = Future[None](), Future[None]()
        self.refused = 0
        Thread(target=self._run, args=(broker,), daemon=True).start()
        wait([self._connected, self._done], return_when=FIRST_COMPLETED)
        if self._done.done():
            self._done.result()

    def send(self, record: str) -> None:
        self._records.put(record)

    def close(self) -> None:
        """Returns once the broker has everything."""
        self._records.put(None)
        self._done.result()
        if not self._service_is_online:
            self._tell(
                f"no service is online under {self._topics.prefix}/; one that has never run misses all this"
            )

    def _run(self, broker: Broker) -> None:
        try:
            run_loop(visit(broker, self._use, self._tell))
        except Exception as error:
            self._done.set_exception(error)
        else:
            self._done.set_result(None)

    async def _use(self, client: aiomqtt.Client) -> None:
        await client.subscribe([(self._topics.status, 0), (self._topics.of(self._stream, "errors"), 0)])
        if not self._connected.done():
            self._connected.set_result(None)
        await first_of(self._publish(client), self._listen(client))

    async def _publish(self, client: aiomqtt.Client) -> None:
        while self._unsent or not self._is_closed:
            if not self._unsent:
                await self._gather()
            if records := self._unsent:
                payload = records[0] if len(records) == 1 else f"[{','.join(records)}]"
                await client.publish(self._topics.of(self._stream, "in"), payload, qos=1)
                self._unsent = []
        await asyncio.sleep(GRACE)

    async def _gather(self) -> None:
        size = 0
        with suppress(queue.Empty):
            while size < LIST_BYTES and not self._is_closed:
                if (record := self._records.get_nowait()) is None:
                    self._is_closed = True
                else:
                    self._unsent.append(record)
                    size += len(record)
        if not size:
            await asyncio.sleep(0.002)

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            if message.topic.value == self._topics.status:
                self._service_is_online |= message.payload == ONLINE.encode()
                continue
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                report = json.loads(message.payload)
                if report["type"] != "restart":
                    self.refused += report["count"] * (report["type"] == "refused")
                    self._tell(f"{self._stream}: {report['type']}: {report['cause']}")
