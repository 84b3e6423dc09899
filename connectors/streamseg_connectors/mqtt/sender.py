"""Publishes records from synchronous code, in order and through reconnections."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread

from streamseg import StreamsegError
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.careful_client import CarefulClient, Message
from streamseg_connectors.mqtt.inferred_limits import Publication
from streamseg_connectors.mqtt.reconnecting import run_client
from streamseg_connectors.mqtt.status import COMPILING_NOTICE, Status
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.mqtt.topics import Topics

LIST_BYTES, MAX_WAITING = 64 * 1024, 2_000
# Seconds: for the service's status and its last refusals, and for the broker after Ctrl-C.
GRACE, TIMEOUT, POLL_SECONDS = 0.3, 3.0, 0.002
# Seconds after a reconnection, for a sign that the broker has the service's session.
SERVICE_RETURN = 2.0
_TRANSIENT = ("Quota exceeded", "Unspecified error")


class Sender:
    """One message is in flight at a time. Records that come meanwhile are batched into the next.

    A fast replay then cannot overrun the queue that a broker keeps for the service.
    """

    def __init__(
        self,
        broker: Broker,
        topics: Topics,
        stream: str,
        notify: Callable[[str], None],
        is_stopped: Callable[[], bool],
    ) -> None:
        self._topics, self.stream, self._notify, self._is_stopped = topics, stream, notify, is_stopped
        self._records: deque[str] = deque()
        self._unsent: list[str] = []
        self._list_bytes = LIST_BYTES
        self._is_connected = self._is_closed = self._is_status_retained = False
        self._status: Status | None = None
        self._done = Future[None]()
        self.refused = 0
        Thread(target=self._run, args=(broker,), daemon=True).start()
        self._wait_until(lambda: self._is_connected)
        deadline = time.monotonic() + GRACE
        self._wait_until(lambda: self._is_online or time.monotonic() > deadline)
        if not self._is_online and self._is_status_retained:
            notify(
                f"no service is online under {topics.prefix}/; only one that has been there gets this later"
            )

    @property
    def _is_online(self) -> bool:
        return self._status is not None and self._status.is_online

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
            if self._is_stopped() and time.monotonic() - began > TIMEOUT:
                waiting = len(self._records) + len(self._unsent)
                raise StreamsegError(f"stopped with {waiting:,} records that the broker has not taken")
            time.sleep(POLL_SECONDS)

    def _run(self, broker: Broker) -> None:
        try:
            run_loop(run_client(broker, self._use, self._notify, self._receive))
        except Exception as error:
            self._done.set_exception(error)
        else:
            self._done.set_result(None)

    async def _use(self, client: CarefulClient) -> None:
        had_service, self._status = self._status is not None, None
        self._is_status_retained = client.can_retain
        await client.subscribe_each([self._topics.status, self._topics.of(self.stream, "errors")], 0)
        deadline = time.monotonic() + SERVICE_RETURN
        while had_service and not self._status and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
        self._is_connected = True
        topic = self._topics.of(self.stream, "in")
        while not self._is_closed or self._records or self._unsent:
            # After a reconnection the same message goes again, so that the service knows it.
            if not self._unsent:
                self._fill(min(self._list_bytes, client.max_packet - Publication(topic, b"").size - 3))
            if self._unsent:
                await self._publish(client, topic)
            else:
                await asyncio.sleep(POLL_SECONDS)
        await asyncio.sleep(GRACE)

    def _fill(self, max_bytes: float) -> None:
        size = 1
        while self._records:
            size += len(self._records[0].encode()) + 1
            if self._unsent and size > max_bytes:
                return
            self._unsent.append(self._records.popleft())

    async def _publish(self, client: CarefulClient, topic: str) -> None:
        records = self._unsent
        payload = (records[0] if len(records) == 1 else f"[{','.join(records)}]").encode()
        refusal = await client.enqueue(topic, payload)
        if refusal and refusal.cause in _TRANSIENT:
            self._notify(f"the broker refuses a message: {refusal.cause}; trying again")
            return await asyncio.sleep(1)
        if refusal and not refusal.is_too_large:
            raise StreamsegError(
                f"the broker refuses messages on {topic}: {refusal.cause}; check its access rules"
            )
        if refusal and len(records) > 1:
            self._list_bytes = len(payload) // 2
            self._records.extendleft(reversed(records))
        elif refusal:
            self.refused += 1
            self._notify(
                f"{self.stream}: the broker refuses a record of {len(payload):,} bytes: {refusal.cause}"
            )
        records.clear()

    def _receive(self, message: Message) -> None:
        if message.topic == self._topics.status:
            self._status = Status.of(message.payload)
            if self._status.is_compiling:
                self._notify(COMPILING_NOTICE)
            return
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            report = json.loads(message.payload)
            if report["type"] != "restart":
                self.refused += report["count"] * (report["type"] == "refused")
                self._notify(f"{self.stream}: {report['type']}: {report['cause']}")
