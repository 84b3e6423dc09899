"""The page's timeline and the pacing keep to the records' own times."""

import json

import pytest

from streamseg import Settings
from streamseg_connectors.cli.pace import RecordingClock
from talk import talk

MEETING = talk(["garden", "budget", "engine"], timed=True)


def changed(records, index, **fields):
    return [*records[:index], records[index] | fields, *records[index + 1 :]]


@pytest.mark.parametrize(
    "slip", [{"end": 110.0}, {"end": 400.0}, {"end": 9_000.0}, {"start": 2.0}], ids=json.dumps
)
def test_one_utterance_that_lasts_minutes_moves_nothing_after_it(board, feed, slip):
    records = changed(MEETING, 20, **slip)
    events = feed("club")([*records, {"control": "end"}])
    (story,) = (each.since({}) for each in board.stories.values())
    starts = [each.start_time for each in events if each.type == "segment"]
    assert [each["at"] for each in story["logs"]["chapters"]["items"]] == pytest.approx(starts)
    assert (len(starts) >= 3, story["now"]) == (True, pytest.approx(MEETING[-1]["end"]))
    clock = RecordingClock(Settings())
    due = [clock.advance(record) for record in records]
    assert due[21:] == pytest.approx([record["end"] for record in MEETING[21:]])


def test_one_late_frame_is_not_counted_twice():
    frames = changed([{"values": [0], "time": index / 50} for index in range(500)], 200, time=3.5)
    clock = RecordingClock(Settings(segment_length="20s"))
    assert [clock.advance(frame) for frame in frames][-1] == pytest.approx(9.98, abs=0.05)


def test_a_files_recordings_are_paced_one_after_the_other():
    clock = RecordingClock(Settings())
    later = [
        record | {"start": record["start"] + 86_400, "end": record["end"] + 86_400} for record in MEETING
    ]
    due = [clock.advance(each) for each in [*MEETING, {"control": "end"}, *later]]
    assert due[-1] == pytest.approx(2 * MEETING[-1]["end"])


def test_talk_with_no_times_and_no_spaces_takes_time_by_its_characters():
    assert RecordingClock(Settings(language="zh")).advance({"text": "预算很紧张" * 3}) == 4
