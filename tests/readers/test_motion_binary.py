import io
import struct
import warnings

import c3d
import numpy as np
import pytest

from streamseg_connectors.readers import Entry, UnreadableError, read_recording

VALUES = np.random.default_rng(0).integers(0, 100, (50, 6))


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def c3d_file(labels, frames=3, analog=0, rate=100.0, **kinds):
    """Every coordinate of frame n is n. The first marker is hidden in frame 1."""
    writer = c3d.Writer(point_rate=rate)
    writer.header.analog_per_frame = 10 if analog else 0
    writer._check_metadata = lambda: None
    if labels:
        writer.set_point_labels(labels)
    if analog:
        writer.set_analog_labels([f"EMG{index}.x" for index in range(analog)])
    for kind, label in kinds.items():
        writer.point_group.add_str(kind, "", label, len(label), 1)
    points = np.zeros((frames, len(labels), 5), np.float32)
    points[..., :3] = np.arange(frames)[:, None, None]
    points[1:2, :1, 3] = -1
    writer._frames = [(each, np.ones((analog, 10 * bool(analog)))) for each in points]
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        writer.write(file)
    return file.getvalue()


def frames_before_error(data, cause):
    items = []
    with pytest.raises(UnreadableError, match=cause):
        items.extend(read_recording(io.BytesIO(data)))
    return sum(isinstance(item, Entry) for item in items)


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<i2", "u1"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(50, 6), (50, 2, 3)])
def test_npy(moved, dtype, order, shape, monkeypatch):
    monkeypatch.setattr("streamseg_connectors.readers.motion.npy.BLOCK_VALUES", 100)
    motion = moved(saved(VALUES.reshape(shape).astype(dtype, order=order)))
    assert motion.rows == VALUES.tolist()
    assert (motion.names or [None])[-1] == ("marker2.z" if len(shape) == 3 else None)


def test_npy_of_one_dimension_is_one_channel(moved):
    assert moved(saved([1.0, np.nan]), ".npy").rows == [[1], [None]]


def test_npy_may_begin_with_a_clock(moved):
    motion = moved(saved(np.c_[np.arange(50) / 50, VALUES].astype("f4")))
    assert (motion.rows, motion.times[1]) == (VALUES.tolist(), 0.02)


@pytest.mark.parametrize(
    ("data", "cause", "frames"),
    [
        (saved(np.array([{}, 1])), "plain numbers", 0),
        (saved(np.zeros((2, 10_001), "u1")), "frames x channels", 0),
        (saved(np.zeros((3, 4, 5))), "frames x markers x 3", 0),
        (saved(VALUES)[:30], "numpy.save", 0),
        (saved(VALUES)[:-1], "49 of the 50 frames", 49),
        (saved(np.asfortranarray(VALUES))[:-1], "cut short", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_npy_is_refused(data, cause, frames):
    assert frames_before_error(data, cause) == frames


def test_c3d_gives_its_labelled_markers(moved):
    motion = moved(c3d_file(["A:Head", "*1", "Knee"], analog=2, ANGLES="Knee"))
    assert motion[:3] == (
        ["A:Head.x", "A:Head.y", "A:Head.z"],
        [[0] * 3, [None] * 3, [2] * 3],
        [0, 0.01, 0.02],
    )
    assert all(left_out in motion.notice for left_out in ("*1", "Knee", "2 analog"))


def test_c3d_without_markers_gives_what_it_has(moved):
    motion = moved(c3d_file(["Knee", "Push"], ANGLES="Knee", FORCES="Push"))
    assert motion.names == ["Knee.rx", "Knee.ry", "Knee.rz", "Push.1", "Push.2", "Push.3"]
    motion = moved(c3d_file([], analog=2))
    assert (motion.names, len(motion.rows), motion.times[1]) == (["EMG0_x", "EMG1_x"], 30, 0.001)


@pytest.mark.parametrize("rate", [59.94, 119.88, 29.97])
def test_c3d_at_a_video_rate(moved, rate):
    assert len(moved(c3d_file(["Head"], analog=1, rate=rate)).rows) == 3


def test_long_c3d_gives_every_frame_or_says_that_it_did_not(moved):
    data = c3d_file(["Head"], frames=70_000)
    assert moved(data).rows[69_999:] == [[69_999] * 3]
    # Without these parameters the count stops at what the header's 16 bits hold.
    uncounted = data.replace(b"LONG_FRAMES", b"SOME_NUMBER").replace(b"ACTUAL_END_FIELD", b"ANOTHER_QUANTITY")
    assert struct.unpack_from("<H", uncounted, 8) == (65_535,)
    assert frames_before_error(uncounted, "about 4,4.. more") == 65_535


def test_cut_c3d_says_so():
    data = c3d_file(["Head"], frames=64)
    assert frames_before_error(data[:-512], "32 of the 64 frames") == 32
    assert frames_before_error(data[:600], "damaged or cut short in its header") == 0
