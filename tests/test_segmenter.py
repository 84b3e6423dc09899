import json
import pickle

import numpy as np
import pytest

from streamseg import RecordError, Segmenter, Settings, SettingsError, Utterance
from talk import SUBJECTS, check_contract, indices, run, talk

SETTINGS = Settings(segment_length="600w")
MEETING = talk(["garden", "budget", "engine"], timed=True)


@pytest.mark.parametrize("length", ["400w", "600w", "1000w", "4m"])
@pytest.mark.parametrize("seed", range(3))
def test_two_subjects_in_bare_lines_have_one_boundary(length, seed):
    lines = [record["text"] for record in talk(["garden", "budget"], seed=seed)]
    assert indices(run(Segmenter(Settings(segment_length=length)), lines), "confirm") == pytest.approx(
        [60], abs=2
    )


def test_events_come_while_reading_and_describe_their_segments():
    events = run(Segmenter(SETTINGS, name="club"), MEETING)
    check_contract(events, MEETING)
    alert = events[0]
    assert alert.index == pytest.approx(60, abs=2)
    assert alert.seen < 90
    assert alert.quote == MEETING[alert.index]["text"]
    assert len({*alert.keywords} & {*SUBJECTS["budget"].split()}) >= 4
    segments = [event for event in events if event.type == "segment"]
    for segment, subject in zip(segments, ["garden", "budget", "engine"], strict=True):
        assert len({*segment.keywords} & {*SUBJECTS[subject].split()}) == 6
        assert sorted(segment.speakers) == ["A", "B", "C"]
        assert sum(segment.topics) == pytest.approx(1, abs=0.01)
    assert (segments[0].start_time, segments[0].end_time) == (0, segments[1].start_time)
    assert segments[-1].end_time == MEETING[-1]["end"]


def test_wire_form():
    wire = {event.type: event.to_dict() for event in run(Segmenter(SETTINGS, name="club"), MEETING)}
    assert json.loads(json.dumps(wire, allow_nan=False)) == wire
    common = {"v", "stream", "seq", "type", "seen"}
    about = {
        "keywords",
        "topics",
        "speakers",
        "channels",
        "repeats",
        "repeats_time",
        "item",
        "topic",
        "title",
        "movement",
        "level",
        "segment_length",
    }
    assert wire["alert"].keys() == common | about | {"id", "index", "time", "ref", "quote", "probability"}
    assert wire["segment"].keys() == common | about | {
        "start",
        "end",
        "start_time",
        "end_time",
        "key_sentence",
    }
    assert wire["end"].keys() == common | {"reason", "agenda"}
    assert (wire["end"]["v"], wire["end"]["stream"]) == (1, "club")


def test_open_segment_and_boundary_probability_at_any_moment():
    segmenter = Segmenter(SETTINGS)
    assert (segmenter.open_segment().keywords, segmenter.boundary_probability) == ((), 0)
    segmenter.update_many(MEETING[:55])
    assert segmenter.open_segment().start == 0
    assert segmenter.boundary_probability < 0.2
    segmenter.update_many(MEETING[55:80])
    now = segmenter.open_segment()
    assert now.start_time == MEETING[now.start]["start"] == pytest.approx(240, abs=8)
    assert now.keywords[0] in SUBJECTS["budget"]
    assert segmenter.boundary_probability > 0.5


def test_segment_far_longer_than_the_window_remembers_its_beginning():
    records = [{"text": f"trellis {number % 9}", "speaker": "Early"} for number in range(200)]
    records += talk(["garden"], lines=600)
    settings = Settings(segment_length="100w", without=["topics", "repetition", "cues"])
    segment, _ = run(Segmenter(settings), records)
    assert (segment.keywords[0], segment.speakers) == ("trellis", ("Early",))


@pytest.mark.parametrize("count", [0, 1, 4])
@pytest.mark.parametrize("text", ["", "...", "the", "budget talk"])
def test_short_input(count, text):
    events = run(Segmenter(), [text] * count)
    assert [event.type for event in events] == ["segment"] * bool(count) + ["end"]


def test_empty_records_count_in_the_index_and_change_nothing_else():
    padded = [each for record in MEETING for each in ({"text": " "}, record)]
    plain = indices(run(Segmenter(SETTINGS), MEETING), "confirm")
    assert indices(run(Segmenter(SETTINGS), padded), "confirm") == [2 * index + 1 for index in plain] != []


def test_restarted_clock_loses_nothing():
    records = [{"text": f"word{start}", "start": start} for start in (590, 596, 1, 7)]
    segment, _ = run(Segmenter(Settings(segment_length="5m")), records)
    assert (segment.end, segment.keywords) == (4, ("word590", "word596", "word1", "word7"))


def test_second_recording_goes_on_counting_and_restarts_the_index():
    segmenter = Segmenter(SETTINGS)
    first, second = run(segmenter, MEETING), run(segmenter, MEETING)
    assert second[0].seq == len(first)
    assert second[0].id == len(indices(first, "alert"))
    assert [(e.index, e.probability) for e in second if e.type == "alert"] == [
        (e.index, e.probability) for e in first if e.type == "alert"
    ]


@pytest.mark.parametrize("keep", [True, False])
def test_topics_carry_over_only_on_request(keep):
    segmenter = Segmenter(SETTINGS)
    segmenter.update_many(MEETING)
    segmenter.finish(keep_topics=keep)
    assert any("compost" in topic for topic in segmenter.topics(50)) == keep
    check_contract(run(segmenter, MEETING), MEETING)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"txt": "hello"}, 'needs a "text"'),
        ({"text": 5}, "must be a string"),
        ({"text": "x" * 200_001}, "limit is 200,000"),
        ({"text": "", "start": "soon"}, '"start" must be a number'),
        ({"text": "", "end": float("inf")}, '"end" must be a number'),
        ({"text": "", "start": True}, '"start" must be a number'),
        ({"text": "", "start": 10**400}, '"start" must be a number'),
        ({"text": "", "speaker": ["A"]}, '"speaker" must be'),
        ({"text": "", "ref": "x" * 257}, '"ref" must be'),
        (Utterance(None), "must be a string"),
        (5, "expected a string, a row of numbers, or an object"),
    ],
)
def test_bad_record_is_named_and_its_batch_is_not_taken(record, cause):
    segmenter = Segmenter()
    with pytest.raises(RecordError, match=cause):
        segmenter.update_many(["fine", record])
    assert segmenter.seen == 0


def test_rows_of_a_data_frame_with_numpy_numbers_and_missing_values():
    row = {
        "text": "budget",
        "speaker": float("nan"),
        "start": np.float32(1.5),
        "end": np.float32("nan"),
        "ref": np.int64(3),
    }
    segment, _ = run(Segmenter(), [row])
    assert (segment.speakers, json.dumps(segment.start_time)) == ((), "1.5")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"segment_length": "7"}, "a number and a unit"),
        ({"segment_length": 1500}, "a number and a unit"),
        ({"segment_length": "0m"}, "must be from"),
        ({"particles": 2}, "particles must be a whole number from 32"),
        ({"sweeps": 1.5}, "sweeps must be a whole number"),
        ({"window": 3, "period": 4}, "not be longer than window"),
        ({"without": ["gaze"]}, "no evidence is called 'gaze'"),
        ({"plain": True, "without": "topics"}, "cannot be switched off"),
        ({"colour": 1}, "no setting is called 'colour'"),
    ],
)
def test_bad_settings(changes, cause):
    with pytest.raises(SettingsError, match=cause):
        Settings().changed(changes)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Segmenter("7m"),
        lambda: Segmenter().update_many({"text": "one record"}),
        lambda: Segmenter().update_many("one record"),
        lambda: Segmenter().finish(True),
        lambda: Segmenter.from_bytes("meeting.state"),
    ],
)
def test_wrong_types_are_not_taken_for_something_else(mistake):
    with pytest.raises(TypeError):
        mistake()


def test_settings_change_only_between_recordings():
    segmenter = Segmenter()
    segmenter.settings = SETTINGS
    assert run(segmenter, MEETING) == run(Segmenter(SETTINGS), MEETING)
    segmenter.update("hello")
    with pytest.raises(SettingsError, match="before the first record"):
        segmenter.settings = Settings()


def test_can_be_sent_to_another_process():
    segmenter = Segmenter(SETTINGS)
    segmenter.update_many(MEETING[:70])
    assert run(pickle.loads(pickle.dumps(segmenter)), MEETING[70:]) == run(segmenter, MEETING[70:])


def test_a_trace_that_asks_the_segmenter_changes_no_event():
    segmenter, answers = Segmenter(SETTINGS), []
    segmenter.trace = lambda _: answers.append(segmenter.open_segment())
    assert run(segmenter, MEETING) == run(Segmenter(SETTINGS), MEETING)
    assert len(answers) == len(MEETING)
