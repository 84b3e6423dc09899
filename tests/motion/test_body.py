import numpy as np
import pytest

from moves import RATE, alerts, routine, segment, swing
from streamseg import Frame, Model, Segmenter, Settings, StateError, fit, model, packing
from streamseg.motion.body import Body
from streamseg_connectors.intake.intake import Intake
from talk import indices, run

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


def settled(names):
    """The body that markers by these names make, if they stand still and apart."""
    body = Body(names)
    place = np.random.default_rng(0).uniform(100, 700, body.width)
    return body.settled(np.tile(place, (16, 1))) if body.chosen.are_provisional else body


def frames(values, names):
    return [Frame(dict(zip(names, row, strict=True))) for row in values.tolist()]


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
    assert settled(names).relative(points.reshape(1, -1))[0] == pytest.approx(expected)


@pytest.mark.parametrize("form", ["{}_{}", "{} {}", "{}{}", "{}_pos_{}", "{}.{}position", "{} {} (mm)"])
def test_spellings_of_a_marker(form):
    assert settled([form.format(marker, axis) for marker in MARKERS for axis in "XYZ"]).markers == MARKERS


def test_a_marker_with_a_sensors_name_and_a_sensor_among_markers():
    body = settled([f"{name}_{axis}" for name in [*MARKERS, "LACC", "G", "acc", "Force1"] for axis in "xyz"])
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
    body = settled([sensor + axis for sensor in sensors for axis in "xyz"])
    assert (body.markers, body.left_out, body.width) == ([], [], 3 * len(sensors))


@pytest.mark.parametrize("axes", ["xyz", "xy", "xyzv", "xyv"])
@pytest.mark.parametrize(
    ("form", "seen"),
    [
        ("{1}{0}", "v"),
        ("{1}_{0}", "visibility"),
        ("Hand_{1}{0}", "vis"),
        ("{1}[{0}]", "c"),
        ("{1}_part{0}", "score"),
        ("landmarks_{0}_{1}", "presence"),
        ("{0}.{1}", "likelihood"),
    ],
)
def test_spellings_of_trackers(form, seen, axes):
    names = [form.format(marker, seen if axis == "v" else axis) for marker in range(8) for axis in axes]
    points = across_the_room(on_the_spot()).reshape(-1, 8, 3)
    # How well a marker is seen is no movement.
    visibility = np.broadcast_to(np.arange(len(points))[:, None, None] > 1000, (len(points), 8, 1))
    values = np.dstack([points, visibility])[..., ["xyzv".index(axis) for axis in axes]]
    assert alerts(values.reshape(len(points), -1), names=names) == [CHANGE]


@pytest.mark.parametrize(
    ("names", "markers"),
    [
        ([f"{axis}{n}" for axis in "XYZ" for n in range(1, 22)], 21),
        ([f"landmarks_{n}_{axis}" for n in range(1, 22) for axis in "123"], 21),
        ([f"{axis}_{n}" for axis in "xyXYZ" for n in range(20)], 40),
        ([f"{kind}_{axis}{n}" for kind in ("acc", "gyro") for n in range(9) for axis in "xyz"], 0),
        ([f"{axis}_{name}" for name in ("min", "max", "mean", "std") for axis in "xyz"], 0),
        ([f"x{n}" for n in range(30)], 0),
    ],
)
def test_numbered_names(names, markers):
    body = settled(names)
    assert (len(body.markers), len(body.chosen.kept)) == (markers, 0 if markers else len(names))


def test_an_image_and_the_world_are_not_measured_against_each_other():
    body = settled([f"{kind}_{n}_{a}" for kind in ("pose", "pose_world") for n in range(20) for a in "xyz"])
    assert {feature.count("world") for feature in body.features} == {0, 2}


@pytest.mark.parametrize("hips", ["Hips.r{}", "rig:Pelvis.{}rotation", "hips_r{}"])
def test_hips_that_turn_under_a_still_root(hips):
    names = [*(form.format(axis) for form in ("root.r{}", hips, "left_hips.r{}") for axis in "xyz")]
    assert Body(names).features == names[6:]


WORN = [f"{place}_{axis}" for place in ("wrist", "ankle", "chest", "thigh") for axis in "xyz"]
UP, TILTED = np.tile([0, 0, 1.0], 4), np.array([0, 0, 1, 0.6, 0.8, 0, -1, 0, 0, 0, -0.6, 0.8])
MOVING = routine(0, 1, channels=12)
AT_REST = np.vstack(
    [np.random.default_rng(0).normal(0, 0.03, (500, 12)) + np.linspace(-0.1, 0.1, 12), MOVING]
)
SENSORS = {
    "upright in m/s²": 9.81 * UP + MOVING,
    "tilted in g": TILTED + MOVING / 5,
    "in counts": np.round(16384 * (TILTED + MOVING / 10)),
    "upright and at rest": 9.81 * UP + AT_REST,
    "tilted and at rest": 9.81 * TILTED + AT_REST,
    "gyroscopes": 90 * MOVING,
    "gyroscopes at rest": AT_REST,
}


@pytest.mark.parametrize("values", SENSORS.values(), ids=SENSORS)
def test_worn_sensors_are_used_as_they_are(values):
    assert segment(values, names=WORN) == segment(values, names=WORN, absolute=True)


def test_two_axes_of_worn_sensors_are_no_image():
    values, options = SENSORS["tilted and at rest"], {"names": WORN, "channels": "!*_z"}
    assert segment(values, **options) == segment(values, **options, absolute=True)


def test_markers_that_lie_a_metre_from_the_origin():
    cluster = np.array([[1000, 0, 0], [990, 150, 0], [990, 0, 150], [980, 150, 150]])
    points = cluster + 40 * swing(5, channels=3)[:, None] + swing(5, channels=12).reshape(-1, 4, 3)
    assert set(segment(points.reshape(-1, 12), names=WORN)[0].channels) <= {name[:-2] for name in WORN}


def test_worn_sensors_that_join_one_by_one():
    whole = frames(SENSORS["tilted in g"], WORN)
    for gap in (5, 200):
        segmenter = Segmenter(Settings(rate=RATE))
        segmenter.update_many(
            [Frame(dict([*each.values.items()][: 3 + n // gap * 3])) for n, each in enumerate(whole)]
        )
        assert list(segmenter.to_model().controllers().controllers[0].posture) == WORN


BOTH_KINDS = pytest.mark.parametrize(
    ("values", "are_markers"), [(SENSORS["tilted in g"], False), (MOVING * 60 + 900 * TILTED + 2500, True)]
)


@BOTH_KINDS
def test_the_choice_is_the_same_across_saves_and_stays_with_what_is_learned(values, are_markers):
    records, settings = frames(values, WORN), Settings(rate=RATE, codes=30)
    segmenter, events = Segmenter(settings), []
    for index, frame in enumerate(records):
        events += segmenter.update(frame)
        if index in (0, 40, 100):
            segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    learned = Model.from_bytes(segmenter.to_model().to_bytes())
    assert events + segmenter.finish() == run(Segmenter(settings), records)
    other = frames(MOVING * 60 + 900 * TILTED + 2500 if not are_markers else MOVING, WORN)
    fitted = fit({"one": records, "other": other}, settings, iterations=2, chains=1).model
    for each in (learned, fitted):
        assert ("wrist to ankle" in each.controllers().controllers[0].posture) == are_markers
    assert indices(run(Segmenter(model=learned), records), "confirm") == [pytest.approx(750, abs=RATE)]


@BOTH_KINDS
@pytest.mark.parametrize("count", [15, 50, 200])
def test_the_notice_says_what_was_chosen(values, are_markers, count):
    notices = []
    intake = Intake("body", Settings(rate=RATE), notices.append)
    for frame in frames(values[:count], WORN):
        intake.take({"values": frame.values})
    intake.end("end")
    (notice,) = map(str, notices)
    assert ("distances between 4 markers" in notice, "as they are" in notice) == (
        are_markers,
        not are_markers,
    )


def forged(known, **changes):
    with packing.unpacked(known.to_bytes(), model._FORM) as fields:
        fields.pop("layout")
    return Model.from_bytes(packing.pack(fields | changes, form=model._FORM))


def test_a_model_of_format_2_keeps_the_features_that_it_was_made_with():
    names, values = [f"{axis}{n}" for n in range(21) for axis in "xyz"], swing(5, channels=63)
    learner = Segmenter(Settings(rate=RATE))
    learner.update_many(values)
    old = forged(learner.to_model(), channels=names, format=2)
    assert list(old.controllers().controllers[0].posture) == names
    assert set(run(Segmenter(model=old), frames(values, names))[0].channels) <= set(names)
    with pytest.raises(StateError, match="features do not match"):
        forged(learner.to_model(), features=[list(range(1, 64)), []])
