"""Kills, adds and stops workers under 200 mixed streams, and compares their events with `streamseg run`.

    uv run python benchmarks/kafka_faults.py FOLDER_OF_TRANSCRIPTS [--rounds 20]

No record has a `seq`, so the workers alone must see that none is used twice.
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from kafka_rig import Client, Feed, Kafka, kill_and_stop
from rig import unbroken_run
from streamseg.evaluation import glove

MEETINGS, GLOVES = 190, 10
UTTERANCES_A_SECOND = 2.0


def recordings(records: list[dict[str, Any]], length: int) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(islice(cycle(records), random.randrange(len(records)), None), 1):
        yield record if number % length else {"control": "end"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=20)
    options = parser.parse_args()
    random.seed(0)
    said = [json.loads(line) for path in sorted(options.folder.glob("*.jsonl")) for line in path.open()]
    frames = [{"values": row} for row in glove.simulate(glove.ROUTINE * 3).values.round(3).tolist()]
    sources = {
        f"meeting{each}": (recordings(said, 700 + 3 * each), UTTERANCES_A_SECOND) for each in range(MEETINGS)
    }
    sources |= {
        f"glove{each}": (recordings(frames, 9_000 + 700 * each), glove.RATE) for each in range(GLOVES)
    }
    flags = "--rate", str(glove.RATE)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Kafka(folder := Path(scratch)) as kafka,
        Client(kafka) as client,
        kafka.worker("one", *flags, "--state", folder / "one") as one,
        kafka.worker("other", *flags, "--state", folder / "other") as other,
    ):
        with Feed(client, sources) as feed:
            pairs = islice(cycle([(one, other), (other, one)]), options.rounds)
            waits = [kill_and_stop(client, *pair, random.uniform(1, 4)) for pair in pairs]
        client.wait_for_workers()
        expected = unbroken_run(folder, feed.sent, *flags)
        differing = [name for name in sources if client.distinct(name) != expected[name]]
        lines = [line for each in (one, other) for line in each.log.read_text().splitlines()]

    events = sum(map(len, expected.values()))
    again = sum(len(client.received[name, "events"]) for name in sources) - events
    print(
        f"{sum(map(len, feed.sent.values())):,} messages in {len(sources)} streams, {options.rounds} rounds"
    )
    print(f"{events:,} events, {again:,} of them again; streams that differ from run: {differing or 'none'}")
    for fault, seconds in zip(("kill -9", "an orderly stop"), zip(*waits, strict=True), strict=True):
        answered, level = (
            f"{median(each):.1f} s (worst {max(each):.1f})" for each in zip(*seconds, strict=True)
        )
        print(f"after {fault}: all partitions answer in {answered}, and have caught up in {level}")
    print("joined again:", *[line for line in lines if "trying again" in line] or ["never"], sep="\n")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
