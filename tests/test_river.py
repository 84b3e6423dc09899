import copy
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from river import base, compose, preprocessing

from moves import RATE, alerts, routine
from streamseg_connectors.river import SegmentDetector
from talk import talk

VALUES = routine(0, 1, 2)
ROWS = [dict(enumerate(row)) for row in VALUES.tolist()]


def drifts(model, samples, detector=None):
    """Where each detected drift lies."""
    detector, found = detector or model, []
    for seen, sample in enumerate(samples, detector.segmenter.seen + 1):
        model.learn_one(sample)
        if detector.drift_detected:
            assert detector.boundary.seen == seen
            found.append(detector.boundary.index)
    return found


def test_numbers_and_dicts_give_the_alerts_of_the_engine():
    assert drifts(SegmentDetector(rate=RATE), ROWS) == alerts(VALUES) != []
    assert drifts(SegmentDetector(rate=RATE), VALUES[:, 0]) == alerts(VALUES[:, 0]) != []
    assert drifts(SegmentDetector(rate=RATE, on=0), ROWS) == alerts(VALUES[:, 0])


def test_times_may_be_dates():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    rows = [row | {"at": start + timedelta(seconds=index / RATE)} for index, row in enumerate(ROWS)]
    assert drifts(SegmentDetector(time="at"), rows) == pytest.approx(alerts(VALUES), abs=RATE)


def test_times_may_be_milliseconds_or_sparse():
    fast = [row | {"at": 20 * index} for index, row in enumerate(ROWS)]
    assert drifts(SegmentDetector(time="at"), fast) == alerts(VALUES)
    slow = [row | {"at": 60 * index} for index, row in enumerate(ROWS)]
    assert drifts(SegmentDetector("500m", time="at"), slow) == pytest.approx(alerts(VALUES), abs=RATE)


def test_keys_may_come_late():
    rows = [{"idle": 1.0} | (row if index > 50 else {}) for index, row in enumerate(ROWS)]
    detector = SegmentDetector(segment_length="10s", rate=RATE)
    assert drifts(detector, rows) == pytest.approx([750, 1500], abs=RATE)


def test_in_a_pipeline_of_numbers():
    detector = SegmentDetector(rate=RATE)
    model = compose.Select(0, 1, 2) | preprocessing.StandardScaler() | detector
    assert drifts(model, ROWS, detector) == pytest.approx([750, 1500], abs=RATE)


def test_in_a_pipeline_of_text():
    detector = SegmentDetector("600w")
    model = compose.Renamer({"line": "text"}) | detector
    said = talk(["garden", "budget"])
    lines = [{"line": each["text"], "speaker": "A"} for each in said]
    assert drifts(model, lines, detector) == [pytest.approx(60, abs=2)]
    assert detector.boundary.speakers == ("A",)
    assert drifts(SegmentDetector("600w"), [each["text"] for each in said]) == [pytest.approx(60, abs=2)]


def test_a_clone_starts_afresh_and_a_copy_goes_on():
    detector = SegmentDetector("8s", rate=RATE, settings={"codes": 50})
    assert isinstance(detector, base.DriftDetector)
    first = drifts(detector, ROWS[:1000])
    clone = detector.clone({"seed": 1})
    assert (clone.segmenter.seen, clone.segmenter.settings.codes, clone.seed) == (0, 50, 1)
    assert first + drifts(copy.deepcopy(detector), ROWS[1000:]) == drifts(detector.clone(), ROWS)


def test_only_the_first_level_is_a_drift():
    detectors = [SegmentDetector("1200w", settings={"levels": levels}) for levels in (1, 2)]
    levels = set()
    for record in talk(["garden", "budget", "engine", "recipe"] * 2, lines=35):
        for detector in detectors:
            detector.update(record)
        assert detectors[0].drift_detected == detectors[1].drift_detected
        levels |= {event.level for event in detectors[1].events}
    assert levels == {1, 2}


@pytest.mark.parametrize("kind", [np.bool_, np.uint8, np.float16, np.array])
def test_numpy_scalars_are_numbers(kind):
    pressed = [step % 20 < 10 if step < 600 else step % 6 < 1 for step in range(1200)]
    expected = drifts(SegmentDetector("400s", rate=1), list(map(float, pressed)))
    assert expected == [pytest.approx(600, abs=20)]
    for samples in (map(kind, pressed), ({"switch": kind(each)} for each in pressed)):
        assert drifts(SegmentDetector("400s", rate=1), list(samples)) == expected


@pytest.mark.parametrize("zero", [np.datetime64(0, "s"), np.timedelta64(0, "s"), timedelta()])
def test_dates_and_durations_are_times(zero):
    detector = SegmentDetector("10s", time="at")
    step = timedelta(milliseconds=20) if isinstance(zero, timedelta) else np.timedelta64(20, "ms")
    drifts(detector, [row | {"at": zero + index * step} for index, row in enumerate(ROWS[:1100])])
    assert detector.boundary.time == pytest.approx(15, abs=1)
