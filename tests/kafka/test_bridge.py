"""MQTT clients, with a bridge and a worker in place of the service."""

import json
import signal
import time

import pytest

import rig
from talk import talk

END = {"control": "end"}
ROUTE = "--subscribe", "rooms/{stream}", "segment_length=600w"

pytestmark = pytest.mark.mosquitto


def test_clients_notice_nothing_though_the_bridge_is_killed(kafka, broker, peer, stack, tmp_path):
    worker = stack.enter_context(kafka.worker("worker", *ROUTE))
    bridge = stack.enter_context(kafka.bridge(broker.url, *ROUTE, "--max-message", "1MB")).wait_until_ready()
    said = talk(["garden", "budget", "engine", "recipe"] * 3)
    for record in said[:300]:
        peer.publish("rooms/club", record)
    rig.until(lambda: peer.of("club", "events"), 300)

    # The first batch reaches Kafka, and the bridge never gets the ack. No record has a `seq`.
    kafka.process.send_signal(signal.SIGSTOP)
    for record in said[300:]:
        peer.publish("rooms/club", record)
    peer.flush()
    time.sleep(0.5)
    bridge.stop(signal.SIGKILL)
    kafka.process.send_signal(signal.SIGCONT)
    peer.publish("rooms/club", "{bad")
    peer.publish("rooms/club", END)
    peer.send("large", "x" * 1_040_000, "x" * 2_000_000)
    bridge.start()

    expected = rig.unbroken_run(tmp_path, {"club": [*said, END]}, "--segment-length", "600w")["club"]
    assert peer.events("club") == expected
    assert worker.metrics()["errors_total:repeat"]
    assert rig.until(lambda: peer.of("club", "errors"))[0]["seen"] == len(said)
    rig.until(lambda: len(peer.of("large", "errors")) == 2)
    causes = sorted(each["cause"] for each in peer.of("large", "errors"))
    assert ("--max-message" in causes[0], "larger than Kafka" in causes[1]) == (True, True)

    # A broker that starts with nothing gets the retained states again, and live streams a report.
    rig.until(lambda: not peer.of("club", "state")[-1]["live"])
    peer.publish("rooms/open", said[0])
    rig.until(lambda: peer.of("open", "state"))
    assert bridge.metrics()["lost_sessions_total"] == 0
    broker.stop(signal.SIGKILL)
    broker.saved.unlink(missing_ok=True)
    received = len(peer.of("club", "events"))
    broker.start()
    assert rig.until(lambda: peer.of("open", "errors"))[0]["type"] == "lost"
    assert [bridge.metrics()[name] for name in ("lost_sessions_total", "errors_total:lost")] == [1, 1]
    assert peer.of("club", "events")[received:][-1] == expected[-1]
    with rig.Peer(broker.port, "streamseg/+/state", "streamseg/status") as late:
        rig.until(lambda: [each for each in late.of("club", "state") if each["seq"] == expected[-1]["seq"]])
        assert bridge.stop() == 0
        rig.until(lambda: late.received["streamseg/status"][-1]["status"] == "offline")


def test_a_refused_event_stays_in_kafka_and_holds_up_no_other_stream(kafka, client, stack, tmp_path):
    (rules := tmp_path / "acl").write_text("topic deny streamseg/club/events\ntopic readwrite #\n")
    limits = f"acl_file {rules}\nmax_inflight_messages 1\nretain_available false\n"
    broker = stack.enter_context(rig.Broker(tmp_path, limits))
    peer = stack.enter_context(rig.Peer(broker.port, "streamseg/+/events"))
    bridge = stack.enter_context(kafka.bridge(broker.url)).wait_until_ready()
    events = [{"seq": seq, "type": kind} for seq, kind in enumerate(["alert", "confirm", "end"])]
    for event in events:
        for name in ("club", "other"):
            client.producer.produce("streamseg.events", json.dumps(event), name, 0)
    client.producer.flush()
    assert peer.events("other") == events
    rig.until(lambda: bridge.metrics()["refused_messages"] == 3)
    assert bridge.health()["problems"] == ["the broker refuses a message: Not authorized"]

    assert bridge.stop() == 0
    rules.write_text("topic readwrite #\n")
    broker.process.send_signal(signal.SIGHUP)
    bridge.start()
    assert peer.events("club") == events
