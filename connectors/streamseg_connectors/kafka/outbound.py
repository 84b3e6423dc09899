"""The bridge's way out: an offset is committed once the MQTT broker has the letters before it."""

import logging
from itertools import count

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from streamseg_connectors.kafka.cluster import CHANNELS, PATIENCE, Cluster
from streamseg_connectors.mqtt.topics import fit_name
from streamseg_connectors.session.messages import Letter

MOST_AT_ONCE = 500
_CONSUMING = {"enable.auto.offset.store": False, "auto.offset.reset": "earliest"}

log = logging.getLogger(__name__)


class Outbound:
    """It takes all partitions without joining `group`, so a restart need not wait for a session to end."""

    def __init__(self, cluster: Cluster, group: str) -> None:
        usual = {"auto.commit.interval.ms": 500, "fetch.queue.backoff.ms": 20}
        self._consumer = Consumer(usual | cluster.client_options() | _CONSUMING | {"group.id": group})
        self._channels = {cluster.topic(channel): channel for channel in CHANNELS}
        self._ids = count(1)
        self._ends: dict[tuple[str, int], int] = {}
        self._partitions = [
            (topic, number)
            for topic in self._channels
            for number in self._consumer.list_topics(topic, PATIENCE).topics[topic].partitions
        ]
        self._consumer.incremental_assign([TopicPartition(*each) for each in self._partitions])

    def next_letters(self, seconds: float) -> list[Letter]:
        first = self._consumer.poll(seconds)
        letters = []
        for message in [] if first is None else [first, *self._consumer.consume(MOST_AT_ONCE - 1, 0)]:
            if error := message.error():
                log.warning("cannot read from Kafka", extra={"cause": error.str()})
                continue
            name, text = ((part or b"").decode(errors="replace") for part in (message.key(), message.value()))
            letters.append(Letter(next(self._ids), fit_name(name), self._channels[message.topic()], text))
            self._ends[message.topic(), message.partition()] = message.offset() + 1
        return letters

    def mark_sent(self) -> None:
        """All letters so far."""
        ends, self._ends = self._ends, {}
        self._consumer.store_offsets(offsets=[TopicPartition(*place, end) for place, end in ends.items()])

    def repeat_states(self) -> None:
        """A broker that has lost the session has lost the retained states too."""
        states = [each for each in self._partitions if self._channels[each[0]] == "state"]
        self._consumer.incremental_unassign([TopicPartition(*each) for each in states])
        self._consumer.incremental_assign([TopicPartition(*each, OFFSET_BEGINNING) for each in states])

    def close(self) -> None:
        self._consumer.close()
