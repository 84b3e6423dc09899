"""Publishes records from ordinary code, in order and through reconnections."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread

import aiomqtt

from streamseg import StreamsegError
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.link import ONLINE
from streamseg_connectors.mqtt.tasks import first_of, run_loop
from streamseg_connectors.mqtt.topics import Topics
from streamseg_connectors.mqtt.visit import visit

LIST_BYTES, MAX_WAITING = 64 * 1024, 2_000
# Seconds: for the service's status and its last refusals, and for the broker after Ctrl-C.
GRACE, PATIENCE, POLLING = 0.3, 3.0, 0.002


class Sender:
    """One message is on its way at a time, and the records that come meanwhile make up the next as a list.

    A fast replay then cannot overrun the queue that a broker keeps for the service.
    """

    def __init__(
        self,
        broker: Broker,
        topics: Topics,
        stream: str,
        tell: Callable[[str], None],
        is_stopped: Callable[[], bool],
    ) -> None:
        self._topics, self.stream, self._tell, self._is_stopped = topics, stream, tell, is_stopped
        self._records: deque[str] = deque()
        self._unsent: list[str] = []
        self._is_connected = self._is_closed = self._service_is_online = False
        self._done = Future[None]()
        self.refused = 0
        Thread(target=self._run, args=(broker,), daemon=True).start()
        self._wait_until(lambda: self._is_connected)
        deadline = time.monotonic() + GRACE
        self._wait_until(lambda: self._service_is_online or time.monotonic() > deadline)
        if not self._service_is_online:
            tell(f"no service is online under {topics.prefix}/; only one that has been there gets this later")

    def send(self, record: str) -> None:
        self._wait_until(lambda: len(self._records) < MAX_WAITING)
        self._records.append(record)

    def close(self) -> None:
        """Returns once the broker has everything."""
        self._is_closed = True
        self._wait_until(self._done.done)
        self._done.result()

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        began = time.monotonic()
        while not condition():
            if self._done.done():
                return self._done.result()
            if self._is_stopped() and time.monotonic() - began > PATIENCE:
                waiting = len(self._records) + len(self._unsent)
                raise StreamsegError(f"stopped with {waiting:,} records that the broker has not taken")
            time.sleep(POLLING)

    def _run(self, broker: Broker) -> None:
        try:
            run_loop(visit(broker, self._use, self._tell))
        except Exception as error:
            self._done.set_exception(error)
        else:
            self._done.set_result(None)

    async def _use(self, client: aiomqtt.Client) -> None:
        await client.subscribe([(self._topics.status, 0), (self._topics.of(self.stream, "errors"), 0)])
        self._is_connected = True
        await first_of(self._publish(client), self._listen(client))

    async def _publish(self, client: aiomqtt.Client) -> None:
        while not self._is_closed or self._records or self._unsent:
            size = sum(map(len, records := self._unsent))
            while self._records and size < LIST_BYTES:
                records.append(self._records.popleft())
                size += len(records[-1])
            if not records:
                await asyncio.sleep(POLLING)
                continue
            payload = records[0] if len(records) == 1 else f"[{','.join(records)}]"
            await client.publish(self._topics.of(self.stream, "in"), payload, qos=1)
            records.clear()
        await asyncio.sleep(GRACE)

    async def _listen(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            if message.topic.value == self._topics.status:
                self._service_is_online |= message.payload == ONLINE.encode()
                continue
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                report = json.loads(message.payload)
                if report["type"] != "restart":
                    self.refused += report["count"] * (report["type"] == "refused")
                    self._tell(f"{self.stream}: {report['type']}: {report['cause']}")
