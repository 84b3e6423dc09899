"""Finds a partition's end offset by fetching.

Asked for the high watermark, Tansu 0.6 gives the start of the last batch. Quix then finds a store ahead of
its changelog and gives up, or takes it for complete when it is not. A fetch is right on any broker.
"""

from contextlib import closing
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, TopicPartition

from streamseg_connectors.kafka.cluster import TIMEOUT, Cluster

READ_ONCE = {"enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}


class LogEnd(NamedTuple):
    offset: int
    last: Message | None


def end_offsets(cluster: Cluster, group: str, tps: list[TopicPartition]) -> dict[tuple[str, int], LogEnd]:
    """`tps` have the offsets to read on from. This joins no group, and commits nothing."""
    ends: dict[tuple[str, int], LogEnd] = {}
    lasts: dict[tuple[str, int], Message] = {}
    with closing(_reader(cluster, group, tps)) as consumer:
        while len(ends) < len(tps):
            message = next_record(consumer)
            tp = message.topic(), message.partition()
            if message.error():
                ends[tp] = LogEnd(message.offset(), lasts.get(tp))
            else:
                lasts[tp] = message
    return ends


def first_record(cluster: Cluster, group: str, topic: str, partition: int) -> Message:
    """The partition must not be empty."""
    with closing(_reader(cluster, group, [TopicPartition(topic, partition, OFFSET_BEGINNING)])) as consumer:
        return next_record(consumer)


def _reader(cluster: Cluster, group: str, tps: list[TopicPartition]) -> Consumer:
    consumer = Consumer(cluster.client_options() | READ_ONCE | {"group.id": group})
    consumer.assign(tps)
    return consumer


def next_record(consumer: Consumer) -> Message:
    """A record, or the error that stands for a partition's end."""
    if (message := consumer.poll(TIMEOUT)) is None:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
    if (error := message.error()) and error.code() != KafkaError._PARTITION_EOF:
        raise KafkaException(error)
    return message
