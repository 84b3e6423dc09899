"""Topics of several sensors, as one stream."""

import json

import numpy as np
import pytest

from sensors import CHANGES, EPOCH, RATES, as_journalled, as_messages, bursts, phone, readings
from streamseg import Segmenter, Settings, SettingsError
from streamseg_connectors import recordings_in
from streamseg_connectors.intake.joining import live
from streamseg_connectors.mqtt.topics import Pattern
from streamseg_connectors.service.recorded import messages_of
from streamseg_connectors.session.messages import Arrival
from streamseg_connectors.session.profile import Profile

PROFILE = Profile(settings=Settings(segment_length="12s"), idle=60)
END = {"control": "end"}


def send(bench, sent, delay=0.0, profile=PROFILE):
    for (at, *_), payload in zip(sent, as_journalled(sent), strict=True):
        bench.service.admit([Arrival("phone", profile, payload, EPOCH + at + delay)])
    bench.work()


def ended(bench):
    """By a message on the stream's own topic, which has other settings."""
    bench.send("phone", END)
    bench.work()
    return bench.published["phone", "events"]


def frames(bench):
    used = [each for each in messages_of(bench.path, "phone") if "values" in each]
    return np.array([[each["time"], *each["values"].values()] for each in used], float)


def causes(bench):
    return [each["cause"] for each in bench.published["phone", "errors"]]


def changes(events):
    return [each["time"] for each in events if each["type"] == "confirm"]


def events_of(records):
    segmenter = Segmenter(PROFILE.settings, name="phone")
    return json.loads(
        json.dumps([each.to_dict() for each in segmenter.update_many(records) + segmenter.finish()])
    )


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The events of the same messages, saved as files."""
    folder = tmp_path_factory.mktemp("phone")
    for name in RATES:
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, as_messages(readings(name)))))
    events = events_of(*recordings_in(folder, join=True))
    assert changes(events) == pytest.approx(CHANGES, abs=0.2)
    return events


def overtaken():
    sent = phone()
    sent[41], sent[43] = (sent[41][0], *sent[43][1:]), (sent[43][0], *sent[41][1:])
    return sent


@pytest.mark.parametrize(
    "sent",
    [
        phone(0.1),
        phone(3),
        [(0, name, as_messages(readings(name))) for name in RATES],
        overtaken(),
        [(at, name, [each | {"seq": seq} for seq, each in enumerate(some)]) for at, name, some in phone()],
    ],
    ids=["steady", "bursts", "one after the other", "overtaken", "numbered"],
)
def test_topics_give_the_events_of_their_files(bench, expected, sent):
    send(bench := bench(), sent)
    assert (ended(bench), causes(bench)) == (expected, [])
    assert events_of([each for each in messages_of(bench.path, "phone") if "values" in each]) == expected


@pytest.mark.parametrize("is_saved", [False, True])
def test_crashes_and_downtime_change_no_event(bench, expected, is_saved):
    bench, sent = bench(), phone()
    for number, (begin, end) in enumerate([(0, 1), (1, 7), (7, 41), (41, None)]):
        send(bench, sent[begin:end], delay=100 * number)
        if is_saved:
            bench.service.save_all()
        bench.crash()
    assert (ended(bench), causes(bench)) == (expected, [])


def test_a_silent_sensor_is_waited_for_only_so_long(bench):
    bench, sent = bench(), phone(gyro=readings("gyro", hole=(8, 26)))
    send(bench, [each for each in sent if each[0] <= 25])
    assert 25 - 7 < frames(bench)[-1, 0] <= 25 - 5
    assert causes(bench) == ["'gyro' is silent, so its channels are missing until it returns"]
    send(bench, [each for each in sent if each[0] > 25])
    assert frames(bench)[-1, 0] > 44.9
    assert changes(ended(bench)) == pytest.approx(CHANGES, abs=0.2)
    times, gyro = frames(bench)[:, [0, -1]].T
    assert (np.isnan(gyro) == ((times > 7.97) & (times < 26) | (times > 44.97))).all()


def test_a_sensor_that_is_gone_delays_nothing(bench):
    sent = phone(gyro=readings("gyro", end=8))
    send(bench := bench(), sent, profile=PROFILE.changed({"join_wait": 2}))
    assert frames(bench)[-1, 0] == 44.98


@pytest.mark.parametrize("rate", [1, 0.05])
def test_a_far_slower_sensor_changes_nothing(bench, expected, rate):
    send(bench := bench(), phone(place=readings("place", rate)))
    assert frames(bench)[-1, 0] > 39
    assert ended(bench) == expected
    assert ["left out 'place'" in each for each in causes(bench)] == [True]


def test_a_slow_sensor_does_not_pass_for_a_quick_one(bench):
    rows = {"acc": readings("acc"), "place": readings("place", 0.25)}
    send(bench := bench(), bursts(**{name: (each, as_messages(each, float)) for name, each in rows.items()}))
    assert ended(bench)[-1]["seen"] == len(rows["acc"])
    assert ["left out 'place', which at 0.25 Hz" in each for each in causes(bench)] == [True]


def test_a_timer_ends_the_wait_when_no_message_does(bench):
    send(bench := bench(), [(0, name, as_messages(readings(name))) for name in RATES])
    assert not bench.published["phone", "events"]
    bench.wait(4)
    assert changes(bench.published["phone", "events"])[0] == pytest.approx(CHANGES[0], abs=0.1)
    bench.wait(60)
    assert (bench.published["phone", "events"][-1]["reason"], len(frames(bench))) == ("idle", 2250)


def test_what_is_held_is_bounded(bench, monkeypatch):
    monkeypatch.setattr(live, "MAX_HELD_VALUES", 400)
    send(
        bench := bench(),
        [(0, "gyro", as_messages(readings("gyro", end=1))), (0, "acc", as_messages(readings("acc")))],
    )
    assert len(frames(bench)) == 2250 - 100


def test_frames_that_come_too_late_are_reported_once(bench):
    sent = [(at + 9 * (name == "gyro" and at > 10), name, some) for at, name, some in phone()]
    send(bench := bench(), sorted(sent, key=lambda each: each[0]))
    assert ["raise join_wait" in each for each in causes(bench)] == [False, True]
    assert ended(bench)[-1]["seen"] == 2250


@pytest.mark.parametrize(
    ("stamp", "cause"),
    [
        (lambda time: round(1000 * time) + 777_000, "is not that of the others"),
        (lambda time: round(1000 * (time + 300 if time < 22 else time - 22)), "has restarted"),
    ],
)
def test_clocks_that_count_from_boot_are_aligned_by_arrival(bench, stamp, cause):
    acc, gyro = readings("acc"), readings("gyro")
    sent = bursts(
        0.1,
        acc=(acc, as_messages(acc, lambda time: round(1000 * time) + 300_000)),
        gyro=(gyro, as_messages(gyro, stamp)),
    )
    send(bench := bench(), sent)
    assert changes(ended(bench)) == pytest.approx([300 + each for each in CHANGES], abs=0.5)
    assert [cause in each for each in causes(bench)] == [True]


def test_sensors_with_no_clock_are_timed_by_arrival(bench):
    sent = [(time, "acc", values) for time, *values in readings("acc")]
    sent += [(time, "gyro", {"values": values}) for time, *values in readings("gyro", begin=0.003)]
    send(bench := bench(), sorted(sent, key=lambda each: each[0]))
    assert (changes(ended(bench)), causes(bench)) == (pytest.approx(CHANGES, abs=0.2), [])


def test_bad_messages_cost_only_themselves(bench, expected):
    sent = phone()
    wild = {"ts": 1000 * (EPOCH + 9e5), "x": 1, "y": 2, "z": 3}
    sent[30:30] = [(15, "gyro", {"text": "Hello."}), (15, "acc", [1, 2]), (15, "acc", wild), sent[28]]
    send(bench := bench(), [(0, "gyro", {"sensors": 5}), *sent])
    bench.send("phone", {"values": [1, 2]})
    send(bench, [(46, "gyro", END | {"seq": 900})])
    assert bench.published["phone", "events"] == expected
    assert len(causes(bench)) == 6


def test_topics_that_differ_in_the_sensor_are_one_stream():
    for text, stream in ("lab/{stream}/{sensor}", "left"), ("lab/+/{sensor}", "lab.left"):
        pattern = Pattern(text)
        assert (pattern.stream_of("lab/left/acc"), pattern.sensor_of("lab/left/acc")) == (stream, "acc")
    assert Pattern("lab/{sensor}/#").stream_of("lab/acc/a/b") == "lab.a.b"
    for make in (lambda: Pattern("{sensor}/{sensor}"), lambda: Profile().changed({"join_wait": 0})):
        with pytest.raises(SettingsError):
            make()
