"""`fixtures/format-N.state` was saved at record 85 of MEETING by the release that began format N.

`format-N-motion.state` was saved at frame 1,800 of TAKE, and `format-N-agenda.state` at record 140.
"""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from streamseg import Agenda, AgendaItem, Segmenter, Settings, StateError, state
from streamseg.evaluation import glove
from talk import SUBJECTS, check_contract, indices, run, talk

MEETING = talk(["garden", "budget", "engine"], timed=True)
TAKE = glove.simulate()
FIXTURES = Path(__file__).parent / "fixtures"


def saved_at(count):
    segmenter = Segmenter(Settings(segment_length="600w"), name="club")
    return segmenter.update_many(MEETING[:count]), segmenter.to_bytes()


@pytest.mark.parametrize("version", range(1, state.FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.segmenter.METHOD", -1)
    segmenter = Segmenter.from_bytes((FIXTURES / f"format-{version}.state").read_bytes())
    assert (segmenter.name, segmenter.seen, segmenter.settings.segment_length) == ("club", 85, "600w")
    assert segmenter.settings.language == ("en" if version < 8 else "auto")
    assert any("compost" in topic for topic in segmenter.topics(50))
    assert segmenter.open_segment().start == pytest.approx(60, abs=2)

    events = run(segmenter, MEETING[85:])
    assert events[0].seq == 1
    assert [event.id for event in events if event.type == "confirm"] == [0, 1]
    assert indices(events, "confirm") == pytest.approx([60, 120], abs=2)
    assert next(event for event in events if event.type == "segment").keywords[0] in SUBJECTS["garden"]


@pytest.mark.parametrize("version", range(2, state.FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole_for_motion(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.segmenter.METHOD", -1)
    segmenter = Segmenter.from_bytes((FIXTURES / f"format-{version}-motion.state").read_bytes())
    assert (segmenter.name, segmenter.seen, segmenter.settings.codes) == ("glove", 1800, 50)
    assert any(segmenter.topics())

    events = run(segmenter, TAKE.frames()[1800:])
    assert [event.id for event in events if event.type == "confirm"] == [2, 3, 4, 5]
    assert indices(events, "confirm") == pytest.approx(TAKE.boundaries[2:], abs=glove.RATE)
    assert [event.repeats for event in events if event.type == "segment"][2] == 0


@pytest.mark.parametrize("version", range(5, state.FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole_with_an_agenda(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.segmenter.METHOD", -1)
    segmenter = Segmenter.from_bytes((FIXTURES / f"format-{version}-agenda.state").read_bytes())
    assert segmenter.agenda == Agenda([AgendaItem("Garden", "roses", 4), "Budget", "Recipe", "Engine"])
    assert segmenter.open_segment().title == "Engine"

    events = run(segmenter, MEETING[140:])
    assert not indices(events, "current")
    assert [row.seconds for row in events[-1].agenda] == pytest.approx([240, 240, 0, 240, 0], abs=10)


@pytest.mark.parametrize("count", [0, 1, 30, 75, 170])
def test_particles_of_another_method_are_rebuilt(monkeypatch, count):
    before, data = saved_at(count)
    with state.unpacked(data) as fields:
        lasting = {
            path: value for path, value in fields.items() if not path.startswith(("particles.", "layout"))
        }
    events = before + run(Segmenter.from_bytes(state.pack(lasting | {"method": 0})), MEETING[count:])
    check_contract(events, MEETING)
    assert indices(events, "confirm") == pytest.approx([60, 120], abs=2)


def test_newer_format_asks_for_an_upgrade():
    with pytest.raises(StateError, match="upgrade streamseg"):
        Segmenter.from_bytes(state.pack({"format": state.FORMAT + 1}))


def test_damaged_state_is_refused():
    _, data = saved_at(85)
    middle = zipfile.ZipFile(io.BytesIO(data)).getinfo("json.npy").compress_size // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    for damaged in (b"", b"hello", data[: len(data) // 2], flipped, state.pack({"name": "club"})):
        with pytest.raises(StateError, match="not a saved segmenter, or it is damaged"):
            Segmenter.from_bytes(damaged)


def test_a_pickle_inside_is_not_loaded():
    _, data = saved_at(1)
    np.savez(file := io.BytesIO(), json=np.load(io.BytesIO(data))["json"], arrays=np.array([print], object))
    with pytest.raises(StateError, match="allow_pickle=False"):
        Segmenter.from_bytes(file.getvalue())
    with pytest.raises(StateError, match="OBJECT"):
        Segmenter.from_bytes(state.pack({"extra": np.array([print], object)}))
