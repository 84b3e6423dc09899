"""The tests that load liblsl. test_lsl.py runs them in a network namespace that has only loopback."""

import time
from contextlib import suppress
from dataclasses import replace
from threading import Thread

import pytest

from confinement import is_confined

if not is_confined():
    pytest.skip("liblsl would search the network", allow_module_level=True)

import pylsl

from moves import RATE, routine, segment
from rig import until
from streamseg_connectors.rigs import lsl, lsl_markers


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(lsl, "SEARCH", 0.8)
    monkeypatch.setattr(lsl, "SEARCHES", 1)
    monkeypatch.setattr(lsl_markers, "LINGER", 0.2)


def outlet_of(name, labels, source_id="", format="float32"):
    info = pylsl.StreamInfo(name, "Mocap", len(labels), RATE, format, source_id)
    info.set_channel_labels(labels)
    return pylsl.StreamOutlet(info)


def push(outlet, rows, start):
    assert outlet.wait_for_consumers(60)
    time.sleep(0.1)
    for index, row in enumerate(rows):
        outlet.push_sample(row, start + index / RATE)
    time.sleep(1)  # The inlet first measures the clocks' offset.


def test_a_recording_gives_the_boundaries_of_its_file_as_markers(live, take, tmp_path):
    names, rows = take
    outlet, start, markers = outlet_of("Left glove", names), pylsl.local_clock() - 100, []

    def record(inlet):
        with suppress(pylsl.util.LostError):
            while True:
                markers.append(inlet.pull_sample())

    def play(command):
        command.wait_for("connected to")
        [info] = pylsl.resolve_byprop("name", "Left glove-streamseg", timeout=60)
        (inlet := pylsl.StreamInlet(info, recover=False)).open_stream(60)
        Thread(target=record, args=(inlet,), daemon=True).start()
        push(outlet, rows, start)

    done, of_file = live("run", "lsl://Left glove", "--out", "take.eaf", play=play), live("run", "take.csv")
    assert done.of("confirm", "index") == pytest.approx([750, 1500], abs=25)
    others = dict.fromkeys(("stream", "ref", "reason"))
    assert [each | others for each in done.events] == [each | others for each in of_file.events]
    assert (done.code, done.of("end", "reason"), (tmp_path / "take.eaf").exists()) == (
        0,
        ["interrupted"],
        True,
    )
    boundaries = [each for each in done.events if "id" in each]
    texts, stamps = map(list, zip(*markers, strict=True))
    assert texts == [[each["type"]] for each in boundaries]
    assert stamps == pytest.approx([start + each["index"] / RATE for each in boundaries], abs=0.005)


def test_a_stream_that_returns_goes_on_unless_its_channels_differ(live, take):
    names, rows = take
    outlets, start = [outlet_of("Ann's", names)], pylsl.local_clock()

    def play(command):
        push(outlets.pop(), rows[:1000], start)
        command.wait_for("is gone")
        push(outlet_of("Ann's", names, "restarted"), rows[1000:], start + 1000 / RATE)
        command.wait_for("is gone", 2)
        push(outlet_of("Ann's", ["knee", "battery"], format="int16"), [[1, 90]] * 30, start + 100)
        until(lambda: "1 channel (knee)" in command.told)

    done = live("run", "lsl://Ann's?markers=none", play=play)
    assert done.of("confirm", "time") == pytest.approx([15, 30], abs=0.5)
    assert done.of("end", "seen") == [len(rows), 30]
    assert "boundaries go to" not in done.told


def test_a_name_that_is_wrong_or_shared_lists_the_streams(live):
    outlets = [outlet_of("glove", ["a", "b"], side) for side in ("left", "right")]
    outlets.append(outlet_of("notes", ["text"], format="string"))
    wrong, shared, text = (live("run", f"lsl://{name}") for name in ("glvoe", "glove", "notes"))
    assert (wrong.code, shared.code, text.code) == (1, 1, 1)
    assert wrong.told.count("'glove' (2 channels, 50 Hz") == 2
    assert "add ?source_id=ID" in shared.told
    assert "holds text" in text.told
    chosen = live("run", "lsl://glove?source_id=right", play=lambda command: command.wait_for("connected"))
    assert (chosen.code, "source_id 'right'" in chosen.told) == (0, True)


def test_a_marker_tells_the_type_level_and_movement():
    alert = next(each for each in segment(routine(1, 2)) if each.type == "alert")
    events = alert, replace(alert, type="confirm", movement="squat"), replace(alert, level=2, movement="new")
    assert list(map(lsl_markers.marker_text, events)) == ["alert", "confirm/squat", "alert/level2/new"]
