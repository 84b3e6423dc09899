import numpy as np
import pytest

from moves import RATE, alerts, routine, segment
from streamseg.features.motion.body import Body

MARKERS = ["Head", "Chest", "LHand", "RHand", "LKnee", "RKnee", "LToe", "RToe"]
NAMES = [f"{marker}.{axis}" for marker in MARKERS for axis in "xyz"]
CHANGE = pytest.approx(45 * RATE, abs=RATE)


def on_the_spot():
    """Frame x marker x axis, in mm: one movement for 45 s, then another."""
    moving = np.concatenate([routine(1, seconds=45, channels=24), routine(2, channels=24)])
    return np.random.default_rng(0).uniform(-600, 600, (8, 3)) + 60 * moving.reshape(-1, 8, 3)


def across_the_room(points):
    """The same, but from 15 s to 30 s the body walks 15 m and turns round."""
    along = np.clip(np.arange(len(points)) / RATE / 15 - 1, 0, 1)[:, None]
    ground = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * np.pi * along) + 15_000 * along
    return np.stack([ground.real, ground.imag, points[..., 2]], axis=-1).reshape(len(points), -1)


def test_walking_across_the_room_is_no_change():
    values = across_the_room(on_the_spot())
    assert alerts(values, names=NAMES) == [CHANGE]
    assert len(alerts(values, names=NAMES, absolute=True)) > 1


@pytest.mark.parametrize("hidden", [np.nan, 0.0])
def test_hidden_markers(hidden):
    values = across_the_room(on_the_spot())
    values[:600, :3] = values[1000:1500, 6:12] = hidden
    assert alerts(values, names=NAMES) == [CHANGE]


def test_a_skeleton_without_its_root():
    joints = on_the_spot().reshape(-1, 24)[:, :9]
    along = np.clip(np.arange(len(joints)) / RATE / 15 - 1, 0, 1)[:, None]
    names = [
        *(f"root.{axis}" for axis in ("x", "y", "z", "rx", "ry", "rz")),
        *(f"bone{n}.rx" for n in range(9)),
    ]
    assert alerts(np.hstack([along * [900, 0, 400, 3, 170, 5], joints]), names=names) == [CHANGE]


def test_the_marker_that_moves_is_named():
    points = np.random.default_rng(0).uniform(-600, 600, (8, 3)) + np.random.default_rng(1).normal(
        size=(500, 8, 3)
    )
    points[:, 3] += 150 * routine(0, seconds=10, channels=3)
    assert segment(points.reshape(-1, 24), names=NAMES)[0].channels[0] == "RHand"


def test_distances_are_within_each_subject():
    names = [f"{subject}:{marker}.{axis}" for subject in ("one", "two") for marker in "BCD" for axis in "xyz"]
    points = np.random.default_rng(0).normal(size=(6, 3))
    expected = [
        np.linalg.norm(points[a + at] - points[b + at]) for at in (0, 3) for a, b in [(0, 1), (0, 2), (1, 2)]
    ]
    assert Body(names).relative(points.reshape(1, -1))[0] == pytest.approx(expected)


@pytest.mark.parametrize("form", ["{}_{}", "{} {}", "{}{}", "{}_pos_{}", "{}.{}position", "{} {} (mm)"])
def test_spellings_of_a_marker(form):
    assert Body([form.format(marker, axis) for marker in MARKERS for axis in "XYZ"]).markers == MARKERS


def test_a_marker_with_a_sensors_name_and_a_sensor_among_markers():
    body = Body([f"{name}_{axis}" for name in [*MARKERS, "LACC", "G", "acc", "Force1"] for axis in "xyz"])
    assert body.markers == [*MARKERS, "LACC", "G"]


@pytest.mark.parametrize(
    "sensors",
    [
        ["Acc_", "Gyr_", "Mag_", "FreeAcc_", "Euler_"],
        ["a", "g", "m", "imu2_a", "imu2_g"],
        ["ankle_", "thigh_", "trunk_"],
        ["Hips.r", "Spine.r", "Neck.r", "Head.r"],
    ],
)
def test_other_triples_are_no_markers(sensors):
    body = Body([sensor + axis for sensor in sensors for axis in "xyz"])
    assert (body.markers, body.left_out, body.width) == ([], [], 3 * len(sensors))
