"""HDF5, MATLAB and .npz files, model-written and saved by their own libraries."""

import gzip
import io
import math
import pickle
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import h5py
import hdf5storage
import numpy as np
import pytest
import scipy.io

from streamseg_connectors.readers import Entry, Hints, Notice, UnreadableError, read_recording
from streamseg_connectors.readers.motion import arrays as arrays_module
from streamseg_connectors.readers.motion import decoded

FRAMES = 40
TIMES = np.arange(FRAMES) / 50


def noise(*shape):
    return np.random.default_rng(shape).normal(size=shape).round(3)


class Result(NamedTuple):
    """`rows` and `times` are listed by recording."""

    names: list[str]
    rows: list[list[list[float]]]
    times: list[list[float | None]]
    notice: str


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def result(data, select=None, suffix="", piped=False):
    stream = io.BufferedReader(Pipe(data)) if piped else io.BytesIO(data)
    names, rows, times, notices = None, [[]], [[]], []
    for item in read_recording(stream, suffix, hints=Hints(select=select)):
        if isinstance(item, Notice):
            notices.append(item.message)
            continue
        assert isinstance(item, Entry), item
        if item.message == {"control": "end"}:
            rows.append([])
            times.append([])
            continue
        values, time = item.message["values"], item.message.get("time")
        names = names or list(values)
        assert list(values) == names
        rows[-1].append([None if math.isnan(each) else each for each in values.values()])
        times[-1].append(time if time is None else round(time, 6))
    assert not stream.closed
    return Result(names, rows, times, "\n".join(notices))


def written(write, name="file"):
    with TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        return path.read_bytes()


def flat(tree, prefix=""):
    for name, value in tree.items():
        yield from flat(value, f"{prefix}{name}/") if isinstance(value, dict) else [(prefix + name, value)]


def cells(tree):
    return {
        name: cells(each)
        if isinstance(each, dict)
        else np.array(each, object)
        if isinstance(each, list)
        else each
        for name, each in tree.items()
    }


def as_npz(tree):
    np.savez_compressed(file := io.BytesIO(), **dict(flat(tree)))
    return file.getvalue()


def as_hdf5(tree, change=lambda root: None):
    with h5py.File(file := io.BytesIO(), "w") as root:
        for path, value in flat(tree):
            root[path] = value
        change(root)
    return file.getvalue()


def as_mat(tree, compressed=True):
    scipy.io.savemat(file := io.BytesIO(), cells(tree), do_compression=compressed)
    return file.getvalue()


def as_mat73(tree):
    return written(
        lambda path: hdf5storage.savemat(str(path), cells(tree), store_python_metadata=False), "file.mat"
    )


@pytest.fixture(params=[as_npz, as_hdf5, as_mat, as_mat73])
def save(request):
    return request.param


GLOVE = {
    "emg": noise(FRAMES, 30),
    "acc": noise(FRAMES, 36),
    "glove": noise(FRAMES, 22),
    "stimulus": np.zeros((FRAMES, 1)),
    "restimulus": np.ones((FRAMES, 1)),
    "subject": 3.0,
    "frequency": 50.0,
}
CAPTURE = {
    "walk": {
        "FrameRate": 50.0,
        "Frames": float(FRAMES),
        "Trajectories": {
            "Labeled": {
                "Labels": ["Head", "Chest", "Hand"],
                "Data": noise(3, 4, FRAMES),
                "Type": np.ones((3, FRAMES)),
            },
            "Unidentified": {"Data": noise(9, 4, FRAMES)},
        },
        "Analog": {"Frequency": 500.0, "Data": noise(6, 10 * FRAMES)},
    }
}


@pytest.mark.parametrize("piped", [False, True])
def test_the_glove_is_chosen_beside_muscles_and_labels(save, piped):
    names, rows, times, notice = result(save(GLOVE), piped=piped)
    assert names == [f"glove_{number}" for number in range(1, 23)]
    assert rows == [GLOVE["glove"].tolist()]
    assert times == [TIMES.tolist()]
    assert "read from glove; --select NAME chooses another: acc, emg" in notice


def test_select(save):
    data = save(GLOVE)
    assert result(data, "EMG").rows == [GLOVE["emg"].tolist()]
    assert result(data, "glove,acc").rows == [np.hstack([GLOVE["glove"], GLOVE["acc"]]).tolist()]
    with pytest.raises(UnreadableError, match=r"called 'hand'; give --select with one of: .*glove"):
        result(data, "hand")


def test_a_qualisys_struct(save):
    names, rows, times, _ = result(data := save(CAPTURE))
    assert names == [f"{marker}.{axis}" for marker in ("Head", "Chest", "Hand") for axis in "xyz"]
    assert rows == [noise(3, 4, FRAMES)[:, :3].reshape(9, FRAMES).T.tolist()]
    assert times == [TIMES.tolist()]
    assert result(data, "Analog").times[0][:2] == [0, 0.002]
    assert result(data, "walk").rows == rows
    with pytest.raises(UnreadableError, match="differ in their frames"):
        result(data, "Labeled,Analog")


def test_channels_by_frames_in_blocks(save, monkeypatch):
    monkeypatch.setattr(arrays_module, "BLOCK_VALUES", 40)
    found = result(save({"data": noise(5, FRAMES), "gains": noise(5), "channel_names": list("abcde")}))
    assert (found.names, found.rows) == (list("abcde"), [noise(5, FRAMES).T.tolist()])


def test_a_clock_shows_which_axis_is_time(save):
    found = result(save({"data": noise(50, FRAMES), "time_ms": 1000 * TIMES}))
    assert (found.rows, found.times) == ([noise(50, FRAMES).T.tolist()], [TIMES.tolist()])


def test_neighbours_show_that_a_short_take_has_many_channels():
    tree = {"poses": noise(FRAMES, 156), "trans": noise(FRAMES, 3), "mocap_framerate": 50.0}
    found = result(as_npz(tree))
    assert (found.rows, found.times) == ([noise(FRAMES, 156).tolist()], [TIMES.tolist()])


def test_vectors_are_the_columns_of_one_table(save):
    fingers = dict(zip(["index", "ring", "thumb"], noise(3, FRAMES), strict=True))
    found = result(save({**fingers, "t": TIMES, "label": np.ones(FRAMES), "emg": noise(FRAMES)}))
    assert found[:3] == (list(fingers), [noise(3, FRAMES).T.tolist()], [TIMES.tolist()])


def test_a_field_for_each_marker(save):
    markers = dict(zip(["Chest", "Hand", "Head"], noise(3, FRAMES, 3), strict=True))
    found = result(save({"markers": markers}))
    assert found.names == [f"{marker}.{axis}" for marker in markers for axis in "xyz"]
    assert found.rows == [np.hstack(list(markers.values())).tolist()]


@pytest.mark.parametrize(
    ("others", "name"),
    [
        ({"joint_limits": noise(FRAMES, 9)}, "data"),
        ({"rest_pose": noise(6, 3)}, "data"),
        ({"action": noise(400, 9)}, "state"),
        ({"emg": noise(400, 9)}, "time_series"),
        ({"photo": np.ones((50, 50, 3), "u1")}, "X"),
    ],
)
def test_what_is_passed_over(others, name):
    assert result(as_npz({**others, name: noise(400, 2)})).rows == [noise(400, 2).tolist()]


def test_each_signal_has_its_own_rate():
    data = as_npz(
        {"fs_emg": 1000, "emg": noise(80, 2), "fs_glove": 25, "glove": noise(9, 2), "heart_rate": 60}
    )
    assert (result(data).times[0][1], result(data, "emg").times[0][1]) == (0.04, 0.001)
    assert result(as_npz({"q": noise(9, 2), "dt": 0.1, "learning_rate": 0.5})).times[0][1] == 0.1


def test_a_bare_array_may_begin_with_its_clock():
    found = result(as_npz({"arr_0": np.column_stack([TIMES, noise(FRAMES, 2)])}))
    assert (found.rows, found.times) == ([noise(FRAMES, 2).tolist()], [TIMES.tolist()])


def test_a_vector_of_episodes():
    found = result(as_npz({"qpos": noise(FRAMES, 2), "episode_index": np.arange(FRAMES) // 25}))
    assert found.rows == [noise(FRAMES, 2)[:25].tolist(), noise(FRAMES, 2)[25:].tolist()]


def demos(*lengths):
    def demo(frames):
        seen = {"robot0_joint_pos": noise(frames, 7), "robot0_eef_pos": noise(frames, 3)}
        later = {name: values + 1 for name, values in seen.items()}
        seen |= {"robot0_joint_vel": np.zeros((frames, 7)), "image": np.ones((frames, 5, 5, 3), "u1")}
        return {"obs": seen, "next_obs": later, "states": noise(frames, 45), "rewards": np.zeros(frames)}

    def describe(root):
        root["data"].attrs["env_args"] = '{"env_name": "Lift", "env_kwargs": {"control_freq": 20, "a": 1}}'

    return as_hdf5({"data": {f"demo_{frames}": demo(frames) for frames in lengths}}, describe)


def test_each_demonstration_is_a_recording():
    _, rows, times, notice = result(data := demos(5, 10, 12))
    assert rows == [noise(frames, 7).tolist() for frames in (5, 10, 12)]
    assert times == [[frame / 20 for frame in range(frames)] for frames in (5, 10, 12)]
    assert "3 recordings; read from data/demo_*/obs/robot0_joint_pos" in notice
    assert result(data, "states").rows == [noise(frames, 45).tolist() for frames in (5, 10, 12)]
    assert result(data, "demo_10").rows == [noise(10, 7).tolist()]
    assert result(data, "/data/demo_5/states").rows == [noise(5, 45).tolist()]


def test_two_animals_with_their_frames_last():
    tree = {"tracks": noise(2, 2, 3, FRAMES), "point_scores": noise(2, 3, FRAMES), "node_names": list("abc")}
    found = result(as_hdf5(tree))
    assert found.names == [f"subject{one}:{node}.{axis}" for one in "12" for node in "abc" for axis in "xy"]
    assert found.rows == [tree["tracks"].transpose(3, 0, 2, 1).reshape(FRAMES, 12).tolist()]


def test_a_lesser_array_does_not_stand_in_for_one_of_an_unknown_shape():
    with pytest.raises(UnreadableError, match=r"the shape of 'angles' is \(5, 40, 6\)"):
        result(as_npz({"angles": noise(5, FRAMES, 6), "emg": noise(FRAMES, 2)}))


def test_demonstrations_of_different_widths_are_refused():
    with pytest.raises(UnreadableError, match=r"'demo_1/qpos' .* unlike the other recordings"):
        result(as_hdf5({"demo_0/qpos": noise(30, 4), "demo_1/qpos": noise(20, 5)}))


def test_an_aloha_episode():
    seen = {"qpos": noise(FRAMES, 14), "qvel": np.ones((FRAMES, 14)), "effort": np.ones((FRAMES, 14))}
    found = result(as_hdf5({"observations": seen, "action": np.ones((FRAMES, 14))}))
    assert found.rows == [noise(FRAMES, 14).tolist()]


@pytest.mark.parametrize("save", [as_mat, as_mat73])
def test_struct_and_cell_arrays_are_recordings(save):
    takes = [noise(20, 2), noise(30, 2)]
    struct = np.array([[(each, 10.0) for each in takes]], [("angles", object), ("fs", object)])
    cell = np.empty((1, 2), object)
    cell[0, 0], cell[0, 1] = takes
    assert result(save({"trials": struct})).times[1][:2] == [0, 0.1]
    for value in (struct, cell):
        assert result(save({"trials": value})).rows == [each.tolist() for each in takes]


@pytest.mark.parametrize("save", [as_npz, as_hdf5])
def test_a_compound_table(save):
    table = np.zeros(FRAMES, [("time", "f8"), ("acc", "f8", 2), ("label", "S4")])
    table["time"], table["acc"], table["label"] = TIMES, noise(FRAMES, 2), b"rest"
    found = result(save({"log": table}))
    assert found[:3] == (["acc_1", "acc_2"], [noise(FRAMES, 2).tolist()], [TIMES.tolist()])


def test_attributes_give_names_and_rate():
    def describe(root):
        root["angles"].attrs.update({"columns": ["hip", "knee"], "sampling_rate": 50})

    found = result(as_hdf5({"angles": noise(FRAMES, 2)}, describe))
    assert (found.names, found.times) == (["hip", "knee"], [TIMES.tolist()])


# Ten rows of these values, saved by `DataFrame.to_hdf` of pandas 3.1 in each of its formats.
SAVED = np.arange(120).reshape(10, 12) * 7 % 23 / 4
PANDAS = gzip.decompress((Path(__file__).parents[1] / "fixtures" / "pandas.h5.gz").read_bytes())


@pytest.mark.parametrize("format", ["table", "fixed"])
def test_deeplabcut(format):
    found = result(PANDAS, f"one_{format}")
    assert found.names == ["snout.x", "snout.y", "tail.x", "tail.y"]
    assert found.rows == [SAVED[:, [0, 1, 3, 4]].tolist()]
    assert result(PANDAS, f"two_{format}").names[3:5] == ["a:tail.y", "b:snout.x"]


@pytest.mark.parametrize("format", ["table", "fixed"])
def test_a_data_frame_with_dates_for_its_index_and_columns_of_words_and_counts(format):
    assert result(PANDAS, f"dated_{format}")[:3] == (["knee"], [SAVED[:, :1].tolist()], [TIMES[:10].tolist()])


def test_nothing_is_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with h5py.File(file := io.BytesIO(PANDAS), "r+") as root:
        root["one_table/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(Trap(), 0))
    for data in (file.getvalue(), as_npz({"one_table": np.array([Trap(), Trap()])})):
        with pytest.raises(UnreadableError):
            result(data, "one_table")
    assert not (tmp_path / "ran").exists()


def test_nothing_outside_the_file_is_read(tmp_path):
    (other := tmp_path / "other.h5").write_bytes(as_hdf5({"qpos": noise(FRAMES, 9)}))

    def link(root):
        root["qpos"], root["joints"] = h5py.ExternalLink(other, "qpos"), h5py.SoftLink("/qpos")
        root.create_dataset("angles", (FRAMES, 9), "f8", external=[(other, 0, 8 * 9 * FRAMES)])
        layout = h5py.VirtualLayout((FRAMES, 9), "f8")
        layout[:] = h5py.VirtualSource(other, "qpos", (FRAMES, 9))
        root.create_virtual_dataset("poses", layout)
        root["loop/again"] = root["/"]

    found = result(as_hdf5({"data": noise(FRAMES, 2)}, link))
    assert found.rows == [noise(FRAMES, 2).tolist()]
    assert found.notice.endswith("read from data")


def test_a_dataset_that_was_never_written():
    data = as_hdf5({}, lambda root: root.create_dataset("qpos", (10**12, 7), "f8", chunks=(10, 7)))
    with pytest.raises(UnreadableError, match="next to none of it was written"):
        result(data)


def test_an_array_that_claims_to_be_vast():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive, archive.open("qpos.npy", "w") as member:
        np.lib.format.write_array_header_1_0(
            member, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 7)}
        )
    with pytest.raises(UnreadableError, match="over the limit"):
        result(file.getvalue())


def test_a_matlab_file_is_measured_unpacked(monkeypatch):
    monkeypatch.setattr(decoded, "MAX_BYTES", 10_000)
    data = as_mat({"qpos": np.zeros((1000, 2))})
    assert len(data) < 1000
    with pytest.raises(UnreadableError, match="unpacks to 16,"):
        result(data)


@pytest.mark.parametrize("type", [0, 14, 200])
def test_a_wrong_tag_does_not_reach_scipy(type):
    data = as_mat({"qpos": noise(5, 2)}, compressed=False)
    with pytest.raises(UnreadableError, match="tags are damaged"):
        result(data.replace(b"qpos\x09", b"qpos" + bytes([type])))


def test_a_file_with_no_motion(save):
    with pytest.raises(UnreadableError, match=r"nothing that looks like motion; .* one of: labels"):
        result(save({"labels": np.ones(FRAMES), "subject": 1.0}))


def test_a_file_cut_short(save):
    with pytest.raises(UnreadableError, match="copy or save it again"):
        result(save(GLOVE)[:3000])


def test_a_missing_library_is_named_by_its_extra(monkeypatch):
    data = as_hdf5(GLOVE)
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "streamseg_connectors.readers.motion.hdf5", raising=False)
    with pytest.raises(UnreadableError, match=r"pip install '\.\[hdf5\]'"):
        result(data)
