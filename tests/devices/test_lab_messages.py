"""Frames as lab tools write them give the same from a file and as messages. The samples are model-written."""

import io
import json
import math

import pytest

from streamseg import RecordError, Settings
from streamseg_connectors.feeds import Feed
from streamseg_connectors.files import recordings_in
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.readers import Notice, UnreadableError, read_recording

FRAMES = range(80)


def wave(frame, channel):
    return round(50 * math.sin(0.37 * frame + channel), 3)


def waves(frame, count=3):
    return [wave(frame, channel) for channel in range(count)]


def row(*cells, separator=","):
    return separator.join(map(str, cells))


class Taken:
    def __init__(self):
        self.frames, self.events = [], []
        self.intake = self._new()

    def _new(self):
        return Intake("rig", Settings(), lambda _: None, in_seconds=self.frames.append)

    def from_file(self, lines):
        for item in read_recording(io.BytesIO("\n".join(lines).encode())):
            self.events += [] if isinstance(item, Notice) else self.intake.take(item.message)

    def from_messages(self, lines):
        for number, line in enumerate(lines):
            for item in self.intake.unpack(line.encode()):
                self.events += self.intake.take_item(item, 0.0)
            if number % 29 == 5:
                saved, segmenter = json.dumps(self.intake.saved(), allow_nan=False), self.intake.segmenter
                self.intake = self._new()
                self.intake.restore(json.loads(saved), segmenter)

    def from_python(self, lines):
        feed = Feed()
        for line in [*lines, None]:
            try:
                frames = feed.decode(line) if line else feed.flush()
            except RecordError as error:
                if "another episode" not in str(error):
                    raise
                self.events += self._use(feed.flush()) + self.intake.end("end")
                frames = feed.decode(line)
            self.events += self._use(frames)

    def _use(self, frames):
        return self.intake._use(frames, "motion")

    @property
    def rows(self):
        return [
            list(each.values.values() if hasattr(each.values, "keys") else each.values)
            for each in self.frames
        ]

    @property
    def names(self):
        return list(self.frames[0].values)

    @property
    def seconds(self):
        return [each.time - self.frames[0].time for each in self.frames]


@pytest.fixture(params=["from_file", "from_messages", "from_python"])
def taken(request):
    def taken(lines):
        result = Taken()
        getattr(result, request.param)(
            [each if isinstance(each, str) else json.dumps(each) for each in lines]
        )
        result.events += result.intake.end("eof")
        return result

    return taken


def timed_at(rate, frames=FRAMES):
    return pytest.approx([frame / rate for frame in frames], abs=1e-4)


PLOTTER_LINES = [
    "thumb:{},index:{}",
    "thumb:{} index:{}",
    "{{'thumb': {}, 'index': {}}}",
    "thumb = {} | index = {}",
    "thumb: {} mV,\tindex: {} mV,",
]


@pytest.mark.parametrize("form", PLOTTER_LINES)
def test_a_serial_plotters_lines(taken, form):
    result = taken(form.format(*waves(frame)) for frame in FRAMES)
    assert (result.names, result.rows) == (["thumb", "index"], [waves(frame, 2) for frame in FRAMES])


@pytest.mark.parametrize("form", ["a:{},b:{}", "{},{}"])
def test_a_serial_monitors_stamps(taken, form):
    result = taken(f"10:02:{7 + frame / 50:06.3f} -> {form.format(*waves(frame))}" for frame in FRAMES)
    assert (result.rows, result.seconds) == ([waves(frame, 2) for frame in FRAMES], timed_at(50))


def test_printed_tuples_and_log_lines(taken):
    assert taken(str(tuple(waves(frame))) for frame in FRAMES).rows == [waves(frame) for frame in FRAMES]
    result = taken("I ({}) imu: a={} b={}".format(300 + 20 * frame, *waves(frame)) for frame in FRAMES)
    assert (result.rows, result.seconds) == ([waves(frame, 2) for frame in FRAMES], timed_at(50))


def test_an_id_or_an_error_that_varies_by_fractions_is_a_channel(taken):
    rows = (row(frame / 50, *waves(frame), 7) for frame in FRAMES)
    assert taken(["time,id,error,iq,device_id", *rows]).names == ["id", "error", "iq"]


def joint_state(frame, first=1_700_000_000, keys=("sec", "nanosec")):
    stamp = dict(zip(keys, divmod(first * 10**9 + round((frame + 20) * 1e9 / 30), 10**9), strict=True))
    order = slice(None, None, -1 if frame % 7 == 3 else 1)
    state = {"name": ["elbow", "wrist"][order], "position": waves(frame, 2)[order], "effort": []}
    return {"header": {"seq": frame, "stamp": stamp, "frame_id": ""}} | state


@pytest.mark.parametrize("first", [0, 1_700_000_000])
@pytest.mark.parametrize("keys", [("sec", "nanosec"), ("secs", "nsecs")])
def test_ros_joint_states(taken, first, keys):
    states = [joint_state(frame, first, keys) for frame in FRAMES]
    for result in (taken(states), taken({"op": "publish", "topic": "/j", "msg": each} for each in states)):
        assert (result.names, result.seconds) == (["elbow.position", "wrist.position"], timed_at(30))
        assert result.rows == [waves(frame, 2) for frame in FRAMES]


def test_each_episode_is_a_recording(taken):
    places = [(episode, frame) for episode, length in enumerate([70, 3, 40]) for frame in range(length)]
    counters = [
        {
            "timestamp": frame / 30,
            "frame_index": frame,
            "episode_index": episode,
            "index": index,
            "next.done": 0,
        }
        for index, (episode, frame) in enumerate(places)
    ]
    objects = [{"action": waves(each["index"], 2)} | each for each in counters]
    table = [
        row("a", "b", *counters[0]),
        *(row(*waves(each["index"], 2), *each.values()) for each in counters),
    ]
    for result in (taken(objects), taken(table)):
        assert [each.seen for each in result.events if each.type == "end"] == [70, 3, 40]
        assert result.rows == [waves(index, 2) for index in range(len(places))]


def date_fields(frame):
    minute, second = divmod(59.3 + frame / 60, 60)
    return 2021, 3, 14, 9, 26 + int(minute), round(second, 5)


@pytest.mark.parametrize(
    ("header", "clock"),
    [
        ("", date_fields),
        ("", lambda frame: (14, 3, 2021, *date_fields(frame)[3:])),
        ("Y M D h m s", date_fields),
        ("hour minute second", lambda frame: date_fields(frame)[3:]),
        ("hour min sec ms", lambda frame: (9, 26, *divmod(round(500 + frame * 1e3 / 60), 1_000))),
        ("", lambda frame: divmod(1_700_000_000_900_000 + round(frame * 1e6 / 60), 10**6)),
    ],
)
def test_a_clock_in_several_fields(taken, header, clock):
    lines = [row(*header.split(), "a_1", "a_2", "a_3")] * bool(header)
    result = taken([*lines, *(row(*clock(frame), *waves(frame)) for frame in FRAMES)])
    assert result.rows == [waves(frame) for frame in FRAMES]
    assert result.seconds == pytest.approx([frame / 60 for frame in FRAMES], abs=1e-3)


@pytest.mark.parametrize(
    "other",
    [
        lambda frame: 4_000 + frame,
        lambda frame: (200 + frame) % 256,
        lambda frame: 16 * frame,
        lambda frame: 81_000 + 20 * frame + frame % 3,
        lambda frame: 1_700_000_000.25 + frame / 50,
    ],
)
def test_a_counter_or_a_second_clock_under_any_name_is_no_channel(taken, other):
    result = taken(
        {"time": frame / 50, "a": wave(frame, 0), "zq": other(frame), "b": wave(frame, 1)} for frame in FRAMES
    )
    assert (result.names, result.seconds) == (["a", "b"], timed_at(50))


def test_the_only_clock_may_come_last_under_any_name(taken):
    result = taken({"a": wave(frame, 0), "b": wave(frame, 1), "aika": 9_000 + 20 * frame} for frame in FRAMES)
    assert (result.names, result.seconds) == (["a", "b"], timed_at(50))


def test_a_steady_movement_is_no_clock(taken):
    assert taken({"time": frame / 50, "a": frame} for frame in FRAMES).names == ["a"]
    assert taken({"time": frame / 50, "a": 0.37 * frame, "b": wave(frame, 0)} for frame in FRAMES).names == [
        "a",
        "b",
    ]


@pytest.mark.parametrize("points", [21, 100])
@pytest.mark.parametrize(("clock", "step"), [("timestamp", 0.04), ("frame", 1)])
def test_a_row_for_each_landmark(taken, points, clock, step):
    rows = (
        row(step * frame, 0, point, *waves(frame + point)) for frame in range(6) for point in range(points)
    )
    result = taken([row(clock, "hand", "landmark_index", *"xyz"), *rows])
    assert result.names == [f"hand0_landmark{point}.{axis}" for point in range(points) for axis in "xyz"]
    assert result.rows == [
        [each for point in range(points) for each in waves(frame + point)] for frame in range(6)
    ]
    assert clock == "frame" or result.seconds == timed_at(25, range(6))


@pytest.mark.parametrize(("key", "lag"), [("sensor", 0), ("sensor", 3), ("where", 0)])
def test_a_message_for_each_sensor(taken, key, lag):
    result = taken(
        {"ms": 20 * frame + lag * place, key: name, "v": wave(frame, place)}
        for frame in FRAMES
        for place, name in enumerate(["wrist", "ankle"])
    )
    assert (result.names, result.seconds) == (["wrist.v", "ankle.v"], timed_at(50))
    assert result.rows == [waves(frame, 2) for frame in FRAMES]


def test_a_label_or_a_flickering_reading_makes_no_long_table(taken):
    lines = (row(frame / 50, ["rest", "grip"][frame % 2], "glove", wave(frame, 0)) for frame in FRAMES)
    assert len(taken(["time,label,device,a", *lines]).frames) == len(FRAMES)


def test_sensor_loggers_batches(taken):
    def readings(frames):
        for place, name in enumerate(["accelerometer", "gyroscope"]):
            for frame in frames:
                values = dict(zip("xyz", waves(frame, 6)[3 * place :], strict=False))
                yield {"name": name, "time": 1_700_000_000 * 10**9 + frame * 10**7 + place, "values": values}

    result = taken({"messageId": at, "payload": [*readings(FRAMES[at : at + 5])]} for at in FRAMES[::5])
    assert result.names == [f"{name}.{axis}" for name in ("accelerometer", "gyroscope") for axis in "xyz"]
    assert (result.rows, result.seconds) == ([waves(frame, 6) for frame in FRAMES], timed_at(100))


def test_a_batch_of_timed_samples(taken):
    samples = [{"t": 20 * frame, "a": wave(frame, 0)} for frame in FRAMES]
    result = taken({"device": "d", "samples": samples[at : at + 10]} for at in FRAMES[::10])
    assert (result.rows, result.seconds) == ([waves(frame, 1) for frame in FRAMES], timed_at(50))


def test_a_second_hand_comes_and_goes(taken):
    hands = [[[{"x": wave(frame, hand)}] for hand in range(1 + (20 <= frame < 50))] for frame in FRAMES]
    result = taken({"t": frame / 30, "hands": hands[frame]} for frame in FRAMES)
    assert [each.values.get("hands_2_1_x") for each in result.frames][20:50] == [
        wave(at, 1) for at in range(20, 50)
    ]
    assert len(result.frames) == len(FRAMES)


def test_python_reads_a_files_recordings_and_names_a_bad_line(tmp_path):
    (path := tmp_path / "arm.csv").write_text("episode,a\n0,1.5\n0,2.5\n1,0.5\n")
    assert [[each.values["a"] for each in take] for take in recordings_in(path)] == [[1.5, 2.5], [0.5]]
    path.write_text("a,b\n1.5,2\n2.5,3\n4\n")
    with pytest.raises(RecordError, match=r"arm\.csv:4: a frame has 2 columns"):
        list(recordings_in(path))


def read(text, suffix=""):
    return list(read_recording(io.BytesIO(text.encode()), suffix))


def test_status_messages_above_a_files_frames_are_left_out():
    statuses = [{"type": "hello", "version": 3}, {"type": "audio_chunk", "size": 2}, {"sensors": 2}]
    frames = [{"t": frame / 50, "a": wave(frame, 0)} for frame in FRAMES]
    notice, _, *entries = read("\n".join(map(json.dumps, statuses + frames)), ".jsonl")
    assert notice == Notice(1, "left out 3 status messages")
    assert [each.message["values"] for each in entries] == [{"a": each["a"]} for each in frames]


@pytest.mark.parametrize(
    "line",
    [
        "Temperature: #.5 C\nHumidity: 4# %",
        "header:\n  stamp:\n    sec: #\n---",
        "2026-01-02 10:00:0# INFO the server has started",
        "0x1F# 0xA0 0x3C",
        "<#, 2, 3>",
        'xmin = #\nxmax = 9\ntext = "the roof leaks"',
    ],
)
@pytest.mark.parametrize("count", [3, 600])
def test_what_is_neither_words_nor_frames_is_refused(line, count):
    with pytest.raises(UnreadableError, match=r"neither speech nor.*--kind text"):
        read("\n".join(line.replace("#", str(number % 9)) for number in range(count)))


@pytest.mark.parametrize("above", ["Recorded in the lab on Monday.", "Device: glove\nSubject: 4"])
def test_remarks_above_a_table_are_no_speech(above):
    notice, *entries = read(
        "\n".join([above, "time a b", *(row(at / 50, *waves(at, 2), separator=" ") for at in FRAMES)])
    )
    assert (isinstance(notice, Notice), len(entries)) == (True, len(FRAMES))


def test_banners_above_a_plotters_lines_are_no_speech():
    _, *entries = read("Ready.\n" + "".join(f"a = {at} | b = 2.5\n" for at in waves(0, 20)))
    assert [each.message["values"] for each in entries] == [{"a": at, "b": 2.5} for at in waves(0, 20)]


def test_a_plotters_bad_line_is_named_and_an_empty_row_is_passed_over():
    *_, problem = read("a:1,b:2\na:2,b:1\n,\na:3,b:lost\n")
    assert (problem.line, problem.cause.split(";")[0]) == (4, "'a:3,b:lost' is no frame")


def test_settings_above_a_table_are_no_frames():
    settings = [row(f"GAIN_{name}", 2) for name in "ABCDEFGHIJKL"]
    _, *entries = read("\n".join([*settings, *(row(*waves(at)) for at in FRAMES)]))
    assert [each.message["values"] for each in entries] == [waves(at) for at in FRAMES]


def test_a_list_for_each_channel(taken):
    columns = {"a": [wave(at, 0) for at in FRAMES], "b": [wave(at, 1) for at in FRAMES]}
    result = taken([{"time": [at / 50 for at in FRAMES]} | columns])
    assert (result.rows, result.seconds) == ([waves(at, 2) for at in FRAMES], timed_at(50))
    assert len(read(json.dumps(columns))) == 1 + len(FRAMES)


def test_a_document_of_frames():
    frames = [{"frame": at, "landmarks": [{"x": wave(at, 0)}, {"x": wave(at, 1)}]} for at in FRAMES]
    _, *entries = read(json.dumps({"video": "a.mp4", "frames": frames}, indent=1), ".json")
    assert [list(each.message["values"].values()) for each in entries] == [waves(at, 2) for at in FRAMES]


def test_a_sound_check_is_speech():
    lines = ["1, 2, 3", "1 2", "10 9 8", *["So the roof leaks, and we need a ladder."] * 9]
    assert [each.message["text"] for each in read("\n".join(lines))] == lines


def test_timed_words_are_no_motion():
    words = ["so", "the", "roof", "leaks", "and", "we", "will", "need", "a", "ladder", "for", "it"]
    with pytest.raises(UnreadableError, match='calls that column "text"'):
        read("\n".join(f"talk 1 {0.4 * at:.1f} 0.3 {word} 0.9" for at, word in enumerate(words)))
    table = read(
        "\n".join(["word,start,end,score", *(row(word, at, at + 0.5, 0.9) for at, word in enumerate(words))])
    )
    assert [each.message["text"] for each in table] == words


def test_a_column_of_messages_beside_channels_makes_no_transcript():
    _, *entries = read(
        "\n".join(["time,a,b,message", *(row(at / 50, *waves(at, 2), "ok") for at in FRAMES)]), ".csv"
    )
    assert [each.message["values"] for each in entries] == [
        dict(zip("ab", waves(at), strict=False)) for at in FRAMES
    ]
