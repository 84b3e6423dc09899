"""Stands where a service would on an MQTT link, and hands the work on to Kafka. It stores nothing."""

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

from confluent_kafka import KafkaException

from streamseg_connectors.kafka.cluster import PATIENCE, Cluster, cause_of
from streamseg_connectors.kafka.inbound import Inbound
from streamseg_connectors.kafka.outbound import Outbound
from streamseg_connectors.service.worker import Connection
from streamseg_connectors.session.messages import Arrival, Letter
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.setbacks import Setbacks

# What is here may reach Kafka and then be delivered again, so a stream must remember more marks than this.
MOST_WAITING = 500
_PAUSE = 0.25


class Bridge:
    """The link calls it from its own thread. Each direction has one more."""

    def __init__(self, cluster: Cluster, group: str, partitions: int) -> None:
        self._cluster, self._group, self._partitions = cluster, group, partitions
        self.metrics = Metrics()
        self._inbox: deque[tuple[Connection | None, Arrival]] = deque()
        self._connection: Connection | None = None
        self._sent = 0
        self._arrived, self._progressed, self._stopping, self._states_lost = (Event() for _ in range(4))

    def connected(self, connection: Connection | None, is_new_session: bool = False) -> None:
        self._connection, self.metrics.connected = connection, False
        if is_new_session:
            self._states_lost.set()
        self._progressed.set()

    def subscribed(self) -> None:
        self.metrics.connected = True

    def deliver(self, arrival: Arrival) -> None:
        self._inbox.append((self._connection, arrival))
        self._arrived.set()

    @property
    def is_full(self) -> bool:
        return len(self._inbox) > MOST_WAITING

    def sent(self, through: int) -> None:
        self._sent = through
        self._progressed.set()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        if not (outbound := self._reach_kafka()):
            return
        self.metrics.ready = True
        with closing(outbound), ThreadPoolExecutor(1, "outbound") as thread:
            carrying = thread.submit(self._carry_out, outbound)
            carrying.add_done_callback(lambda _: self.stop())
            try:
                self._carry_in(Inbound(self._cluster, self.metrics, self._stopping))
            finally:
                self.stop()
            carrying.result()

    def _reach_kafka(self) -> Outbound | None:
        setbacks = Setbacks("no connection; trying again", self._cluster.servers, 2 * PATIENCE)
        while not self._stopping.is_set():
            try:
                self._cluster.make_topics(self._partitions)
                self.metrics.failing_writes.clear()
                return Outbound(self._cluster, self._group)
            except KafkaException as error:
                self.metrics.failing_writes.add("input topic")
                self._stopping.wait(setbacks.note(cause_of(error)))
        return None

    def _carry_in(self, inbound: Inbound) -> None:
        while self._inbox or not self._stopping.is_set():
            self._arrived.clear()
            self.metrics.updated, self.metrics.backlog_messages = time.monotonic(), len(self._inbox)
            taken = [self._inbox.popleft() for _ in range(min(len(self._inbox), MOST_WAITING))]
            if not taken:
                self._arrived.wait(_PAUSE)
            elif not inbound.carry([arrival for _, arrival in taken if arrival.profile]):
                return
            elif connection := self._connection:
                connection.acknowledge([arrival for source, arrival in taken if source is connection])

    def _carry_out(self, outbound: Outbound) -> None:
        while not self._stopping.is_set():
            if self._states_lost.is_set():
                self._states_lost.clear()
                outbound.repeat_states()
            if (letters := outbound.next_letters(_PAUSE)) and self._publish(letters):
                outbound.mark_sent()

    def _publish(self, letters: Sequence[Letter]) -> bool:
        """Again on each new connection. False says that the bridge was stopped first."""
        self.metrics.unsent_messages, used = len(letters), None
        while self._sent < letters[-1].id:
            if (connection := self._connection) and connection is not used:
                (used := connection).send(letters)
            if not self._progressed.wait(_PAUSE) and self._stopping.is_set():
                return False
            self._progressed.clear()
        self.metrics.unsent_messages = 0
        return True
