"""One partition over a dictionary, so that a takeover can come after any record."""

import json
import random
import zipfile
from collections import defaultdict
from itertools import count
from pathlib import Path
from urllib.parse import unquote

import pytest

from moves import RATE, routine
from sensors import as_journalled, phone, readings
from streamseg import Agenda, Segmenter, Settings, StateError
from streamseg_connectors.kafka import session, store
from streamseg_connectors.kafka.input_record import InputRecord
from streamseg_connectors.kafka.partition import DEDUP_WINDOW, Partition
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from talk import CORRECTED, TITLES, talk

TEXT = Profile(settings=Settings(segment_length="600w"), idle=60)
MOTION = Profile(settings=Settings(rate=RATE), idle=60)
SAID = talk(["garden", "budget", "engine"])
FRAMES = [{"values": row} for row in routine(1, 2).round(3).tolist()]
END = {"control": "end"}
PHONE = as_journalled(phone())
FIXTURES = Path(__file__).parents[1] / "fixtures"


class Transaction(dict):
    """`changes` is what a commit would write to the changelog."""

    def __init__(self, values=()):
        super().__init__(values)
        self.changes = {}

    def get_bytes(self, key, prefix):
        return self.get(key)

    def set_bytes(self, key, value, prefix):
        self[key] = self.changes[key] = value

    def delete(self, key, prefix):
        self.pop(key, None)
        self.changes[key] = None


class Owner:
    def __init__(self, profile=TEXT, values=(), offset=0, **limits):
        self.profile, self.store, self.limits = profile, Transaction(values), Limits(**limits)
        self.received, self.offsets, self.now = defaultdict(list), count(offset), 0
        self.take_over()

    def take_over(self):
        reporter, kept = ErrorReporter(self, Metrics()), store.StateStore(lambda: self.store)
        self.partition = Partition(kept, reporter, self.limits, lambda *_: self.profile, self.now)

    def add(self, stream, channel, payload):
        self.received[channel].append(json.loads(payload))

    def send(self, *messages, stream="club", **fields):
        for message in messages:
            payload = message if isinstance(message, bytes) else json.dumps(message).encode()
            record = InputRecord(next(self.offsets), self.now, payload, **fields)
            self.partition.take(stream, record, self.now)

    def due_timeouts(self, seconds):
        self.now += seconds
        return list(self.partition.due_timeouts(self.now))

    def wait(self, seconds):
        for name, offset, is_gap in self.due_timeouts(seconds):
            self.send("", stream=name, quiet_since=offset, is_gap=is_gap)

    def idle(self):
        return {name: status.idle for name, status in self.partition.registry.streams.items()}

    def causes(self):
        return [each["cause"] for each in self.received["errors"]]


def unbroken(profile, *recordings, reason="end", **options):
    segmenter = Segmenter(profile.settings, name="club", model=profile.model, **options)
    events = [each for some in recordings for each in segmenter.update_many(some) + segmenter.finish(reason)]
    return json.loads(json.dumps([each.to_dict() for each in events]))


def test_joined_sensors_survive_takeovers(monkeypatch):
    monkeypatch.setattr(session, "MAX_STEPS", 100)
    steady, shaken = Owner(MOTION), Owner(MOTION)
    for number, message in enumerate([*PHONE, END]):
        for owner in steady, shaken:
            owner.now += 0.5
            owner.send(message)
        if number % 9 == 0:
            shaken.take_over()
    assert shaken.received == steady.received
    assert [each["type"] for each in steady.received["events"]].count("confirm") == 2


def test_corrections_survive_takeovers(monkeypatch):
    monkeypatch.setattr(session, "MAX_STEPS", 1)
    steady, shaken = Owner(), Owner()
    for message in [SAID[0], END, *CORRECTED, END]:
        steady.send(message)
        shaken.send(message)
        if "control" in message:
            shaken.take_over()
    assert shaken.received == steady.received
    assert {each["start"]: each["title"] for each in shaken.received["state"][-1]["segments"]} == TITLES


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(session, "MAX_STEPS", 400)
    monkeypatch.setattr(store, "MAX_VALUE_BYTES", 4_000)


@pytest.mark.parametrize("max_steps", [400, 5_000])
@pytest.mark.parametrize(("profile", "records"), [(TEXT, SAID), (MOTION, FRAMES)])
def test_takeovers_change_no_event_and_no_state(profile, records, max_steps, monkeypatch):
    monkeypatch.setattr(session, "MAX_STEPS", max_steps)
    monkeypatch.setattr(store, "MAX_VALUE_BYTES", 4_000)
    steady, shaken, draw = Owner(profile), Owner(profile), random.Random(0)
    for message in [*records, END, *records[:100], END]:
        steady.send(message)
        shaken.send(message)
        if message is END or draw.random() < 20 / len(records):
            shaken.take_over()
    assert shaken.received["events"] == unbroken(profile, records, records[:100])
    assert shaken.received == steady.received
    assert "alert" in {each["type"] for each in shaken.received["events"]}
    assert (b"2/snapshot/club" in shaken.store.changes) or max_steps > len(records)


@pytest.mark.usefixtures("often")
@pytest.mark.parametrize("seed", range(4))
def test_changes_that_were_never_committed_do_no_harm_below_those_that_replaced_them(seed):
    messages, draw = [*SAID[:90], END, *SAID[90:]], random.Random(seed)
    changelog, committed, done = [], {}, 0
    while done < len(messages):
        for is_committed in (False, True):
            owner = Owner(values=committed, offset=done)
            owner.send(*(some := messages[done : done + draw.randint(1, 50)]))
            changelog += [each for each in owner.store.changes.items() if is_committed or draw.random() < 0.8]
        committed, done = owner.store, done + len(some)
    successor = Owner(values={key: value for key, value in dict(changelog).items() if value}, offset=done)
    assert successor.store.keys() == committed.keys()
    successor.send(END)
    assert (
        successor.received["events"]
        == unbroken(TEXT, SAID[:90], SAID[90:])[-len(successor.received["events"]) :]
    )


@pytest.mark.usefixtures("often")
def test_a_store_that_missed_the_deletions_replays_no_old_line():
    owner = Owner()
    owner.send(*SAID[:30])
    old = dict(owner.store)
    owner.send(*SAID[30:50])
    successor = Owner(values=old | owner.store, offset=50)
    successor.send(*SAID[50:], END)
    assert owner.received["events"] + successor.received["events"] == unbroken(TEXT, SAID)


def test_no_value_is_too_large_for_a_broker():
    owner = Owner()
    owner.send(*SAID[:5], {"text": "roses", "note": "x" * 1_040_000}, *SAID[5:10])
    assert max(len(value or b"") for value in owner.store.changes.values()) <= store.MAX_VALUE_BYTES
    owner.take_over()
    owner.send(END)
    assert owner.received["events"][-1]["seen"] == 11


@pytest.mark.parametrize("ending", ["end", "idle"])
def test_only_the_counters_outlast_a_stream(ending):
    owner = Owner()
    owner.send(*SAID, *[END] * (ending == "end"))
    owner.take_over()
    owner.wait(61)
    assert sum(map(len, owner.store.values())) < 2_000
    owner.wait(DEDUP_WINDOW)
    assert owner.store.keys() == {b"formats", b"counters/club"}
    assert not owner.due_timeouts(1e6)
    owner.send(*SAID, *[END] * (ending == "end"))
    owner.wait(61)
    assert owner.received["events"] == unbroken(TEXT, SAID, SAID, reason=ending)
    assert [each["live"] for each in owner.received["state"]][-1] is False


def test_a_timeout_marker_is_void_if_a_message_comes_before_it():
    owner = Owner()
    owner.send(*SAID[:5])
    [(_, offset, _)] = owner.due_timeouts(61)
    owner.send(SAID[5])
    owner.send("", quiet_since=offset)
    owner.send("", stream="stranger", quiet_since=-1)
    assert not owner.received["events"]
    assert owner.idle() == {"club": 60}


def test_a_senders_settings_and_agenda_wait_for_the_next_recording():
    owner, items = Owner(Profile(idle=60)), ["Garden", "Budget", "Engine"]
    owner.send({"control": "settings", "segment_length": "600w"}, {"control": "agenda", "items": items})
    for seconds in (61, DEDUP_WINDOW):
        owner.wait(seconds)
    owner.take_over()
    assert not owner.idle()
    owner.send(*SAID, END)
    assert owner.received["events"] == unbroken(TEXT, SAID, agenda=Agenda(items))


def test_a_delivery_counts_once_even_after_the_end():
    owner = Owner()
    for is_resent in (False, True):
        for fingerprint, message in enumerate([*SAID, END], 1):
            owner.send(message, fingerprint=fingerprint, is_resent=is_resent)
        owner.take_over()
    owner.offsets = count()
    owner.send(*SAID)
    assert owner.received["events"] == unbroken(TEXT, SAID)
    assert not owner.partition.registry.live


def test_a_topic_that_was_made_anew_is_not_taken_for_the_old_one():
    owner = Owner()
    owner.send(*SAID[:90])
    owner.offsets, owner.now = count(), 1
    owner.send(*SAID[90:], END)
    assert owner.received["events"] == unbroken(TEXT, SAID)


def test_a_retained_message_is_used_only_by_a_new_stream():
    owner = Owner()
    owner.send(SAID[0], SAID[0], is_retained=True)
    owner.send(END)
    assert owner.received["events"][-1]["seen"] == 1


def test_limits_refuse_and_a_replay_does_not_refuse_again():
    owner = Owner(max_streams=1, max_message=200)
    owner.send(*SAID[:20], {"text": "x" * 200}, {"text": ["a list"]})
    owner.take_over()
    owner.send(SAID[0], stream="second")
    owner.send(END)
    owner.send(SAID[0], stream="second")
    large, bad, crowded = owner.causes()
    assert ("--max-message" in large, "text" in bad, "--max-streams" in crowded) == (True, True, True)
    assert owner.idle() == {"club": None, "second": 60}


def test_junk_names_keep_no_stream_out_and_only_so_many_stay(monkeypatch):
    monkeypatch.setattr(Limits, "max_slotless", 5)
    owner = Owner(max_streams=1)
    for number in range(9):
        owner.send(1, stream=f"junk{number}")
    owner.take_over()
    owner.send(1, *SAID, END)
    assert owner.received["events"] == unbroken(TEXT, SAID)
    owner.wait(1)
    assert owner.partition.registry.live == 5


def test_refusals_keep_no_stream_alive():
    owner = Owner()
    owner.send(*SAID)
    for _ in range(2):
        owner.send({"text": 5})
        owner.wait(31)
    assert owner.received["events"] == unbroken(TEXT, SAID, reason="idle")


def test_a_gap_is_waited_for_through_takeovers_and_then_given_up_on():
    owner, records = Owner(), [record | {"seq": seq} for seq, record in enumerate([*SAID, END])]
    owner.send(*records[:9], *records[11:30])
    [(_, offset, is_gap)] = owner.due_timeouts(4)
    owner.send(records[9])
    owner.send("", quiet_since=offset, is_gap=is_gap)
    owner.take_over()
    assert not owner.causes()
    owner.wait(11)
    owner.take_over()
    owner.send(*records[30:])
    assert owner.received["events"] == unbroken(TEXT, SAID[:10] + SAID[11:])
    assert owner.causes() == ["seq jumped from 9 to 11; 1 missing"]


def test_a_recording_goes_on_with_its_own_model_under_a_worker_that_has_none():
    (learner := Segmenter(TEXT.settings)).update_many(talk(["garden", "budget"], seed=1))
    primed = Profile(settings=TEXT.settings, model=learner.to_model())
    owner = Owner(primed)
    owner.send(*SAID[:70])
    owner.profile = TEXT
    owner.take_over()
    owner.send(*SAID[70:], END)
    assert owner.received["events"] == unbroken(primed, SAID) != unbroken(TEXT, SAID)


@pytest.mark.usefixtures("often")
def test_a_damaged_snapshot_ends_its_recording_and_the_numbers_go_on():
    owner = Owner()
    owner.send(*SAID[:130])
    owner.store[b"0/snapshot/club"] = owner.store[b"0/snapshot/club"][:-9]
    owner.take_over()
    owner.send(*SAID, END)
    events = owner.received["events"]
    assert [each["type"] for each in owner.received["errors"]] == ["lost"]
    assert [each["reason"] for each in events if each["type"] == "end"] == ["error", "end"]
    assert [each["seq"] for each in events] == list(range(len(events)))


@pytest.mark.parametrize("formats", [b"99 1", b"1 99"])
def test_a_newer_releases_state_is_left_alone(formats):
    with pytest.raises(StateError, match="upgrade"):
        Owner(values={b"formats": formats})


@pytest.mark.parametrize("version", range(1, store.FORMAT + 1))
def test_every_released_changelog_opens(version):
    """It has a snapshot and lines of `club` and of `hand`, and `hall`, which has ended and has an agenda.

    From format 2 on, `club` has had a gap, and `hand` holds a stray. From format 3 on, `phone` is joined.
    """
    with zipfile.ZipFile(FIXTURES / f"changelog-{version}.zip") as files:
        values = {unquote(name).encode(): files.read(name) for name in files.namelist()}
    owner = Owner(values=values, offset=10_000)
    assert owner.idle() == {"club": 60, "hand": 60, "hall": None} | ({"phone": 60} if version > 2 else {})
    owner.send(*SAID[100:], END)
    owner.send(END, stream="hand")
    owner.send(*SAID, END, stream="hall")
    owner.send(*[*PHONE[17:], END] * (version > 2), stream="phone")
    ends = {each["stream"]: each for each in owner.received["events"] if each["type"] == "end"}
    assert version < 3 or ends.pop("phone")["seen"] == len(readings("acc"))
    assert {name: end["seen"] for name, end in ends.items()} == {"club": 180, "hand": 500, "hall": 180}
    assert ends["hall"]["agenda"]
    assert [each["type"] for each in owner.received["errors"]] == ["refused"] * (version > 1)
