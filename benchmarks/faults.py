"""Injects 200 faults into a service and its broker under load, and compares with `streamseg run`.

uv run python benchmarks/faults.py FOLDER_OF_TRANSCRIPTS [--faults 200] [--embedded] [--harsh]

It fails if an acknowledged record is lost or used twice, or if a stream's events differ. With --harsh the
broker also loses its store, and is killed while the service is down, so only an unreported loss fails.
"""

import argparse
import json
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice, zip_longest
from pathlib import Path
from queue import SimpleQueue
from threading import Event
from typing import Any

from rig import HOST, Broker, Peer, PlainSender, Service, free_port, unbroken_run, until
from streamseg.evaluation import glove
from streamseg_connectors.service.recorded import messages_of

MEETINGS = GLOVES = 10
ROUNDS_A_SECOND = 25
RECORDS_A_RECORDING = 4_000
KILL, STRAY, RESTART, CRASH, WIPE = (
    "kills of the service",
    "stray messages",
    "orderly restarts of the broker",
    "kills of the broker",
    "kills of the broker that lose its store",
)
# Of every 20 faults.
MIX = {KILL: 8, STRAY: 4, RESTART: 2, CRASH: 4, WIPE: 2}
STRAYS = {"meeting": [1, {"heap": 20_000}], "glove": [1, {"heap": 20_000}, {"text": "test"}]}
# A `lost` report covers the records of so many seconds before it.
LOST_WITHIN = 30.0

Message = dict[str, Any]


def messages(records: list[Message], start: int) -> Iterator[Message]:
    """Endless recordings. Each record's `ref` is its `seq`, which shows in the archive what was used."""
    for seq, record in enumerate(islice(cycle(records), start, None), 1):
        yield ({"control": "end"} if seq % RECORDS_A_RECORDING == 0 else record | {"ref": seq}) | {"seq": seq}


class Traffic:
    """Every other stream goes through paho as it comes, and two in four open with a stray message."""

    def __init__(self, sources: dict[str, Iterator[Message]], peer: Peer, plain: PlainSender) -> None:
        self._sources, self._peer, self._plain = sources, peer, plain
        self._send = dict(zip(sources, cycle([peer.send, plain.send])))
        self.sent: dict[str, list[Message]] = {name: [] for name in sources}
        self.times: dict[str, list[float]] = {name: [] for name in sources}
        self.strays, self.stop = 0, Event()
        self._due = SimpleQueue[str]()
        for name in (name for number, name in enumerate(sources) if number % 4 < 2):
            self._due.put(name)

    def add_stray(self) -> None:
        self._due.put(random.choice([*self._sources]))

    def run(self) -> None:
        """Until `stop`, and then until the broker has acknowledged everything."""
        chance = random.Random(0)
        while not self.stop.wait(1 / ROUNDS_A_SECOND):
            for name in {self._due.get() for _ in range(self._due.qsize())}:
                self._send[name](name, chance.choice(STRAYS[name.rstrip("0123456789")]))
                self.strays += 1
            for name, source in self._sources.items():
                self._publish(name, list(islice(source, chance.choice([1, 1, 1, 1, 1, 4]))))
        for name, source in self._sources.items():
            self._publish(name, [next(source), {"control": "end", "seq": len(self.sent[name]) + 2}])
        self._plain.flush()
        self._peer.flush()

    def _publish(self, name: str, some: list[Message]) -> None:
        self._send[name](name, some if len(some) > 1 else some[0])
        self.sent[name] += some
        self.times[name] += [time.monotonic()] * len(some)


def schedule(count: int, is_embedded: bool, is_harsh: bool) -> list[str]:
    """The first kills the broker, as soon as the service is online."""
    instead = {CRASH: KILL, WIPE: KILL} if is_embedded else {} if is_harsh else {WIPE: CRASH}
    random.shuffle(mix := list(Counter(MIX).elements()))
    random.shuffle(faults := list(islice(cycle(mix), count - 1)))
    return [instead.get(each, each) for each in (CRASH, *faults)]


def inject(
    faults: list[str], service: Service, broker: Broker | None, traffic: Traffic, is_harsh: bool
) -> None:
    previous = None
    for fault in faults:
        if fault == STRAY:
            traffic.add_stray()
            time.sleep(0.2)
            continue
        # Some do not wait, and so hit a start or a recovery.
        if not ((is_harsh or fault == previous == KILL) and random.random() < 0.4):
            service.wait_until_ready()
        time.sleep(random.uniform(0, 2) if previous else 0.1)
        service.check()
        if broker and fault != KILL:
            broker.stop(signal.SIGTERM if fault == RESTART else signal.SIGKILL)
            if fault == WIPE:
                broker.saved.unlink(missing_ok=True)
            time.sleep(random.uniform(0.2, 3))
            broker.start()
        else:
            service.stop(signal.SIGTERM if fault == RESTART else signal.SIGKILL)
            service.start()
        previous = fault


def unreported(lost: set[int], times: list[float], reports: list[tuple[float, Message]]) -> set[int]:
    """`times` are those of publishing, from `seq` 1 on, and `reports` come with those of their arrival."""
    for received, report in reports:
        if report["type"] == "lost":
            lost = {seq for seq in lost if not 0 <= received - times[seq - 1] <= LOST_WITHIN}
        elif report["type"] == "gap" and (ends := re.search(r"from (\d+) to (\d+)", report["cause"])):
            lost = lost - set(range(int(ends[1]) + 1, int(ends[2])))
    return lost


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--embedded", action="store_true", help="the broker is the service's own")
    parser.add_argument("--harsh", action="store_true", help="add faults that no set-up survives")
    parser.add_argument("--mqtt-version", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random.seed(options.seed)
    faults = schedule(options.faults, options.embedded, options.harsh)
    said = [json.loads(line) for path in sorted(options.folder.glob("*.jsonl")) for line in path.open()]
    frames = [{"values": row} for row in glove.simulate(glove.ROUTINE * 3).values.tolist()]
    sources = {f"meeting{number}": messages(said, number * 1_500) for number in range(MEETINGS)}
    sources |= {f"glove{number}": messages(frames, number * 700) for number in range(GLOVES)}
    reports: defaultdict[str, list[tuple[float, Message]]] = defaultdict(list)

    def note_report(topic: str, report: Message) -> None:
        if topic.endswith("/errors"):
            reports[report["stream"]].append((time.monotonic(), report))

    flags, began = ("--rate", "42.5"), time.perf_counter()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = None if options.embedded else stack.enter_context(Broker(folder))
        port = broker.port if broker else free_port()
        own = "--mqtt-version", options.mqtt_version, *["--embedded-broker"] * options.embedded
        service = stack.enter_context(Service(f"mqtt://{HOST}:{port}", folder, *flags, *own))
        if not broker:
            service.wait_until_ready()
        # The broker saves the listener's session while the service starts. A kill would else lose it.
        peer = stack.enter_context(Peer(port, "streamseg/+/events", "streamseg/+/errors"))
        service.wait_until_ready()
        peer.on_message = note_report
        traffic = Traffic(sources, peer, stack.enter_context(PlainSender(port)))
        publishing = stack.enter_context(ThreadPoolExecutor()).submit(traffic.run)
        try:
            inject(faults, service, broker, traffic, options.harsh)
        finally:
            traffic.stop.set()
        publishing.result()
        sent, seconds = traffic.sent, time.perf_counter() - began
        expected = unbroken_run(folder, sent, *flags)
        with suppress(TimeoutError):
            until(lambda: all(expected[name][-1] in peer.of(name, "events") for name in sent), 60, pause=1)
        differing = [name for name in sent if peer.events(name, ends=0) != expected[name]]
        for name in differing if not options.harsh else ():
            pairs = zip_longest(peer.events(name, ends=0), expected[name])
            print("Received {}\nin place of {}".format(*next(each for each in pairs if each[0] != each[1])))
        until(lambda: not service.wait_until_ready().metrics()["backlog_messages"])
        used = {
            name: [each["ref"] for each in messages_of(service.state, name) if "ref" in each] for name in sent
        }

    refs = {name: {each["ref"] for each in sent[name] if "ref" in each} for name in sent}
    lost = {name: refs[name] - set(used[name]) for name in sent}
    silent = sum(len(unreported(lost[name], traffic.times[name], reports[name])) for name in sent)
    twice = sum(len(used[name]) - len(set(used[name])) for name in sent)
    events = sum(map(len, expected.values()))
    again = sum(len(peer.of(name, "events")) - len(peer.events(name, ends=0)) for name in sent)
    errors = Counter(report["type"] for each in reports.values() for _, report in each)
    print(
        f"{len(faults)} faults in {seconds:.0f} s:", ", ".join(f"{n} {x}" for x, n in Counter(faults).items())
    )
    print(
        f"{sum(map(len, refs.values())):,} acknowledged records in {len(sent)} streams: "
        f"{sum(map(len, lost.values()))} lost, {silent} lost unreported, {twice} used twice"
    )
    print(f"{events:,} events, and {again:,} copies; streams that differ from run: {differing or 'none'}")
    print(f"{traffic.strays} strays, counting those that opened a stream; on errors: {dict(errors)}")
    return bool(silent or twice or (not options.harsh and (differing or any(lost.values()))))


if __name__ == "__main__":
    sys.exit(main())
