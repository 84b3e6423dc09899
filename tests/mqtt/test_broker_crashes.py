"""kill -9 of mosquitto under the shipped configuration, and of a service with its embedded broker."""

import asyncio
import json
import signal

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

import rig
from rig import STREAMSEG, Peer, PlainSender, Process, Service, unbroken_run, until
from streamseg_connectors.mqtt.broker import Broker
from streamseg_connectors.mqtt.embedded_broker import EmbeddedBroker
from streamseg_connectors.mqtt.negotiation import Negotiator
from streamseg_connectors.mqtt.tasks import run_loop
from talk import talk

END = {"control": "end"}
MEETING = talk(["garden", "budget", "engine", "recipe"], lines=150, timed=True)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return unbroken_run(tmp_path_factory.mktemp("run"), {"club": [*MEETING, END]})["club"]


def printed(watch):
    return [json.loads(line) for line in watch.log.read_text().splitlines() if line[0] == "{"]


def crash_back_to(broker, saved):
    broker.stop(signal.SIGKILL)
    broker.saved.write_bytes(saved)
    broker.start()


def next_save(broker):
    broker.saved.unlink(missing_ok=True)
    until(broker.saved.exists, 30)
    return broker.saved.read_bytes()


@pytest.mark.mosquitto
def test_a_lost_session_is_reported_and_the_first_is_not(serve, broker, peer, expected):
    service = serve()
    # Once it is online, the broker has saved its session.
    assert b"streamseg/+/in" in broker.saved.read_bytes()
    peer.send("over", MEETING[:2], END)
    peer.events("over")
    peer.send("club", *MEETING[:300])
    until(lambda: service.metrics()["records_total"] == 302)
    assert (service.metrics()["lost_sessions_total"], "lost" in service.log.read_text()) == (0, False)

    broker.stop(signal.SIGKILL)
    broker.saved.unlink(missing_ok=True)
    broker.start()
    # The subscriber has lost its session too, and comes back after the service.
    until(lambda: peer.of("club", "errors"))
    peer.send("club", *MEETING[300:], END)
    assert peer.events("club") == expected
    assert [each["type"] for each in peer.of("club", "errors") + peer.of("over", "errors")] == ["lost"]
    assert [service.metrics()[name] for name in ("lost_sessions_total", "errors_total:lost")] == [1, 1]
    assert "the broker has lost the session" in service.log.read_text()


@pytest.mark.mosquitto
def test_a_broker_that_starts_from_an_older_save(serve, broker, expected):
    """It delivers its queue again, uses packet numbers again, and has lost an absent subscriber's events."""
    service = serve()
    with Peer(broker.port, "streamseg/+/events") as absent, Peer(broker.port) as sender:
        absent.client.disconnect()
        absent.client.loop_stop()
        service.stop()
        sender.send("club", *MEETING[:200])
        sender.flush()
        saved = next_save(broker)
        service.start()
        sender.send("club", *MEETING[200:400])
        until(lambda: (now := service.metrics()).get("records_total") == 400 and not now["unsent_messages"])
        assert service.metrics()["events_total:alert"]

        crash_back_to(broker, saved)
        until(lambda: service.metrics()["errors_total:repeat"] == 200)
        until(sender.client.is_connected)
        sender.send("club", *MEETING[400:500])
        until(lambda: service.metrics()["records_total"] == 500)
        sender.send("club", *MEETING[500:], END)
        absent.client.reconnect()
        absent.client.loop_start()
        assert absent.events("club") == expected


@pytest.mark.mosquitto
def test_what_a_dead_broker_had_written_is_read_though_a_write_fails(broker):
    received = []

    async def listen():
        negotiator = Negotiator(Broker(host=rig.HOST, port=broker.port), lambda *_: received.append, "reader")
        async with negotiator.connect() as client:
            await client.subscribe_each(["streamseg/+/in"], 1)
            client.set_reading(False)
            with PlainSender(broker.port) as sender:
                sender.send("club", *MEETING[:300])
                sender.flush()
            broker.stop(signal.SIGKILL)
            closed = asyncio.ensure_future(client.until_disconnected())
            while not closed.done():
                client.enqueue("anything", b"")
                await asyncio.sleep(0.01)
            assert closed.exception()

    run_loop(listen())
    assert [json.loads(each.payload) for each in received] == MEETING[:300]


@pytest.mark.mosquitto
def test_watch_tells_of_events_that_it_has_missed(broker, peer, tmp_path):
    def event(seq):
        return {"v": 1, "stream": "club", "seq": seq, "type": "end", "seen": 1, "reason": "end"}

    with Process([STREAMSEG, "watch", "--broker", broker.url], tmp_path / "watched") as watch:
        until(lambda: "watching" in watch.log.read_text())
        for seq in (4, 5, 4, 8):
            peer.publish("streamseg/club/events", event(seq))
        peer.publish("streamseg/club/state", {"stream": "club", "seq": 10})
        until(lambda: "from seq 9 to 10" in watch.log.read_text())
    assert (printed(watch), watch.log.read_text().count("missed")) == ([event(4), event(5), event(8)], 2)
    assert "from seq 6 to 7" in watch.log.read_text()


def test_the_embedded_broker_loses_nothing_to_kill_9(stack, tmp_path, expected):
    url = f"mqtt://{rig.HOST}:{(port := rig.free_port())}"
    service = stack.enter_context(Service(url, tmp_path, "--embedded-broker")).wait_until_ready()
    watch = stack.enter_context(Process([STREAMSEG, "watch", "club", "--broker", url], tmp_path / "watched"))
    until(lambda: "watching" in watch.log.read_text())
    sender, peer = stack.enter_context(Peer(port)), stack.enter_context(Peer(port, "streamseg/+/events"))
    (path := tmp_path / "club.jsonl").write_text("\n".join(map(json.dumps, MEETING)))
    replay = stack.enter_context(
        Process([STREAMSEG, "replay", path, "--broker", url, "--speed", "900"], tmp_path / "replayed")
    )
    until(lambda: service.metrics()["records_total"])
    for part in (MEETING[:300], MEETING[300:]):
        until(sender.client.is_connected)
        before = service.metrics()["messages_total"]
        sender.send("unnumbered", *part)
        until(lambda: service.metrics()["messages_total"] > before + 40, pause=0)  # noqa: B023
        service.stop(signal.SIGKILL)
        service.start()
        until(lambda: service.health().get("healthy"))
        until(sender.client.is_connected)
        sender.flush()
    sender.send("unnumbered", END)
    assert (replay.process.wait(120), peer.events("club")) == (0, expected)
    assert peer.events("unnumbered")[-1]["seen"] == len(MEETING)
    until(lambda: '"type":"end"' in watch.log.read_text())
    assert (printed(watch), "missed" in watch.log.read_text()) == (expected, False)
    assert service.metrics()["lost_sessions_total"] == 0
    peer.send("willed", MEETING[:3])
    dying = Client(CallbackAPIVersion.VERSION2)
    dying.will_set("streamseg/willed/in", json.dumps(END), 1)
    dying.connect(rig.HOST, port)
    until(lambda: dying.loop(0.01) or dying.is_connected())
    peer.flush()
    until(lambda: service.metrics()["live_streams"])
    dying.socket().close()
    assert peer.events("willed")[-1]["seen"] == 3


def test_a_service_finds_that_a_broker_has_only_mqtt_3(monkeypatch):
    """amqtt waits for more of a CONNECT with MQTT 5's properties."""
    monkeypatch.setattr("streamseg_connectors.mqtt.negotiation.CONNACK_TIMEOUT", 0.2)

    async def publish():
        negotiator = Negotiator(
            Broker(host=rig.HOST, port=(port := rig.free_port())), lambda *_: print, "service"
        )
        async with EmbeddedBroker(rig.HOST, port), negotiator.connect() as client:
            assert await client.enqueue("anything", b"") is None

    run_loop(publish())
