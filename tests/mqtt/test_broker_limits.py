"""mosquitto, with limits that hosted brokers have."""

import json
import signal
import subprocess

import pytest

from rig import STREAMSEG, Broker, Peer, Process, Service, unbroken_run, until
from talk import talk

pytestmark = pytest.mark.mosquitto

END = {"control": "end"}
MEETING = talk(["garden", "budget", "engine", "recipe"] * 2, timed=True)
LENGTH = "--segment-length", "600w"
OUTPUT = [f"streamseg/+/{channel}" for channel in ("events", "state", "errors")]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    return unbroken_run(tmp_path_factory.mktemp("run"), {"club": [*MEETING, END]}, *LENGTH)["club"]


def replay(broker, path, records, *flags):
    path.write_text("\n".join(map(json.dumps, records)))
    command = [STREAMSEG, "replay", path, "--broker", broker.url, "--speed", "max", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("version", ["auto", "3.1.1"])
def test_a_small_window_small_packets_and_no_retained_messages(stack, tmp_path, expected, version):
    """Under 3.1.1 the broker states none of these, and closes the connection."""
    limits = "max_inflight_messages 2\nmax_packet_size 1500\nretain_available false\nlog_type all\n"
    broker = stack.enter_context(Broker(tmp_path, limits))
    flags = "--mqtt-version", version
    peer = stack.enter_context(Peer(broker.port, *OUTPUT))
    service = stack.enter_context(Service(broker.url, tmp_path, *LENGTH, *flags)).wait_until_ready()
    names = ["club", *map(str, range(5))]
    watch = stack.enter_context(
        Process([STREAMSEG, "watch", *names, "--broker", broker.url, *flags], tmp_path / "watched")
    )
    until(lambda: "watching" in watch.log.read_text())

    assert replay(broker, tmp_path / "club.jsonl", MEETING, *flags).returncode == 0
    assert peer.events("club") == expected
    until(lambda: '"type":"end"' in watch.log.read_text())
    assert [json.loads(line) for line in watch.log.read_text().splitlines() if line[0] == "{"] == expected
    if version == "auto":
        last = until(lambda: [each for each in peer.of("club", "state") if not each["live"]])[0]
        assert last["segments"] == [each for each in expected if each["type"] == "segment"][-2:]
        assert "trying again" not in service.log.read_text()
    else:
        until(lambda: any("closes the connection" in each for each in service.health()["problems"]))

    done = replay(
        broker, tmp_path / "long.jsonl", [*MEETING[:5], {"text": "a " * 900}, *MEETING[5:9]], *flags
    )
    assert (done.returncode, "refuses a record of" in done.stderr) == (1, True)
    assert peer.events("long")[-1]["seen"] == 9
    broker.stop()
    assert broker.log.read_text().count("Received SUBSCRIBE") > 3 * len(names)


def test_refused_events_outlive_a_crash_and_hold_up_no_other_stream(stack, tmp_path, expected):
    """With no limit on its queues, mosquitto 2.0.11 also closes the connection at each refusal."""
    (rules := tmp_path / "acl").write_text("topic deny streamseg/club/events\ntopic readwrite #\n")
    broker = stack.enter_context(Broker(tmp_path, f"acl_file {rules}\nmax_queued_messages 0\n"))
    peer = stack.enter_context(Peer(broker.port, *OUTPUT))
    service = stack.enter_context(Service(broker.url, tmp_path, *LENGTH)).wait_until_ready()
    peer.send("club", MEETING, END)
    peer.send("other", MEETING, END)
    assert len(peer.events("other")) == len(expected)
    until(lambda: service.metrics()["refused_messages"] == len(expected))
    assert "the broker refuses a message: Not authorized" in service.health()["problems"]

    service.stop(signal.SIGKILL)
    service.start()
    until(lambda: service.metrics().get("refused_messages") == len(expected))
    rules.write_text("topic deny streamseg/closed/in\ntopic readwrite #\n")
    broker.process.send_signal(signal.SIGHUP)
    assert peer.events("club") == expected
    until(lambda: service.health()["healthy"])

    done = replay(broker, tmp_path / "closed.jsonl", MEETING)
    assert (done.returncode, "Not authorized" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
