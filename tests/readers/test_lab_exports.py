"""OpenSim, Qualisys and DeepLabCut text files, model-written."""

import pandas as pd
import pytest

from readers.test_lab_arrays import noise, result
from streamseg_connectors.readers import UnreadableError

ROWS = noise(10, 6).tolist()
TIMES = [frame / 200 for frame in range(10)]
MARKERS = [f"{marker}.{axis}" for marker in ("Head", "L Hand") for axis in "xyz"]
ANGLES = ["hip_flexion_r", "knee_angle_r", "ankle_angle_r", "arm_flex_l", "elbow_flex_l", "pro_sup_l"]


def opensim(head="Coordinates\nversion=1\nnRows=10\nnColumns=7\ninDegrees=yes\n\nUnits are S.I. units.\n"):
    rows = (
        "\t".join(f"{each:16.8f}" for each in (time, *row)) for time, row in zip(TIMES, ROWS, strict=True)
    )
    return "\n".join([head, "endheader", "\t".join(["time", *ANGLES]), *rows]) + "\n"


def qualisys(timed=False, typed=False, named=False, rate=200):
    head = (
        f"NO_OF_FRAMES\t10\nNO_OF_CAMERAS\t6\nNO_OF_MARKERS\t2\nFREQUENCY\t{rate}\nDESCRIPTION\t--\n"
        "TIME_STAMP\t2026-03-02, 09:30:00.250\t512.5\nDATA_INCLUDED\t3D\nEVENT\tHeel strike\t3\t0.01\n"
        "MARKER_NAMES\tHead\tL Hand\nTRAJECTORY_TYPES\tMeasured\tMixed\n"
    )
    names = [
        f"{marker} {axis}" for marker in ("Head", "L Hand") for axis in ["X", "Y", "Z"] + ["Type"] * typed
    ]
    rows = [["Frame", "Time"] * timed + names] * named + [
        [frame + 1, f"{TIMES[frame]:.5f}"] * timed
        + row[:3]
        + ["Measured"] * typed
        + row[3:]
        + ["Gap-filled"] * typed
        for frame, row in enumerate(ROWS)
    ]
    return head + "".join("\t".join(map(str, row)) + "\n" for row in rows)


def deeplabcut(*individuals):
    levels = ["scorer", *["individuals"] * bool(individuals), "bodyparts", "coords"]
    labels = [["DLC"], *[individuals] * bool(individuals), ["snout", "tail"], ["x", "y", "likelihood"]]
    columns = pd.MultiIndex.from_product(labels, names=levels)
    return pd.DataFrame(noise(40, len(columns)), columns=columns).to_csv()


@pytest.mark.parametrize("suffix", ["", ".mot", ".sto", ".txt"])
@pytest.mark.parametrize(
    "text",
    [opensim(), opensim("name gait\ndatacolumns 7\ndatarows 10\nrange 0 0.045"), opensim("inDegrees=no")],
)
def test_opensim(text, suffix):
    assert result(text.encode(), suffix=suffix, piped=True)[:3] == (ANGLES, [ROWS], [TIMES])


def test_opensim_quaternions():
    text = "DataRate=50\nDataType=Quaternion\nendheader\ntime\tshin\n0\t1,0,0,0\n0.02\t0.5,0.1,-0.7,0.5\n"
    assert result(text.encode())[:3] == (
        ["shin.qw", "shin.qx", "shin.qy", "shin.qz"],
        [[[1, 0, 0, 0], [0.5, 0.1, -0.7, 0.5]]],
        [[0, 0.02]],
    )


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("named", [False, True])
def test_qualisys(timed, typed, named):
    found = result(qualisys(timed, typed, named).encode(), suffix=".tsv")
    assert (found.names, found.rows) == (MARKERS, [ROWS])
    assert [time - found.times[0][0] for time in found.times[0]] == pytest.approx(TIMES)


def test_qualisys_with_a_version_and_an_outside_clock():
    text = "FILE_VERSION\t2.0.0\n" + qualisys(timed=True, rate="EXT")
    assert result(text.encode())[:3] == (MARKERS, [ROWS], [TIMES])


@pytest.mark.parametrize("hidden", ["", "NULL"])
def test_qualisys_hidden_markers(hidden):
    head = qualisys().splitlines()[:10]
    rows = [
        "\t".join(map(str, row)) for row in [[hidden] * 3 + ROWS[0][3:], *[ROWS[1][:3] + [hidden] * 3] * 9]
    ]
    assert result("\n".join(head + rows).encode()).rows == [
        [[None] * 3 + ROWS[0][3:], *[ROWS[1][:3] + [None] * 3] * 9]
    ]


def test_one_bad_cell_is_no_trajectory_type(read):
    _, bad, *good = read(qualisys().replace(str(ROWS[0][4]), "#DIV/0!", 1))
    assert (bad.line, len(good)) == (11, 9)
    assert "L Hand.y is not a number" in bad.cause


def test_qualisys_rigid_bodies():
    head = "NO_OF_FRAMES\t1\nFREQUENCY\t100\nDATA_INCLUDED\t6D\nBODY_NAMES\tcup\tlid\n"
    names = "".join(f"{body} X\tY\tZ\tRoll\tPitch\tYaw\tResidual\tRot[0]\t\t" for body in ("cup", "lid"))
    row = "1\t2\t3\t4\t5\t6\t0.5\t1\t\t" * 2
    found = result(f"{head}{names}\n{row}\n".encode())
    assert found.names[5:7] == ["cup.rz", "lid.x"]
    assert found.rows == [[[1, 2, 3, 4, 5, 6] * 2]]
    with pytest.raises(UnreadableError, match="with the column headers"):
        result(f"{head}{row}\n".encode())


@pytest.mark.parametrize(("text", "suffix"), [(opensim(), ".mot"), (qualisys(), ".tsv")])
def test_a_file_cut_short(text, suffix):
    with pytest.raises(UnreadableError, match="after 9 of the 10 frames"):
        result("\n".join(text.splitlines()[:-1]).encode(), suffix=suffix)


@pytest.mark.parametrize("suffix", ["", ".csv"])
def test_deeplabcut(suffix):
    found = result(deeplabcut().encode(), suffix=suffix)
    assert found.names == ["snout.x", "snout.y", "tail.x", "tail.y"]
    assert found.rows == [noise(40, 6)[:, [0, 1, 3, 4]].tolist()]


def test_deeplabcut_with_several_animals():
    found = result((deeplabcut("a", "b") + "40,1,2,1,3,4,1,,,,,,\n").encode())
    assert found.names == [
        f"{one}:{part}.{axis}" for one in "ab" for part in ("snout", "tail") for axis in "xy"
    ]
    assert found.rows[0][-1] == [1, 2, 3, 4, None, None, None, None]
