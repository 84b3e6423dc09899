"""Files of several sensors, as one recording."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from sensors import CHANGES, EPOCH, as_csv, readings, signal
from streamseg import RecordError
from streamseg.motion.marker_names import read_names
from streamseg_connectors import recordings_in, segment
from streamseg_connectors.labels import labels_for

L = {"segment_length": "12s"}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**files):
    for name, content in files.items():
        Path(f"{name}.csv").write_text(content if isinstance(content, str) else as_csv(content))
    return [f"{name}.csv" for name in files]


def joined(paths, told=None):
    [frames] = recordings_in(paths, join=True, notify=(told if told is not None else []).append)
    return frames


def table_of(frames):
    return np.array([[each.time, *each.values.values()] for each in frames])


def changes(paths, **settings):
    return [row["start_time"] for row in segment(paths, join=True, **L | settings)[1:]]


def test_sensors_at_one_rate_are_exactly_their_table():
    acc, gyro = readings("acc"), readings("gyro", 50)
    rows = [one + other[1:] for one, other in zip(acc, gyro, strict=True)]
    [table] = write(table=as_csv(rows, "time,acc.x,acc.y,acc.z,gyro.x,gyro.y,gyro.z"))
    assert [joined(write(gyro=gyro, acc=acc))] == list(recordings_in(table))


@pytest.mark.parametrize("rate", [12, 32, 49, 130])
def test_other_rates_give_the_boundaries_of_one_table(rate):
    times = np.arange(0, 45, 1 / max(rate, 50))
    one_table = segment(np.hstack([signal(times, "acc"), signal(times, "gyro")]), times=times, **L)
    expected = [row["start_time"] for row in one_table[1:]]
    assert expected == pytest.approx(CHANGES, abs=0.1)
    paths = write(acc=readings("acc"), gyro=readings("gyro", rate, begin=0.007))
    assert changes(paths) == pytest.approx(expected, abs=0.1)
    assert len(joined(paths)) == pytest.approx(len(times), abs=2)


def iso(time):
    return datetime.fromtimestamp(EPOCH + time, UTC).isoformat(timespec="microseconds")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("time", str), ("time_ms", lambda time: 1000 * time)),
        (("time", str), ("t", lambda time: 1000 * time)),
        (("Time (s)", str), ("elapsed", lambda time: f"00:00:{time:09.6f}")),
        (("time", lambda time: EPOCH * 10**9 + round(time * 1e9)), ("timestamp", iso)),
        (("time", lambda time: EPOCH + time), ("ts", lambda time: 1000 * (EPOCH + time))),
    ],
)
def test_clocks_in_other_units_and_spellings(one, other):
    acc, gyro = readings("acc", end=6), readings("gyro", begin=1.5, end=8)
    expected = table_of(joined(write(acc=acc, gyro=gyro)))
    paths = write(
        acc=as_csv(acc, f"{one[0]},x,y,z", one[1]), gyro=as_csv(gyro, f"{other[0]},x,y,z", other[1])
    )
    assert table_of(joined(paths)) == pytest.approx(expected, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(("scale", "rate"), [(1, 0.2), (1, 1), (1000, 0.2)])
def test_a_slow_sensor_does_not_pass_for_a_quick_one(scale, rate):
    rows, told = {"acc": readings("acc"), "place": readings("place", rate)}, []
    joined(write(**{name: as_csv(rows[name], stamp=lambda time: scale * time) for name in rows}), told)
    assert f"left out 'place', which at {rate} Hz" in told[-2]


def test_late_starts_early_ends_and_holes_are_missing_values():
    paths = write(acc=readings("acc", end=39, hole=(21, 24)), gyro=readings("gyro", begin=4, hole=(8, 10)))
    times, acc, gyro = table_of(joined(paths))[:, [0, 1, 4]].T
    assert (times[0], times[-1], np.diff(times).max() < 0.04) == (0, pytest.approx(45, abs=0.04), True)
    assert (np.isnan(acc) == ((times > 20.98) & (times < 24) | (times > 38.98))).all()
    assert (np.isnan(gyro) == ((times < 4) | (times > 7.97) & (times < 10))).all()
    assert changes(paths) == pytest.approx(CHANGES, abs=0.2)


def test_a_far_slower_sensor_is_used_only_if_picked():
    paths = write(
        acc=readings("acc"), gyro=readings("gyro"), place=as_csv(readings("gps", 1), "t (s),lat,lon,up")
    )
    told = []
    assert joined(paths, told) == joined(paths[:2])
    assert ["left out 'place', which at 1 Hz" in each for each in told].count(True) == 1
    assert segment(paths, join=True, channels=["place*"])[0]["end"] > 100
    assert len(joined(write(acc=readings("acc", 0.8), gyro=readings("gyro", 0.3)))[0].values) == 6


def test_an_angle_that_wraps_has_no_values_in_between():
    turning = [[step / 10, (step * 7 + 180) % 360 - 180] for step in range(100)]
    yaw = table_of(joined(write(acc=readings("acc", end=9), compass=as_csv(turning, "time,yaw"))))[:, -1]
    assert all(abs(step) < 8 or abs(step) > 340 for step in np.diff(yaw))


def test_rows_a_little_out_of_order_and_a_wild_time_cost_nothing():
    acc, gyro = readings("acc", end=20), readings("gyro", end=20)
    expected = table_of(joined(write(acc=acc, gyro=gyro)))
    gyro[400], gyro[402], gyro[500][0] = gyro[402], gyro[400], 9e5
    assert table_of(joined(write(acc=acc, gyro=gyro))) == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_a_row_with_no_time_is_bridged():
    gyro, told = readings("gyro", end=5), []
    gyro[40][0] = ""
    assert not np.isnan(table_of(joined(write(acc=readings("acc", end=4), gyro=gyro), told))[:200]).any()
    assert "gyro.csv:43: left out 1 frame with no time, before this" in told


def test_labels_lie_beside_the_folder():
    phyphox("walk 1.5")
    Path("walk 1.5.txt").write_text("0\t15\tslow\n15\t45\tquick\n")
    [spans] = labels_for("walk 1.5", join=True).values()
    assert [tuple(each) for each in spans] == [(0, 750, "slow"), (750, 2250, "quick")]


def test_sensors_are_no_markers_and_markers_stay_so():
    rows = readings("acc", end=1)
    worn = write(**dict.fromkeys(["head", "hip", "knee", "wrist", "ankle"], rows))
    header = "time," + ",".join(f"{name}.{axis}" for name in ("LACC", "Toe", "Heel") for axis in "xyz")
    names = list(joined(worn + write(suit=as_csv([row + 2 * row[1:] for row in rows], header)))[0].values)
    [body] = read_names(names).subjects
    assert [names[marker[0]] for marker in body.markers] == ["suit:LACC.x", "suit:Toe.x", "suit:Heel.x"]
    assert names[0] == "ankle:axis.x"


def test_a_slower_sensor_counts_in_a_phones_push():
    pushed = [
        {
            "name": name,
            "time": EPOCH * 10**9 + round(time * 1e9),
            "values": dict(zip("xyz", values, strict=True)),
        }
        for name, rate in (("acc", 100), ("gyro", 20))
        for time, *values in readings(name, rate)
    ]
    pushed.sort(key=lambda each: each["time"])
    lines = [json.dumps({"payload": pushed[at : at + 120]}) for at in range(0, len(pushed), 120)]
    Path("push.jsonl").write_text("\n".join(lines))
    assert [row["start"] / 100 for row in segment("push.jsonl")[1:]] == pytest.approx(CHANGES, abs=0.3)


def sensor_logger(folder):
    (folder := Path(folder)).mkdir(parents=True)
    for name, sensor in ("Accelerometer", "acc"), ("Gyroscope", "gyro"):
        stamp = lambda time: f"{EPOCH * 10**9 + round(time * 1e9)},{time}"  # noqa: E731
        (folder / f"{name}.csv").write_text(as_csv(readings(sensor), "time,seconds_elapsed,z,y,x", stamp))
    (folder / "Metadata.csv").write_text(
        "version,device name,recording time,platform\n3,Phone,2026-03-02,ios\n"
    )
    (folder / "Annotation.csv").touch()
    (folder / "Network.csv").write_text(as_csv([[EPOCH + at, "wifi"] for at in range(20)], "time,type"))
    (folder / "Barometer.csv").write_text(f"time,pressure\n{EPOCH - 900},1013.2\n")
    return folder


def phyphox(folder):
    (folder := Path(folder)).joinpath("meta").mkdir(parents=True)
    for name, sensor, unit in ("Accelerometer", "acc", "m/s^2"), ("Gyroscope", "gyro", "rad/s"):
        header = ",".join(['"Time (s)"', *(f'"{name} {axis} ({unit})"' for axis in "xyz")])
        (folder / f"{name}.csv").write_text(as_csv(readings(sensor), header, "{:.9E}".format))
    (folder / "meta" / "time.csv").write_text('"event","experiment time"\n"START",0.0\n"PAUSE",45.0\n')
    return folder


def test_each_folder_or_zip_is_a_take():
    sensor_logger("takes/walk 1.5")
    shutil.make_archive("takes/run", "zip", phyphox("takes/stairs"))
    told = []
    rows = segment("takes", join=True, notify=told.append, **L)
    assert [row["stream"] for row in rows[::3]] == ["run", "stairs", "walk 1.5"]
    assert [row["start_time"] for row in rows] == pytest.approx(3 * [0, *CHANGES], abs=0.2)
    assert rows[-1]["channels"].startswith("Gyroscope.")
    assert [each.rpartition("/")[2][:7] for each in told if "passed over" in each] == ["Baromet", "Network"]


@pytest.mark.parametrize(
    ("gyro", "cause"),
    [
        (readings("gyro", begin=50, end=52), r"acc.csv ends at 19.98 s and gyro.csv begins at 50.00 s"),
        (as_csv(readings("gyro"), stamp=iso), "do not overlap"),
        ("x,y\n" + "0.5,0.7\n0.2,0.1\n" * 40, r"gyro.csv: .*no times"),
        (2 * readings("gyro", end=15), r"gyro.csv:482: the time goes back"),
        (as_csv(readings("gyro", end=15)) + "15,1,?!,3\n", r"gyro.csv:482: .*not a number"),
        (as_csv([[at / 9, at // 30, at % 7] for at in range(60)], "time,episode,x"), "must hold one"),
        ("speaker,text\nAnn,Good morning to you all.\n", "gyro.csv: cannot be joined"),
        ("", "gyro.csv: cannot be joined"),
    ],
    ids=range(8),
)
def test_what_cannot_be_joined_says_why(gyro, cause):
    with pytest.raises(RecordError, match=cause):
        joined(write(acc=readings("acc", end=20), gyro=gyro))


def test_a_damaged_zip_says_so():
    content = Path(shutil.make_archive("take", "zip", phyphox("take"))).read_bytes()
    for harmed in content[:-40], content[:9000] + bytes(50) + content[9050:]:
        Path("take.zip").write_bytes(harmed)
        with pytest.raises(RecordError, match=r"take\.zip"):
            joined("take.zip")
