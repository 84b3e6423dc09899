"""The alert rule, on smoothed probabilities written by hand. Units are a hundredth of L apart."""

import numpy as np
import pytest

from streamseg.inference.alerts import AlertRule, Alerts, _neighbourhoods

RULE = AlertRule(
    radius=0.055,
    threshold=0.5,
    oldest=0.4,
    late_threshold=0.7,
    gap=0.2,
    last_gap=0.15,
    reach=0.12,
    retract_below=0.1,
    move_ratio=3,
    settle_age=1.0,
)


def story(*reviews, final=False):
    """Each review is how many units have been read, and the probabilities that are not zero."""
    alerts, told = Alerts(RULE), []
    for number, (units, peaks) in enumerate(reviews, 1):
        probabilities = np.array([peaks.get(unit, 0.0) for unit in range(units)])
        last = final and number == len(reviews)
        decisions = alerts.review(0, np.arange(units) / 100, probabilities, units / 100, last)
        told += [(units, kind, boundary.id, boundary.unit) for kind, boundary, _ in decisions]
    return told


def test_spread_probability_alerts_once_at_its_peak_and_is_confirmed():
    spread = {48: 0.15, 50: 0.25, 53: 0.15}
    assert story((60, spread), (100, spread), (151, spread)) == [
        (60, "alert", 0, 50),
        (151, "confirm", 0, 50),
    ]


@pytest.mark.parametrize(
    "reviews",
    [
        [(60, {50: 0.45})],
        [(52, {50: 0.9})],
        [(100, {}), (105, {50: 0.6})],
        [(160, {}), (165, {50: 0.9})],
        [(30, {15: 0.9})],
        [(54, {48: 0.1, 51: 0.8})],
    ],
    ids=[
        "too unlikely",
        "too young",
        "too old for a doubtful one",
        "too old",
        "too near the start",
        "the slope of a young peak",
    ],
)
def test_no_alert(reviews):
    assert story(*reviews) == []


def test_a_clear_boundary_is_alerted_late_rather_than_never():
    assert story((100, {}), (105, {50: 0.8})) == [(105, "alert", 0, 50)]


def test_moves_only_to_a_clearly_better_place():
    assert story((60, {50: 0.9}), (70, {50: 0.3, 52: 0.6}), (80, {40: 0.9}), (151, {40: 0.3, 42: 0.6})) == [
        (60, "alert", 0, 50),
        (80, "move", 0, 40),
        (151, "confirm", 0, 40),
    ]


def test_retracts_when_gone_but_not_when_merely_doubtful():
    assert story((60, {50: 0.9}), (70, {50: 0.02}))[1:] == [(70, "retract", 0, 50)]
    assert story((60, {50: 0.9}), (70, {50: 0.2}), (151, {50: 0.2}))[1:] == [(151, "confirm", 0, 50)]


def test_the_end_settles_all_in_order():
    assert story((105, {50: 0.8, 80: 0.9}), final=True) == [
        (105, "alert", 0, 80),
        (105, "alert", 1, 50),
        (105, "confirm", 1, 50),
        (105, "confirm", 0, 80),
    ]


def test_the_end_leaves_no_sliver_of_a_segment():
    assert story((60, {50: 0.9}), (62, {50: 0.9}), final=True)[1:] == [(62, "retract", 0, 50)]
    assert story((62, {50: 0.9}), final=True) == []


def test_neighbourhoods_are_plain_sums():
    random = np.random.default_rng(0)
    positions, probabilities = np.sort(random.random(60)).round(2), random.random(60) / 4
    expected = [min(probabilities[abs(positions - position) <= 0.055].sum(), 1) for position in positions]
    nearby, merit = _neighbourhoods(positions, probabilities, 0.055)
    assert nearby == pytest.approx(expected)
    assert merit == pytest.approx(probabilities * expected)
