import io
import json
import math
import random

import pytest

from streamseg import Frame, RecordError, SettingsError
from streamseg.motion.channels import Channels
from streamseg.records import MAX_VALUES, as_record
from streamseg_connectors.intake.devices import DeviceFrames, Layout, seq_of
from streamseg_connectors.intake.payloads import items_in
from streamseg_connectors.readers import Entry, Notice, read_recording

EPOCH = 1_770_000_000


class Listener:
    """Takes messages 20 ms apart. A `forgetful` one is saved and restored before each item."""

    def __init__(self, *, forgetful=False, timed=False, **hints):
        self.layout, self.forgetful, self.timed = Layout(**hints), forgetful, timed
        self.notices, self.frames, self.refusals, self.messages = [], [], [], 0
        self.decoder = DeviceFrames(self.layout, self.notices.append)

    def hear(self, *messages):
        for message in messages:
            self.messages += 1
            try:
                items = items_in(as_bytes(message))
            except RecordError as error:
                self.refusals.append(str(error))
                continue
            for item in items:
                self._decode(item)
        return self

    def _decode(self, item):
        before = self.decoder.saved()
        if self.forgetful:
            self.decoder = DeviceFrames(self.layout, self.notices.append)
            self.decoder.restore(json.loads(json.dumps(before, allow_nan=False)))
        try:
            self.frames += self.decoder.decode(item, EPOCH + self.messages / 50 if self.timed else None)
        except RecordError as error:
            self.refusals.append(str(error))
            after = self.decoder.saved()
        else:
            return
        assert after == before

    def end(self):
        self.frames += self.decoder.flush()
        return list(map(plain, self.frames))


def as_bytes(message):
    text = message if isinstance(message, str | bytes) else json.dumps(message)
    return text if isinstance(text, bytes) else text.encode()


def plain(frame):
    """Names, values with None for a missing one, time and ref."""
    names = list(frame.values) if isinstance(frame.values, dict) else None
    values = frame.values.values() if names else frame.values
    return names, [None if math.isnan(value) else value for value in values], frame.time, frame.ref


def heard(messages, **options):
    return Listener(**options).hear(*messages).end()


def stream(form, count=80, header=()):
    draw = random.Random(0).randrange
    return [*header, *(form(n, draw(900), draw(900) / 4) for n in range(count))]


def glove(n, a, b):
    imu = {"acc": {"x": b, "y": -b}}
    return {"ts": 81234 + 20 * n, "flex": [a, a + 1], "imu": imu, "battery": 87, "device": "left"}


STREAMS = {
    "flat": stream(lambda n, a, b: {"f1": a, "f2": b}),
    "glove": stream(glove),
    "short": stream(glove, 3),
    "own": stream(lambda n, a, b: {"values": [a, None], "time": n / 50, "ref": f"f{n}", "seq": n}),
    "own, named": stream(lambda n, a, b: {"Values": {"a": a, "hand": {"x": b}, "label": 1}}),
    "own, Unix ms": stream(lambda n, a, b: {"values": [a, b], "time": EPOCH * 1000 + 20 * n}),
    "values and a stamp": stream(lambda n, a, b: {"values": [a, b], "timestamp": 500 + 20 * n}),
    "millis, restarting": stream(lambda n, a, b: {"millis": 900 + 20 * (n % 50), "a": a}),
    "micros, wrapping": stream(lambda n, a, b: {"t": (2**32 - 300_000 + 10_000 * n) % 2**32, "a": a}),
    "whole Unix seconds": stream(lambda n, a, b: {"time": EPOCH + n // 20, "a": a}),
    "Unix ns": stream(lambda n, a, b: {"ts": EPOCH * 10**9 + 10**7 * n, "a": a}),
    "ISO": stream(lambda n, a, b: {"time": f"2026-03-02T10:59:{n / 10:04.1f}+01:00", "a": a}),
    "midnight": stream(lambda n, a, b: {"time": f"{'23:59' if n < 60 else '00:00'}:{n % 60:02}", "a": a}),
    "Xsens": stream(lambda n, a, b: {"SampleTimeFine": (2**32 - 500_000 + 16_667 * n) % 2**32, "a": a}),
    "counter": stream(lambda n, a, b: {"t": n, "a": a, "on": n % 2 == 0}),
    "late label": stream(lambda n, a, b: {"a": a, "pose": "fist" if n else None}),
    "late channel": stream(lambda n, a, b: {"t": 20 * n, "a": a} | ({"b": b, "rssi": -n} if n > 3 else {})),
    "late marker": stream(lambda n, a, b: glove(n, a, b) | ({"hand": {"tip": [a, b]}} if n % 9 > 6 else {})),
    "late and own": stream(lambda n, a, b: {"values": {"a": a} | ({"b": b} if n > 40 else {}), "time": n}),
    "only the late one": stream(
        lambda n, a, b: {"a": a} if n < 5 else {"a": a, "b": b} if n < 9 else {"b": b}
    ),
    "stated unit": stream(lambda n, a, b: {"values": [a, b], "time": n, "time_unit": "ms"}),
    "array": stream(lambda n, a, b: [a, b]),
    "array with a clock": stream(lambda n, a, b: [1000 + 20 * n, a, b]),
    "number": stream(lambda n, a, b: b),
    "line": stream(lambda n, a, b: f"{1000 + 20 * n},{a},{'nan' if n == 9 else b}"),
    "line with a label": stream(lambda n, a, b: f"left, {a}, {b}, 1"),
    "trailing comma": stream(lambda n, a, b: f"{a},{b},"),
    "header": stream(lambda n, a, b: f"{20 * n},{a},{b},", header=["ms,thumb,index,"]),
    "header again": stream(lambda n, a, b: f"{a}\t{b}" if n % 30 else "a\tb"),
    "units": stream(lambda n, a, b: f"{n},{a},{b}", header=["time,a,b", "ms,deg,deg"]),
    "spaces": stream(lambda n, a, b: f"{n / 50} {a}  {b}", header=["# t ax ay"]),
    "decimal commas": stream(lambda n, a, b: f"{n / 50};{a};{b}".replace(".", ","), header=["Zeit;a;b"]),
}


@pytest.mark.parametrize("messages", STREAMS.values(), ids=STREAMS)
@pytest.mark.parametrize("forgetful", [False, True])
def test_frames_are_those_of_a_file(messages, forgetful):
    items = list(read_recording(io.BytesIO(b"\n".join(map(as_bytes, messages))), "", "auto"))
    assert all(isinstance(item, Entry | Notice) for item in items)
    expected = [plain(as_record(item.message)) for item in items if isinstance(item, Entry)]
    listener = Listener(forgetful=forgetful).hear(*messages)
    assert (listener.end(), listener.refusals) == (expected, [])
    assert [notice.partition(": ")[2] for notice in listener.notices] == [items[0].message.partition(": ")[2]]


STRAYS = [
    {"foo": "bar"},
    {},
    {"speaker": "A", "start": 1},
    {"status": "online", "rssi": -60, "fw": "1.2"},
    {"values": "abc"},
    {"values": []},
    {"values": [[1, 2], [3, 4]]},
    {"values": [1, 2, 3, 4], "time": "a:b"},
    {"values": [1, 2, 3, 4], "time": 1e19},
    {"values": [1, 2, 3, 4], "ref": [1]},
    {"time": [0, 1], "a": [1, 2, 3]},
    {"device": "left", "samples": [[1, 2], [3, 4]]},
    {"imu": [{"t": 1, "a": 2}, {"t": 2, "a": 3}]},
    {"result": {"best": {"transcript": "Hi", "score": 1}}},
    {"n" * 300: 1},
    [0] * 2001,
    ["a", "b"],
    "hello, world",
    "Time synced",
    "Sensors,5",
    "Booting glove, please wait",
    "rst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)",
    "ESP32 v2",
    "...",
    "1,2,3,4]",
]


@pytest.mark.parametrize("stray", STRAYS, ids=lambda stray: str(stray)[:30])
@pytest.mark.parametrize("name", ["glove", "own", "array with a clock", "line", "header"])
def test_stray_message_costs_only_itself(stray, name):
    good = STREAMS[name][:70]
    assert heard([stray, good[0], stray, *good[1:-1], stray, good[-1]]) == heard(good)


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ([1, 2], [1, 2, 3], "has 2 values and this one has 3"),
        ("1,2", "1,2,3", "has 2 values and this one has 3"),
        ("5", "1,2", "has 1 value and this one has 2"),
        ("1,2,3", "1,x,3", "'x' in column 2 is not a number"),
        ("1,2,3", "hello, world", "nor this recording's header"),
        ("1,2", {"a": 1, "b": 2}, "another form"),
        ({"a": 1}, {"b": 2}, "none of the recording's channels"),
        ({"values": {"a": 1}}, {"values": {"b": 2}}, "none of the recording's channels"),
        ({"values": {"a": 1}}, {"values": {"battery": 2}}, "neither a frame"),
        ({"imu": {"x": 1}}, {"imu": {"heat": 2}}, "none of the recording's channels"),
        ({"flex": [1, 2]}, {"flex": [1, 2, 3]}, "flex is longer"),
        ({"a": 1}, {"a": "high"}, "'high' in a is not a number"),
        ({"a": 1, "battery": 9}, {"battery": 8}, "neither a frame"),
        ({"a": 1}, '{"a": 1}\n{"a": ', "not valid JSON"),
        ({"flex": [1, 2, 3]}, {"flex": [1, 3]}, "flex is shorter"),
        ({"hand": {"x": 1}, "a": 1}, {"hand": "lost", "a": 1}, "had parts"),
        ({"t": 0.5, "a": 1}, {"t": "soon", "a": 1}, "cannot read the time"),
        ({"t": 0.5, "a": 1}, {"t": 1e30, "a": 1}, "time"),
        ({"a": 1}, {"a": 1, "ref": {}}, '"ref" must be'),
    ],
)
@pytest.mark.parametrize("before", [1, 70])
def test_refusal_gives_the_cause(good, bad, cause, before):
    [refusal] = Listener().hear(*[good] * before, bad).refusals
    assert cause in refusal


def test_refused_time_leaves_the_clock_alone():
    good = STREAMS["ISO"]
    assert heard([*good[:20], {"time": "9999-01-01T00:00:00", "a": 1}, *good[20:]]) == heard(good)


def test_word_in_the_first_row_costs_only_that_row():
    listener = Listener().hear({"a": "err", "b": 0}, *[{"a": 1, "b": 2}] * 3)
    assert listener.end() == [(["a", "b"], [1, 2], None, None)] * 3
    assert "left out frame 1" in listener.notices[-1]


def test_row_that_does_not_fit_a_plain_header_is_refused():
    assert heard(["f1,f2,f3", "2,3", "1,2,3"]) == [(["f1", "f2", "f3"], [1, 2, 3], None, None)]


def test_header_after_the_first_row_is_passed_over_unless_it_has_changed():
    assert Listener().hear("1,2", "f1,f2").refusals == []
    assert len(Listener().hear("f1,f2", "1,2", "f2,f1").refusals) == 1


def test_markers_come_and_go():
    whole = {"hand": {"x": 1, "y": 2}, "tips": [[3], [4]]}
    frames = heard([whole, {"hand": None, "tips": [None, [4]]}, {"hand": {"y": 2}}, {"tips": []}])
    assert [frame[1] for frame in frames] == [
        [1, 2, 3, 4],
        [None] * 3 + [4],
        [None, 2, None, None],
        [None] * 4,
    ]


def test_name_may_begin_as_an_absent_one_does():
    assert heard([{"toe": 1, "toe_tip": 2}, {"toe": 3}])[1][1] == [3, None]


def test_clock_far_slower_than_arrivals_is_reported():
    notices = []
    decoder = DeviceFrames(Layout(), notices.append)
    for n in range(8):
        decoder.decode({"t": 5000 * n, "a": 1}, EPOCH + 5 * n)
    assert "set time_unit" in notices[-1]


def test_overflows_are_missing_and_numbers_may_be_quoted():
    assert [frame[1] for frame in heard(["ovf,1,-inf", "nan,inf,2"])] == [[None, 1, None], [None, None, 2]]
    assert heard([{"f1": "45", "f2": "1.5"}]) == [(["f1", "f2"], [45, 1.5], None, None)]


@pytest.mark.parametrize("forgetful", [False, True])
def test_arrival_counts_from_the_first_frame(forgetful):
    frames = heard(["online", [[9, 2], [3, 4]], *[[1, 2]] * 10], timed=True, forgetful=forgetful)
    assert [frame[2] for frame in frames] == [0, *(n / 50 for n in range(11))]


@pytest.mark.parametrize("name", ["own, named", "glove"])
def test_arrival_is_not_used_for_our_own_form_or_beside_a_clock(name):
    assert heard(STREAMS[name], timed=True) == heard(STREAMS[name])


def test_guessed_clock_that_keeps_falling_gives_way_to_arrival():
    listener = Listener(timed=True, forgetful=True).hear(*([1000 - abs(20 * (n - 70)), 1] for n in range(90)))
    assert listener.end()[-1][2] == 89 / 50
    assert "keeps falling" in listener.notices[-1]


def test_frames_are_held_only_until_the_clock_is_known():
    listener = Listener().hear(*STREAMS["glove"][:7])
    assert (listener.decoder.holds_frames, listener.frames) == (True, [])
    listener.hear(STREAMS["glove"][7])
    assert (listener.decoder.holds_frames, len(listener.frames)) == (False, 8)
    assert Listener().hear({"values": [1]}).frames == [Frame([1.0])]


@pytest.mark.parametrize(
    ("hints", "form"),
    [
        ({"columns": ["a", "t"], "time_unit": "ms"}, lambda n: f"7,{n}"),
        ({"columns": ["a", "k"], "time_field": "k", "time_unit": "ms"}, lambda n: [7, n]),
        ({"time_field": "Head.TS", "time_unit": "ms"}, lambda n: {"head": {"ts": n}, "time": n * n, "a": 7}),
        ({"time_field": "k", "time_unit": "us"}, lambda n: {"values": {"a": 7}, "K": 1000 * n}),
        ({"time_field": "k", "time_unit": "ms"}, lambda n: {"values": {"a": 7, "k": n}}),
        ({"time_unit": "ms"}, lambda n: {"values": {"a": 7}, "time": n}),
        ({"time_field": "k"}, lambda n: {"values": {"a": 7}, "time": n / 1000}),
    ],
)
def test_hints(hints, form):
    expected = [(["a"], [7], n / 1000, None) for n in range(12)]
    assert heard(map(form, range(12)), forgetful=True, **hints) == expected


def test_hints_keep_other_messages_from_coming_first():
    assert len(heard([{"heap": 20000}, {"ts": 0.5, "a": 1}], time_field="ts")) == 1
    assert heard(["2", "x,y", "1,2"], columns=["a", "b"]) == [(["a", "b"], [1, 2], None, None)]


@pytest.mark.parametrize(
    "hints",
    [{"columns": "a,b"}, {"columns": ["a", "a"]}, {"columns": [[]]}, {"time_field": 1}, {"time_unit": []}],
)
def test_bad_hints(hints):
    with pytest.raises(SettingsError, match=next(iter(hints))):
        Layout(**hints)


def test_limit_on_channels_may_be_raised():
    [frame] = DeviceFrames(Layout(), print, MAX_VALUES).decode({"values": [0] * 2000}, None)
    assert len(frame.values) == 2000


def test_seq_in_any_case():
    assert list(map(seq_of, [{"SEQ": 4}, {"seq": 0}, {"sequence": 1}, [1], "1,2"])) == [
        4,
        0,
        None,
        None,
        None,
    ]


def test_stored_state_is_still_read():
    decoder = DeviceFrames(Layout(), print)
    form = {"names": ["t", "a"], "keyed": True, "beside": [], "hint": [None, None]}
    reader = {"columns": [["t", "clock"], ["a", ""]], "decimal_comma": False, "time_column": 0, "watch": None}
    decoder.restore(
        {
            "headers": [],
            "form": form | {"is_text": False, "separator": ","},
            "held": [],
            "reader": reader | {"clock": ["scaled", {"per_second": 1e3, "origin": 500.0}]},
            "first_arrival": None,
        }
    )
    assert decoder.decode({"t": 750, "a": 1}, None) == [Frame({"a": 1.0}, 0.25)]


KEYS = ["a", "b", "a_1", "t", "time", "Values", "values", "ref", "index", "SampleTimeFine", "", "\ud800"]
ATOMS = [0, 1, 20, -2.5, 1e308, -1e308, 10**39, EPOCH, math.nan, math.inf, None, True]
ATOMS += [
    "",
    "x",
    "7",
    "1,5",
    "ovf",
    "12:00:01",
    "9999-01-01T00:00",
    "0001-01-01 00:00+23:00",
    '"',
    "\r",
    "ms",
]


def any_json(rng, depth=0):
    kind = rng.random() * (depth + 0.5)
    if kind < 0.35:
        return {key: any_json(rng, depth + 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return [any_json(rng, depth + 1) for _ in range(rng.randrange(4))] if kind < 0.5 else rng.choice(ATOMS)


def any_message(rng, good):
    match rng.randrange(8):
        case 0:
            return rng.randbytes(rng.randrange(9))
        case 1:
            return json.dumps(any_json(rng))
        case 2:
            return rng.choice(",; \t").join(map(str, rng.choices(ATOMS, k=rng.randrange(5))))
        case 3:
            damaged = bytearray(as_bytes(good))
            damaged[rng.randrange(len(damaged))] = rng.choice(b'09e-,:"[} \n\0x')
            return bytes(damaged)
        case 4 if isinstance(good, dict):
            return good | {rng.choice(list(good)): any_json(rng, 1)}
    return good


@pytest.mark.parametrize("seed", range(4))
def test_anything_gives_good_frames_or_a_refusal_that_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(60):
        hints = rng.choice(
            [{}, {}, {}, {"time_unit": "ms"}, {"time_field": "a"}, {"columns": ["t", "a", "b"]}]
        )
        messages = [any_message(rng, good) for good in rng.choice(list(STREAMS.values()))[:40]]
        listener = Listener(timed=True, **hints).hear(*messages)
        assert listener.end() == heard(messages, timed=True, forgetful=True, **hints)
        if frames := listener.frames:
            runs = Channels.of(frames[0].values, ()).read_runs(list(map(as_record, frames)))
            assert sum(len(checked.values) for _, checked in runs) == len(frames)
