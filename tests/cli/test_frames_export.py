"""The export of every frame with its label."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from moves import RATE, routine
from streamseg import frame_labels

VALUES = routine(1, 2, seconds=12).round(3)
EXPORT = "--segment-length 12s --export frames --out out"


def table():
    columns = pd.DataFrame(VALUES, columns=list("abcdef"))
    return columns.assign(timestamp=1.7e9 + np.arange(len(VALUES)) / RATE, subject="Ann, B")


def labels_by(output):
    return frame_labels([each for each in map(json.loads, output.splitlines()) if each["type"] == "segment"])


@pytest.mark.parametrize("form", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_a_table_keeps_its_own_rows_even_those_that_gave_no_frame(command, form):
    given = table().astype(object)
    given.iloc[[100, 101, 900]] = None
    text = given.infer_objects().to_csv(index=False, lineterminator="\r\n", **form).splitlines(keepends=True)
    text[301] = "oops" + text[301]
    Path("take.csv").write_text("".join([*text[:50], "\r\n", *text[50:]]), "utf-8-sig", newline="")
    code, output, _ = command(f"run take.csv --skip-bad {EXPORT}")
    written = pd.read_csv("out/take.frames.csv", **form)
    assert code == 0
    assert written.drop(columns="movement").equals(pd.read_csv("take.csv", **form))
    assert written.movement.drop([100, 101, 300, 900]).tolist() == labels_by(output).tolist()
    assert written.movement[[100, 900]].tolist() == ["Movement A", "Movement B"]


def test_each_episode_gets_its_own_rows_under_the_header(command):
    given = table().assign(episode=np.arange(len(VALUES)) // 700, movement="theirs")
    given.to_csv("take.csv", index=False)
    assert command(f"run take.csv {EXPORT}")[0] == 0
    parts = [pd.read_csv(f"out/{name}.frames.csv") for name in ("take", "take-2")]
    assert [len(each) for each in parts] == [700, 500]
    assert pd.concat(parts, ignore_index=True).drop(columns="movement_2").equals(pd.read_csv("take.csv"))


def test_other_input_gives_its_frames_as_read_and_a_rename_wins(command):
    frames = [{"values": dict(zip("abcdef", row, strict=True))} for row in VALUES.tolist()]
    frames[5]["values"]["a"], frames[-1]["values"]["late"] = None, 1.5
    messages = [*frames, {"control": "rename", "index": 3, "title": "=wave"}]
    Path("take.jsonl").write_text("".join(json.dumps(each) + "\n" for each in messages))
    code, output, _ = command(f"run take.jsonl --rate {RATE} --segment-length 12s --export frames")
    written = pd.read_csv(io.StringIO(output))
    assert (code, list(written)) == (0, [*"abcdef", "late", "movement"])
    assert written.iloc[:, :-1].equals(pd.DataFrame([each["values"] for each in frames]))
    assert written.movement.unique().tolist() == ["'=wave", "Movement B"]


def test_the_export_is_no_take_and_talk_has_none(command):
    Path("out").mkdir()
    table().to_csv("out/take.csv", index=False)
    command(f"run out {EXPORT}")
    Path("out/.streamseg-outputs").unlink()
    assert "take.frames.csv: passed over" in command(f"run out {EXPORT}")[2]
    Path("talk.txt").write_text("Ann: We redid the thumb sensor calibration.\n")
    code, _, told = command("run talk.txt --export frames")
    assert (code, "has no frames" in told) == (1, True)
