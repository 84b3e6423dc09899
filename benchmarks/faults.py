"""Kills a service 100 times and restarts its broker 10 times, under load, and compares with `streamseg run`.

uv run python benchmarks/faults.py FOLDER_OF_TRANSCRIPTS [--kills 100] [--restarts 10] [--mqtt-version 5]
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from threading import Event
from typing import Any

from rig import Broker, Peer, Service, unbroken_run, until
from streamseg.evaluation import glove
from streamseg_connectors.service.recorded import messages_of

MEETINGS = GLOVES = 10
ROUNDS_A_SECOND = 25
RECORDS_A_RECORDING = 4_000


def messages(records: list[dict[str, Any]], start: int) -> Iterator[dict[str, Any]]:
    """Endless recordings. Each record's `ref` is its `seq`, which shows in the archive what was used."""
    for seq, record in enumerate(islice(cycle(records), start, None), 1):
        yield ({"control": "end"} if seq % RECORDS_A_RECORDING == 0 else record | {"ref": seq}) | {"seq": seq}


def publish(peer: Peer, sources: dict[str, Iterator[dict[str, Any]]], stop: Event) -> dict[str, list[Any]]:
    sent: dict[str, list[Any]] = {name: [] for name in sources}
    while not stop.wait(1 / ROUNDS_A_SECOND):
        for name, source in sources.items():
            some = list(islice(source, random.choice([1, 1, 1, 1, 1, 4])))
            peer.send(name, some if len(some) > 1 else some[0])
            sent[name] += some
    for name, earlier in sent.items():
        earlier += [next(sources[name]), {"control": "end", "seq": len(earlier) + 2}]
        peer.send(name, earlier[-2:])
    return sent


def disturb(service: Service, broker: Broker, kills: int, restarts: int) -> None:
    faults = ["kill"] * kills + ["restart"] * restarts
    random.shuffle(faults)
    for fault in faults:
        # One in five strikes blindly, in the start or the recovery.
        if random.random() < 0.8:
            service.wait_until_ready()
        time.sleep(random.uniform(0, 2))
        service.check()
        struck = service if fault == "kill" else broker
        struck.stop(signal.SIGKILL if fault == "kill" else signal.SIGTERM)
        struck.start()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--restarts", type=int, default=10)
    parser.add_argument("--mqtt-version", default="3.1.1")
    options = parser.parse_args()
    random.seed(0)
    said = [json.loads(line) for path in sorted(options.folder.glob("*.jsonl")) for line in path.open()]
    frames = [{"values": row} for row in glove.simulate(glove.ROUTINE * 3).values.tolist()]
    sources = {f"meeting{number}": messages(said, number * 1_500) for number in range(MEETINGS)}
    sources |= {f"glove{number}": messages(frames, number * 700) for number in range(GLOVES)}
    flags, stop, began = ("--rate", "42.5"), Event(), time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Broker(folder := Path(scratch)) as broker,
        Service(broker.url, folder, *flags, "--mqtt-version", options.mqtt_version) as service,
        Peer(broker.port, "streamseg/+/events", "streamseg/+/errors") as peer,
        ThreadPoolExecutor() as threads,
    ):
        service.wait_until_ready()
        publishing = threads.submit(publish, peer, sources, stop)
        try:
            disturb(service, broker, options.kills, options.restarts)
        finally:
            stop.set()
        sent, seconds = publishing.result(), time.perf_counter() - began
        expected = unbroken_run(folder, sent, *flags)
        ends = {name: sum(event["type"] == "end" for event in expected[name]) for name in sent}
        differing = [name for name in sent if peer.events(name, ends[name]) != expected[name]]
        until(lambda: not service.wait_until_ready().metrics()["backlog_messages"])
        refs = {name: [each["ref"] for each in sent[name] if "ref" in each] for name in sent}
        used = {
            name: [each["ref"] for each in messages_of(service.state, name) if "ref" in each] for name in sent
        }

    records, events = sum(map(len, refs.values())), sum(map(len, expected.values()))
    lost = sum(len(set(refs[name]) - set(used[name])) for name in sent)
    twice = sum(len(used[name]) - len(set(used[name])) for name in sent)
    again = sum(len(peer.of(name, "events")) for name in sent) - events
    reports = [each for name in sent for each in peer.of(name, "errors") if each["type"] != "warning"]
    print(f"{options.kills} kills and {options.restarts} broker restarts in {seconds:.0f} s")
    print(f"{records:,} records in {len(sent)} streams: {lost} lost, {twice} used twice")
    print(
        f"{events:,} events, {again:,} of them delivered again; "
        f"streams that differ from run: {differing or 'none'}"
    )
    print(f"{len(reports)} gaps, restarts or refusals reported", *reports[:5], sep="\n")
    return bool(differing or used != refs)


if __name__ == "__main__":
    sys.exit(main())
