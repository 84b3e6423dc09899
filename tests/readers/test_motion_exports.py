"""The text formats of capture software."""

import math

import pytest

from streamseg_connectors.readers import UnreadableError, read_recording

BVH = """HIERARCHY
ROOT rig:Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT rig:Left Knee {
    OFFSET 0 1 0
    CHANNELS 4 Yposition Zrotation Yrotation Xrotation
    End Site { OFFSET 0 1 0 }
  }
}
MOTION
Frames:\t2
Frame Time: 0.02
1 2 3 6 4 5 0 9 8 7
-1 2 3 6 4 5 0 9 8 7"""
AMC = """#!OML:ASF rig.asf
:DEGREES
1
root 1 2 3 4 5 6
knee 7
hand 8 9
2
root -1 2 3 4 5 6
hand 8 9
knee 7"""
TRC = """PathFileType\t4\t(X/Y/Z)\twalk.trc
DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits
60\t60\t3\t3\tmm
Frame#\tTime\tHead\t\t\t*2\t\t\tToe\t\t
\t\tX1\tY1\tZ1\tX2\tY2\tZ2\tX3\tY3\tZ3

1\t0.000\t1\t2\t3\t0\t0\t0\t4\t5\t6\t7\t7\t7
2\t0.017
4\t0.050\t\t\t\t0\t0\t0\t4\t5\t6"""
MOTIVE = """Format Version,1.23,Export Frame Rate,360.000000,Total Exported Frames,2

,Type,Bone,Bone,Bone,Bone,Bone,Bone,Bone,Bone,Marker,Marker,Marker
,Name,A:Hip,A:Hip,A:Hip,A:Hip,A:Hip,A:Hip,A:Hip,A:Hip,Unlabeled 1,Unlabeled 1,Unlabeled 1
,ID,1,1,1,1,1,1,1,1,2,2,2
,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Mean Marker Error,Position,Position,Position
Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,,X,Y,Z
10,0.028,0,0,0,1,2,3,4,0.1,9,9,9
11,0.031,0,0,0,1,,,,0.1,9,9,9"""
DEVICES = """Devices,,,,
200,,,,
,,Plate - Force,,EMG
Frame,Sub Frame,Fx,Fy,X
,,N,N,V
1,0,1,2,3,,
1,1,4,5,6,,
,,,,
"""
TRAJECTORIES = """Trajectories
100
,,A:Head,,,*2,,
Frame,Sub Frame,X,Y,Z,X,Y,Z
,,mm,mm,mm,mm,mm,mm
5,0,1,2,3,9,9,9
7,0,,,,9,9,9
"""


def axes(name, parts="x y z"):
    return [f"{name}.{part}" for part in parts.split()]


ROOT = axes("root", "x y z rx ry rz")
SKELETON = [[1, *range(2, 10)], [-1, *range(2, 10)]]
HIDDEN = [None] * 3
EXPORTS = {
    "bvh": (BVH, ".bvh", ROOT + axes("rig:Left Knee", "rx ry rz"), SKELETON, [0, 0.02]),
    "amc": (AMC, ".amc", [*ROOT, "knee.1", "hand.1", "hand.2"], SKELETON, [None, None]),
    "trc": (
        TRC,
        ".trc",
        axes("Head") + axes("Toe"),
        [[1, 2, 3, 4, 5, 6], HIDDEN * 2, [*HIDDEN, 4, 5, 6]],
        [0, 0.016667, 0.05],
    ),
    "motive": (
        MOTIVE,
        ".csv",
        axes("A:Hip", "qx qy qz qw x y z"),
        [[0, 0, 0, 1, 2, 3, 4], [0, 0, 0, 1, *HIDDEN]],
        [0, 0.002778],
    ),
    "nexus": (DEVICES + TRAJECTORIES + DEVICES, ".csv", axes("A:Head"), [[1, 2, 3], HIDDEN], [0, 0.02]),
    "nexus devices": (
        DEVICES,
        ".csv",
        ["Plate - Force.Fx", "Plate - Force.Fy", "EMG.1"],
        [[1, 2, 3], [4, 5, 6]],
        [0, 0.005],
    ),
    "xsens dot": (
        "DeviceTag:,Left\nOutputRate:,60Hz\n\nPacketCounter,SampleTimeFine,Acc_X,Status\n"
        "1,4294957296,1,0\n2,6667,2,0\n3,23334,1,0\n4,56668,3,0\n",
        ".csv",
        ["Acc_X"],
        [[1], [2], [1], [3]],
        [0, 0.016667, 0.033334, 0.066668],
    ),
    "xsens counter": (
        "// Update Rate: 100.0Hz\nPacketCounter\tSampleTimeFine\tSecond\tDay\tAcc_X\n"
        "65534\t\t\t\t1\n65535\t\t\t\t2\n00000\t\t\t\t1\n00001\t\t\t\t1\n00003\t\t\t\t3\n",
        ".txt",
        ["Acc_X"],
        [[1], [2], [1], [1], [3]],
        [0, 0.01, 0.02, 0.03, 0.05],
    ),
    "xsens ticks": (
        "// MT Manager\nPacketCounter\tSampleTimeFine\tAcc_X\n1\t5000\t1\n2\t5100\t2\n",
        ".txt",
        ["Acc_X"],
        [[1], [2]],
        [0, 0.01],
    ),
}
SAVED = {
    "as it is": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "title": lambda text: f"Second take\n{text}",
}


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("with_suffix", [True, False])
def test_export(moved, export, save, with_suffix):
    text, suffix, *expected = export
    assert list(moved(save(text), suffix * with_suffix)[:3]) == expected


@pytest.mark.parametrize("text", [MOTIVE, DEVICES + TRAJECTORIES], ids=["motive", "nexus"])
def test_export_saved_with_semicolons(moved, text):
    european = text.replace(",", ";").replace("0.", "0,")
    assert moved(european, ".csv")[:3] == moved(text, ".csv")[:3]


def test_what_is_left_out_is_said(moved):
    assert "the section Devices" in moved(DEVICES + TRAJECTORIES).notice
    assert "*2 (unlabelled marker)" in moved(TRC).notice
    assert "after the last named marker" in moved(TRC).notice


def test_unlabelled_markers_serve_when_they_are_all_there_is(moved):
    assert moved(TRAJECTORIES.replace("A:Head", "*1")).names == axes("*1") + axes("*2")


def test_times_that_contradict_the_rate_win(moved):
    assert moved(MOTIVE.replace("360.0", "120.0")).times == [0.028, 0.031]


def test_amc_in_radians_gives_degrees(moved):
    assert moved(AMC.replace("DEGREES", "RADIANS")).rows[0][2:4] == [3, math.degrees(4)]


def test_amc_frame_that_lacks_a_bone_costs_only_itself(read):
    _, _, problem, frame = read(AMC.replace("\n2\n", "\n2\nroot 1 2 3 4 5 6\nknee 7\n3\n"))
    assert (problem.line, frame.line) == (7, 10)
    assert "has 9 values and this one has 7, differing at 'hand'" in problem.cause


def test_bad_bvh_row_keeps_its_place_in_time(read):
    _, problem, frame = read(BVH.replace("\n1 2 3 6", "\n1 2 6"))
    assert "has 10 columns and this one has 9" in problem.cause
    assert frame.message["time"] == 0.02


@pytest.mark.parametrize("text", [BVH, TRC, MOTIVE], ids=["bvh", "trc", "motive"])
def test_short_file_gives_its_frames_and_then_says_so(read, text, tmp_path):
    path = tmp_path / "cut"
    path.write_text(text.rpartition("\n")[0])
    items = []
    with path.open("rb") as file, pytest.raises(UnreadableError, match=r"ends after \d of the \d frames"):
        items.extend(read_recording(file))
    assert [item.line for item in items] == [item.line for item in read(text)[:-1]]


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ("Format Version,1.23\n,Type\n,Name\n,ID\n,\nFrame,Time (Seconds)\n0,0.0\n", ".csv", "no channels"),
        ("Format Version,1.23\n0,0.0,1,2,3\n", ".csv", "with the header"),
        ("Trajectories\n100\n1,0,1,2,3\n", ".csv", "must have a rate, names"),
        (BVH.partition("MOTION")[0], ".bvh", 'no "Frame Time:"'),
        (BVH.replace("CHANNELS 4", "CHANNELS 3"), ".bvh", "that many channels"),
        ("JOINT a {\nCHANNELS 1 Xrotation\n" * 10_001, ".bvh", "over the limit"),
        ("Good morning.\n", ".trc", "Frame#"),
        ("Good morning.\n", ".amc", "a frame's number"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_export_is_refused(read, text, suffix, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(text, suffix)
