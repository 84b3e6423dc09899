"""What streams cost a worker, and how fast one and two workers are beside the MQTT service.

    uv run python benchmarks/kafka_load.py FOLDER_OF_TIMED_TRANSCRIPTS

The senders are those of `load.py`. They share the machine with the brokers and the workers.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path

from kafka_rig import CHANGELOG, Client, Kafka, shares
from load import DRAINED, GLOVE_AGE, GLOVES, HOUR, Load, Sender, drain_rate, meeting, sensor
from rig import Broker, Monitored, Peer, Service, until
from streamseg.evaluation import glove
from streamseg_connectors.kafka.application import COMMIT_SECONDS

MEETINGS, STEADY_SECONDS, COMMITS = 500, 60, 150


class KafkaPublisher:
    """Takes the place of the MQTT publisher."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def publish(self, messages: Sequence[tuple[str, str]]) -> None:
        for topic, payload in messages:
            self._client.send(topic.split("/")[1], payload)


@contextmanager
def cluster() -> Iterator[tuple[Kafka, Client]]:
    with tempfile.TemporaryDirectory() as scratch, Kafka(Path(scratch)) as kafka, Client(kafka) as client:
        yield kafka, client


def started(kafka: Kafka, name: str) -> Monitored:
    return kafka.worker(name, "--state", kafka.folder / name, "--idle", "never")


def queue(client: Client, senders: Sequence[Sender], messages: int) -> None:
    for sender in islice(cycle(senders), messages):
        client.send(sender.name, sender.take())
    client.producer.flush()


def service_rate(senders: Sequence[Sender]) -> float:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(Path(scratch)) as broker,
        Service(broker.url, Path(scratch), "--keepalive", "60s") as service,
        Peer(broker.port) as listener,
    ):
        load = Load.over_mqtt(broker, service.wait_until_ready(), listener)
        load.senders = {each.name: each for each in senders}
        return drain_rate(load)


def workers_rate(senders: Sequence[Sender], count: int) -> float:
    """From when all have their partitions until the queue is used up."""
    with cluster() as (kafka, client), ExitStack() as stack:
        queue(client, senders, DRAINED * count)
        workers = [stack.enter_context(started(kafka, f"worker{each}")) for each in range(count)]
        until(lambda: all(shares(*workers)))
        began, before = time.monotonic(), sum(each.metrics()["records_total"] for each in workers)
        seconds = client.wait_for_workers() - began
        return (sum(each.metrics()["records_total"] for each in workers) - before) / seconds


def changelog(senders: Sequence[Sender], each_sends: int) -> str:
    """Keys, values and headers, before any compression by the producer."""
    with cluster() as (kafka, client), started(kafka, "worker") as worker:
        records = each_sends * len(senders)
        worker.wait_until_ready()
        # A line that a snapshot replaces before the next commit is never written, which would flatter this.
        for _ in range(COMMITS):
            queue(client, senders, records // COMMITS)
            time.sleep(COMMIT_SECONDS)
        client.wait_for_workers()
        worker.stop()
        sizes = {
            topic: [
                len(each.key())
                + len(each)
                + sum(len(name) + len(value) for name, value in each.headers() or ())
                for each in kafka.read(topic)
            ]
            for topic in ("streamseg.in", CHANGELOG)
        }
    given, logged = (sum(each) / records for each in sizes.values())
    messages, largest = len(sizes[CHANGELOG]) / records, max(sizes[CHANGELOG])
    return (
        f"{given:.0f} bytes a record; changelog {logged:.0f} in {messages:.2f} messages, at most {largest:,}"
    )


def at_own_pace(senders: Sequence[Sender], age: float) -> str:
    """Beyond what the worker takes with no streams."""
    with cluster() as (kafka, client), started(kafka, "worker") as worker:
        load = Load(KafkaPublisher(client), worker.wait_until_ready())
        empty = worker.metrics()
        time.sleep(STEADY_SECONDS / 6)
        resting = (worker.metrics()["process_cpu_seconds_total"] - empty["process_cpu_seconds_total"]) * 6
        for sender in senders:
            load.age(sender, age * random.uniform(1, 2))
        client.wait_for_workers()
        before = worker.metrics()
        load.play(STEADY_SECONDS)
        client.wait_for_workers()
        after = worker.metrics()
    cpu, records = (after[name] - before[name] for name in ("process_cpu_seconds_total", "records_total"))
    base, memory = (each["process_resident_memory_bytes"] / 1e6 for each in (empty, after))
    stream_seconds = STEADY_SECONDS * len(senders)
    return (
        f"{records / stream_seconds:.2f} records/s, {(cpu - resting) / stream_seconds:.4%} of a core and "
        f"{(memory - base) / len(senders):.2f} MB each, over {resting / STEADY_SECONDS:.1%} and {base:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.jsonl"))
    random.seed(0)
    transcripts = [[json.loads(line) for line in path.open()] for path in paths]
    rows = [
        json.dumps(each.values, separators=(",", ":")) for each in glove.simulate(glove.ROUTINE * 4).frames()
    ]

    def meetings(count: int) -> list[Sender]:
        return [meeting(transcripts, number) for number in range(count)]

    def gloves(count: int) -> list[Sender]:
        return [sensor(rows, number) for number in range(count)]

    theirs = service_rate(gloves(GLOVES))
    print(f"the MQTT service: {theirs:,.0f} records/s")
    for count in (1, 2):
        ours = workers_rate(gloves(GLOVES), count)
        print(f"{count} of the workers: {ours:,.0f} records/s, {ours / theirs:.2f} of that")
    print("a meeting:", changelog(meetings(20), 1_500))
    print("a glove:", changelog(gloves(4), 15_000))
    print(f"{MEETINGS} meetings:", at_own_pace(meetings(MEETINGS), HOUR / 2))
    print(f"{GLOVES} gloves:", at_own_pace(gloves(GLOVES), GLOVE_AGE))


if __name__ == "__main__":
    main()
