"""One wild time costs nothing, and a pause or a restart that later records confirm still counts."""

import numpy as np
import pytest

from moves import RATE, routine
from streamseg import Agenda, Frame, RecordError, Segmenter, Settings
from streamseg_connectors.cli.pace import scheduled
from streamseg_connectors.readers import Entry
from talk import indices, run, talk

DAYS = 864_000
SAID = talk(["garden", "budget", "engine"], timed=True)
VALUES = routine(0, 1, 2)
TIMES = 100 + np.arange(len(VALUES)) / RATE


def meeting(fields, shift=0, places=()):
    return [
        {"text": each["text"]} | {field: 5000 + each[field] + shift * (place in places) for field in fields}
        for place, each in enumerate(SAID)
    ]


def for_text():
    return Segmenter(Settings(segment_length="4m"), agenda=Agenda(["Garden", "Budget", "Engine"]))


def singly(segmenter, records, saved_after):
    events = []
    for index, record in enumerate(records):
        events += segmenter.update(record)
        assert segmenter.seen == index + 1
        if index == saved_after:
            segmenter = Segmenter.from_bytes(segmenter.to_bytes(compress=False))
    return events + segmenter.finish()


def spans(events):
    return np.array(
        [(each.start, each.start_time, each.end_time) for each in events if each.type == "segment"]
    )


@pytest.mark.parametrize("fields", [("start", "end"), ("start",)])
@pytest.mark.parametrize(
    ("place", "shift"),
    [(0, DAYS), (0, -5000), (1, DAYS), (30, DAYS), (30, -5000), (60, 300), (179, DAYS), (179, -5000)],
)
def test_a_wild_start(fields, place, shift):
    records, clean = meeting(fields, shift, [place]), run(for_text(), meeting(fields))
    events = singly(for_text(), records, place)
    assert indices(events, "confirm") == indices(clean, "confirm")
    assert spans(events) == pytest.approx(spans(clean), abs=4)
    assert events == run(for_text(), records)


def test_a_wild_first_start_in_a_stated_unit():
    records = [each | {"time_unit": "s"} for each in meeting(("start", "end"), -DAYS, [0])]
    assert timeline(records)[-1] == pytest.approx(720, abs=4)


@pytest.mark.parametrize(("shift", "last"), [(3600, 720 + 3600), (-5000, 720)], ids=["pause", "restart"])
def test_a_leap_that_the_next_line_confirms(shift, last):
    records = meeting(("start", "end"), shift, range(60, 180))
    start, time, _ = spans(singly(for_text(), records, 60))[1]
    # The agenda draws a cut towards the item's first mention.
    assert (start, time) == (pytest.approx(62, abs=2), records[int(start)]["start"])
    assert timeline(records)[-1] == pytest.approx(last, abs=4)


def timeline(records):
    return [seconds for _, seconds in scheduled([Entry(1, each) for each in records], Settings())]


def test_pacing_waits_for_no_wild_start():
    records = meeting(("start",), DAYS, [30, 32])
    assert timeline(records) == pytest.approx(timeline(meeting(("start",))), abs=4)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(
    ("place", "shift"), [(0, -100), (3, DAYS), (400, DAYS), (400, -100), (400, 5), (2249, DAYS)]
)
def test_a_wild_frame_time(place, shift, scale):
    times = scale * (TIMES + shift * (np.arange(len(TIMES)) == place))
    clean, segmenter = Segmenter(), Segmenter()
    expected = clean.update_many(VALUES, TIMES) + clean.finish()
    events = segmenter.update_many(VALUES[: place + 1], times[: place + 1])
    events += segmenter.update_many(VALUES[place + 1 :], times[place + 1 :]) + segmenter.finish()
    assert spans(events) == pytest.approx(spans(expected), abs=0.03)
    assert events == singly(Segmenter(), list(map(Frame, VALUES, times)), place)


def test_arrays_and_single_frames_agree_on_any_clock():
    draw = np.random.default_rng(0)
    leaps = draw.choice([0, 3, -40, np.nan], (2, len(TIMES)), p=[0.9, 0.01, 0.01, 0.08])
    leaps[:, :40] = 0
    times = TIMES + leaps[0] + np.nan_to_num(leaps[1]).cumsum()
    segmenter, events = Segmenter(), []
    for rows in np.split(np.arange(len(times)), np.unique(draw.integers(1, len(times), 300))):
        events += segmenter.update_many(VALUES[rows], times[rows])
    assert events + segmenter.finish() == singly(Segmenter(), list(map(Frame, VALUES, times)), 500)


def test_a_refused_frame_leaves_no_time_behind():
    (segmenter := Segmenter()).update_many(VALUES[:50], TIMES[:50])
    before = segmenter.times.recent
    with pytest.raises(RecordError):
        segmenter.update(Frame([1.0], TIMES[50]))
    assert segmenter.times.recent == before
