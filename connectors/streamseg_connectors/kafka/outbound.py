"""The bridge's way out: an offset is committed once the MQTT broker has the letters before it."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from itertools import count

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from streamseg_connectors.kafka.cluster import CHANNELS, PATIENCE, Cluster
from streamseg_connectors.mqtt.topics import fit_name
from streamseg_connectors.session.deliveries import RESEND_WINDOW, Deliveries
from streamseg_connectors.session.messages import Channel, Letter

MOST_AT_ONCE = 500
_CONSUMING = {"enable.auto.offset.store": False, "auto.offset.reset": "earliest"}
_READING_ONCE = {"enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}

log = logging.getLogger(__name__)


class Outbound:
    """It takes all partitions without joining `group`, so a restart need not wait for a session to end."""

    def __init__(self, cluster: Cluster, group: str) -> None:
        usual = {"auto.commit.interval.ms": 500, "fetch.queue.backoff.ms": 20}
        self._options = usual | cluster.client_options() | _CONSUMING | {"group.id": group}
        self._consumer = Consumer(self._options)
        self.deliveries = Deliveries(RESEND_WINDOW)
        self._channels = {cluster.topic(channel): channel for channel in CHANNELS}
        self._ids = count(1)
        self._ends: dict[tuple[str, int], int] = {}
        # By partition, the offset of each letter that is still needed.
        self._unsettled: defaultdict[tuple[str, int], dict[int, int]] = defaultdict(dict)
        self._partition_of: dict[int, tuple[str, int]] = {}
        self._partitions = [
            (topic, number)
            for topic in self._channels
            for number in self._consumer.list_topics(topic, PATIENCE).topics[topic].partitions
        ]
        places = [TopicPartition(*each) for each in self._partitions]
        self.has_run_before = any(each.offset >= 0 for each in self._consumer.committed(places, PATIENCE))
        self._consumer.incremental_assign([TopicPartition(*each) for each in self._partitions])

    def add(self, stream: str, channel: Channel, payload: str) -> None:
        """A letter of the bridge's own."""
        self.deliveries.add([Letter(next(self._ids), stream, channel, payload)])

    def fetch(self, seconds: float) -> None:
        first = self._consumer.poll(seconds)
        places = set()
        for message in [] if first is None else [first, *self._consumer.consume(MOST_AT_ONCE - 1, 0)]:
            if error := message.error():
                log.warning("cannot read from Kafka", extra={"cause": error.str()})
                continue
            name, text = _opened(message)
            letter = Letter(next(self._ids), name, self._channels[message.topic()], text)
            self.deliveries.add([letter])
            places.add(place := (message.topic(), message.partition()))
            self._partition_of[letter.id], self._ends[place] = place, message.offset() + 1
            self._unsettled[place][letter.id] = message.offset()
        self._store_offsets(places)

    def trim(self) -> None:
        places = set()
        for each in self.deliveries.pop_settled():
            if place := self._partition_of.pop(each, None):
                del self._unsettled[place][each]
                places.add(place)
        self._store_offsets(places)

    def latest_states(self) -> dict[str, str]:
        """By stream. A `KafkaException` says why they cannot be read."""
        states: dict[str, str] = {}
        unread = {each for each in self._partitions if self._channels[each[0]] == "state"}
        with closing(Consumer(self._options | _READING_ONCE)) as consumer:
            consumer.assign([TopicPartition(*each, OFFSET_BEGINNING) for each in unread])
            while unread:
                if (message := consumer.poll(PATIENCE)) is None:
                    raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
                if not (error := message.error()):
                    states.update([_opened(message)])
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread.discard((message.topic(), message.partition()))
                else:
                    raise KafkaException(error)
        return states

    def close(self) -> None:
        self._consumer.close()

    def _store_offsets(self, places: Iterable[tuple[str, int]]) -> None:
        offsets = [
            TopicPartition(*place, next(iter(self._unsettled[place].values()), self._ends[place]))
            for place in places
        ]
        if offsets:
            self._consumer.store_offsets(offsets=offsets)


def _opened(message: Message) -> tuple[str, str]:
    name, text = ((part or b"").decode(errors="replace") for part in (message.key(), message.value()))
    return fit_name(name), text
