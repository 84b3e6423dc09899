"""Real brokers, services and clients on 127.0.0.1, for the service's benchmarks and tests."""

import io
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from threading import Event
from typing import Any, Self, TypeVar

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from prometheus_client.parser import text_string_to_metric_families

from streamseg_connectors.cli.main import main

HOST = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
SHIPPED = Path(__file__).resolve().parents[1] / "deploy" / "mosquitto.conf"
STREAMSEG = str(Path(sys.executable).with_name("streamseg"))
_AMQTT = """
import asyncio, sys
from streamseg_connectors.mqtt.embedded_broker import EmbeddedBroker
async def main():
    async with EmbeddedBroker("127.0.0.1", int(sys.argv[1])):
        await asyncio.Event().wait()
asyncio.run(main())
"""

_Value = TypeVar("_Value")


def until(condition: Callable[[], _Value], seconds: float = 120, pause: float = 0.02) -> _Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s in vain")
        time.sleep(pause)
    return value


def free_port() -> int:
    """Below those that the system gives to clients, or one might take it before its server starts."""
    while True:
        with suppress(OSError), socket.create_server((HOST, port := 10_000 + secrets.randbelow(22_000))):
            return port


class Process:
    def __init__(self, command: Sequence[object], log: Path) -> None:
        self.command, self.log = [str(word) for word in command], log
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGKILL)

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)

    def stop(self, number: int = signal.SIGTERM) -> int:
        self.process.send_signal(number)
        return self.process.wait(120)

    def check(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(
                f"{self.command[0]} ended with {self.process.returncode}:\n{self.log.read_text()}"
            )


class Server(Process):
    """It has started once its port answers."""

    port: int

    def start(self) -> None:
        super().start()
        until(self._is_listening)

    def _is_listening(self) -> bool:
        self.check()
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Broker(Server):
    """mosquitto with the shipped configuration, or the embedded broker where that is not installed."""

    def __init__(self, folder: Path, extra: str = "") -> None:
        self.port = free_port()
        self.url, self.saved = f"mqtt://{HOST}:{self.port}", folder / "mosquitto.db"
        text = SHIPPED.read_text().replace("listener 1883", f"listener {self.port}")
        # mosquitto would refuse some settings that are given twice.
        given = {line.split()[0] for line in extra.splitlines() if line.strip()} - {"listener"}
        text = "".join(line for line in text.splitlines(True) if line.split(" ")[0] not in given)
        # Started as root, mosquitto would become a user who cannot write here.
        text = text.replace("/var/lib/mosquitto", str(folder)) + "user root\n" * (os.geteuid() == 0) + extra
        (configuration := folder / "mosquitto.conf").write_text(text)
        command = [MOSQUITTO, "-c", configuration] if MOSQUITTO else [sys.executable, "-c", _AMQTT, self.port]
        super().__init__(command, folder / "broker.log")


class Monitored(Process):
    """A command of ours that serves /health and /metrics."""

    def __init__(self, log: Path, *words: object) -> None:
        self._port = free_port()
        super().__init__([STREAMSEG, *words, "--metrics", self._port], log)

    def health(self) -> dict[str, Any]:
        return json.loads(self._get("health") or "{}")  # type: ignore[no-any-return]

    def wait_until_ready(self) -> Self:
        until(lambda: (health := self.health()).get("ready") and health["healthy"], 300, pause=0.1)
        return self

    def metrics(self) -> dict[str, float]:
        """By name, with the label after a colon."""
        samples = [
            each for family in text_string_to_metric_families(self._get("metrics")) for each in family.samples
        ]
        return {
            ":".join([each.name.removeprefix("streamseg_"), *each.labels.values()]): each.value
            for each in samples
        }

    def _get(self, path: str) -> str:
        self.check()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{HOST}:{self._port}/{path}", timeout=60) as answer:
                return str(answer.read().decode())
        except urllib.error.HTTPError as error:
            return error.read().decode()
        except OSError:
            return ""


class Service(Monitored):
    def __init__(self, url: str, folder: Path, *flags: object) -> None:
        self.state = folder / "state"
        super().__init__(folder / "service.log", "serve", "--broker", url, "--state", self.state, *flags)


def _without_delay(client: Client, userdata: object, opened: Any) -> None:
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class Peer:
    """A publisher and subscriber whose session outlasts restarts of the broker. `received` is by topic."""

    def __init__(self, port: int, *filters: str) -> None:
        self.received: defaultdict[str, list[Any]] = defaultdict(list)
        self.on_message: Callable[[str, Any], None] | None = None
        self.client = client = Client(
            CallbackAPIVersion.VERSION2, f"peer{secrets.token_hex(6)}", clean_session=False
        )
        client.max_inflight_messages = 200
        client.reconnect_delay_set(1, 1)
        subscribed = Event()

        def subscribe(client: Client, userdata: object, flags: ConnectFlags, *_: object) -> None:
            if filters and not flags.session_present:
                client.subscribe([(each, 1) for each in filters])

        client.on_socket_open = _without_delay
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = self._receive
        client.on_connect = subscribe
        client.connect(HOST, port)
        client.loop_start()
        until(subscribed.is_set if filters else client.is_connected)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic: str, message: object, qos: int = 1, retain: bool = False) -> None:
        payload = message if isinstance(message, str | bytes) else json.dumps(message)
        self.client.publish(topic, payload, qos, retain)

    def send(self, stream: str, *messages: object) -> None:
        for message in messages:
            self.publish(f"streamseg/{stream}/in", message)

    def flush(self) -> None:
        """Wait until the broker has all that was published."""
        sent = self.client.publish("rig/flush", qos=1)
        sent.rc = MQTTErrorCode.MQTT_ERR_SUCCESS  # With no connection, paho sends it on the next.
        until(sent.is_published)

    def of(self, stream: str, channel: str) -> list[Any]:
        return list(self.received[f"streamseg/{stream}/{channel}"])

    def events(self, stream: str, ends: int = 1) -> list[dict[str, Any]]:
        """Waits for so many ends. A repeated delivery counts once, and one that differs stays in."""

        def distinct() -> list[dict[str, Any]]:
            return list({json.dumps(event): event for event in self.of(stream, "events")}.values())

        until(lambda: sum(event["type"] == "end" for event in distinct()) >= ends)
        return distinct()

    def _receive(self, client: Client, userdata: object, message: MQTTMessage) -> None:
        value: Any = bytes(message.payload)
        with suppress(ValueError):
            value = json.loads(value)
        self.received[message.topic].append(value)
        if self.on_message:
            self.on_message(message.topic, value)


class PlainSender:
    """paho with its default settings, which doubles its pauses between attempts to reconnect."""

    def __init__(self, port: int) -> None:
        self.published = self.acknowledged = 0
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_publish = self._count
        self.client.connect(HOST, port)
        self.client.loop_start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def send(self, stream: str, *messages: object) -> None:
        for message in messages:
            outcome = self.client.publish(f"streamseg/{stream}/in", json.dumps(message), qos=1)
            if outcome.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
                raise RuntimeError("paho has run out of packet numbers")
            self.published += 1

    def flush(self) -> None:
        until(lambda: self.acknowledged == self.published, 300)

    def _count(self, *_: object) -> None:
        self.acknowledged += 1


def in_process(*words: object) -> subprocess.CompletedProcess[str]:
    """A command of ours, without the seconds that a new process takes to load the engine."""
    arguments = [str(word) for word in words]
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
            code = main(arguments)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return subprocess.CompletedProcess(arguments, code, output.getvalue(), errors.getvalue())


def unbroken_run(folder: Path, streams: dict[str, list[Any]], *flags: str) -> dict[str, list[dict[str, Any]]]:
    """What `streamseg run` makes of the same messages."""
    paths = [folder / f"{name}.jsonl" for name in streams]
    for path, messages in zip(paths, streams.values(), strict=True):
        path.write_text("".join(json.dumps(message) + "\n" for message in messages))
    if (done := in_process("run", *paths, *flags)).returncode:
        raise RuntimeError(done.stderr)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    return {name: [event for event in events if event["stream"] == name] for name in streams}
