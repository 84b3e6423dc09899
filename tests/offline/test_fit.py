"""`streamseg.fit`, as a user calls it."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import moves
from bars import recovered_bars
from streamseg import RecordError, Settings, SettingsError, StateError, fit
from streamseg.evaluation.bars import simulate_bars
from streamseg.offline import archive
from streamseg.offline.chain import split_r_hat
from streamseg.offline.paused import FORM
from streamseg.offline.peaks import enough_peaks, find_peaks
from streamseg.offline.postures import explained_variance, means, quantise
from streamseg.settings import METHODS
from talk import SUBJECTS, talk

MEETINGS = {
    "monday": talk(["garden", "budget", "engine"], timed=True),
    "friday": talk(["recipe", "engine", "garden", "recipe"], seed=1),
}
SETTINGS = Settings(segment_length="600w", topics=4)
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def fitted():
    return fit(MEETINGS, SETTINGS, iterations=12)


def outcome(result):
    return (
        result.model,
        result.convergence,
        [each.probabilities.tolist() for each in result.recordings.values()],
    )


def test_topics_are_the_subjects(fitted):
    leading = [next(iter(topic)) for topic in fitted.model.topics(1)]
    assert {subject for subject, words in SUBJECTS.items() for word in leading if word in words} == {
        *SUBJECTS
    }
    assert fitted.convergence.agreement > 0.9


def test_segments_tile_each_recording_and_describe_it(fitted):
    monday, friday = (fitted.recordings[name].cut() for name in MEETINGS)
    assert [each.end for each in monday] == pytest.approx([60, 120, 180], abs=2)
    assert all(one.end == other.start for one, other in pairwise(friday))
    assert (monday[0].start_time, monday[1].start_time) == (0.0, 4.0 * monday[1].start)
    assert monday[-1].end_time == MEETINGS["monday"][-1]["end"]
    assert monday[1].keywords[0] in SUBJECTS["budget"]
    assert [each.repeats for each in friday] == [None, None, None, 0]
    assert np.argmax(monday[0].topics) == np.argmax(friday[2].topics) != np.argmax(friday[0].topics)


def test_probabilities_count_empty_records_too():
    records = [{"text": ""}] * 7 + MEETINGS["monday"]
    recording = fit({"late": records}, SETTINGS, iterations=2).recordings["late"]
    probabilities = recording.probabilities
    assert len(probabilities) == 187
    assert not probabilities[:8].any()
    assert probabilities[62:73].sum() > 0.9
    assert recording.boundaries() == pytest.approx([67, 127], abs=2)
    assert recording.cut()[0].start == 0
    assert [point.probability for point in recording.trace()] == probabilities[7:].tolist()


@pytest.mark.parametrize("segments", [1, 2, 3, 20, 150, 180])
def test_any_count_that_there_is_room_for_is_met(fitted, segments):
    assert len(fitted.recordings["monday"].boundaries(segments=segments)) == segments - 1


def test_a_lower_threshold_adds_boundaries(fitted):
    few, many = (fitted.recordings["friday"].boundaries(threshold=each) for each in (0.9, 0.001))
    assert {*few} < {*many}


@pytest.mark.parametrize("method", ["paper", "hmm", "bayesseg"])
def test_other_methods_find_plain_changes(method):
    friday = fit(MEETINGS, SETTINGS, method=method, iterations=40).recordings["friday"]
    assert friday.boundaries(segments=4) == pytest.approx([60, 120, 180], abs=3)


def test_fixed_boundaries_stay():
    even = fit(MEETINGS, SETTINGS, method="even", iterations=4)
    assert even.recordings["friday"].boundaries() == pytest.approx([60, 120, 180], abs=1)
    random = fit(MEETINGS, SETTINGS, method="random", iterations=4, chains=1)
    assert sum(each.probabilities.sum() for each in random.recordings.values()) == 5


@pytest.mark.parametrize(("method", "iterations"), [("full", 30), ("paper", 200)])
def test_the_bars_are_recovered(method, iterations):
    utterances, truth = simulate_bars(10_000, seed=0)
    settings = Settings(segment_length="100w", language="en")
    result = fit({"bars": utterances}, settings, method=method, iterations=iterations)
    assert recovered_bars(result.model.topics(25)) == 10
    assert len({*result.recordings["bars"].boundaries()} ^ {*truth}) < 15


@pytest.mark.parametrize("method", METHODS[:-1])
def test_a_resumed_fit_equals_an_unbroken_one(method):
    rounds, resumed_rounds = [], []
    whole = fit(MEETINGS, SETTINGS, method=method, iterations=8, progress=rounds.append)
    assert [(each.done, each.total) for each in rounds] == [(done, 8) for done in range(1, 9)]
    for paused in (rounds[1], rounds[5]):
        options = {"method": method, "iterations": 8, "progress": resumed_rounds.append}
        assert outcome(fit(MEETINGS, SETTINGS, resume=paused.to_bytes(), **options)) == outcome(whole)
    assert len(resumed_rounds) == 6 + 2


@pytest.mark.parametrize("version", range(1, FORM.format + 1))
@pytest.mark.parametrize("method", ["full", "paper", "hmm", "mallows"])
def test_every_released_format_of_a_paused_fit_opens(version, method):
    """The fixtures were saved after 30 of 40 iterations."""
    rounds, data = [], (FIXTURES / f"paused-{version}-{method}.fit").read_bytes()
    result = fit(MEETINGS, SETTINGS, method=method, iterations=40, resume=data, progress=rounds.append)
    assert rounds[0].done > 30
    assert result.recordings["monday"].boundaries(segments=3) == pytest.approx([60, 120], abs=3)


def test_another_fit_is_not_resumed(fitted):
    rounds = []
    fit(MEETINGS, SETTINGS, iterations=2, progress=rounds.append)
    for recordings, changes in (({"monday": MEETINGS["monday"]}, {}), (MEETINGS, {"seed": 1})):
        with pytest.raises(StateError, match="paused with other recordings, settings or method"):
            fit(recordings, SETTINGS.changed(changes), iterations=2, resume=rounds[0].to_bytes())
    with pytest.raises(StateError, match="this is a model, not a paused fit"):
        fit(MEETINGS, SETTINGS, resume=fitted.model.to_bytes())


def test_motion_whatever_the_order_and_case_of_channels():
    one, other = moves.routine(1, 2, 3), moves.routine(3, 1)

    def fitted_with(names, values):
        frames = {"one": ("abcdef", one), "other": (names, values)}
        named = {
            name: [{"values": dict(zip(keys, row, strict=True))} for row in rows.tolist()]
            for name, (keys, rows) in frames.items()
        }
        return fit(named, Settings(rate=moves.RATE, codes=30), iterations=4, chains=1)

    result = fitted_with("abcdef", other)
    assert result.recordings["one"].boundaries() == pytest.approx([750, 1500], abs=moves.RATE)
    assert result.recordings["other"].cut()[1].start_time == pytest.approx(15, abs=1)
    assert outcome(fitted_with("FEDCBA", other[:, ::-1])) == outcome(result)
    with pytest.raises(
        SettingsError, match=r"recording 'other': the first recording, one, .* lacks 1 of them: \['f'\]"
    ):
        fitted_with("abcdeg", other)


@pytest.mark.parametrize("method", ["full", "paper", "mallows", "bayesseg"])
def test_flat_missing_and_tiny_recordings(method):
    values = moves.routine(1, 2, seconds=8)
    values[:, 0], values[:, 1], values[200:300] = np.nan, 4.0, np.nan
    for recordings in ({"holes": values, "tiny": values[:25]}, {"flat": np.ones((300, 2))}):
        result = fit(recordings, Settings(rate=moves.RATE), method=method, iterations=2, chains=1)
        assert all(
            np.isfinite(each.probabilities).all() and each.cut() for each in result.recordings.values()
        )
        assert sum(each.share for each in result.model.controllers().controllers) == pytest.approx(1)
    result = fit({"one": ["budget"], "none": ["the", "of"]}, method=method, iterations=2)
    assert [len(each.cut(segments=2)) for each in result.recordings.values()] == [1, 2]


@pytest.mark.parametrize(
    ("recordings", "options", "error", "cause"),
    [
        ({}, {}, RecordError, "nothing to fit"),
        ({"a": ["the", "and"]}, {}, RecordError, "nothing to fit"),
        ({"a": ["budget"], "b": []}, {}, RecordError, "recording 'b': it has no words"),
        ({"a": ["budget", 3]}, {}, RecordError, "recording 'a': expected a string"),
        (
            {"a": ["budget"], "b": np.ones((99, 2))},
            {},
            SettingsError,
            "the first recording, a, is text",
        ),
        (
            {"a": np.ones((99, 2)), "b": ["budget"]},
            {},
            SettingsError,
            "the first recording, a, is motion",
        ),
        ({"a": "budget"}, {}, TypeError, "list of records"),
        ([["budget"]], {}, TypeError, "expected a dict"),
        (MEETINGS, {"method": "lda"}, SettingsError, "no method is called 'lda'"),
        (MEETINGS, {"chains": 0}, SettingsError, "chains must be"),
        (
            MEETINGS,
            {"method": "full", "settings": Settings(plain=True)},
            SettingsError,
            "by the method paper",
        ),
    ],
)
def test_refusals(recordings, options, error, cause):
    with pytest.raises(error, match=cause):
        fit(recordings, **options)


def test_too_large_a_corpus_is_refused_while_it_is_read(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNITS", 200)
    endless = iter(lambda: "budget", None)
    with pytest.raises(SettingsError, match="'endless': a fit takes at most 200 utterances"):
        fit({"monday": MEETINGS["monday"], "endless": endless})


def test_peaks_keep_their_distance_and_rank_by_what_is_near():
    positions, probabilities = np.arange(100) / 25, np.zeros(100)
    probabilities[[0, 1, 20, 22, 49, 50, 51, 80]] = 1.0, 0.9, 0.5, 0.1, 0.2, 0.4, 0.3, 0.2
    peaks = find_peaks(positions, probabilities, radius=0.1, gap=0.25)
    assert peaks.units[peaks.strengths > 0.01].tolist() == [50, 20, 80]
    assert peaks.strengths[:3] == pytest.approx([0.9, 0.6, 0.2])
    assert len(peaks.units) < 30 <= len(enough_peaks(positions, probabilities, 0.1, 0.25, 30))


def test_codes_are_those_of_the_nearest_mean():
    random = np.random.default_rng(0)
    points = (5 * random.integers(2, size=(400, 3)) + random.normal(size=(400, 3)) / 2).astype(np.float32)
    codes = quantise(points, 8, random)
    distances = ((points[:, None] - means(points, codes)) ** 2).sum(axis=2)
    assert (codes == distances.argmin(axis=1)).all()
    assert explained_variance(points, codes) == pytest.approx(
        1 - distances.min(axis=1).mean() / points.var(axis=0).sum()
    )
    assert explained_variance(points, codes) > 0.85


def test_r_hat_tells_mixed_chains_from_apart_and_drifting_ones():
    noise = np.random.default_rng(0).normal(size=(2, 400))
    assert split_r_hat(noise.tolist()) == pytest.approx(1, abs=0.02)
    assert split_r_hat([noise[0].tolist(), (noise[1] + 3).tolist()]) > 1.5
    assert split_r_hat([(noise[0] + np.linspace(0, 6, 400)).tolist()]) > 1.5
    assert split_r_hat([[1.0, 2.0]]) is None
