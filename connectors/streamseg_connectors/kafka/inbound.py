"""The bridge from MQTT to Kafka. A message is acknowledged once Kafka has it."""

import logging
import time
from collections.abc import Sequence
from threading import Event

from confluent_kafka import KafkaError, KafkaException, Producer
from msgspec.structs import replace

from streamseg import StreamsegError
from streamseg_connectors.kafka.cluster import IDEMPOTENT_PRODUCER, TIMEOUT, Cluster
from streamseg_connectors.kafka.input_record import headers_of
from streamseg_connectors.session.messages import Arrival
from streamseg_connectors.session.metrics import Metrics

_TOO_LARGE = "this message is larger than Kafka takes; split it"
_TOPIC = "input topic"

log = logging.getLogger(__name__)


class Inbound:
    def __init__(self, cluster: Cluster, metrics: Metrics, stopping: Event) -> None:
        self._topic, self._metrics, self._stopping = cluster.topic("in"), metrics, stopping
        self._producer = Producer(cluster.client_options() | IDEMPOTENT_PRODUCER | {"message.timeout.ms": 0})
        self._too_large: list[Arrival] = []
        self._failure: KafkaError | None = None

    def forward(self, arrivals: Sequence[Arrival]) -> bool:
        """Blocks until Kafka has them all. Returns False if the bridge was stopped first."""
        for arrival in arrivals:
            self._produce(arrival)
        if not self._flush():
            return False
        refused, self._too_large = self._too_large, []
        self._metrics.messages += len(arrivals) - len(refused)
        return not refused or self.forward([replace(each, payload=b"", fault=_TOO_LARGE) for each in refused])

    def _produce(self, arrival: Arrival) -> None:
        def on_delivery(error: KafkaError | None, _: object = None) -> None:
            if error and error.code() == KafkaError.MSG_SIZE_TOO_LARGE and arrival.payload:
                self._too_large.append(arrival)
            elif error:
                self._failure = error

        try:
            self._producer.produce(
                self._topic,
                arrival.payload,
                arrival.stream,
                on_delivery=on_delivery,
                timestamp=round(arrival.time * 1_000),
                headers=headers_of(arrival),
            )
        except KafkaException as error:
            on_delivery(error.args[0])

    def _flush(self) -> bool:
        began, failing = time.monotonic(), self._metrics.failing_writes
        while self._producer.flush(0.5):
            self._metrics.updated = time.monotonic()
            if self._metrics.updated - began > TIMEOUT and _TOPIC not in failing:
                failing.add(_TOPIC)
                log.warning("Kafka does not answer; messages wait at the MQTT broker")
            if self._stopping.is_set() and _TOPIC in failing:
                return False
        failing.discard(_TOPIC)
        if self._failure:
            raise StreamsegError(f"Kafka refuses a record for {self._topic}: {self._failure.str()}")
        return True
