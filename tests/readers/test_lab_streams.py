"""Parquet, XDF, ROS 2 bags and MCAP, model-written."""

import io
import json
import sqlite3
import struct
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from readers.test_lab_arrays import FRAMES, TIMES, noise, result, written
from streamseg_connectors.readers import Entry, UnreadableError, find_recordings, read_recording
from streamseg_connectors.readers.motion import parquet, ros


def as_parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def episodes():
    frames = np.arange(FRAMES)
    return {
        "action": noise(FRAMES, 2).tolist(),
        "observation.state": pa.array(noise(FRAMES, 3).tolist(), pa.list_(pa.float64(), 3)),
        "observation.image": [{"bytes": b"PNG", "path": "a.png"}] * FRAMES,
        "timestamp": frames % 20 / 50,
        "frame_index": frames % 20,
        "episode_index": frames // 20,
        "index": frames,
        "task_index": frames // 20,
        "next.reward": noise(FRAMES),
        "next.done": frames % 20 == 19,
    }


@pytest.mark.parametrize("piped", [False, True])
def test_lerobot(piped, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 7)
    names, rows, times, _ = result(data := as_parquet(episodes(), row_group_size=16), piped=piped)
    assert names == ["action_1", "action_2", *(f"observation.state_{number}" for number in (1, 2, 3))]
    assert rows == np.hstack([noise(FRAMES, 2), noise(FRAMES, 3)]).reshape(2, 20, 5).tolist()
    assert times == [TIMES[:20].tolist()] * 2
    assert result(data, "observation.state").rows == noise(FRAMES, 3).reshape(2, 20, 3).tolist()
    with pytest.raises(UnreadableError, match=r"one of: action, observation\.state$"):
        result(data, "state")


@pytest.mark.parametrize("index", [None, "recorded"])
def test_a_data_frame(index):
    dates = pd.date_range("2026-03-02", periods=FRAMES, freq="20ms", tz="UTC", name=index)
    frame = pd.DataFrame({"knee": noise(FRAMES), "who": pd.Categorical(["Ann"] * FRAMES)}, dates)
    assert result(frame.to_parquet())[:3] == (["knee"], [noise(FRAMES)[:, None].tolist()], [TIMES.tolist()])


def test_nested_and_missing_values():
    found = result(
        as_parquet({"hand": [None, [{"x": 1.0, "y": 2}, {"x": None, "y": 4}], []], "grip": [5, None, 3]})
    )
    assert found.names == ["hand_1_x", "hand_1_y", "hand_2_x", "hand_2_y", "grip"]
    assert found.rows == [[[None] * 4 + [5], [1, 2, None, 4, None], [None] * 4 + [3]]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"q": [[1.0, 2.0], [1.0]]}, "lists of 2 and of 1 values"),
        ({"q": [[0.0] * 20_000]}, "over the limit"),
        ({"photo": [b"PNG"]}, "no column of numbers"),
        ({"text": ["We should begin with the roof."], "score": [0.5]}, "this is a transcript"),
    ],
)
def test_parquet_that_is_no_motion(columns, message):
    with pytest.raises(UnreadableError, match=message):
        result(as_parquet(columns))


def as_xdf(*streams):
    """By the format's specification, since pyxdf has no writer. Every other sample has its stamp left out."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    parts = [b"XDF:", chunk(1, b"<info><version>1.0</version></info>")]
    for number, (name, type, rate, labels, values) in enumerate(streams, 1):
        channels = "".join(f"<channel><label>{label}</label></channel>" for label in labels)
        header = (
            f"<info><name>{name}</name><type>{type}</type><channel_count>{values.shape[1]}</channel_count>"
            f"<nominal_srate>{rate}</nominal_srate><channel_format>double64</channel_format>"
            f"<desc><channels>{channels}</channels></desc></info>"
        )
        samples = b"".join(
            (b"\0" if at % 2 else struct.pack("<Bd", 8, 5000 + at / rate)) + row.tobytes()
            for at, row in enumerate(values)
        )
        parts.append(chunk(2, struct.pack("<I", number) + header.encode()))
        parts.append(chunk(3, struct.pack("<IBI", number, 4, len(values)) + samples))
    return b"".join(parts)


SESSION = as_xdf(
    ("Amp", "EEG", 100, [], noise(2 * FRAMES, 8)),
    ("Cues", "Markers", 50, [], noise(FRAMES, 4)),
    ("Suit", "MoCap", 50, ["hip", "knee"], noise(FRAMES, 2)),
)


@pytest.mark.parametrize("piped", [False, True])
def test_xdf(piped):
    found = result(SESSION, piped=piped)
    assert found[:3] == (["hip", "knee"], [noise(FRAMES, 2).tolist()], [TIMES.tolist()])
    assert found.notice.endswith("read from Suit; --select NAME chooses another: Amp, Cues")
    assert result(SESSION, "amp").rows == [noise(2 * FRAMES, 8).tolist()]


def test_xdf_streams_of_one_name():
    data = as_xdf(("IMU", "", 50, [], noise(FRAMES, 2)), ("IMU", "", 50, [], noise(FRAMES, 3)))
    assert result(data, "IMU#1").rows == [noise(FRAMES, 2).tolist()]
    with pytest.raises(UnreadableError, match="only one stream"):
        result(data, "IMU#1,IMU#2")


def test_xdf_cut_short(capsys):
    with pytest.raises(UnreadableError, match="damaged or cut short"):
        result(SESSION[:-3])
    assert capsys.readouterr().err == ""


STORE = get_typestore(Stores.LATEST)
STORE.register(get_types_from_msg("float64[] flex\nstring side", "lab_msgs/msg/Fingers"))
START = 1_770_000_000 * 10**9
JOINTS = ["elbow.position", "wrist.position"]


def message(type, *values):
    package, name = type.split("/")
    return STORE.types[f"{package}_msgs/msg/{name}"](*values)


def header(frame):
    stamp = divmod(START + frame * 20_000_000, 10**9) if frame is not None else (0, 0)
    return message("std/Header", STORE.types["builtin_interfaces/msg/Time"](*stamp), "base")


def joints(frame, names, values):
    return message("sensor/JointState", header(frame), names, np.array(values), np.zeros(0), np.zeros(0))


def robot(frames=FRAMES):
    """Each frame's topics and messages."""
    turn, unsure = message("geometry/Quaternion", 0, 0, 0, 1), np.ones(9)
    for frame, (one, other) in enumerate(noise(FRAMES, 2)[:frames]):
        vector = message("geometry/Vector3", one, other, 1)
        pose = message("geometry/Pose", message("geometry/Point", one, other, 1), turn)
        moved = message("geometry/Transform", vector, turn)
        order = -1 if frame % 2 else 1
        yield [
            ("/chatter", message("std/String", "hello")),
            ("/cmd_vel", message("geometry/Twist", vector, vector)),
            ("/imu/data", message("sensor/Imu", header(frame), turn, unsure, vector, unsure, vector, unsure)),
            ("/arm", joints(frame, ["elbow", "wrist"][::order], [one, other][::order])),
            ("/tool", message("geometry/PoseWithCovariance", pose, np.ones(36))),
            *(
                (
                    "/tf",
                    message(
                        "tf2/TFMessage", [message("geometry/TransformStamped", header(frame), link, moved)]
                    ),
                )
                for link in ("hand", "head")
            ),
            ("/glove", message("lab/Fingers", np.array([one, other]), "left")),
        ]


def write_bag(folder, frames, storage=StoragePlugin.SQLITE3, compressed=False):
    """The recorder hears each frame 25 ms after the last, where their stamps are 20 ms apart."""
    writer, connections = Writer(folder, version=9, storage_plugin=storage), {}
    if compressed:
        writer.set_compression(CompressionMode.MESSAGE, CompressionFormat.ZSTD)
    with writer:
        for frame, messages in enumerate(frames):
            for topic, each in messages:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, each.__msgtype__, typestore=STORE)
                data = STORE.serialize_cdr(each, each.__msgtype__)
                writer.write(connections[topic], START + frame * 25_000_000, data)
    return next(path for path in folder.iterdir() if path.suffix != ".yaml")


def as_bag(frames, *options):
    with TemporaryDirectory() as folder:
        return write_bag(Path(folder, "bag"), frames, *options).read_bytes()


def only(frames, *topics):
    return ([each for each in messages if each[0] in topics] for messages in frames)


@pytest.fixture(scope="module", params=[StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def bag(request):
    return as_bag(robot(), request.param)


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
@pytest.mark.parametrize("compressed", [False, True])
def test_joints_are_chosen_and_timed_by_their_stamps(storage, compressed):
    data = as_bag(only(robot(), "/chatter", "/cmd_vel", "/imu/data", "/arm", "/tf"), storage, compressed)
    found = result(data, piped=compressed)
    assert found[:3] == (JOINTS, [noise(FRAMES, 2).tolist()], [TIMES.tolist()])
    assert "read from /arm; --select NAME chooses another: /imu/data, /tf" in found.notice


def test_imu(bag):
    names, rows, times, _ = result(bag, "/imu/data")
    assert names[3:] == [
        "orientation_w",
        *(f"{part}_{axis}" for part in ("angular_velocity", "linear_acceleration") for axis in "xyz"),
    ]
    assert rows == [[[0, 0, 0, 1, *row, 1, *row, 1] for row in noise(FRAMES, 2).tolist()]]
    assert times == [TIMES.tolist()]


def test_a_pose_with_no_stamp(bag):
    names, rows, times, _ = result(bag, "tool")
    assert (names[0], rows[0][0], times[0][1]) == ("position_x", [*noise(FRAMES, 2)[0], 1, 0, 0, 0, 1], 0.025)


def test_transforms_in_several_messages_make_one_frame(bag):
    names, rows, times, _ = result(bag, "/tf")
    assert names[::7] == ["hand_translation_x", "head_translation_x"]
    assert rows == [[[*row, 1, 0, 0, 0, 1] * 2 for row in noise(FRAMES, 2).tolist()]]
    assert times == [TIMES.tolist()]


def test_a_type_of_the_labs_own(bag):
    assert result(bag, "/glove")[:2] == (["flex_1", "flex_2"], [noise(FRAMES, 2).tolist()])
    with pytest.raises(UnreadableError, match=r"one of: .*/glove"):
        result(bag, "/hand")


def test_a_slow_joint_holds_its_value_and_a_late_one_is_named(monkeypatch):
    monkeypatch.setattr(ros, "FIRST_FRAMES", 3)
    extra = {1: ("grip", 7.0), 3: ("grip", 8.0), 4: ("neck", 1.0)}
    frames = [[("/js", joints(None, ["elbow"], [at % 2 + 0.5]))] for at in range(5)]
    for at, (name, value) in extra.items():
        frames[at].append(("/js", joints(None, [name], [value])))
    found = result(as_bag(frames))
    assert found.rows == [[[0.5, None], [1.5, 7], [0.5, 7], [1.5, 8], [0.5, 8]]]
    assert found.times == [[0, 0.025, 0.05, 0.075, 0.1]]
    assert "left out: neck.position (not in the first 3 frames)" in found.notice


def test_an_old_bag_has_no_definitions(tmp_path):
    path = write_bag(tmp_path / "a #1?", only(robot(), "/arm", "/glove"), StoragePlugin.MCAP)
    path = path.with_suffix(".db3")
    path.write_bytes(as_bag(only(robot(), "/arm", "/glove")))
    with closing(sqlite3.connect(path)) as database:
        database.execute("DROP TABLE message_definitions")
    with path.open("rb") as file:
        notice, *entries = read_recording(file)
    assert "not decoded: /glove" in notice.message
    assert [list(each.message["values"].values()) for each in entries] == noise(FRAMES, 2).tolist()
    with pytest.raises(UnreadableError, match="cannot decode /glove"):
        result(path.read_bytes(), "/glove")


def test_another_database():
    def write(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript("CREATE TABLE topics (id); CREATE VIEW messages AS SELECT 1")

    with pytest.raises(UnreadableError, match="no ROS 2 bag"):
        result(written(write))


def as_mcap(payloads, schema=("Hand", "jsonschema", b"{}"), encoding="json", **options):
    writer = McapWriter(file := io.BytesIO(), chunk_size=500, **options)
    writer.start()
    channel = writer.register_channel("/hand", encoding, writer.register_schema(*schema))
    for frame, data in enumerate(payloads):
        writer.add_message(channel, START + frame * 25_000_000, data, 0)
    writer.finish()
    return file.getvalue()


PAYLOADS = [
    json.dumps({"timestamp": {"sec": 9, "nsec": at * 20_000_000}, "flex": row, "frame_id": "a"}).encode()
    for at, row in enumerate(noise(FRAMES, 2).tolist())
]


@pytest.mark.parametrize("compression", CompressionType)
def test_json_messages(compression):
    found = result(as_mcap(PAYLOADS, compression=compression))
    assert found[:3] == (["flex_1", "flex_2"], [noise(FRAMES, 2).tolist()], [TIMES.tolist()])


def test_ros_1_messages():
    payloads = [struct.pack("<2d", *row) for row in noise(FRAMES, 2)]
    data = as_mcap(payloads, ("lab/Hand", "ros1msg", b"float64 thumb\nfloat64 ring"), "ros1")
    assert result(data)[:2] == (["thumb", "ring"], [noise(FRAMES, 2).tolist()])


def test_messages_defined_in_idl():
    idl = (
        b"=" * 80
        + b"\nIDL: lab/msg/Hand\nmodule lab { module msg { struct Hand { double a; double b; }; }; };"
    )
    payloads = [b"\0\1\0\0" + struct.pack("<2d", *row) for row in noise(FRAMES, 2)]
    assert result(as_mcap(payloads, ("lab/msg/Hand", "ros2idl", idl), "cdr")).rows == [
        noise(FRAMES, 2).tolist()
    ]


@pytest.mark.parametrize(("name", "encoding"), [("lab.Hand", "protobuf"), ("lab/msg/Hand: pass #", "cdr")])
def test_messages_that_are_not_decoded(name, encoding, monkeypatch):
    parsed = []
    monkeypatch.setattr(ros, "_store", lambda *arguments: parsed.append(arguments))
    with pytest.raises(UnreadableError, match=f"cannot decode /hand .{encoding}"):
        result(as_mcap([bytes(12)], (name, "ros2msg", b"float64 a"), encoding))
    assert not parsed


@pytest.mark.parametrize("use_chunking", [False, True])
def test_an_mcap_cut_short_gives_what_it_has(use_chunking):
    data, items = as_mcap(PAYLOADS, use_chunking=use_chunking), []
    with pytest.raises(UnreadableError, match="cut short"):
        items.extend(read_recording(io.BytesIO(data[: len(data) // 2])))
    rows = [list(each.message["values"].values()) for each in items if isinstance(each, Entry)]
    assert len(rows) > 10
    assert rows == noise(FRAMES, 2).tolist()[: len(rows)]


def test_folders(tmp_path):
    bag = write_bag(tmp_path / "bag", robot(1))
    for name in ("meta/info.json", "meta/episodes/file-000.parquet", "videos/a.mp4", "data/file-000.parquet"):
        (path := tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    found = find_recordings([str(tmp_path)])
    assert ([each.path for each in found.recordings], found.passed_over, found.errors) == (
        [bag, path],
        [],
        [],
    )
    assert [each.path for each in find_recordings([str(bag.with_name("metadata.yaml"))]).recordings] == [bag]
