"""Frames through the public surface."""

import json

import numpy as np
import pytest

from moves import RATE, alerts, routine, segment, swing
from streamseg import Frame, RecordError, Segmenter, Settings, SettingsError
from streamseg.evaluation import glove
from talk import indices, run, talk

VALUES = routine(0, 1, 2)


@pytest.mark.parametrize("seed", range(3))
def test_gestures_are_found_named_and_recognised(seed):
    take = glove.simulate(seed=seed)
    events = run(Segmenter(), take.frames())
    assert indices(events, "confirm") == pytest.approx(take.boundaries, abs=glove.RATE)
    segments = [event for event in events if event.type == "segment"]
    grasp, pinch, _, _, grasp_again, fan, pinch_again = segments
    assert all(name.startswith(("thumb", "index")) for name in pinch.channels + pinch_again.channels)
    assert {name.split("_")[1] for name in fan.channels} == {"spread"}
    assert [each.repeats for each in segments] == [None, None, None, None, grasp.start, None, pinch.start]
    assert (grasp_again.repeats_time, pinch_again.repeats_time) == (0, pinch.start_time)
    assert [sum(each.topics) for each in segments] == pytest.approx([1] * 7, abs=0.01)
    assert json.dumps([event.to_dict() for event in events], allow_nan=False)


def test_every_form_of_a_frame_gives_the_same_events():
    times = np.arange(len(VALUES)) / RATE
    expected = segment(VALUES, times)
    rows = list(zip(VALUES.tolist(), times.tolist(), strict=True))
    backwards = [f"ch{number}" for number in range(6, 0, -1)]
    for records in (
        [{"values": row, "time": time} for row, time in rows],
        [Frame(np.array(row), time) for row, time in rows],
        [Frame(dict(zip(backwards[::-1], rows[0][0], strict=True)), 0)]
        + [Frame(dict(zip(backwards, row[::-1], strict=True)), time) for row, time in rows[1:]],
        VALUES.tolist(),
        np.asfortranarray(VALUES),
    ):
        assert run(Segmenter(Settings(rate=RATE)), records) == expected
    assert len(indices(expected, "confirm")) == 2


def test_times_may_be_numpys_dates_or_durations():
    durations = np.arange(len(VALUES)) * np.timedelta64(20, "ms")
    for times in (durations, np.datetime64("2026-01-01", "ns") + durations):
        assert alerts(VALUES, times, rate=None) == pytest.approx([750, 1500], abs=RATE)


def test_the_callers_array_is_left_alone():
    values = VALUES.copy()
    values[100, 0] = np.inf
    segment(values)
    assert values[100, 0] == np.inf


def test_times_are_unknown_without_a_rate():
    events = segment(VALUES, rate=None, segment_length="5s")
    assert {event.time for event in events if event.type == "alert"} == {None}
    assert indices(events, "alert") == alerts(VALUES)


@pytest.mark.parametrize("count", [0, 1, 4])
def test_short_input(count):
    events = segment(VALUES[:count])
    assert [event.type for event in events] == ["segment", "end"][not count :]
    assert events[-1].seen == count


def test_channels_by_name_or_pattern():
    values = np.hstack([swing(45, channels=2), VALUES[:, :2]])
    names = ["Thumb 1", "Thumb 2", "Wrist[x]", "Wrist[y]"]
    assert alerts(values, names=names, channels=["thumb*"]) == []
    assert alerts(values, names=names, channels="wrist[x]") == alerts(values, channels=["ch3"]) != []
    with pytest.raises(SettingsError, match=r"no channel matches 'elbow'.*Thumb 1"):
        alerts(values, names=names, channels=["elbow"])


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"values": [1, 2, 3]}, "has 3 values and the stream has 2 channels"),
        ({"values": {"a": 1, "b": 2, "c": "much"}}, "channel 'c' must be a number"),
        ({"values": {"a": 1, 3: 2}}, "name must be a string"),
        ({"values": [1, "much"]}, "channel 'b' must be a number"),
        ({"values": [1, 10**400]}, "channel 'b' must be a number"),
        ({"values": [[1], [2]]}, "channel 'a' must be a number"),
        ({"values": "1,2"}, "must be a list"),
        ({"values": [1, 2], "time": "noon"}, "number of seconds"),
        ("Hello.", "utterance"),
    ],
)
def test_a_bad_frame_changes_nothing(record, cause):
    segmenter = Segmenter()
    segmenter.update({"values": {"a": 1, "b": None}})
    before = segmenter.to_bytes()
    with pytest.raises(RecordError, match=cause):
        segmenter.update(record)
    with pytest.raises(RecordError):
        segmenter.update_many([[1, 2], record])
    assert segmenter.to_bytes() == before


@pytest.mark.parametrize(
    ("values", "times", "cause"),
    [
        (np.zeros((5, 2001)), None, "pick at most 2,000"),
        (np.zeros((5, 10_001)), None, "1 to 10,000"),
        (np.zeros((5, 0)), None, "1 to 10,000"),
        (np.zeros((5, 2, 7)), None, "frame x channel"),
        (np.zeros((5, 2)), [0, 1], "5 numbers of seconds"),
        (np.zeros(2), [0, np.inf], "2 numbers of seconds"),
    ],
)
def test_bad_arrays(values, times, cause):
    with pytest.raises(RecordError, match=cause):
        Segmenter().update_many(values, times)


def test_the_kind_follows_each_recording_unless_it_is_set():
    segmenter = Segmenter(Settings(rate=RATE, segment_length="10s"))
    events = (
        run(segmenter, VALUES) + run(segmenter, talk(["garden"], lines=1)) + run(segmenter, VALUES[:9, :2])
    )
    assert [event.seq for event in events] == list(range(len(events)))
    assert [bool(event.keywords) for event in events if event.type == "segment"] == [False] * 3 + [
        True,
        False,
    ]
    both = {"text": "roses", "values": [1]}
    assert run(Segmenter(), [both])[0].keywords == ("roses",)
    assert run(Segmenter(Settings(kind="motion")), [both])[0].keywords == ()
    with pytest.raises(RecordError, match="kind is set to text"):
        Segmenter(Settings(kind="text")).update([1])
    with pytest.raises(SettingsError, match="at least 4s"):
        Segmenter(Settings(segment_length="1s")).update("Hello.")


def test_kept_topics_serve_the_same_channels_only():
    segmenter = Segmenter(Settings(rate=RATE))
    segmenter.update_many(VALUES)
    segmenter.finish(keep_topics=True)
    learned = segmenter.topics()
    assert any(learned)
    for values, kept in ((VALUES, learned), (VALUES[:, :2], [{}] * 10)):
        copy = Segmenter.from_bytes(segmenter.to_bytes())
        copy.update(values[0])
        assert copy.topics() == kept
        assert indices(run(copy, values[1:]), "confirm") == pytest.approx([750, 1500], abs=RATE)


@pytest.mark.parametrize("source", ["posture", "energy", "rhythm"])
def test_each_continuous_source_counts(source):
    def probabilities(without):
        points = []
        run(Segmenter(Settings(rate=RATE, without=without), trace=points.append), VALUES)
        return [point.probability for point in points]

    assert probabilities([source]) != probabilities([])


def test_the_papers_route_alone_finds_gestures():
    take = glove.simulate()
    found = np.array(indices(run(Segmenter(Settings(plain=True)), take.frames()), "confirm"))
    assert sum(abs(found - true).min() < glove.RATE for true in take.boundaries) >= 4
