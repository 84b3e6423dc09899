"""`fixtures/service-N` was left by `before_the_crash` and a crash, in the release that began that format."""

import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from moves import routine
from sensors import as_journalled, phone, readings
from streamseg import Segmenter, Settings, StateError
from streamseg.records import as_record
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.service import database
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.recorded import list_streams, messages_of, recorded_model
from streamseg_connectors.session.messages import Packet
from streamseg_connectors.session.profile import Profile
from talk import talk

END = {"control": "end"}
AGENDA = {"control": "agenda", "text": "Garden\nBudget\nEngine"}
MEETING = talk(["garden", "budget", "engine"], lines=25, timed=True)
GLOVE = [
    {"ms": 5_000 + 20 * index, "flex": row}
    for index, row in enumerate(routine(0, 1, seconds=12).round(2).tolist())
]
FIXTURES = Path(__file__).parents[1] / "fixtures"
PHONE = as_journalled(phone())


def unbroken(name, messages):
    intake = Intake(name, Settings(segment_length="200w"), lambda _: None)
    return [event.to_dict() for message in messages for event in intake.take_item(message, 0)]


def in_lists(messages, draw):
    while messages:
        size = draw.choice([1, 1, 7, 60])
        yield messages[:size] if size > 1 else messages[0]
        messages = messages[size:]


@pytest.mark.parametrize("seed", range(6))
def test_crashes_and_checkpoints_at_any_item_change_nothing(bench, monkeypatch, seed):
    for turn in ("TIME_SLICE", "REPLAY_TIME_SLICE"):
        monkeypatch.setattr(f"streamseg_connectors.service.scheduler.{turn}", 0)
    draw, bench = random.Random(seed), bench()
    streams = {"club": [*MEETING, END, *MEETING[:30], END], "glove": [*GLOVE, END]}
    for name, messages in streams.items():
        for message in in_lists([*messages[:9], {"text": 5}, *messages[9:]], draw):
            bench.send(name, message)
            for _ in range(draw.randrange(25)):
                bench.service.work(1e-4)
            draw.choice([bench.publish, bench.publish, bench.crash, bench.service.save_all])()
    bench.work()
    for name, messages in streams.items():
        assert bench.published[name, "events"] == unbroken(name, messages)
        assert [each["type"] for each in bench.published[name, "errors"]] == ["refused"]
        assert sum("control" not in each for each in messages_of(bench.path, name)) == len(
            messages
        ) - messages.count(END)
    assert all(
        any(event["type"] == "confirm" for event in bench.published[name, "events"]) for name in streams
    )


def test_stored_events_are_sent_again_as_they_were(bench):
    bench = bench()
    bench.send("club", MEETING, END)
    bench.service.work(60)
    stored = bench.folder.outbox.next_batch()
    bench.crash()
    assert bench.folder.outbox.next_batch() == stored != []
    bench.service.work(60)
    assert bench.folder.outbox.next_batch() == []


def test_a_replay_uses_the_settings_of_its_day_and_the_next_recording_the_new_ones(bench):
    bench, longer = bench(), Profile(settings=Settings(segment_length="9000w"))
    bench.send("club", MEETING[:40])
    bench.crash()
    bench.send("club", MEETING[40:], END, MEETING, END, profile=longer)
    bench.work()
    first = unbroken("club", [*MEETING, END])
    assert bench.published["club", "events"][: len(first)] == first
    assert [event["type"] for event in bench.published["club", "events"][len(first) :]] == ["segment", "end"]


def test_arrival_times_are_journalled(bench):
    bench = bench()
    for age in (30, 20, 5):
        bench.send("glove", {"f1": age, "f2": 3}, age=age)
    bench.crash()
    bench.send("glove", END)
    bench.work()
    assert bench.published["glove", "events"][0]["end_time"] == pytest.approx(25, abs=2)


@pytest.mark.parametrize(
    ("packets", "used"),
    [
        ([(1, False), (2, False), "crash", (1, True), (2, True), (3, True)], 3),
        ([(1, False), "crash", (1, False)], 2),
        ([(1, False), "new session", (1, True)], 2),
        ([(1, False), (1, False), "crash", (1, True)], 3),
    ],
    ids=["resent", "not marked", "new session", "a broker that reuses numbers"],
)
def test_a_resent_packet_needs_no_seq(bench, packets, used):
    bench = bench()
    for packet in packets:
        if packet == "crash":
            bench.crash()
        elif packet == "new session":
            bench.service.resume(is_new_session=True)
        else:
            bench.send("club", {"text": "Okay."}, packet=Packet(*packet))
    bench.send("club", END)
    bench.work()
    assert bench.published["club", "events"][-1]["seen"] == used


def test_long_lists_that_come_again_count_once(bench):
    bench = bench()
    lists = [[{"values": [seq % 7], "seq": seq} for seq in range(at, at + 1_500)] for at in (0, 1_500, 3_000)]
    bench.send("glove", *lists[:2])
    bench.wait(0)
    bench.crash()
    bench.send("glove", *lists, END)
    bench.work()
    assert bench.published["glove", "events"][-1]["seen"] == 4_500


def test_a_damaged_checkpoint_costs_one_recording_and_is_reported(bench):
    bench = bench()
    for name in ("club", "other"):
        bench.send(name, MEETING[:50])
    bench.wait(0)
    (path,) = bench.path.glob("checkpoints/1-*")
    path.write_bytes(path.read_bytes()[:-9] + b"scribbled")
    for name in ("club", "other"):
        bench.send(name, MEETING[50:], END)
    for _ in range(2):
        bench.crash()
        bench.work()
    events = bench.published["club", "events"]
    assert [each["type"] for each in bench.published["club", "errors"]] == ["lost"]
    assert [event["seq"] for event in events] == list(range(len(events)))
    assert [event["reason"] for event in events if event["type"] == "end"] == ["error", "end"]
    assert events[-1]["seen"] == 25
    assert bench.published["other", "events"] == unbroken("other", [*MEETING, END])


def test_a_fault_of_ours_refuses_one_record_now_and_at_the_next_start(bench, monkeypatch):
    update = Segmenter.update
    monkeypatch.setattr(
        Segmenter, "update", lambda self, record: update(self, record) if as_record(record).text else 1 / 0
    )
    bench = bench()
    bench.send("club", MEETING[:9], {"text": ""})
    bench.work()
    bench.crash()
    bench.send("club", MEETING[9:], END)
    bench.work()
    assert bench.published["club", "events"] == unbroken("club", [*MEETING, END])
    assert ["ZeroDivisionError" in each["cause"] for each in bench.published["club", "errors"]] == [True]


def test_checkpoints_keep_the_replay_and_the_journal_short(bench, monkeypatch):
    monkeypatch.setattr("streamseg_connectors.service.checkpointer.REPLAY_BUDGET", 0)
    bench = bench()
    bench.send("club", *MEETING)
    bench.work()
    bench.service.maintain(0)
    assert bench.count("journal") > len(MEETING)
    while not bench.folder.metrics.checkpoints:
        bench.service.save_some()
    bench.service.maintain(0)
    assert bench.count("journal") == 0


def checkpoints_by(times, bench, monkeypatch, thread_time=time.thread_time):
    """How many there have been at each of these times, of four streams that began at 1,000."""
    clock, saved = SimpleNamespace(monotonic=lambda: 1_000, time=time.time, thread_time=thread_time), []
    monkeypatch.setattr("streamseg_connectors.service.checkpointer.time", clock)
    for name in "abcd":
        bench.send(name, MEETING[0])
    bench.work()
    for now in times:
        clock.monotonic = lambda now=now: now
        bench.service.save_some()
        bench.service._checkpointer.finish()
        saved.append(bench.folder.metrics.checkpoints)
    return saved


def test_streams_that_began_together_are_saved_in_turns_within_the_age_limit(bench, monkeypatch):
    assert checkpoints_by(range(1_001, 1_200, 45), bench(), monkeypatch) == [0, 1, 2, 3, 4]


def test_overdue_streams_take_only_a_share_of_the_time(bench, monkeypatch):
    saved = checkpoints_by(range(2_000, 2_024, 4), bench(), monkeypatch, count(step=0.5).__next__)
    assert saved == [1, 1, 1, 2, 2, 2]


def profile_with_a_model_of(records):
    segmenter = Segmenter(Settings(segment_length="200w"))
    segmenter.update_many(records)
    return Profile(settings=segmenter.settings, idle=60, model=segmenter.to_model())


def before_the_crash(bench):
    """Format 1 had no models, format 2 no agendas, and format 4 no joined sensors."""
    frames = [{"values": each["flex"], "time": each["ms"] / 1_000} for each in GLOVE]
    bench.send("ended", MEETING[:5], END, profile=profile_with_a_model_of(MEETING))
    bench.send("club", [record | {"seq": seq} for seq, record in enumerate(MEETING[:40])])
    bench.send("glove", GLOVE[:3], profile=profile_with_a_model_of(frames))
    bench.send("booked", AGENDA)
    bench.send("chaired", AGENDA | {"text": "Garden\nBudget"}, MEETING[:30])
    bench.send("phone", *PHONE[:15])
    bench.wait(0)
    bench.send("phone", *PHONE[15:17])
    bench.send("chaired", AGENDA, MEETING[30:40])
    bench.send("club", MEETING[40:50], packet=Packet(7, False))
    bench.send("glove", GLOVE[3:5], profile=profile_with_a_model_of(frames))
    bench.service.work(60)


@pytest.mark.parametrize("version", range(1, database.FORMAT + 1))
def test_every_released_folder_opens_whole(bench, tmp_path, version):
    bench = bench(shutil.copytree(FIXTURES / f"service-{version}", tmp_path / "old"))
    with_agendas = {"booked": MEETING, "chaired": MEETING[40:]} if version > 2 else {}
    assert [each.stream for each in list_streams(bench.path)] == [
        *with_agendas,
        "club",
        "ended",
        "glove",
        *["phone"] * (version > 4),
    ]
    for name, rest in with_agendas.items():
        bench.send(name, rest, END)
    bench.send("club", MEETING[40:50], packet=Packet(7, True))
    bench.send("club", MEETING[39] | {"seq": 39}, MEETING[50:], END)
    bench.send("glove", GLOVE[5:], END)
    bench.send("ended", MEETING[0], END)
    bench.work()
    events = bench.published["club", "events"]
    assert [event["seq"] for event in events] == list(range(events[0]["seq"], events[-1]["seq"] + 1))
    assert [each["index"] for each in events if each["type"] == "confirm"] == pytest.approx([25, 50], abs=2)
    assert [each for each in messages_of(bench.path, "club") if "text" in each] == MEETING
    assert bench.published["glove", "events"][-1]["seen"] == len(GLOVE)
    assert bench.published["ended", "events"][0]["seq"] == 2
    assert [
        each["type"] for name in ("club", "ended", "glove") for each in bench.published[name, "errors"]
    ] == ["repeat"]
    for name, kind in [("ended", "text"), ("glove", "motion")] if version > 1 else []:
        assert recorded_model(bench.path, next(messages_of(bench.path, name))["model"]).kind == kind
    if version > 4:
        bench.send("phone", *PHONE[17:], END)
        bench.work()
        assert bench.published["phone", "events"][-1]["seen"] == len(readings("acc"))
    for name in with_agendas:
        words = [each["words"] for each in bench.published[name, "events"][-1]["agenda"]]
        assert words == pytest.approx([250, 250, 250, 0], abs=30)


def test_an_agenda_that_an_older_release_passed_over_stays_so(bench, tmp_path):
    path = shutil.copytree(FIXTURES / "service-2", tmp_path / "old")
    with closing(sqlite3.connect(path / database.FILE, isolation_level=None)) as connection:
        statement = (
            "INSERT INTO journal SELECT NULL, number, 0, last_time, ? FROM streams WHERE name = 'club'"
        )
        connection.execute(statement, [json.dumps(AGENDA).encode()])
    bench = bench(path)
    bench.send("club", MEETING[50:], END, AGENDA, MEETING[0], END)
    bench.work()
    ends = [each for each in bench.published["club", "events"] if each["type"] == "end"]
    assert [bool(each["agenda"]) for each in ends] == [False, True]
    assert ["send it again" in each["cause"] for each in bench.published["club", "errors"]] == [True]


@pytest.mark.parametrize(
    "change", ["PRAGMA user_version = 99", "UPDATE notes SET value = '99' WHERE key = 'engine_format'"]
)
def test_a_folder_of_a_newer_release_is_left_alone(tmp_path, change):
    with Folder(tmp_path):
        pass
    with closing(sqlite3.connect(tmp_path / database.FILE, isolation_level=None)) as connection:
        connection.execute(change)
    with pytest.raises(StateError, match="upgrade streamseg"):
        Folder(tmp_path)
