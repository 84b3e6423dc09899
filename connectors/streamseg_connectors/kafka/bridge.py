"""Forwards messages from MQTT to Kafka, and events back, in place of a service. It stores nothing."""

import json
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Event

from confluent_kafka import KafkaException

from streamseg_connectors.backoff import LoggedBackoff
from streamseg_connectors.kafka.cluster import TIMEOUT, Cluster, cause_of
from streamseg_connectors.kafka.inbound import Inbound
from streamseg_connectors.kafka.outbound import Outbound
from streamseg_connectors.service.worker import Connection
from streamseg_connectors.session.deliveries import Refusal
from streamseg_connectors.session.messages import Arrival
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.reporter import ErrorReporter

# What waits here may reach Kafka and be redelivered, so a stream must keep more fingerprints than this.
MAX_WAITING = 500
_PAUSE = 0.25


class Bridge:
    """The link calls it from the link's thread. Each direction has a thread of its own."""

    def __init__(self, cluster: Cluster, group: str, partitions: int) -> None:
        self._cluster, self._group, self._partitions = cluster, group, partitions
        self.metrics = Metrics()
        self._inbox: deque[tuple[Connection | None, Arrival]] = deque()
        self._connection: Connection | None = None
        self._acks: deque[tuple[int, Mapping[int, Refusal]]] = deque()
        # For each new session that is not yet dealt with, whether this process had a connection before it.
        self._new_sessions: deque[bool] = deque()
        self._has_connected = False
        self._arrived, self._progressed, self._stopping = (Event() for _ in range(3))

    def connected(self, connection: Connection | None, is_new_session: bool = False) -> None:
        self._connection, self.metrics.connected = connection, False
        if is_new_session:
            self._new_sessions.append(self._has_connected)
        self._has_connected = True
        self._progressed.set()

    def subscribed(self) -> None:
        self.metrics.connected = True

    def deliver(self, arrival: Arrival) -> None:
        self._inbox.append((self._connection, arrival))
        self._arrived.set()

    @property
    def is_full(self) -> bool:
        return len(self._inbox) > MAX_WAITING

    @property
    def is_compiling(self) -> bool:
        """It runs no engine, and knows nothing of the workers."""
        return False

    def sent(self, through: int, refused: Mapping[int, Refusal]) -> None:
        self._acks.append((through, refused))
        self._progressed.set()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        if not (outbound := self._connect()):
            return
        self.metrics.ready = True
        with closing(outbound), ThreadPoolExecutor(1, "outbound") as thread:
            forwarding = thread.submit(self._forward_outbound, outbound)
            forwarding.add_done_callback(lambda _: self.stop())
            try:
                self._forward_inbound(Inbound(self._cluster, self.metrics, self._stopping))
            finally:
                self.stop()
            forwarding.result()

    def _connect(self) -> Outbound | None:
        backoff = LoggedBackoff("no connection; trying again", self._cluster.servers, 2 * TIMEOUT)
        while not self._stopping.is_set():
            try:
                self._cluster.make_topics(self._partitions)
                self.metrics.failing_writes.clear()
                return Outbound(self._cluster, self._group)
            except KafkaException as error:
                self.metrics.failing_writes.add("input topic")
                self._stopping.wait(backoff.next_pause(cause_of(error)))
        return None

    def _forward_inbound(self, inbound: Inbound) -> None:
        while self._inbox or not self._stopping.is_set():
            self._arrived.clear()
            self.metrics.updated, self.metrics.backlog_messages = time.monotonic(), len(self._inbox)
            taken = [self._inbox.popleft() for _ in range(min(len(self._inbox), MAX_WAITING))]
            if not taken:
                self._arrived.wait(_PAUSE)
            elif not inbound.forward([arrival for _, arrival in taken if arrival.profile]):
                return
            elif connection := self._connection:
                connection.acknowledge([arrival for source, arrival in taken if source is connection])

    def _forward_outbound(self, outbound: Outbound) -> None:
        deliveries, used, then = outbound.deliveries, None, time.monotonic()
        backoff = LoggedBackoff("cannot read the states; trying again", self._cluster.servers, 2 * TIMEOUT)
        while True:
            self._progressed.clear()
            # Read first, so that all of an earlier connection's acks are taken before the rewind.
            connection, now = self._connection, time.monotonic()
            while self._acks:
                deliveries.mark_sent(*self._acks.popleft())
            if connection and connection is not used:
                used = connection
                deliveries.rewind()
            deliveries.advance(min(now - then, 2 * _PAUSE) if connection else 0.0)
            then = now
            if self._stopping.is_set():
                break
            try:
                self._begin_new_sessions(outbound)
            except KafkaException as error:
                self._stopping.wait(backoff.next_pause(cause_of(error)))
            outbound.trim()
            deliveries.measure(self.metrics)
            if deliveries.wants_more and not deliveries.unsent:
                outbound.fetch(_PAUSE)
            if connection and (batch := deliveries.next_batch()):
                connection.send(batch)
            self.metrics.unsent_messages = deliveries.unsent
            if deliveries.unsent or not deliveries.wants_more:
                self._progressed.wait(_PAUSE)
        # The MQTT broker has outlived us, so the next start need not resend the recent messages.
        if self._connection:
            deliveries.window = 0.0
        outbound.trim()

    def _begin_new_sessions(self, outbound: Outbound) -> None:
        while self._new_sessions:
            if self._new_sessions[0] or outbound.has_run_before:
                # A broker that has lost the session has lost the retained states too.
                states = outbound.latest_states()
                reporter = ErrorReporter(outbound, self.metrics)
                reporter.report_lost_session(name for name, state in states.items() if _is_live(state))
                reporter.flush()
                for name, state in states.items():
                    outbound.add(name, "state", state)
            self._new_sessions.popleft()


def _is_live(state: str) -> bool:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return bool(json.loads(state)["live"])
    return False
