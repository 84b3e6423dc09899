"""Real workers and a real broker."""

import json
import signal
from itertools import chain, cycle

import pytest

import kafka_rig
import rig
from moves import RATE, routine
from talk import SUBJECTS, talk

FLAGS = "--rate", str(RATE)
END = {"control": "end"}


@pytest.fixture
def quick(tmp_path):
    """Flags that halve the wait for a dead worker."""
    (path := tmp_path / "quick.properties").write_text("session.timeout.ms=6000\n")
    return *FLAGS, "--kafka-config", path


def meeting(seed, rate):
    recording = [*talk(SUBJECTS, lines=20 + seed % 9, seed=seed), END]
    return chain([{"control": "settings", "segment_length": "250w"}], cycle(recording)), rate


def glove(seed, rate):
    return cycle({"values": row} for row in routine(seed, seed + 1).round(3).tolist()), rate


def assert_as_run(client, feed, folder):
    client.wait_for_workers()
    expected = rig.unbroken_run(folder, feed.sent, *FLAGS)
    assert {name: client.distinct(name) for name in feed.sent} == expected
    assert (
        sum(any(each["type"] == "alert" for each in some) for some in expected.values()) > len(expected) / 2
    )


def test_a_kill_a_new_worker_and_a_stop_change_no_event_of_200_streams(kafka, client, stack, tmp_path, quick):
    """Most is sent in bursts, just before a worker goes. A fast, steady feed would outrun a busy machine."""
    sources = {f"meeting{seed}": meeting(seed, 0.25 if seed % 10 else 1.5) for seed in range(194)}
    sources |= {f"glove{seed}": glove(seed, 8) for seed in range(6)}
    first = stack.enter_context(
        kafka.worker("first", *quick, "--state", tmp_path / "state")
    ).wait_until_ready()
    second = stack.enter_context(kafka.worker("second", *quick))
    with kafka_rig.Feed(client, sources) as feed:
        feed.skip(50)
        kafka_rig.kill_and_stop(client, first, second, pause=1, before=lambda: feed.skip(50))
        rig.until(lambda: all(kafka_rig.shares(first, second)))
    assert_as_run(client, feed, tmp_path)
    assert (first.stop(), second.stop()) == (0, 0)
    assert all(json.loads(line) for each in (first, second) for line in each.log.read_text().splitlines())


def test_a_worker_that_was_frozen_does_not_trust_its_memory(kafka, client, stack, tmp_path, quick):
    frozen, other = (stack.enter_context(kafka.worker(name, *quick)) for name in ("frozen", "other"))
    frozen.wait_until_ready()
    with kafka_rig.Feed(client, {f"meeting{seed}": meeting(seed, 10) for seed in range(12)}) as feed:
        rig.until(lambda: all(kafka_rig.shares(frozen, other)))
        frozen.process.send_signal(signal.SIGSTOP)
        client.wait_for_workers()
        client.wait_for_workers()
        frozen.process.send_signal(signal.SIGCONT)
        rig.until(lambda: "stood still" in frozen.log.read_text())
        rig.until(lambda: all(kafka_rig.shares(frozen, other)))
    assert_as_run(client, feed, tmp_path)


def test_routes_silence_bad_records_and_metrics(kafka, client, stack, tmp_path):
    (site := tmp_path / "site.toml").write_text('[[route]]\nstreams = "hall/*"\nidle = "1s"\n')
    worker = stack.enter_context(kafka.worker("only", "--config", site))
    for key in ("club", "hall/<b>", None, b"\xff", "x" * 257):
        client.send(key, *talk(["garden"], 3))
    client.send("club", None, b"\xff{")
    client.producer.produce("streamseg.in", b"", "club", headers=[("streamseg-quiet-since", None)])

    assert client.events("hall/<b>")[-1]["reason"] == "idle"
    assert not client.distinct("club")
    assert [len(client.received[name, "errors"]) for name in ("_", "x" * 256)] == [6, 3]
    assert {each["type"] for each in client.received["club", "errors"]} == {"refused"}
    assert rig.until(lambda: [each for each in client.received["hall/<b>", "state"] if not each["live"]])
    rig.until(lambda: worker.metrics()["live_streams"] == 1)
    assert worker.metrics()["records_total"] == 6

    kafka.stop(signal.SIGKILL)
    rig.until(lambda: not worker.health()["healthy"])


def test_seq_goes_on_after_the_groups_offsets_have_expired(kafka, client, stack, tmp_path, quick):
    said = talk(SUBJECTS, lines=40)
    sent = [{"control": "settings", "segment_length": "250w"}, *said, END, *said, END]
    for name, parts in (("before", [sent[:100], sent[100:-90]]), ("after", [sent[-90:]])):
        worker = stack.enter_context(kafka.worker(name, *quick)).wait_until_ready()
        for part in parts:
            client.send("club", *part)
            client.wait_for_workers()
            rig.until(kafka.has_offsets, pause=0.2)
        assert worker.stop() == 0
        kafka.drop_offsets()
    assert client.received["club", "events"] == rig.unbroken_run(tmp_path, {"club": sent}, *FLAGS)["club"]
    assert "offsets are gone" in worker.log.read_text()
