"""`fixtures/format-N.state` was saved at record 85 of MEETING by the release that began format N.

`format-N-motion.state` was saved at frame 1,800 of TAKE, and `format-N-agenda.state` at record 140.
"""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest

from streamseg import Agenda, AgendaItem, Segmenter, Settings, StateError, Utterance, fit
from streamseg.evaluation import glove
from streamseg.offline import paused
from streamseg.packing import pack, unpacked
from streamseg.state.schema import FORM, FORMAT
from talk import SUBJECTS, check_contract, indices, run, talk

MEETING = talk(["garden", "budget", "engine"], timed=True)
TAKE = glove.simulate()
FIXTURES = Path(__file__).parent / "fixtures"


def saved_at(count):
    segmenter = Segmenter(Settings(segment_length="600w"), name="club")
    return segmenter.update_many(MEETING[:count]), segmenter.to_bytes()


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.state.schema.METHOD", -1)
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


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole_for_motion(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.state.schema.METHOD", -1)
    segmenter = Segmenter.from_bytes((FIXTURES / f"format-{version}-motion.state").read_bytes())
    assert (segmenter.name, segmenter.seen, segmenter.settings.codes) == ("glove", 1800, 50)
    assert any(segmenter.topics())

    events = run(segmenter, TAKE.frames()[1800:])
    assert [event.id for event in events if event.type == "confirm"] == [2, 3, 4, 5]
    assert indices(events, "confirm") == pytest.approx(TAKE.boundaries[2:], abs=glove.RATE)
    assert [event.repeats for event in events if event.type == "segment"][2] == 0


@pytest.mark.parametrize("version", range(5, FORMAT + 1))
@pytest.mark.parametrize("method_changed", [False, True])
def test_every_released_format_opens_whole_with_an_agenda(monkeypatch, version, method_changed):
    if method_changed:
        monkeypatch.setattr("streamseg.state.schema.METHOD", -1)
    segmenter = Segmenter.from_bytes((FIXTURES / f"format-{version}-agenda.state").read_bytes())
    assert segmenter.agenda == Agenda([AgendaItem("Garden", "roses", 4), "Budget", "Recipe", "Engine"])
    assert segmenter.open_segment().title == "Engine"

    events = run(segmenter, MEETING[140:])
    assert not indices(events, "current")
    assert [row.seconds for row in events[-1].agenda] == pytest.approx([240, 240, 0, 240, 0], abs=10)


@pytest.mark.parametrize("count", [0, 1, 30, 75, 170])
def test_particles_of_another_method_are_rebuilt(monkeypatch, count):
    before, data = saved_at(count)
    with unpacked(data, FORM) as fields:
        lasting = {
            path: value for path, value in fields.items() if not path.startswith(("particles.", "layout"))
        }
    events = before + run(Segmenter.from_bytes(pack(lasting | {"method": 0}, FORM)), MEETING[count:])
    check_contract(events, MEETING)
    assert indices(events, "confirm") == pytest.approx([60, 120], abs=2)


@pytest.mark.parametrize("text", ["Größe", "half \ud83d", np.str_("plain")])
def test_speech_is_stored_as_it_was_beside_any_number(text):
    fields = {"said": [Utterance(text, "Ann", 0.1, None, 2**100)], "odd": np.inf}
    with unpacked(pack(fields, FORM), FORM) as stored:
        assert ([Utterance(**each) for each in stored["said"]], stored["odd"]) == tuple(fields.values())


def test_newer_format_asks_for_an_upgrade():
    with pytest.raises(StateError, match="upgrade streamseg"):
        Segmenter.from_bytes(pack({"format": FORMAT + 1}, FORM))


def test_damaged_state_is_refused():
    _, data = saved_at(85)
    middle = zipfile.ZipFile(io.BytesIO(data)).getinfo("json.npy").compress_size // 2
    flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    for damaged in (b"", b"hello", data[: len(data) // 2], flipped, pack({"name": "club"}, FORM)):
        with pytest.raises(StateError, match="not a saved segmenter, or it is damaged"):
            Segmenter.from_bytes(damaged)


def test_a_pickle_inside_is_not_loaded():
    _, data = saved_at(1)
    np.savez(file := io.BytesIO(), json=np.load(io.BytesIO(data))["json"], arrays=np.array([print], object))
    with pytest.raises(StateError, match="allow_pickle=False"):
        Segmenter.from_bytes(file.getvalue())
    with pytest.raises(StateError, match="OBJECT"):
        Segmenter.from_bytes(pack({"extra": np.array([print], object)}, FORM))


def fields_of(data, form=FORM):
    with unpacked(data, form) as fields:
        del fields["layout"]
    return fields


def with_value(fields, name, value):
    """`name` may end in a colon and a column. In an array, one entry after the first is changed."""
    name, _, column = name.partition(":")
    if not isinstance(fields[name], np.ndarray):
        return fields | {name: value}
    array = fields[name].copy()
    (array[column] if column else array).flat[
        np.random.default_rng(0).integers(min(array.size - 1, 1), array.size)
    ] = value
    return fields | {name: array}


def misshapen(fields):
    """Each array with one axis too many, with one of its axes a row short, and with another type."""
    for name, array in fields.items():
        if isinstance(array, np.ndarray) and array.size:
            shorter = [np.delete(array, -1, axis) for axis in range(array.ndim)]
            for other in (array[None], np.zeros(array.shape, np.float16), *shorter):
                yield name, other


def opened(fields):
    return Segmenter.from_bytes(pack(fields, FORM, compress=False))


@pytest.mark.parametrize("kind", ["", "-agenda", "-motion"])
def test_an_array_of_the_wrong_shape_is_refused(kind):
    fields, accepted = fields_of((FIXTURES / f"format-{FORMAT}{kind}.state").read_bytes()), set()
    assert opened(fields).seen
    for name, array in misshapen(fields):
        try:
            opened(fields | {name: array})
        except StateError as error:
            assert "it is damaged" in str(error)  # noqa: PT017
        else:
            accepted.add((name, array.shape == (len(fields[name]) - 1, *fields[name].shape[1:])))
    # Nothing refers to the last rows of these.
    assert accepted <= {
        (name, True) for name in ("trace.probabilities", "stream.turns.keywords", "stream.blocks.waiting")
    }


@pytest.mark.parametrize(
    ("kind", "name", "value", "cause"),
    [
        ("", "stream.tracker.topics.symbols", 10**6, "its tokens"),
        ("", "stream.tracker.topics.symbols", -1, "its tokens"),
        ("", "stream.tracker.topics.labels", 100, "its tokens"),
        ("", "stream.tracker.topics.offsets", 10**6, "its tokens"),
        ("", "stream.tracker.topics.gaps", 0, "its repeats"),
        ("", "stream.tracker.positions.first", 1, "its units"),
        ("", "stream.turns.rows:first_word", 10**6, "its turns"),
        ("", "stream.turns.rows:position", -1e20, "its turns"),
        ("", "stream.turns.rows:first_keyword", 10**6, "its keywords"),
        ("", "stream.turns.observed", 10**6, "its speakers"),
        ("", "particles.filter.particles.count", 10**6, "its particles"),
        ("", "particles.checkpoint.end", 10**6, "its particles"),
        ("", "particles.filter.drawn_distances", 0, "its parents"),
        ("", "start_unit", 10**6, "its boundaries"),
        ("", "seen", -1, "seen: Expected `int` >= 0"),
        ("", "trace.starts", [10**6], "its probabilities"),
        ("", "steering.now", 1e20, "its clocks"),
        ("", "steering.now", -1e20, "its clocks"),
        ("", "times.held", [{"text": "Hello", "time_unit": "ell"}], "its time units"),
        ("-agenda", "follower.current", 99, "its labels"),
        ("-motion", "trace.first", 0, "its probabilities"),
        ("-motion", "stream.blocks.state:ticks", 10**6, "its ticks"),
        ("-motion", "stream.blocks.state:now", 1e20, "its clocks"),
        ("-motion", "stream.blocks.waiting_origins:record", 10**6, "its blocks"),
        ("-motion", "stream.measures.runs", 10**9, "its measures"),
        ("-motion", "stream.codebook.state:names", -1, "its codes"),
    ],
)
def test_a_value_out_of_range_is_refused(kind, name, value, cause):
    fields = fields_of((FIXTURES / f"format-{FORMAT}{kind}.state").read_bytes())
    with pytest.raises(StateError, match=rf"not a saved segmenter, or it is damaged \({cause}"):
        opened(with_value(fields, name, value))


@pytest.mark.parametrize(
    ("method", "out_of_range"),
    [
        ("full", [("labels", 3), ("labels", -2)]),
        ("paper", [("labels", 3), ("labels", -1)]),
        ("hmm", [("path", 3), ("path", -1)]),
        ("mallows", [("orderings", 3), ("lengths", 10**6), ("lengths", -1), ("dispersions", -1e20)]),
    ],
)
def test_a_paused_fit_with_a_wrong_shape_or_index_is_refused(method, out_of_range):
    def fitted(**options):
        recordings, settings = (
            {"one": MEETING[50:70], "other": MEETING[110:130]},
            Settings(segment_length="100w", topics=3),
        )
        return fit(recordings, settings, method=method, iterations=2, chains=1, **options)

    rounds = []
    fitted(progress=rounds.append)
    fields = fields_of(rounds[0].to_bytes(), paused.FORM)
    assert fitted(resume=pack(fields, paused.FORM)).recordings
    forgeries = [fields | {name: array} for name, array in misshapen(fields)]
    for forged in forgeries + [
        with_value(fields, f"0.sampler.{name}", value) for name, value in out_of_range
    ]:
        with pytest.raises(StateError, match=r"not a paused fit, or it is damaged \((its|0\.)"):
            fitted(resume=pack(forged, paused.FORM))
