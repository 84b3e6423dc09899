"""Naming movements, on the simulated glove. Each seed is another person, with offsets of their own."""

from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest

from streamseg import Model, Segmenter, Settings, SettingsError, StateError, fit
from streamseg.evaluation import glove
from streamseg.motion.descriptors import Basis, Stretch
from streamseg.offline.clustering import clusters, merges, silhouettes
from talk import indices, talk

SETTINGS, QUICK = Settings(segment_length="10s", rate=glove.RATE), {"iterations": 4, "chains": 1}
TAUGHT = ("grasp", "pinch", "rest", "drum"), ("drum", "grasp", "rest", "pinch")
OTHER = "pinch", "drum", "grasp", "fan", "rest", "grasp"
TAKES = {f"take{seed}": glove.simulate(routine, seed) for seed, routine in enumerate(TAUGHT)}
VALUES, TAKE = {name: take.values for name, take in TAKES.items()}, glove.simulate(OTHER, 7)
NAMES = [name.replace("fan", "new") for name in OTHER]


def spans(take, routine):
    edges = pairwise([0, *take.boundaries, len(take.values)])
    return [(*span, name) for span, name in zip(edges, routine, strict=True)]


@cache
def taught():
    labels = {name: spans(take, routine) for (name, take), routine in zip(TAKES.items(), TAUGHT, strict=True)}
    return fit(VALUES, SETTINGS, labels=labels, **QUICK)


def live(values, model, settings=SETTINGS):
    segmenter = Segmenter(settings, model=model)
    return segmenter.update_many(values) + segmenter.finish()


def movements(events, type="segment"):
    return [each.movement for each in events if each.type == type]


def test_another_person_in_another_order_gets_the_labels_and_what_was_not_taught_is_new():
    events = live(TAKE.values, taught().model)
    assert taught().model.movements == TAUGHT[0]
    assert movements(events) == NAMES
    assert movements(events, "alert") == NAMES[1:]
    assert [each.title for each in events if each.type == "segment"] == [
        None if name == "new" else name for name in NAMES
    ]
    assert indices(events, "confirm") == pytest.approx(TAKE.boundaries, abs=glove.RATE / 2)
    assert "current" not in {each.type for each in events}


def test_with_no_model_there_is_no_movement():
    assert set(movements(live(TAKE.values, None))) == {None}


def test_a_fit_names_its_own_segments():
    assert [each.movement for each in taught().recordings["take1"].cut()] == [*TAUGHT[1]]


def test_with_no_labels_a_movement_has_one_name_in_every_take():
    model = fit(VALUES, SETTINGS, **QUICK).model
    assert model.movements == tuple(f"Movement {number}" for number in (1, 2, 3, 4))
    meant = dict(zip(model.movements, TAUGHT[0], strict=True))
    assert [meant.get(each, each) for each in movements(live(TAKE.values, model))] == NAMES


def test_movements_that_come_once_are_told_apart():
    found = fit({"take": glove.simulate().values}, SETTINGS, **QUICK).recordings["take"].cut()
    assert [int(each.movement[-1]) for each in found] == [1, 2, 3, 4, 1, 5, 2]


def test_takes_of_one_movement_have_one():
    takes = {str(seed): glove.simulate(["drum"], seed).values for seed in range(4)}
    assert fit(takes, SETTINGS, **QUICK).model.movements == ("Movement 1",)


def test_one_label_is_enough_and_gaps_teach_nothing():
    model = fit(VALUES, SETTINGS, labels={"take0": [(0, 300, "grasp"), (500, 700, "new")]}, **QUICK).model
    assert model.movements == ("grasp",)
    assert movements(live(VALUES["take0"], model)) == ["grasp", "new", "new", "new"]


@pytest.mark.parametrize("length", ["6s", "14s"])
def test_the_names_hold_at_another_length(length):
    assert movements(live(TAKE.values, taught().model, SETTINGS.changed({"segment_length": length}))) == NAMES


def test_a_dead_sensor_and_a_hole_change_no_name():
    values = TAKE.values.copy()
    values[:, 5] = values[100:130] = np.nan
    assert movements(live(values, taught().model)) == NAMES


def test_a_segment_far_longer_than_the_window_keeps_its_name():
    take = glove.simulate(["drum"] * 12 + ["grasp"], 3)
    assert movements(live(take.values, taught().model, SETTINGS.changed({"window": 2}))) == ["drum", "grasp"]


def test_batches_a_restore_and_a_saved_model_change_no_event():
    model, events = Model.from_bytes(taught().model.to_bytes()), []
    segmenter = Segmenter(SETTINGS, model=model)
    for part in np.array_split(TAKE.values, 5):
        events += segmenter.update_many(part)
        assert segmenter.open_segment().movement in {*NAMES}
        segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    assert segmenter.to_model().movements == model.movements
    assert events + segmenter.finish() == live(TAKE.values, taught().model)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"other": [(0, 9, "a")]}, "none of the recordings"),
        ({"take0": [(0, 10**6, "a")]}, "must lie within"),
        ({"take0": [(9, 9, "a")]}, "end after its start"),
        ({"take0": [(0.5, 9.0, "a")]}, "a first frame, an end and a name"),
        ({"take0": ["squat"]}, "a first frame, an end and a name"),
        ({"take0": [(0, 9, " ")]}, "must have a name"),
        ({"take0": [(0, 9, "new")]}, "1 to 200 movements, not 0"),
        ({"take0": [(start, start + 1, str(start)) for start in range(201)]}, "not 201"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(SettingsError, match=message):
        fit(VALUES, SETTINGS, labels=labels)


def test_text_cannot_be_taught():
    with pytest.raises(SettingsError, match="are text"):
        fit({"club": talk(["garden"])}, labels={"club": [(0, 9, "garden")]})


@pytest.mark.parametrize("field", ["names", "gains", "examples", "owners", "variances", "means"])
def test_movements_that_do_not_fit_together_are_refused(field):
    model = taught().model
    known = model.symbols.movements
    symbols = model.symbols._replace(movements=known._replace(**{field: getattr(known, field)[1:]}))
    with pytest.raises(StateError):
        Model.from_bytes(Model(model.settings, model.counts, symbols).to_bytes())


def test_a_descriptor_has_the_moments_of_the_levels():
    levels = np.random.default_rng(0).exponential(size=(40, 3)) @ np.triu(np.ones((3, 3)))
    stretch = Stretch(levels, np.zeros((40, 3)), np.ones((40, 3)))
    basis, scaled = Basis.of([stretch]), levels / levels.std(axis=0)
    mean, skew, speed, upper = np.split(basis.descriptor(stretch), [3, 6, 9])
    root = np.zeros((3, 3))
    root[np.triu_indices(3)] = root.T[np.triu_indices(3)] = upper
    assert mean == pytest.approx(scaled.mean(axis=0))
    assert skew**3 == pytest.approx(((scaled - mean) ** 3).mean(axis=0))
    assert speed == pytest.approx(1 - np.log(levels.std(axis=0)))
    assert basis.axes @ root @ root @ basis.axes.T == pytest.approx(np.corrcoef(levels.T))


def test_each_merge_adds_least_to_the_scatter():
    points = np.random.default_rng(1).normal(size=(9, 2))

    def scatter(owners):
        return sum(points[owners == each].var(axis=0).sum() * sum(owners == each) for each in set(owners))

    for before, after in pairwise(merges(np.linalg.norm(points[:, None] - points, axis=2))):
        options = (np.where(before == one, other, before) for one, other in combinations(set(before), 2))
        assert scatter(after) == pytest.approx(min(map(scatter, options)))


def test_silhouettes_and_the_cut():
    points = np.array([0.0, 10.0, 1.0, 11.0, 30.0])
    apart = abs(points[:, None] - points)
    assert silhouettes(apart, np.array([0, 1, 0, 1, 2])) == pytest.approx(
        [19 / 21, 17 / 19, 17 / 19, 19 / 21, 0]
    )
    assert clusters(apart, np.ones(5), apart > 99, most=9).tolist() == [0, 1, 0, 1, 2]
    assert clusters(apart, np.ones(5), apart > 0.5, most=9).tolist() == [0, 1, 2, 3, 4]
