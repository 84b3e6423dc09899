"""Where a partition truly ends.

Asked for that, Tansu 0.6 answers with the start of the last batch. Quix then finds a store ahead of its
changelog and gives up, or takes it for complete when it is not. A fetch tells the truth on any broker.
"""

from contextlib import closing
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from streamseg_connectors.kafka.cluster import PATIENCE, Cluster

_GLANCING = {"enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}


class End(NamedTuple):
    offset: int
    last: Message | None


def ends_of(cluster: Cluster, group: str, places: list[TopicPartition]) -> dict[tuple[str, int], End]:
    """`places` have the offsets to read on from. This joins no group, and commits nothing."""
    ends: dict[tuple[str, int], End] = {}
    lasts: dict[tuple[str, int], Message] = {}
    with closing(_glancing(cluster, group, places)) as consumer:
        while len(ends) < len(places):
            message = _next(consumer)
            place = message.topic(), message.partition()
            if message.error():
                ends[place] = End(message.offset(), lasts.get(place))
            else:
                lasts[place] = message
    return ends


def first_of(cluster: Cluster, group: str, topic: str, partition: int) -> Message:
    """Of a partition that is not empty."""
    with closing(_glancing(cluster, group, [TopicPartition(topic, partition, OFFSET_BEGINNING)])) as consumer:
        return _next(consumer)


def _glancing(cluster: Cluster, group: str, places: list[TopicPartition]) -> Consumer:
    consumer = Consumer(cluster.client_options() | _GLANCING | {"group.id": group})
    consumer.assign(places)
    return consumer


def _next(consumer: Consumer) -> Message:
    """A record, or the error that stands for a partition's end."""
    if (message := consumer.poll(PATIENCE)) is None:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
    if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return message
