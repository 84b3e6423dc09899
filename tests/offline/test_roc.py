"""ROC curves against cases worked out on paper, and against counting pairs."""

import numpy as np
import pytest

from roc import chance_by_offset, roc
from streamseg.evaluation.scores import Reference


def reference(records, *boundaries):
    return Reference(boundaries, 10.0 * np.arange(records + 1))


def test_curve_steps_through_the_thresholds_and_ignores_the_first_record():
    curve = roc([reference(5, 1, 3)], [np.array([1.0, 0.9, 0.5, 0.5, 0.1])])
    assert curve.false_positives.tolist() == [0, 0, 0.5, 1]
    assert curve.true_positives.tolist() == [0, 0.5, 1, 1]


def test_area_is_the_share_of_pairs_in_the_right_order():
    chances = np.random.default_rng(0).integers(10, size=(2, 30)) / 10
    true = np.array([chances[0, 4], chances[0, 29], chances[1, 7]])[:, None]
    false = np.concatenate([np.delete(chances[0], [0, 4, 29]), np.delete(chances[1], [0, 7])])
    area = roc([reference(30, 4, 29), reference(30, 7)], list(chances)).area
    assert area == pytest.approx(np.mean((true > false) + (true == false) / 2))


def test_tolerance_forgives_a_near_miss_and_gives_chance_nothing():
    near = [np.eye(40)[22]]
    assert roc([reference(40, 20)], near, tolerance=19).area < 0.5
    assert roc([reference(40, 20)], near, tolerance=20).area > 0.95
    noise = [np.random.default_rng(0).random(50_000)]
    assert roc([reference(50_000, *range(50, 50_000, 50))], noise, 50).area == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("boundaries", [(), (1, 2)])
def test_curve_needs_both_kinds_of_record(boundaries):
    with pytest.raises(ValueError, match="needs a true boundary"):
        roc([reference(3, *boundaries)], [np.zeros(3)])


def test_chance_by_offset_averages_the_records_that_exist():
    found = chance_by_offset([reference(4, 1, 2)], [np.array([1.0, 0.2, 0.4, 0.8])], reach=2)
    assert found == pytest.approx([np.nan, 0.2, 0.3, 0.6, 0.8], nan_ok=True)
