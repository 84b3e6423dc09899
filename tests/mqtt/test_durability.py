import json
import os
import resource
import shutil
import signal
import time
from datetime import datetime

import pytest

from moves import routine
from rig import STREAMSEG, Broker, Peer, Process, Service, in_process, unbroken_run, until
from sensors import RATES, phone
from streamseg_connectors import recordings_in
from talk import talk

pytestmark = pytest.mark.mosquitto
needs_prlimit = pytest.mark.skipif(
    not hasattr(resource, "prlimit"), reason="only Linux can limit another process"
)

END = {"control": "end"}
FRAMES = [{"values": row, "time": index / 50} for index, row in enumerate(routine(0, 1, 2).round(3).tolist())]
MEETING = talk(["garden", "budget", "engine", "recipe"], lines=150, timed=True)


def numbered(messages):
    return [message | {"seq": seq} for seq, message in enumerate([*messages, END])]


STREAMS = {"glove": numbered(FRAMES), "club": numbered(MEETING)}


def allow(service, size):
    """Writes past this size of file fail, as on a full disk."""
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def send_part(peer, streams, part, parts):
    for name, messages in streams.items():
        peer.send(name, *messages[len(messages) * part // parts : len(messages) * (part + 1) // parts])


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    events = unbroken_run(tmp_path_factory.mktemp("run"), STREAMS)
    assert all(any(event["type"] == "confirm" for event in each) for each in events.values())
    return events


@pytest.mark.parametrize(("version", "with_seq"), [("3.1.1", False), ("5", True)])
def test_kill_9_with_a_queue_at_the_broker(serve, peer, expected, version, with_seq):
    streams = STREAMS if with_seq else {"glove": [*FRAMES, END], "club": [*MEETING, END]}
    service = serve("--mqtt-version", version)
    for part in range(3):
        send_part(peer, streams, part, 3)
        until(lambda: service.metrics().get("messages_total", 0) >= 100)
        service.stop(signal.SIGKILL)
        service.start()
    assert {name: peer.events(name) for name in streams} == expected
    assert [each["status"] for each in peer.received["streamseg/status"][:2]] == ["online", "offline"]


def test_broker_restarts(serve, broker, peer, expected):
    service = serve()
    for part in range(3):
        send_part(peer, STREAMS, part, 3)
        time.sleep(0.05)
        broker.stop()
        until(lambda: not service.health()["healthy"])
        broker.start()
        until(peer.client.is_connected)
    assert {name: peer.events(name) for name in STREAMS} == expected


@needs_prlimit
def test_full_disk_acknowledges_nothing_and_loses_nothing(serve, peer, expected):
    service = serve()
    for part, way_out in enumerate(["room", "kill"]):
        allow(service, 20_000)
        send_part(peer, STREAMS, part, 2)
        until(lambda: "cannot write the journal" in service.health()["problems"])
        if way_out == "room":
            allow(service, resource.RLIM_INFINITY)
            until(lambda: service.metrics()["messages_total"] > 1_400 and service.health()["healthy"])
        else:
            service.stop(signal.SIGKILL)
            service.start()
    assert {name: peer.events(name) for name in STREAMS} == expected


def test_sigterm_drains_and_saves_and_downtime_is_not_idleness(serve, broker, peer, expected):
    service = serve("--idle", "3s")
    peer.send("glove", STREAMS["glove"][:-1])
    until(lambda: service.metrics()["messages_total"])
    assert service.stop() == 0
    assert until(lambda: peer.received["streamseg/status"][-1]["status"] == "offline")
    assert peer.of("glove", "events") == expected["glove"][: len(peer.of("glove", "events"))] != []

    time.sleep(3)
    with Peer(broker.port, "streamseg/+/state") as late:
        assert until(lambda: late.of("glove", "state"))[0]["live"]
    service.start()
    assert service.wait_until_ready().metrics()["records_total"] == 0
    assert peer.events("glove") == [*expected["glove"][:-1], expected["glove"][-1] | {"reason": "idle"}]
    # Silence counts from the connection, so on a busy machine the stream may rightly end before `ready`.
    *_, online = (json.loads(line) for line in service.log.read_text().splitlines() if '"online"' in line)
    assert time.time() - datetime.fromisoformat(online["time"]).timestamp() > 2


def test_it_keeps_alive_and_says_so_while_the_engine_compiles(stack, broker, peer, tmp_path, monkeypatch):
    """Its cache lacks the two files of kernels that take longest to compile."""
    left_out = shutil.ignore_patterns("measures.*", "labelled.*", "*.tmp.*", "*.lock")
    cache = shutil.copytree(os.environ["NUMBA_CACHE_DIR"], tmp_path / "kernels", ignore=left_out)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache))
    flags = "--keepalive", "2s", "--sweeps", "100", "--topics", "100", "--period", "0.1"
    watch = stack.enter_context(Process([STREAMSEG, "watch", "--broker", broker.url], tmp_path / "watched"))
    until(lambda: "watching" in watch.log.read_text())
    service = stack.enter_context(Service(broker.url, tmp_path, *flags))
    until(lambda: "is compiling" in watch.log.read_text())
    assert service.health()["compiling"]
    (path := tmp_path / "early.jsonl").write_text(json.dumps(MEETING[0]))
    assert "is compiling" in in_process("replay", path, "--broker", broker.url).stderr
    peer.send("club", [*MEETING, END])
    assert peer.events("club")[-1]["seen"] == len(MEETING)
    assert "compiling" in service.log.read_text()
    assert peer.events("early")[-1]["seen"] == 1
    until(lambda: "is online" in watch.log.read_text())
    statuses, online = peer.received["streamseg/status"], {"v": 1, "status": "online"}
    assert until(lambda: statuses[-2:] == [online | {"compiling": True}, online])
    assert {each["status"] for each in statuses} == {"online"}


@needs_prlimit
def test_what_piles_up_in_an_outage_is_waited_for_and_not_refused(serve, peer):
    service = serve("--max-backlog", "100KB", "--keepalive", "3s")
    allow(service, 20_000)
    peer.send("club", large := {"text": "It is the roof.", "padding": "x" * 1_000_000})
    # A second one that came before the outage began would rightly be refused.
    until(lambda: service.health()["problems"])
    peer.send("club", *[large] * 79, END)
    # More has come than may wait in memory, so it stops reading, and then misses the broker's pings.
    until(lambda: "not connected to the broker" in service.health()["problems"])
    time.sleep(3)  # It waits for as long as the outage lasted, which a busy machine needs.
    allow(service, resource.RLIM_INFINITY)
    assert (peer.events("club")[-1]["seen"], peer.of("club", "errors")) == (80, [])


def test_a_broker_that_hangs_and_answers_late(serve, broker, peer, expected):
    service = serve("--keepalive", "1s")
    broker.process.send_signal(signal.SIGSTOP)
    until(lambda: "timed out" in service.log.read_text())
    broker.process.send_signal(signal.SIGCONT)
    peer.send("club", STREAMS["club"])
    assert peer.events("club") == expected["club"]


def test_a_route_that_is_gone_is_cancelled_and_what_was_kept_for_it_reported(tmp_path):
    with (
        Broker(tmp_path, "log_type unsubscribe\n") as broker,
        Peer(broker.port, "streamseg/+/errors") as peer,
    ):
        for pattern in ("lab/#", "hall/#"):
            with Service(broker.url, tmp_path, "--subscribe", pattern) as service:
                assert service.wait_until_ready().stop() == 0
            peer.publish("lab/left", "1,2")
        assert "route that is gone" in until(lambda: peer.of("lab.left", "errors"))[0]["cause"]
        broker.stop()
    assert [line.split()[-1] for line in broker.log.read_text().splitlines() if "streamseg" in line] == [
        "lab/#"
    ]


def test_replay_outlasts_a_broker_restart_and_ctrl_c_does_not_wait_for_one(
    serve, broker, peer, expected, tmp_path
):
    service = serve()
    (path := tmp_path / "club.jsonl").write_text("\n".join(map(json.dumps, MEETING)))
    with Process(
        [STREAMSEG, "replay", path, "--broker", broker.url, "--speed", "900"], tmp_path / "log"
    ) as replay:
        until(lambda: service.metrics()["records_total"])
        broker.stop()
        broker.start()
        assert replay.process.wait(120) == 0
        assert peer.events("club") == expected["club"]

        replay.start()
        until(lambda: service.metrics()["records_total"] > len(MEETING))
        broker.stop()
        assert replay.stop(signal.SIGINT) == 1
    assert "that the broker has not taken" in replay.log.read_text()


def test_joined_sensors_outlast_kill_9(serve, peer, tmp_path):
    sent = phone(0.5)
    for name in RATES:
        lines = [json.dumps(each) for _, sensor, some in sent for each in some if sensor == name]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    [frames] = recordings_in([tmp_path / f"{name}.jsonl" for name in RATES], join=True)
    records = [{"values": each.values, "time": each.time} for each in frames]
    service = serve("--subscribe", "lab/{stream}/{sensor}", "join_wait=4s")
    for part in (sent[:61], sent[61:]):
        for _, sensor, messages in part:
            peer.client.publish(f"lab/phone/{sensor}", json.dumps(messages), qos=1).wait_for_publish()
        until(lambda: service.metrics().get("messages_total", 0) >= 20)
        service.stop(signal.SIGKILL)
        service.start()
    peer.send("phone", END)
    (folder := tmp_path / "run").mkdir()
    assert peer.events("phone") == unbroken_run(folder, {"phone": [*records, END]})["phone"]
