"""The methods that learn a usual order, as a user calls them; and the score of their alignment."""

import numpy as np
import pytest

import moves
from alignment import alignment
from streamseg import Model, Settings, fit
from talk import SUBJECTS, talk

USUAL = ["garden", "budget", "engine", "recipe"]
PLANS = [USUAL] * 4 + [["garden", "engine", "budget", "recipe"]] * 2 + [["garden", "budget", "recipe"]]
MEETINGS = {str(seed): talk(plan, lines=8, seed=seed) for seed, plan in enumerate(PLANS)}
SETTINGS = Settings(segment_length="80w", topics=4)


@pytest.fixture(scope="module")
def fitted():
    return fit(MEETINGS, SETTINGS, method="mallows", iterations=60)


def subject_of(title):
    (subject,) = (name for name, words in SUBJECTS.items() if {*title.split(", ")} < {*words.split()})
    return subject


def test_segments_are_aligned_and_named(fitted):
    for plan, recording in zip(PLANS, fitted.recordings.values(), strict=True):
        assert [(each.start, each.topic, subject_of(each.title)) for each in recording.cut()] == [
            (8 * place, USUAL.index(subject), subject) for place, subject in enumerate(plan)
        ]


def test_the_model_has_the_usual_order_and_who_gives_way(fitted):
    model = Model.from_bytes(fitted.model.to_bytes())
    assert [*map(subject_of, model.titles)] == USUAL
    assert model.order == fitted.model.order
    assert model.order.presence == pytest.approx((1, 1, 6 / 7, 1))
    assert model.order.lengths == pytest.approx((1, 1, 1, 1))
    garden, budget, _, recipe = model.order.firmness
    assert (garden > budget > 0, recipe) == (True, None)


def test_a_count_or_a_threshold_still_names_segments(fitted):
    recording = fitted.recordings["4"]
    assert [each.topic for each in recording.cut(threshold=0.5)] == [0, 2, 1, 3]
    assert [each.topic for each in recording.cut(segments=4)] == [0, 2, 1, 3]
    assert len(recording.cut(threshold=10)) == 1


def test_a_merged_segment_is_named_for_its_longest_part():
    meetings = {str(seed): talk(["garden", "budget", "budget"], lines=6, seed=seed) for seed in range(3)}
    result = fit(meetings, SETTINGS.changed({"topics": 2}), method="mallows", iterations=20)
    assert [subject_of(each.title) for each in result.recordings["0"].cut(segments=1)] == ["budget"]


def test_the_variants_fix_the_order_or_ignore_it():
    constrained = fit(MEETINGS, SETTINGS, method="mallows-constrained", iterations=40)
    assert constrained.model.order.firmness == (1, 1, 1, None)
    for recording in constrained.recordings.values():
        assert (np.diff([each.topic for each in recording.cut()]) > 0).all()
    uniform = fit(MEETINGS, SETTINGS, method="mallows-uniform", iterations=60)
    assert uniform.model.order.firmness == (0, 0, 0, None)
    assert [subject_of(each.title) for each in uniform.recordings["4"].cut()] == PLANS[4]


@pytest.mark.parametrize(("method", "without"), [("even", []), ("mallows", ["topics"])])
def test_other_fits_have_no_order(method, without):
    result = fit(MEETINGS, SETTINGS.changed({"without": without}), method=method, iterations=2)
    assert result.model.order is None
    assert {each.topic for each in result.recordings["0"].cut()} == {None}


def test_movements_are_aligned():
    plans = {"one": (1, 2, 3), "two": (1, 2, 3), "swapped": (1, 3, 2)}
    takes = {name: moves.routine(*plan) for name, plan in plans.items()}
    result = fit(takes, Settings(rate=moves.RATE, codes=30, topics=3), method="mallows", iterations=20)
    for name, plan in plans.items():
        assert [each.topic + 1 for each in result.recordings[name].cut()] == [*plan]
        assert result.recordings[name].boundaries() == pytest.approx([750, 1500], abs=moves.RATE)
    assert {*", ".join(result.model.titles).split(", ")} <= {*result.model.symbols.channels}


@pytest.mark.parametrize(
    ("topics", "expected"),
    [
        ("xxxyyz", (1, 1, 1)),
        ("xxxxxx", (1, 1 / 2, 2 / 3)),
        ("uvwxyz", (1 / 2, 1, 2 / 3)),
        ("xxyyyy", (5 / 6, 4 / 6, 20 / 27)),
    ],
)
def test_alignment(topics, expected):
    assert alignment("aaabbc", topics) == pytest.approx(expected)
