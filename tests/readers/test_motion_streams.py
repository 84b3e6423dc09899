"""What holds for every motion format: live reading, damage, and the real samples."""

import io
import json
import subprocess
import sys
from itertools import chain, count, islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readers.test_motion_binary import VALUES, c3d_file, saved
from readers.test_motion_exports import BVH, EXPORTS, MOTIVE, TRAJECTORIES, TRC
from readers.test_streams import Pipe
from streamseg_connectors.readers import Entry, UnreadableError, read_recording

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_samples = pytest.mark.skipif(not SHARED.is_dir(), reason="the samples in ../shared are absent")

# Each format's head, and its frame number N.
ENDLESS = {
    "table": ("time,a\n", "N0,1\n"),
    "no header": ("", "N,1.5\n"),
    "json lines": ("", '{"values": [1], "time": N}\n'),
    "json array": ("[\n", '{"t": N0, "a": 1},\n'),
    "bvh": (BVH.partition("1 2 3")[0], "N 2 3 4 5 6 7 8 9 10\n"),
    "amc": (":DEGREES\n", "N\nroot 1 2 3 4 5 6\nknee 7\n"),
    "trc": (TRC.partition("\n\n")[0] + "\n", "N\tN\t1\t2\t3\n"),
    "motive": (MOTIVE.partition("10,0.028")[0], "N,N,0,0,0,1,2,3,4,0,9,9,9\n"),
    "nexus": (TRAJECTORIES.partition("5,0")[0], "N,0,1,2,3,9,9,9\n"),
}


def frames_of(pipe):
    return (item for item in read_recording(io.BufferedReader(pipe)) if isinstance(item, Entry))


@pytest.mark.parametrize(("head", "row"), ENDLESS.values(), ids=ENDLESS)
def test_frame_comes_before_more_is_read(head, row):
    rows = (row.replace("N", str(number)) for number in count(1))
    pipe = Pipe(piece.encode() for piece in chain([head + next(rows)], rows))
    frames = frames_of(pipe)
    next(frames)
    assert pipe.reads <= 64
    assert [pipe.reads for _ in islice(frames, 99)][-2:] == [99, 100]


@pytest.mark.parametrize("data", [saved(VALUES), c3d_file(["Head"], frames=50)], ids=["npy", "c3d"])
def test_binary_file_is_read_from_a_pipe(data):
    pipe = Pipe(data[start : start + 16] for start in range(0, len(data), 16))
    frames = frames_of(pipe)
    next(frames)
    assert pipe.reads < len(data) / 16 - 40
    assert len(list(frames)) == 49


def test_text_formats_leave_the_numerical_libraries_alone():
    code = (
        "import io, sys; from streamseg_connectors.readers import read_recording; "
        "list(read_recording(io.BytesIO(b'1,2\\n3,1'))); print({'c3d', 'numpy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


WHOLE = [
    *((text.encode(), suffix) for text, suffix, *_ in EXPORTS.values()),
    *(((head + "".join(row.replace("N", n) for n in "123")).encode(), "") for head, row in ENDLESS.values()),
    (b"date,time,a\n,s,g\n2026-03-02,10:00:00.1,1\n2026-03-02,10:00:00.2,2\n", ".csv"),
    (saved(VALUES[:3]), ".npy"),
    (c3d_file(["Head"], analog=1), ".c3d"),
]
DAMAGE = [b"", *(bytes([byte]) for byte in b'\n\t ,;"[]{}:#-.09\xff'), b"nan", b"1e999", b"null", b"9" * 400]


@settings(max_examples=500, deadline=None, database=None)
@given(
    st.sampled_from(WHOLE),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 30), st.sampled_from(DAMAGE)), max_size=4),
    st.sampled_from(["auto", "motion"]),
)
def test_damaged_file_gives_frames_or_a_stated_error(read, whole, damage, kind):
    data, suffix = whole
    for place, length, insert in damage:
        start = place * len(data) // 1000
        data = data[:start] + insert + data[start + length :]
    try:
        items = read(data, suffix, kind)
    except UnreadableError:
        return
    frames = [item.message for item in items if isinstance(item, Entry) and "values" in item.message]
    assert len({len(frame["values"]) for frame in frames}) <= 1


@needs_samples
@pytest.mark.parametrize(
    ("name", "frames", "channels", "rate"),
    [
        ("amc_cmu_13_30.amc", 2465, 62, None),
        ("bvh_mixamo.bvh", 69, 168, 30),
        ("bvh_mocapbank.bvh", 455, 60, 30),
        ("c3d_optitrack_walk.c3d", 3361, 36, 160),
        ("c3d_vicon.c3d", 580, 153, 100),
        ("motive_1.21.csv", 250, 16, 120),
        ("motive_1.23.csv", 1353, 54, 360),
        ("nexus_trajectories.csv", 580, 153, 100),
        ("nexus_two_sections.csv", 2, 12, 100),
        ("trc_gaps.trc", 466, 138, 60),
        ("trc_opensim.trc", 1091, 27, 100),
        ("xsens_dot.csv", 382, 7, 60),
        ("xsens_mtmanager.txt", 2432, 12, 100),
    ],
)
@pytest.mark.parametrize("with_suffix", [True, False])
def test_real_export(moved, name, frames, channels, rate, with_suffix):
    path = SHARED / "formats/motion" / name
    motion = moved(path.read_bytes(), path.suffix * with_suffix)
    assert (len(motion.rows), len(motion.names)) == (frames, channels)
    assert motion.times[-1] == (rate and pytest.approx((frames - 1) / rate, rel=1e-3))


@needs_samples
def test_one_take_reads_alike_as_c3d_and_as_csv(moved):
    binary, text = (
        moved((SHARED / "formats/motion" / name).read_bytes())
        for name in ("c3d_vicon.c3d", "nexus_trajectories.csv")
    )
    assert (binary.names, binary.times) == (text.names, text.times)
    assert sum(row.count(None) for row in binary.rows) == 3 * 305
    assert binary.rows[-1] == pytest.approx(text.rows[-1], abs=0.01)


@needs_samples
@pytest.mark.parametrize("folder", ["ninapro", "cmu86", "cmu86_full", "mocap6", "tug", "tssb"])
def test_recording_of_a_data_set_is_read_whole(moved, folder):
    path = min((SHARED / "data" / folder).glob("*.csv"))
    motion = moved(path.read_bytes(), ".csv")
    assert len(motion.rows) == json.loads(path.with_suffix(".ref.json").read_bytes())["n"]
    assert ["time", *motion.names] == path.read_text().partition("\n")[0].split(",")
