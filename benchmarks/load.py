"""One service under 2,000 meetings and 50 gloves: latency, memory, recovery, and where it saturates.

    uv run python benchmarks/load.py FOLDER_OF_TIMED_TRANSCRIPTS [--minutes 10] [--aged FOLDER]

The broker, the senders and the listener share the machine with the service.
"""

import argparse
import asyncio
import gc
import heapq
import json
import random
import shutil
import signal
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count, cycle, islice, product, takewhile
from pathlib import Path
from threading import Thread
from typing import Any, Protocol, Self

import aiomqtt
import numpy as np
import orjson

from rig import HOST, Broker, Monitored, Peer, Service, until
from streamseg.evaluation import glove

MEETINGS, GLOVES = 2_000, 50
HOUR, GLOVE_AGE, TURNS = 3_600, 120, 8
STEP_SECONDS, DRAINED, AGED_AT_ONCE = 20, 200_000, 10_000
WARM_UP_SECONDS = 10


class Publisher(Protocol):
    def publish(self, messages: Sequence[tuple[str, str]]) -> None: ...


class RawPublisher:
    """Publishes at QoS 1 by hand, since a client library would take as much CPU as the service does."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection((HOST, port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(b"\x10\x10\x00\x04MQTT\x04\x02\x00\x00\x00\x04hose")
        self._numbers = cycle(range(1, 65_536))
        Thread(target=lambda: all(iter(lambda: self._socket.recv(1 << 16), b"")), daemon=True).start()

    def publish(self, messages: Sequence[tuple[str, str]]) -> None:
        packets = bytearray()
        for topic, payload in messages:
            body = (
                len(topic).to_bytes(2) + topic.encode() + next(self._numbers).to_bytes(2) + payload.encode()
            )
            packets.append(0x32)
            left = len(body)
            while left > 127:
                packets.append(left & 127 | 128)
                left >>= 7
            packets += bytes([left]) + body
        self._socket.sendall(packets)


class Sender:
    """An endless recording. `records` gives each one's time, and its JSON less the closing brace."""

    def __init__(self, name: str, records: Iterator[tuple[float, str]]) -> None:
        self.name, self.topic, self._records = name, f"streamseg/{name}/in", records
        self.due, self._next = next(records)
        self.published: list[float] = []

    def take(self) -> str:
        payload = f'{self._next},"seq":{len(self.published)}}}'
        self.published.append(time.perf_counter())
        self.due, self._next = next(self._records)
        return payload

    def take_until(self, seconds: float) -> list[str]:
        return [self.take() for _ in takewhile(lambda _: self.due < seconds, count())]


def meeting(transcripts: list[list[dict[str, Any]]], number: int) -> Sender:
    def records() -> Iterator[tuple[float, str]]:
        latest = 0.0
        for lines in islice(cycle(transcripts), number % len(transcripts), None):
            lines = lines[random.Random(number).randrange(len(lines) // 2) :]
            shift = latest - lines[0]["start"]
            for line in lines:
                start, end = (round(line[key] + shift, 2) for key in ("start", "end"))
                latest = max(latest, start)
                yield latest, orjson.dumps(line | {"start": start, "end": end}).decode()[:-1]

    return Sender(f"meeting{number}", records())


def sensor(rows: list[str], number: int) -> Sender:
    values = islice(cycle(rows), random.Random(number).randrange(len(rows)), None)
    times = (index / glove.RATE for index in count())
    frames = zip(times, values, strict=True)
    return Sender(f"glove{number}", ((at, f'{{"values":{row},"time":{at:.4f}') for at, row in frames))


class Load:
    def __init__(self, publisher: Publisher, service: Monitored) -> None:
        self.publisher, self.service = publisher, service
        self.senders: dict[str, Sender] = {}
        self.delays: list[float] = []
        self.sent = self._may_send = 0

    @classmethod
    def over_mqtt(cls, broker: Broker, service: Service, listener: Peer) -> Self:
        load = cls(RawPublisher(broker.port), service)
        listener.on_message = load._receive
        return load

    def age(self, sender: Sender, seconds: float) -> None:
        self.senders[sender.name] = sender
        records = sender.take_until(seconds)
        self.publisher.publish(
            [
                (sender.topic, f"[{','.join(records[at : at + 1_000])}]")
                for at in range(0, len(records), 1_000)
            ]
        )
        self.sent += len(records)

    def resume(self, sender: Sender, seconds: float) -> None:
        """As `age`, for a service that has had those records."""
        self.senders[sender.name] = sender
        sender.take_until(seconds)

    def play(self, seconds: float) -> None:
        """Every sender goes on at its own pace, one record a message."""
        senders, began = list(self.senders.values()), time.perf_counter()
        zeros = [began - sender.due + random.random() for sender in senders]
        schedule = sorted(
            (zero + sender.due, at) for at, (zero, sender) in enumerate(zip(zeros, senders, strict=True))
        )
        while (now := time.perf_counter()) < began + seconds:
            messages = []
            while schedule[0][0] <= now:
                sender = senders[at := schedule[0][1]]
                messages.append((sender.topic, sender.take()))
                heapq.heapreplace(schedule, (zeros[at] + sender.due, at))
            self.publisher.publish(messages)
            self.sent += len(messages)
            time.sleep(0.001)

    def waiting(self) -> int:
        """Records published and not yet used, whether the broker or the service holds them."""
        sent = self.sent
        return max(sent - int(self.service.metrics()["records_total"]), 0)

    def hold_back(self) -> None:
        """Hours of every stream at once would take memory that no live load does."""
        if self.sent > self._may_send:
            until(lambda: self.waiting() < AGED_AT_ONCE, pause=0.1)
            self._may_send = self.sent + AGED_AT_ONCE

    def settle(self) -> None:
        """Wait until all is used, and count from there. A recovery counts some records again."""
        used = -1.0
        while used != (used := self.service.metrics()["records_total"]):
            time.sleep(1)
        self.sent = int(used)
        self.delays.clear()

    def latency(self) -> str:
        median, high, worst = 1e3 * np.percentile(self.delays, [50, 99, 100])
        return f"{len(self.delays):,} alerts: median {median:.1f} ms, 99% {high:.1f} ms, worst {worst:.0f} ms"

    def _receive(self, topic: str, event: Any) -> None:
        if event["type"] == "alert":
            self.delays.append(
                time.perf_counter() - self.senders[event["stream"]].published[event["seen"] - 1]
            )


def steady(load: Load, seconds: float) -> None:
    before, sent, waiting, memory = load.service.metrics(), load.sent, [], 0.0
    with ThreadPoolExecutor() as threads:
        playing = threads.submit(load.play, seconds)
        while not playing.done():
            waiting.append(load.waiting())
            memory = max(memory, load.service.metrics()["process_resident_memory_bytes"])
            time.sleep(2)
    playing.result()
    after, half = load.service.metrics(), len(waiting) // 2
    cpu, checkpoints = (
        after[name] - before[name] for name in ("process_cpu_seconds_total", "checkpoints_total")
    )
    print(f"steady: {(load.sent - sent) / seconds:,.0f} messages/s for {seconds:.0f} s; {load.latency()}")
    print(
        f"  waiting: mean {np.mean(waiting[:half]):.1f} in the first half, "
        f"{np.mean(waiting[half:]):.1f} in the second, most {max(waiting)}"
    )
    tenths = (f"{1e3 * np.percentile(part, 99):.0f}" for part in np.array_split(load.delays, 10))
    print(f"  99% in each tenth of the alerts: {', '.join(tenths)} ms")
    print(f"  {memory / 1e6:,.0f} MB, {cpu / seconds:.0%} of a core, {checkpoints:,.0f} checkpoints")
    print(
        f"  on disk {after['disk_bytes'] / 1e6:,.0f} MB; "
        f"refused or missing {after['errors_total:refused'] + after['errors_total:gap']:.0f}"
    )


def recovery(load: Load, senders_go_on: bool) -> None:
    with ThreadPoolExecutor() as threads:
        threads.submit(load.play, 60 if senders_go_on else 20)
        time.sleep(20)
        load.service.stop(signal.SIGKILL)
        began = time.perf_counter()
        load.service.start()
        load.service.wait_until_ready()
        ready = time.perf_counter() - began
        until(lambda: load.service.metrics()["lag_seconds"] < 0.1, pause=0.5)
        level = time.perf_counter() - began
    print(
        f"recovery from kill -9, {'under load' if senders_go_on else 'in silence'}: "
        f"{load.service.metrics()['live_streams']:.0f} streams in {ready:.1f} s, no lag after {level:.1f} s"
    )


def drain_rate(load: Load) -> float:
    """Messages a second, with a long queue at the broker and nothing else running."""
    load.service.process.send_signal(signal.SIGSTOP)
    gloves = [each for name, each in load.senders.items() if name.startswith("glove")]
    load.publisher.publish([(sender.topic, sender.take()) for sender in islice(cycle(gloves), DRAINED)])
    load.sent += DRAINED
    time.sleep(2)
    began = time.perf_counter()
    load.service.process.send_signal(signal.SIGCONT)
    while load.waiting():
        time.sleep(0.2)
    return DRAINED / (time.perf_counter() - began)


async def parse_only(port: int, publisher: Publisher, rows: list[str]) -> float:
    """The same for aiomqtt as it comes, with nothing but `json.loads`."""
    async with aiomqtt.Client(
        HOST, port, socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
    ) as client:
        await client.subscribe("parse/+", qos=1)
        sender = sensor(rows, 0)
        publisher.publish([(f"parse/{number % GLOVES}", sender.take()) for number in range(DRAINED)])
        time.sleep(2)
        began, messages = time.perf_counter(), client.messages
        for _ in range(DRAINED):
            json.loads((await anext(messages)).payload)
        return DRAINED / (time.perf_counter() - began)


def saturation(load: Load, rows: list[str]) -> None:
    for gloves in count(GLOVES + 25, 25):
        for number in range(gloves - 25, gloves):
            load.age(sensor(rows, number), GLOVE_AGE * random.uniform(0.5, 1))
        load.settle()
        sent = load.sent
        load.play(STEP_SECONDS)
        rate, waiting = (load.sent - sent) / STEP_SECONDS, load.waiting()
        print(f"{gloves} gloves, {rate:,.0f} messages/s: {waiting:,} waiting at the end; {load.latency()}")
        if waiting > rate / 2:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument(
        "--aged", type=Path, help="keep the aged state folder here, or start from the one kept"
    )
    parser.add_argument("--steady-only", action="store_true", help="leave out recovery and saturation")
    options = parser.parse_args()
    random.seed(0)
    transcripts = [
        [json.loads(line) for line in path.open()] for path in sorted(options.folder.glob("*.jsonl"))
    ]
    rows = [
        json.dumps(frame.values, separators=(",", ":"))
        for frame in glove.simulate(glove.ROUTINE * 4).frames()
    ]
    ages = {meeting(transcripts, number): float(HOUR) for number in range(MEETINGS)}
    ages |= {sensor(rows, number): GLOVE_AGE * random.uniform(1, 2) for number in range(GLOVES)}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if is_aged := options.aged and options.aged.exists():
            shutil.copytree(options.aged, scratch / "state")
        broker = stack.enter_context(Broker(scratch))
        service = stack.enter_context(Service(broker.url, scratch))
        listener = stack.enter_context(Peer(broker.port, "streamseg/+/events"))
        load = Load.over_mqtt(broker, service if is_aged else service.wait_until_ready(), listener)
        # In turns, so that no stream falls idle meanwhile.
        for turn, (sender, age) in product(range(1, TURNS + 1), ages.items()):
            seconds = age * turn / TURNS
            if is_aged:
                load.resume(sender, seconds)
            else:
                load.age(sender, seconds)
                load.hold_back()
        service.wait_until_ready()
        load.settle()
        if options.aged and not is_aged:
            service.stop()
            shutil.copytree(service.state, options.aged)
            service.start()
            service.wait_until_ready()
            load.settle()
        # A collection in this process would count as the service's delay.
        gc.disable()
        if options.aged:
            # A service that has just started publishes every state, and has yet to fill its caches.
            load.play(WARM_UP_SECONDS)
            load.delays.clear()
        steady(load, 60 * options.minutes)
        if options.steady_only:
            return
        for senders_go_on in (False, True):
            recovery(load, senders_go_on)
        load.settle()
        ours, theirs = drain_rate(load), asyncio.run(parse_only(broker.port, load.publisher, rows))
        print(
            f"flat out: {ours:,.0f} messages/s, "
            f"{ours / theirs:.2f} of a consumer that only parses ({theirs:,.0f})"
        )
        saturation(load, rows)


if __name__ == "__main__":
    main()
