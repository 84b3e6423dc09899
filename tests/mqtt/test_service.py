"""One service runs for all of these, as it would for a site."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

import rig
from rig import STREAMSEG, in_process, unbroken_run, until
from sensors import RATES, as_csv, readings
from streamseg.evaluation import glove
from talk import talk

END = {"control": "end"}
MEETING = talk(["garden", "budget", "engine"], timed=True)
TAKE = glove.simulate(["grasp", "drum", "fan"])
ROOT = Path(__file__).resolve().parents[2]
SAMPLES = ROOT.parent / "shared/formats/transcripts"
CONFIGURATION = """
segment_length = "600w"
max_message = "200KB"

[[route]]
subscribe = "lab/{stream}/raw"
segment_length = "10s"
columns = ["tick", "thumb", "index"]
time_field = "tick"
time_unit = "ms"
idle = "1s"
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "site.toml").write_text(CONFIGURATION)
    flags = "--config", folder / "site.toml", "--subscribe", "hall/#", "idle=1s"
    filters = [f"streamseg/+/{channel}" for channel in ("events", "state", "errors")]
    with (
        rig.Broker(folder) as broker,
        rig.Service(broker.url, folder, *flags) as service,
        rig.Peer(broker.port, *filters) as peer,
    ):
        yield broker, service.wait_until_ready(), peer


def streamseg(*words):
    return subprocess.run([STREAMSEG, *map(str, words)], capture_output=True, text=True, timeout=120)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def confirmed(events):
    return [event["index"] for event in events if event["type"] == "confirm"]


def test_text_and_motion_give_the_events_of_run(site, tmp_path):
    _, _, peer = site
    frames = [{"values": frame.values, "time": frame.time} for frame in TAKE.frames()]
    nested = [
        {"millis": 900 + 24 * index, "flex": row, "battery": 80}
        for index, row in enumerate(TAKE.values.tolist())
    ]
    streams = {"club": [*MEETING, END], "hand": [*frames, END], "firmware": [*nested, END]}
    for name, messages in streams.items():
        peer.send(name, *messages[:40], *(messages[at : at + 100] for at in range(40, len(messages), 100)))
    events = {name: peer.events(name) for name in streams}
    assert events == unbroken_run(tmp_path, streams, "--segment-length", "600w")
    assert [len(confirmed(each)) for each in events.values()] == [2, 2, 2]


def test_a_sites_own_topics_and_payloads(site):
    _, _, peer = site
    for index in range(30):
        peer.publish("lab/left/raw", f"{500 * index},{index % 5},7\r\n", qos=0)
        peer.publish("hall/a/b", {"f1": index, "f2": 3})
    segment, end = peer.events("left")
    assert (segment["end_time"], segment["channels"][0], end["seen"], end["reason"]) == (
        14.5,
        "thumb",
        30,
        "idle",
    )
    assert peer.events("hall.a.b")[-1]["seen"] == 30


def test_abuse_is_refused_and_names_never_become_paths(site):
    _, service, peer = site
    peer.send("..", b"x" * 300_000, b"[" * 100_000, {"text": ["Rutabaga"]}, {"text": "a"}, END)
    peer.send("n" * 300, {"text": "a"})
    assert peer.events("..")[-1]["seen"] == 1
    oversized, deep, _ = (each["cause"] for each in peer.of("..", "errors"))
    assert ("--max-message" in oversized, "nested" in deep) == (True, True)
    assert "name" in until(lambda: peer.of("n" * 256, "errors"))[0]["cause"]
    assert {path.name.partition("-")[0] for path in service.state.iterdir()} == {
        "checkpoints",
        "journal.sqlite",
        "lock",
        "watermarks",
    }
    assert "Rutabaga" not in service.log.read_text()
    assert any(
        line.get("stream") == ".." and line["level"] == "warning" for line in lines(service.log.read_text())
    )


def test_metrics_count(site):
    _, service, peer = site
    before = service.metrics()
    peer.send("counted", MEETING[:3], b"{", END)
    peer.events("counted")
    after = service.metrics()
    names = "messages_total", "records_total", "events_total:end", "errors_total:refused"
    assert [after[name] - before[name] for name in names] == [3, 3, 1, 1]
    assert {"lag_seconds", "live_streams", "disk_bytes"} <= after.keys()


def test_a_second_service_on_the_folder_is_refused(site):
    broker, service, _ = site
    second = streamseg("serve", "--broker", broker.url, "--state", service.state)
    (line,) = lines(second.stderr)
    assert (second.returncode, "another streamseg is using" in line["cause"]) == (1, True)


def test_replay_joins_sensors_as_run_does(site, tmp_path):
    broker, _, peer = site
    (take := tmp_path / "walk").mkdir()
    for name in RATES:
        (take / f"{name}.csv").write_text(as_csv(readings(name)))
    given = take, "--join", "--segment-length", "12s"
    assert streamseg("replay", *given, "--broker", broker.url, "--speed", "max").returncode == 0
    events = peer.events("walk")
    *expected, end = lines(in_process("run", *given).stdout)
    assert events == [*expected, end | {"reason": "end"}]
    assert len(confirmed(events)) == 2


def test_replay_watch_list_export_run_again_and_forget(site, tmp_path):
    broker, service, peer = site
    name, state = "week 1_", ("--state", service.state)
    expected = unbroken_run(tmp_path, {name: [*MEETING, END]}, "--segment-length", "500w")[name]
    (path := tmp_path / "week 1+.jsonl").write_text((tmp_path / f"{name}.jsonl").read_text())
    with rig.Process([STREAMSEG, "watch", name, "--broker", broker.url], tmp_path / "watched") as watch:
        until(lambda: "watching" in watch.log.read_text())
        for _ in range(2):
            assert (
                streamseg(
                    "replay", path, "--broker", broker.url, "--speed", "max", "--segment-length", "500w"
                ).returncode
                == 0
            )
        events = peer.events(name, ends=2)
        until(lambda: watch.log.read_text().count('"type":"end"') == 2)
        assert watch.stop() == 0
    assert events[: len(expected)] == expected
    assert confirmed(events) == 2 * confirmed(expected)
    assert [json.loads(line) for line in watch.log.read_text().splitlines() if line[0] == "{"] == events

    (listed,) = (each for each in lines(in_process("streams", *state).stdout) if each["stream"] == name)
    assert (listed["events"], listed["live"]) == (len(events), False)
    exported = in_process("export", name, *state)
    assert (lines(exported.stdout), "500w" in exported.stderr) == (2 * [*MEETING, END], True)
    assert lines(in_process("run", name, *state).stdout) == events
    assert confirmed(lines(in_process("run", name, *state, "--segment-length", "9000w").stdout)) == []

    assert streamseg("forget", name, *state).returncode == 0
    until(lambda: peer.of(name, "state")[-1] == b"")
    assert "has no stream" in in_process("export", name, *state).stderr


def test_replay_sends_a_files_second_take_and_not_its_repeats(site, tmp_path):
    broker, _, peer = site
    take = [{"text": f"Roof {seq}.", "seq": seq} for seq in range(9)]
    (path := tmp_path / "takes.jsonl").write_text("\n".join(map(json.dumps, [*take, *take[6:], END, *take])))
    assert streamseg("replay", path, "--broker", broker.url, "--speed", "max").returncode == 0
    assert [each["seen"] for each in peer.events("takes", 2) if each["type"] == "end"] == [9, 9]


def test_agendas_by_message_and_by_replay(site, tmp_path):
    broker, _, peer = site
    (flag := tmp_path / "agenda.md").write_text("1. Garden (4 min)\n2. Budget\n3. Recipe\n4. Engine")
    agenda = {"control": "agenda", "text": "- Budget\n- Engine"}
    streams = {"chaired": [*MEETING, END, agenda, *MEETING[60:], END, *MEETING[:70], END]}
    flags = "--agenda", str(flag), "--segment-length", "600w"
    expected = unbroken_run(tmp_path, streams, *flags)["chaired"]
    replay = streamseg("replay", tmp_path / "chaired.jsonl", "--broker", broker.url, "--speed", "max", *flags)
    assert (replay.returncode, "4 items" in replay.stderr) == (0, True)
    assert peer.events("chaired", ends=3) == expected
    assert [len(event["agenda"]) for event in expected if event["type"] == "end"] == [5, 3, 5]

    peer.send("late", MEETING[:90], agenda, {"control": "agenda"}, MEETING[90:])
    until(lambda: any(each.get("current", {}).get("title") == "Engine" for each in peer.of("late", "state")))
    peer.send("late", END)
    assert peer.events("late")[-1]["seen"] == len(MEETING)
    assert [each["type"] for each in peer.of("late", "errors")] == ["warning"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples in ../shared are absent")
def test_every_recognisers_feed_with_each_message_sent_twice(site):
    _, _, peer = site
    paths = sorted(SAMPLES.glob("*.jsonl"))
    for path in paths:
        peer.send(path.stem, *(line for line in path.read_bytes().splitlines() for _ in range(2)), END)
    assert [peer.events(path.stem)[-1]["seen"] for path in paths] == [6] * 10
    assert not any(peer.of(path.stem, "errors") for path in paths)


def example(name, *words):
    return [sys.executable, ROOT / "examples" / name, *map(str, words)]


def test_recogniser_example(site):
    broker, _, peer = site
    said = "".join(
        json.dumps({"partial": each["text"][:9]}) + "\n" + json.dumps({"text": each["text"]}) + "\n"
        for each in MEETING
    )
    subprocess.run(
        example("mqtt_recogniser.py", "vosk-room", broker.port),
        input=said,
        text=True,
        check=True,
        timeout=120,
    )
    events = peer.events("vosk-room")
    assert (confirmed(events), events[-1]["seen"]) == (pytest.approx([60, 120], abs=2), len(MEETING))


def test_serial_glove_example(site, tmp_path):
    broker, _, peer = site
    device, port = pty.openpty()
    with rig.Process(
        example("mqtt_serial_glove.py", os.ttyname(port), "serial", broker.port), tmp_path / "log"
    ) as relay:
        until(lambda: "reading" in relay.log.read_text())
        os.write(device, b"7,12\r\n")
        for index, row in enumerate(TAKE.values.astype(int).tolist()):
            os.write(device, f"{3_000 + 24 * index},{','.join(map(str, row))}\r\n".encode())
        until(lambda: any(event["type"] == "confirm" for event in peer.of("serial", "events")))
        os.close(device)
        events = peer.events("serial")
    os.close(port)
    assert confirmed(events)[0] == pytest.approx(TAKE.boundaries[0], abs=glove.RATE)
    assert peer.of("serial", "errors") == []


def test_capture_rig_example(site):
    broker, _, peer = site
    subprocess.run(example("mqtt_capture_rig.py", "stage", broker.port), check=True, timeout=120)
    events = peer.events("stage")
    assert (confirmed(events), events[-1]["seen"]) == (pytest.approx([1_440, 2_880], abs=120), 4_320)
    assert peer.of("stage", "errors") == []


def test_embedded_broker_needs_no_set_up_and_forget_no_service(tmp_path):
    port = rig.free_port()
    with rig.Service(f"mqtt://127.0.0.1:{port}", tmp_path, "--embedded-broker") as service:
        service.wait_until_ready()
        with rig.Peer(port, "streamseg/+/events") as peer:
            peer.send("club", MEETING, END)
            assert peer.events("club")[-1]["seen"] == len(MEETING)
        assert service.stop() == 0
    assert {line["level"] for line in lines(service.log.read_text())} == {"info"}
    assert "until the service next connects" in streamseg("forget", "club", "--state", service.state).stderr
    assert b"compost" not in b"".join(path.read_bytes() for path in service.state.rglob("*.*"))
