"""Quix's application, as far as a worker needs it. No other file uses Quix's private parts."""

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

from streamseg_connectors.kafka.cluster import CAREFUL_PRODUCER, PATIENCE, Cluster
from streamseg_connectors.kafka.ends import End, ends_of, first_of
from streamseg_connectors.kafka.envelope import Envelope, Headers
from streamseg_connectors.kafka.shelf import Store
from streamseg_connectors.kafka.stillness import Stillness
from streamseg_connectors.session.limits import MB
from streamseg_connectors.session.metrics import Metrics

COMMIT_SECONDS, POLL_SECONDS = 1.0, 0.25
# The first is how long a dead worker's streams wait. An operator's properties overrule these.
_USUAL = {"session.timeout.ms": 10_000, "heartbeat.interval.ms": 1_000, "fetch.queue.backoff.ms": 20}
# A store is read only after a takeover, so Quix's gigabyte of cache for it would be wasted.
_SMALL = RocksDBOptions(write_buffer_size=8 * MB, max_write_buffer_number=2, block_cache_size=16 * MB)

log = logging.getLogger(__name__)


class FrozenError(Exception):
    """This process stood still for so long that another may have its partitions."""


@contextmanager
def _answering(consumer: object, method: str, answer: Callable[..., object]) -> Iterator[None]:
    vars(consumer)[method] = answer
    try:
        yield
    finally:
        del vars(consumer)[method]


class Application(quixstreams.Application):
    """`folder` holds the stores, unless they are `in_memory`. Call `serve` once."""

    def __init__(self, cluster: Cluster, group: str, folder: Path, in_memory: bool, metrics: Metrics) -> None:
        consuming = _USUAL | cluster.properties | {"statistics.interval.ms": 1_000, "stats_cb": self._note}
        super().__init__(
            cluster.servers,
            consumer_group=group,
            auto_offset_reset="earliest",
            commit_interval=COMMIT_SECONDS,
            consumer_extra_config=consuming,
            producer_extra_config=cluster.properties | CAREFUL_PRODUCER,
            state_dir=folder,
            rocksdb_options=_SMALL,
            on_consumer_error=lambda *_: False,
            on_processing_error=lambda *_: False,
            consumer_poll_timeout=POLL_SECONDS,
            loglevel=None,
            request_timeout=PATIENCE,
        )
        self._cluster, self._input, self._metrics = cluster, cluster.topic("in"), metrics
        self._session_seconds = int(str(consuming["session.timeout.ms"])) / 1_000
        self._frame = self.dataframe(self.topic(self._input, value_deserializer="bytes"))
        self._frame.register_store(MemoryStore if in_memory else RocksDBStore)

    def serve(
        self,
        on_record: Callable[[int, bytes | None, Envelope], None],
        on_turn: Callable[[], None],
        on_rebalance: Callable[[list[int] | None], None],
    ) -> None:
        """`on_turn` comes after each record or wait. `on_rebalance` hears our partitions, or None."""

        def take(value: bytes | None, key: bytes | None, timestamp: int, headers: Any) -> None:
            place = quixstreams.message_context()
            on_record(place.partition, key, Envelope.opened(place.offset, timestamp, value, headers or ()))

        self._on_rebalance = on_rebalance
        self._frame.update(take, metadata=True)
        with Stillness() as stillness:
            self._dataframe_registry.register_periodic_task(partial(self._check, stillness))
            self._dataframe_registry.register_periodic_task(on_turn)
            self.run(collect=False)

    @property
    def is_recovering(self) -> bool:
        """Whether a store that was just assigned has yet to catch up with its changelog."""
        return self._state_manager.recovery_required

    def store_of(self, partition: int) -> Callable[[], Store]:
        return partial(self._transaction, self._frame.stream_id, partition)

    def produce(
        self, topic: str, key: str, value: str, headers: Headers | None = None, partition: int | None = None
    ) -> None:
        """The broker has it before the next offset is committed."""
        self._producer.produce(topic, value, key, headers, partition)

    def _transaction(self, stream_id: str, partition: int) -> Store:
        return self._processing_context.checkpoint.get_store_transaction(stream_id, partition)

    def _check(self, stillness: Stillness) -> None:
        """Quix would write the changelog first, over the new owner's, and only then learn of its loss."""
        if stillness.longest > self._session_seconds / 2:
            raise FrozenError(f"this process stood still for {stillness.longest:.0f} s")

    def _note(self, statistics: str) -> None:
        figures = json.loads(statistics)
        partitions = figures["topics"].get(self._input, {}).get("partitions", {}).values()
        ours = [each for each in partitions if each["desired"]]
        self._metrics.backlog_messages = sum(max(each["consumer_lag"], 0) for each in ours)
        self._metrics.connected = any(each["state"] == "UP" for each in figures["brokers"].values())
        self._metrics.updated = time.monotonic()

    @contextmanager
    def _knowing_ends_of(self, changelogs: list[TopicPartition]) -> Iterator[dict[int, End]]:
        """Gives the ends of those that are not empty, by partition."""
        ask = self._consumer.get_watermark_offsets
        marks = {(each.topic, each.partition): ask(each, PATIENCE) for each in changelogs}
        lasts = [TopicPartition(*place, high - 1) for place, (low, high) in marks.items() if high > low]
        ends = ends_of(self._cluster, self.config.consumer_group, lasts)
        for place, end in ends.items():
            marks[place] = marks[place][0], end.offset

        def answer(partition: TopicPartition, timeout: float) -> tuple[int, int]:
            return marks.get((partition.topic, partition.partition)) or ask(partition, timeout)

        with _answering(self._consumer, "get_watermark_offsets", answer):
            yield {partition: end for (_, partition), end in ends.items()}

    def _resume_expired(self, inputs: list[TopicPartition], ends: dict[int, End]) -> list[TopicPartition]:
        """The group's offsets. Kafka drops them after a week, and Quix would then pass over the changelog.

        Each change names the last input offset of its commit, so the input can go on from the last change.
        """
        committed: list[TopicPartition] = self._consumer.committed(inputs, PATIENCE) if inputs else []
        for each in committed:
            if each.offset >= 0 or not (end := ends.get(each.partition)) or end.last is None:
                continue
            first = first_of(self._cluster, self.config.consumer_group, end.last.topic(), each.partition)
            # A lone commit may have been cut short, and is done again while its input is still there.
            is_lone = self._processed(first) == self._processed(end.last)
            if not is_lone or self._consumer.get_watermark_offsets(each, PATIENCE)[0] > 0:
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
        with self._knowing_ends_of([each for each in topic_partitions if each.topic != self._input]) as ends:
            committed = self._resume_expired(inputs, ends)
            with _answering(self._consumer, "committed", lambda **_: committed):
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
