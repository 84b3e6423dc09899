"""Quix's application, adapted for a worker. No other file uses Quix's private parts."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import quixstreams
from confluent_kafka import Message, TopicPartition
from quixstreams.state.memory import MemoryStore
from quixstreams.state.metadata import CHANGELOG_PROCESSED_OFFSETS_MESSAGE_HEADER
from quixstreams.state.rocksdb import RocksDBOptions, RocksDBStore

from streamseg_connectors.kafka.cluster import IDEMPOTENT_PRODUCER, TIMEOUT, Cluster
from streamseg_connectors.kafka.end_offsets import LogEnd, end_offsets, first_record
from streamseg_connectors.kafka.input_record import Headers, InputRecord
from streamseg_connectors.kafka.store import Transaction
from streamseg_connectors.kafka.watchdog import StallWatchdog
from streamseg_connectors.session.limits import MB
from streamseg_connectors.session.metrics import Metrics

COMMIT_SECONDS, POLL_SECONDS = 1.0, 0.25
# The session timeout is how long a dead worker's streams wait. An operator's properties override these.
_DEFAULTS = {"session.timeout.ms": 10_000, "heartbeat.interval.ms": 1_000, "fetch.queue.backoff.ms": 20}
# A store is read only after a takeover, so Quix's gigabyte of cache for it would be wasted.
_ROCKSDB = RocksDBOptions(write_buffer_size=8 * MB, max_write_buffer_number=2, block_cache_size=16 * MB)

log = logging.getLogger(__name__)


class StalledError(Exception):
    """This process stalled for so long that another may own its partitions."""


@contextmanager
def _patched(consumer: object, method: str, replacement: Callable[..., object]) -> Iterator[None]:
    vars(consumer)[method] = replacement
    try:
        yield
    finally:
        del vars(consumer)[method]


class Application(quixstreams.Application):
    """`folder` holds the stores, unless they are `in_memory`. Call `serve` once."""

    def __init__(self, cluster: Cluster, group: str, folder: Path, in_memory: bool, metrics: Metrics) -> None:
        consuming = _DEFAULTS | cluster.properties
        super().__init__(
            cluster.servers,
            consumer_group=group,
            auto_offset_reset="earliest",
            commit_interval=COMMIT_SECONDS,
            consumer_extra_config=consuming | {"statistics.interval.ms": 1_000, "stats_cb": self._on_stats},
            producer_extra_config=cluster.properties | IDEMPOTENT_PRODUCER,
            state_dir=folder,
            rocksdb_options=_ROCKSDB,
            on_consumer_error=lambda *_: False,
            on_processing_error=lambda *_: False,
            consumer_poll_timeout=POLL_SECONDS,
            loglevel=None,
            request_timeout=TIMEOUT,
        )
        self._cluster, self._input, self._metrics = cluster, cluster.topic("in"), metrics
        self._session_seconds = int(str(consuming["session.timeout.ms"])) / 1_000
        self._frame = self.dataframe(self.topic(self._input, value_deserializer="bytes"))
        self._frame.register_store(MemoryStore if in_memory else RocksDBStore)

    def serve(
        self,
        on_record: Callable[[int, bytes | None, InputRecord], None],
        on_poll: Callable[[], None],
        on_rebalance: Callable[[list[int] | None], None],
    ) -> None:
        """`on_poll` runs after each poll. `on_rebalance` gets the assigned partitions, or None."""

        def take(value: bytes | None, key: bytes | None, timestamp: int, headers: Any) -> None:
            tp = quixstreams.message_context()
            on_record(tp.partition, key, InputRecord.parse(tp.offset, timestamp, value, headers or ()))

        self._on_rebalance = on_rebalance
        self._frame.update(take, metadata=True)
        with StallWatchdog() as watchdog:
            self._dataframe_registry.register_periodic_task(partial(self._check, watchdog))
            self._dataframe_registry.register_periodic_task(on_poll)
            self.run(collect=False)

    @property
    def is_recovering(self) -> bool:
        """Whether a store that was just assigned has yet to catch up with its changelog."""
        return self._state_manager.recovery_required

    def transaction_of(self, partition: int) -> Callable[[], Transaction]:
        return partial(self._transaction, self._frame.stream_id, partition)

    def produce(
        self, topic: str, key: str, value: str, headers: Headers | None = None, partition: int | None = None
    ) -> None:
        """The record is flushed before the next offset commit."""
        self._producer.produce(topic, value, key, headers, partition)

    def _transaction(self, stream_id: str, partition: int) -> Transaction:
        return self._processing_context.checkpoint.get_store_transaction(stream_id, partition)

    def _check(self, watchdog: StallWatchdog) -> None:
        """Stop after a stall, or Quix would overwrite the new owner's changelog before it noticed."""
        if watchdog.longest > self._session_seconds / 2:
            raise StalledError(f"this process stood still for {watchdog.longest:.0f} s")

    def _on_stats(self, statistics: str) -> None:
        stats = json.loads(statistics)
        partitions = stats["topics"].get(self._input, {}).get("partitions", {}).values()
        ours = [each for each in partitions if each["desired"]]
        self._metrics.backlog_messages = sum(max(each["consumer_lag"], 0) for each in ours)
        self._metrics.connected = any(each["state"] == "UP" for each in stats["brokers"].values())
        self._metrics.updated = time.monotonic()

    @contextmanager
    def _with_true_ends(self, changelogs: list[TopicPartition]) -> Iterator[dict[int, LogEnd]]:
        """Correct the high watermarks that Quix sees. Yields the ends of non-empty partitions."""
        ask = self._consumer.get_watermark_offsets
        watermarks = {(each.topic, each.partition): ask(each, TIMEOUT) for each in changelogs}
        lasts = [TopicPartition(*tp, high - 1) for tp, (low, high) in watermarks.items() if high > low]
        ends = end_offsets(self._cluster, self.config.consumer_group, lasts)
        for tp, end in ends.items():
            watermarks[tp] = watermarks[tp][0], end.offset

        def replacement(partition: TopicPartition, timeout: float) -> tuple[int, int]:
            return watermarks.get((partition.topic, partition.partition)) or ask(partition, timeout)

        with _patched(self._consumer, "get_watermark_offsets", replacement):
            yield {partition: end for (_, partition), end in ends.items()}

    def _resume_expired(self, inputs: list[TopicPartition], ends: dict[int, LogEnd]) -> list[TopicPartition]:
        """The committed offsets. Kafka expires them after a week, and Quix would then skip the changelog.

        Each change names the last input offset of its commit, so the input can go on from the last change.
        """
        committed: list[TopicPartition] = self._consumer.committed(inputs, TIMEOUT) if inputs else []
        for each in committed:
            if each.offset >= 0 or not (end := ends.get(each.partition)) or end.last is None:
                continue
            first = first_record(self._cluster, self.config.consumer_group, end.last.topic(), each.partition)
            # A lone commit may have been cut short, and is done again while its input is still there.
            is_lone = self._processed(first) == self._processed(end.last)
            if not is_lone or self._consumer.get_watermark_offsets(each, TIMEOUT)[0] > 0:
                each.offset = self._processed(end.last) + 1
                next(one for one in inputs if one.partition == each.partition).offset = each.offset
                log.warning(
                    "the group's offsets are gone; going on from its state",
                    extra={"partition": each.partition},
                )
        return committed

    def _processed(self, change: Message) -> int:
        header = dict(change.headers())[CHANGELOG_PROCESSED_OFFSETS_MESSAGE_HEADER]
        return int(json.loads(header)[self._input])

    def _on_assign(self, consumer: object, topic_partitions: list[TopicPartition]) -> None:
        inputs = [each for each in topic_partitions if each.topic == self._input]
        with self._with_true_ends([each for each in topic_partitions if each.topic != self._input]) as ends:
            committed = self._resume_expired(inputs, ends)
            with _patched(self._consumer, "committed", lambda **_: committed):
                super()._on_assign(consumer, topic_partitions)
        self._on_rebalance([each.partition for each in inputs])

    def _on_revoke(self, consumer: object, topic_partitions: list[TopicPartition]) -> None:
        self._on_rebalance(None)
        super()._on_revoke(consumer, topic_partitions)

    def _on_lost(self, consumer: object, topic_partitions: list[TopicPartition]) -> None:
        """Quix would go on to commit what it did on partitions that are no longer its own."""
        self._on_rebalance(None)
        self._processing_context.init_checkpoint()  # type: ignore[no-untyped-call]
        super()._on_lost(consumer, topic_partitions)

    def _setup_signal_handlers(self) -> None:
        """A worker outlives its applications, and handles signals itself."""
