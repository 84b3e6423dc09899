"""A member of the consumer group. It hands each record to its partition, and publishes the results."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from threading import Event

from confluent_kafka import KafkaException
from quixstreams.exceptions import QuixException
from quixstreams.state.exceptions import InvalidStoreChangelogOffset

from streamseg import StateError
from streamseg_connectors.backoff import LoggedBackoff
from streamseg_connectors.kafka.application import Application, StalledError
from streamseg_connectors.kafka.cluster import TIMEOUT, Cluster, cause_of
from streamseg_connectors.kafka.input_record import InputRecord, quiet_since
from streamseg_connectors.kafka.partition import Partition
from streamseg_connectors.kafka.store import StateStore
from streamseg_connectors.mqtt.topics import INVALID_NAME, safe_name
from streamseg_connectors.service.garbage import GarbageCollector
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.messages import Channel
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.stream import ErrorReport

MAINTENANCE_INTERVAL = 1.0
_INVALID_KEY = f"a record's key is its stream's name, in UTF-8; {INVALID_NAME}"

log = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, cluster: Cluster, limits: Limits, profile_of: Callable[[str, str | None], Profile]
    ) -> None:
        self._cluster, self._limits, self._profile_of = cluster, limits, profile_of
        self.metrics = Metrics()
        self._reporter, self._collector = ErrorReporter(self, self.metrics), GarbageCollector()
        self._stopping = Event()
        self._application: Application
        self._assigned: list[int] | None = None
        self._partitions: dict[int, Partition] = {}
        self._maintained = self._last_time = 0.0

    def run(self, group: str, partitions: int, folder: Path, in_memory: bool) -> None:
        """Until `stop`. Quix gives up on a commit that a rebalance overtakes, so this joins again."""
        backoff = LoggedBackoff("no place in the group; trying again", self._cluster.servers, 2 * TIMEOUT)
        while not self._stopping.is_set():
            try:
                self._cluster.make_topics(partitions)
                self._application = Application(self._cluster, group, folder, in_memory, self.metrics)
                self._application.serve(self._take, self._on_poll, self._rebalance)
            except InvalidStoreChangelogOffset:
                raise StateError(
                    f"{folder} is ahead of the changelog, so that topic was deleted or this is another "
                    "cluster; check --kafka, or delete the folder"
                ) from None
            except (QuixException, KafkaException, StalledError, BufferError) as error:
                self._rebalance(None)
                self.metrics.connected, self.metrics.updated = False, time.monotonic()
                self._stopping.wait(backoff.next_pause(cause_of(error)))

    def stop(self) -> None:
        self._stopping.set()
        if hasattr(self, "_application"):
            self._application.stop()

    def add(self, stream: str, channel: Channel, payload: str) -> None:
        self._application.produce(self._cluster.topic(channel), stream, payload)

    def _take(self, number: int, key: bytes | None, record: InputRecord) -> None:
        name = (key or b"").decode(errors="surrogateescape")
        self._last_time = record.time
        if name in (partition := self._partition(number)).registry.streams or _is_valid(name):
            partition.take(name, record, time.monotonic())
        else:
            self._reporter.add(safe_name(name), ErrorReport("refused", _INVALID_KEY, {}))

    def _partition(self, number: int) -> Partition:
        if number not in self._partitions:
            store = StateStore(self._application.transaction_of(number))
            self._partitions[number] = Partition(
                store, self._reporter, self._limits, self._profile_of, time.monotonic()
            )
        return self._partitions[number]

    def _rebalance(self, assigned: list[int] | None) -> None:
        """Even a partition that comes straight back may have had another owner in between."""
        self._collector.request_full()
        self._partitions, self._assigned = {}, assigned
        self.metrics.ready, self.metrics.live_streams = False, 0

    def _on_poll(self) -> None:
        if (now := time.monotonic()) - self._maintained < MAINTENANCE_INTERVAL:
            return
        self._maintained = now
        if self._stopping.is_set():
            self._application.stop()
        self._reporter.flush()
        if self._assigned is None or self._application.is_recovering:
            return
        for number in self._assigned:
            for name, offset, is_gap in self._partition(number).due_timeouts(now):
                self._application.produce(
                    self._cluster.topic("in"), name, "", quiet_since(offset, is_gap), number
                )
        self._collector.collect()
        self._measure()

    def _measure(self) -> None:
        metrics = self.metrics
        metrics.live_streams = sum(each.registry.live for each in self._partitions.values())
        is_refusing = any(each.is_refusing(time.monotonic()) for each in self._partitions.values())
        metrics.refusing_for = "--max-streams" if is_refusing else None
        is_behind = metrics.backlog_messages and self._last_time
        metrics.lag_seconds = max(time.time() - self._last_time, 0.0) if is_behind else 0.0
        if not metrics.ready:
            metrics.ready = True
            log.info("ready", extra={"partitions": self._assigned, "live_streams": metrics.live_streams})


def _is_valid(name: str) -> bool:
    """As on MQTT, but for the characters that only a topic forbids."""
    plain = name.replace("/", "_").replace("+", "_").replace("#", "_")
    return safe_name(plain) == plain
