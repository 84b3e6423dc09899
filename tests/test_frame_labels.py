"""What movements are called, from events that are made by hand."""

import csv
import io
from dataclasses import replace

import pandas as pd
import pytest

from streamseg import Boundary, Correction, End, RecordError, Segment, frame_labels, segment_rows
from streamseg_connectors.exports.chapters import chapters_of
from streamseg_connectors.exports.tables import table_of
from streamseg_connectors.writers.events import EventWriter
from streamseg_connectors.writers.terminal import event_lines

HEAD = {"stream": "take", "seq": 0, "seen": 9}
BLANK = {"start_time": None, "end_time": None, "keywords": (), "topics": (), "speakers": ()}


def stretch(start, end, movement=None, **fields):
    title = None if movement == "new" else movement
    return Segment(**HEAD, **BLANK, start=start, end=end, movement=movement, title=title, **fields)


TAKE = [stretch(0, 2, "squat"), stretch(2, 5, "new", channels=("knee",)), stretch(5, 6, "jump: high")]


@pytest.mark.parametrize(
    "form",
    [
        iter,
        segment_rows,
        lambda events: pd.DataFrame(segment_rows(events)).convert_dtypes(),
        lambda events: pd.read_csv(io.StringIO(table_of(events))),
        lambda events: csv.DictReader(io.StringIO(table_of(events))),
    ],
)
def test_events_and_rows_give_the_same_labels(form):
    assert frame_labels(form(TAKE)).tolist() == ["squat"] * 2 + ["new"] * 3 + ["jump: high"]
    unnamed = [stretch(0, 1), stretch(1, 2), stretch(2, 3, repeats=0)]
    assert frame_labels(form(unnamed)).tolist() == ["Movement A", "Movement B", "Movement A"]


def test_a_rename_wins_and_a_merged_segment_is_its_longer_part():
    renamed = [*TAKE, Correction(**HEAD, type="rename", index=0, title="lunge")]
    assert frame_labels(renamed).tolist()[:3] == ["lunge", "lunge", "new"]
    assert segment_rows(renamed)[0]["movement"] == "squat"
    merged = [*TAKE, Correction(**HEAD, type="merge", index=2)]
    assert frame_labels(merged).tolist() == ["new"] * 5 + ["jump: high"]


def test_entries_keep_to_the_frames_of_one_recording_and_level():
    assert frame_labels(TAKE[2:]).tolist() == [""] * 5 + ["jump: high"]
    assert frame_labels([]).shape == (0,)
    assert frame_labels([stretch(0, 2, level=2), TAKE[0]], level=2).tolist() == ["Movement a"] * 2
    for others in ([replace(TAKE[0], stream="other")], [End(**HEAD, reason="end"), *TAKE], TAKE):
        with pytest.raises(RecordError, match="of one"):
            frame_labels([*TAKE, *others])


def test_people_read_the_names_and_that_a_movement_is_new():
    assert [each.label for each in chapters_of(TAKE, True)] == ["squat", "New movement: knee", "jump: high"]
    lines = [event_lines(each)[0].split(maxsplit=3)[3] for each in TAKE]
    assert lines == ["squat", "(new movement): knee", "jump: high"]


def test_the_terminal_tells_when_an_alerts_movement_turns_out_another(capsys):
    place = {"id": 0, "index": 2, "time": None, "ref": None, "quote": "", "probability": 1.0}
    alert = Boundary(**HEAD, **place, type="alert", keywords=(), topics=(), speakers=(), movement="new")
    known = replace(alert, type="move", movement="squat", title="squat")
    EventWriter(as_json=False).write([alert, known, replace(known, type="confirm")])
    ends = [line.rpartition("  ")[2] for line in capsys.readouterr().out.splitlines()]
    assert ends[1:] == ["now: (new movement)", "boundary 0, 100%; it is squat", "boundary 0, 100%"]
