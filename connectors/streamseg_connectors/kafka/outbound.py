"""The bridge from Kafka to MQTT. An offset is committed once the MQTT broker has all messages before it."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import count

from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, TopicPartition

from streamseg_connectors.kafka.cluster import CHANNELS, TIMEOUT, Cluster
from streamseg_connectors.kafka.end_offsets import READ_ONCE, next_record
from streamseg_connectors.mqtt.topics import safe_name
from streamseg_connectors.session.deliveries import RESEND_WINDOW, Deliveries
from streamseg_connectors.session.messages import Channel, OutboundMessage

MAX_BATCH = 500
_CONSUMING = {"enable.auto.offset.store": False, "auto.offset.reset": "earliest"}

log = logging.getLogger(__name__)


class Outbound:
    """It takes all partitions without joining `group`, so a restart need not wait for a session to end."""

    def __init__(self, cluster: Cluster, group: str) -> None:
        defaults = {"auto.commit.interval.ms": 500, "fetch.queue.backoff.ms": 20}
        self._options = defaults | cluster.client_options() | _CONSUMING | {"group.id": group}
        self._consumer = Consumer(self._options)
        self.deliveries = Deliveries(RESEND_WINDOW)
        self._channels = {cluster.topic(channel): channel for channel in CHANNELS}
        self._ids = count(1)
        self._ends: dict[tuple[str, int], int] = {}
        # By partition, the offset of each message that may have to be published again.
        self._unsettled: defaultdict[tuple[str, int], dict[int, int]] = defaultdict(dict)
        self._partition_of: dict[int, tuple[str, int]] = {}
        self._partitions = [
            (topic, number)
            for topic in self._channels
            for number in self._consumer.list_topics(topic, TIMEOUT).topics[topic].partitions
        ]
        tps = [TopicPartition(*each) for each in self._partitions]
        self.has_run_before = any(each.offset >= 0 for each in self._consumer.committed(tps, TIMEOUT))
        self._consumer.incremental_assign([TopicPartition(*each) for each in self._partitions])

    def add(self, stream: str, channel: Channel, payload: str) -> None:
        """Queue a message that does not come from Kafka."""
        self.deliveries.add([OutboundMessage(next(self._ids), stream, channel, payload)])

    def fetch(self, seconds: float) -> None:
        first = self._consumer.poll(seconds)
        tps = set()
        for message in [] if first is None else [first, *self._consumer.consume(MAX_BATCH - 1, 0)]:
            if error := message.error():
                log.warning("cannot read from Kafka", extra={"cause": error.str()})
                continue
            name, text = _decoded(message)
            outbound = OutboundMessage(next(self._ids), name, self._channels[message.topic()], text)
            self.deliveries.add([outbound])
            tps.add(tp := (message.topic(), message.partition()))
            self._partition_of[outbound.id], self._ends[tp] = tp, message.offset() + 1
            self._unsettled[tp][outbound.id] = message.offset()
        self._store_offsets(tps)

    def trim(self) -> None:
        tps = set()
        for each in self.deliveries.pop_settled():
            if tp := self._partition_of.pop(each, None):
                del self._unsettled[tp][each]
                tps.add(tp)
        self._store_offsets(tps)

    def latest_states(self) -> dict[str, str]:
        """By stream. A `KafkaException` says why they cannot be read."""
        states: dict[str, str] = {}
        unread = {each for each in self._partitions if self._channels[each[0]] == "state"}
        with closing(Consumer(self._options | READ_ONCE)) as consumer:
            consumer.assign([TopicPartition(*each, OFFSET_BEGINNING) for each in unread])
            while unread:
                if (message := next_record(consumer)).error():
                    unread.discard((message.topic(), message.partition()))
                else:
                    states.update([_decoded(message)])
        return states

    def close(self) -> None:
        self._consumer.close()

    def _store_offsets(self, tps: Iterable[tuple[str, int]]) -> None:
        offsets = [
            TopicPartition(*tp, next(iter(self._unsettled[tp].values()), self._ends[tp])) for tp in tps
        ]
        if offsets:
            self._consumer.store_offsets(offsets=offsets)


def _decoded(message: Message) -> tuple[str, str]:
    name, text = ((part or b"").decode(errors="replace") for part in (message.key(), message.value()))
    return safe_name(name), text
