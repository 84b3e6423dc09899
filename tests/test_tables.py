"""DataFrames and arrays, in every call that takes a batch, and the one call."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from moves import RATE, routine
from streamseg import RecordError, Segmenter, Settings, SettingsError, StateError, chapters, fit, segment_rows
from streamseg.tables.batches import read_batch
from streamseg_connectors import recordings_in, segment
from talk import talk

VALUES = routine(0, 1, 2)
NAMES = ["thumb", "index", "middle", "ring", "little", "wrist"]
SECONDS = np.arange(len(VALUES)) / RATE
TAKE = pd.DataFrame(VALUES, columns=NAMES)
DATES = pd.Timestamp("2026-03-02 10:00", tz="Europe/Berlin") + pd.to_timedelta(SECONDS, "s")
L = {"segment_length": "10s"}


def starts(rows):
    return [row["start"] for row in rows]


@pytest.fixture(scope="module")
def expected():
    rows = segment(TAKE, times=SECONDS, **L)
    assert starts(rows) == pytest.approx([0, 750, 1500], abs=10)
    assert set(rows[1]["channels"].split(", ")) <= set(NAMES)
    return rows


@pytest.mark.parametrize(
    "take",
    [
        TAKE.set_axis(SECONDS),
        TAKE.set_axis(pd.to_timedelta(SECONDS, "s")),
        TAKE.set_axis(DATES),
        TAKE.set_axis(DATES.tz_localize(None).as_unit("ms")),
        TAKE.set_axis(pd.Index(np.arange(len(TAKE)) * 20, name="time_ms")),
        TAKE.set_axis(pd.Index(list(range(0, 20 * len(TAKE), 20)))),
        TAKE.set_axis(pd.MultiIndex.from_product([["Ann"], SECONDS], names=["subject", "t"])),
        TAKE.assign(time=SECONDS),
        TAKE.assign(timestamp=DATES.as_unit("ns").asi8),
        TAKE.assign(when=DATES),
        TAKE.assign(when=DATES.astype(str)),
        TAKE.assign(date=DATES.normalize(), clock=DATES.time),
        TAKE.assign(time=SECONDS).convert_dtypes(),
        TAKE.assign(time=SECONDS).astype(object),
    ],
)
def test_the_time_is_in_the_index_or_a_column(take, expected):
    rows = segment(take, **L)
    assert starts(rows) == starts(expected)
    assert [row["seconds"] for row in rows] == pytest.approx([row["seconds"] for row in expected], abs=1e-4)


def test_the_numbers_of_rows_are_no_times():
    for take in (TAKE, TAKE.iloc[::2], TAKE.drop([3, 9]), TAKE.rename_axis("frame")):
        assert read_batch(take, "auto").times is None
    assert read_batch(pd.DataFrame(VALUES), "auto").names is None


def test_labels_words_and_counters_are_left_out(expected):
    half = np.arange(len(TAKE)) // 400
    others = {"label": half, "frame": TAKE.index, "subject_id": 7, "is_good": half % 2 == 0, "phase": half}
    others |= {"doing": np.array(list("abcdef"))[half], "grade": pd.Categorical(half), "text": "all well"}
    told = []
    assert segment(TAKE.assign(time=SECONDS, **others), notify=told.append, **L) == expected
    assert ["label" in each for each in told] == [True]


def test_readings_with_the_names_of_labels_are_kept():
    take = pd.DataFrame(
        {"error": VALUES[:, 0], "action": list(VALUES[:, 1:3]), "x": VALUES[:, 3].astype(str)}
    )
    table = read_batch(take, "auto")
    assert table.names == ["error", "action_1", "action_2", "x"]
    assert table.values == pytest.approx(VALUES[:, :4])


@pytest.mark.parametrize(
    ("levels", "names"),
    [
        ([["acc", "gyro"], "xy"], ["acc_x", "acc_y", "gyro_x", "gyro_y"]),
        ([["DLC"], ["nose", "tail"], ["x", "likelihood"]], ["nose.x", "tail.x"]),
        ([["Ann", "Bo"], ["head"], "xy"], ["Ann:head.x", "Ann:head.y", "Bo:head.x", "Bo:head.y"]),
    ],
)
def test_columns_of_several_levels(levels, names):
    take = pd.DataFrame(VALUES[:, :4], columns=pd.MultiIndex.from_product(map(list, levels)))
    rest = [""] * (len(levels) - 1)
    take["time", *rest], take["label", *rest] = SECONDS, 1
    table = read_batch(take, "auto")
    assert (table.names, table.times.tolist()) == (names, SECONDS.tolist())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TAKE.T, "transposed"),
        (TAKE.set_axis(list("xyzxyz"), axis=1), "several columns are called 'x'"),
        (TAKE.astype(object).replace(VALUES[70, 0], "oops"), "'oops' in 'thumb', row 70"),
        (TAKE.astype(str).replace(r"\.", ",", regex=True), "in 'thumb', row 0, is not a number"),
        (TAKE.assign(time="02/03/2026 10:00:00"), "cannot read the times in 'time'"),
        (TAKE.assign(time=SECONDS).melt("time", var_name="part"), "long table.*'part'"),
        (TAKE.assign(frame=TAKE.index // 3, marker=TAKE.index % 3), "long table.*'marker'"),
        (TAKE.assign(time=SECONDS, sensor=["acc", "gyro"] * 1125), "long table.*'sensor'"),
        (TAKE.assign(episode=TAKE.index // 900), "several episodes"),
        (pd.DataFrame({"said": ["Hello there.", "Good morning."]}), 'column of speech "text"'),
        (VALUES.T[:, :1800], "transposed"),
        (VALUES.T.tolist(), "transposed"),
        (VALUES[None, :900, 0], "transposed"),
        (np.random.default_rng(0).normal(size=(3, 240)), "transposed"),
        (VALUES.reshape(-1, 2, 3).swapaxes(0, 1), "swapaxes"),
        (VALUES.reshape(-1, 2, 3).T, "x, y, z last"),
    ],
)
def test_what_would_be_misread_is_refused(data, cause):
    with pytest.raises(RecordError, match=cause):
        segment(data)


def test_every_call_refuses_a_transposed_array():
    turned = VALUES[:900].T
    for call in (Segmenter().update_many, chapters, lambda array: fit({"take": array})):
        with pytest.raises(RecordError, match="transposed"):
            call(turned)
    with pytest.raises(RecordError, match="transposed"):
        chapters(turned, times=SECONDS[:900])


@pytest.mark.parametrize("rows", [1, 2, 10, 200])
def test_wide_arrays_and_small_batches_are_taken(rows):
    random = np.random.default_rng(1)
    mat = 500 + 80 * np.sin(np.arange(400) / 30) + random.normal(size=(rows, 400))
    starting = np.vstack([np.zeros(400), mat[1:]])
    for batch in (routine(0, channels=400)[:rows], random.normal(size=(rows, 400)), mat, starting):
        segmenter = Segmenter()
        segmenter.update_many(batch)
        assert segmenter.seen == rows
    assert segment(VALUES[:900].T, times=SECONDS[:6])[0]["end"] == 6


def test_an_array_of_markers_is_a_body(tmp_path):
    body = np.random.default_rng(2).uniform(0, 1500, (8, 3)) + 60 * routine(0, 1, channels=24).reshape(
        -1, 8, 3
    )
    walking = body + np.clip(np.arange(len(body)) - 350, 0, 30)[:, None, None] * [100, 0, 0]
    np.save(tmp_path / "recording.npy", walking)
    rows = segment(walking, rate=RATE, **L)
    assert starts(rows) == pytest.approx([0, 750], abs=10)
    assert rows == segment(tmp_path / "recording.npy", rate=RATE, **L)
    assert len(segment(walking, rate=RATE, absolute=True, **L)) > 2
    assert [each.start for each in chapters(walking, Settings(rate=RATE, **L))] == pytest.approx(
        [0, 750], abs=20
    )


def test_batches_of_any_size_and_order_of_columns(expected):
    segmenter, take, events = Segmenter(Settings(**L), name="recording"), TAKE.assign(time=SECONDS), []
    for begin, end in pairwise([0, 1, 1, 4, 700, 1600, len(take)]):
        events += segmenter.update_many(take.iloc[begin:end, :: -1 if begin == 700 else 1])
    assert segment_rows(events + segmenter.finish()) == expected


def test_chapters_and_a_fit_use_the_names_and_times(tmp_path):
    take = TAKE.set_axis(pd.to_timedelta(SECONDS, "s")).assign(label=1)
    assert [each.start_time for each in chapters(take, Settings(**L))] == pytest.approx([0, 15, 30], abs=0.5)
    result = fit({"take": take}, Settings(**L), iterations=4, chains=1)
    assert result.model.symbols.channels == NAMES
    assert result.recordings["take"].cut()[-1].end_time == pytest.approx(45, abs=0.1)
    (path := tmp_path / "hand.model").write_bytes(result.model.to_bytes())
    rows = segment(take[NAMES[::-1]], model=path)
    assert rows == segment(take, model=result.model)
    assert starts(rows) == pytest.approx([0, 750, 1500], abs=25)
    with pytest.raises(StateError, match="No such file"):
        segment(take, model="none.model")


def test_a_transcript_is_no_motion():
    said = talk(["garden", "budget"], timed=True)
    rows = segment(said, segment_length="600w")
    assert starts(rows) == pytest.approx([0, 60], abs=2)
    assert segment(pd.DataFrame(said).rename(columns=str.title), segment_length="600w") == rows
    lines = [each["text"] for each in said]
    assert segment(pd.Series(lines), segment_length="600w") == segment(lines, segment_length="600w")


def test_files_and_folders(tmp_path, expected):
    take = TAKE.assign(time=SECONDS)
    take.to_csv(tmp_path / "recording.csv", index=False)
    take.to_parquet(tmp_path / "b.parquet", compression="zstd")
    np.savez_compressed(tmp_path / "c.npz", time=SECONDS, hand=VALUES)
    assert segment(str(tmp_path / "recording.csv"), **L) == expected
    rows = segment(tmp_path, **L)
    assert [row["stream"] for row in rows[::3]] == ["b", "c", "recording"]
    assert starts(rows) == 3 * starts(expected)
    assert segment([str(tmp_path / "b.parquet"), str(tmp_path / "c.npz")], **L) == rows[:6]
    assert list(map(len, recordings_in(tmp_path))) == [len(TAKE)] * 3


def test_bad_calls_say_why(tmp_path):
    (path := tmp_path / "take.csv").write_text(
        "time,x\n" + "".join(f"0.{at},1\n" for at in range(10)) + "1,?!\n"
    )
    with pytest.raises(RecordError, match=r"take\.csv:12: .*not a number"):
        segment(path)
    with pytest.raises(FileNotFoundError):
        segment(["acc.csv", "gyro.csv"])
    with pytest.raises(SettingsError, match="segment_length"):
        segment(VALUES, segment_lenght="5s")


def test_pandas_is_optional():
    check = "import sys; from streamseg_connectors import segment; assert 'pandas' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
