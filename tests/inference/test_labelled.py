"""The labelled filter against enumeration of all paths, and its order against all permutations."""

import math
from itertools import pairwise, permutations, product

import numpy as np
import pytest

import naive
from streamseg.inference.labelled import LabelledFilter, Ordering, next_in_order
from streamseg.inference.particles import ParticleFilter
from streamseg.order import RIGID

UNITS, LABELS, GOES_ON = 6, 3, -1


def next_of(due, dispersions):
    chances, passed = np.zeros((2, len(due)))
    next_in_order(np.array(due, float), np.array(dispersions, float), chances, passed)
    return chances, passed


@pytest.mark.parametrize(
    "dispersions", [(1.5, 0.2, 3.0, 0.7, 1.0), (0.0,) * 5, (RIGID, 1.0, 0.0, RIGID, 0.0)]
)
def test_choosing_label_by_label_gives_the_mallows_distribution(dispersions):
    def weight(order):
        inversions = [sum(other > label for other in order[: order.index(label)]) for label in range(5)]
        return math.exp(-np.dot(dispersions, inversions))

    for order, expected in naive.normalised(
        {order: weight(order) for order in permutations(range(5))}
    ).items():
        steps = (next_of([label in order[step:] for label in range(5)], dispersions)[0] for step in range(5))
        assert math.prod(
            chances[label] for chances, label in zip(steps, order, strict=True)
        ) == pytest.approx(expected, abs=1e-8)


def test_a_label_that_is_passed_over_is_likelier_to_be_absent():
    # With two labels, the first is absent (0.2), or it is present and second (0.8 * 1/4).
    chances, passed = next_of([0.8, 1.0], [math.log(3), 0.0])
    assert chances == pytest.approx([0.6, 0.4])
    assert passed[0] == pytest.approx(0.5)


class Case:
    """Random hazards and likelihoods as unit x start, and evidence as unit x label."""

    def __init__(self, seed, labels=LABELS):
        random = np.random.default_rng(seed)
        self.hazards, self.likelihoods = random.uniform(0.05, 0.5, (2, UNITS, UNITS))
        self.fits, self.heralds = random.normal(size=(2, UNITS, labels))

    def score(self, begin, end):
        return self.fits[begin:end], self.heralds[begin:end]

    def run(self, filtered, cuts=()):
        for begin, end in pairwise([0, *cuts, UNITS]):
            filtered.branch(end - begin, 0.5)
            hazards = np.tril(self.hazards, -1)[begin:end, :end].copy()
            filtered.weigh(hazards, np.log(self.likelihoods[begin:end, :end]), np.full(end - begin, 0.5))
        return filtered

    def chance(self, path, ordering):
        """`path` has the label that starts at each unit, or GOES_ON. It remembers exactly what is due."""
        weight, start, current, due = 1.0, 0, None, ordering.presence
        for unit, label in enumerate(path):
            in_order, passed = next_of(due, ordering.dispersions)
            astray = ordering.strays * (1 - due) * (np.arange(LABELS) != current)
            if unit:
                odds = self.hazards[unit, start] / (1 - self.hazards[unit, start])
                options = odds * ordering.paces[current] * (in_order + astray)
                options[current] = odds * ordering.restarts[current]
                weight *= np.append(options, 1.0)[label] / (1 + options.sum())
            else:
                weight *= (in_order + astray)[label] * (label != GOES_ON)
            if not weight:
                return 0.0
            if label not in (GOES_ON, current):
                share = in_order[label] / (in_order + astray)[label]
                due = np.concatenate([(share * passed + (1 - share) * due)[:label], [0], due[label + 1 :]])
                weight *= math.exp(self.heralds[unit, label])
            start, current = (start, current) if label == GOES_ON else (unit, label)
            weight *= self.likelihoods[unit, start] * math.exp(self.fits[unit, current])
        return weight

    def exact(self, ordering):
        changes, (restarts, beliefs) = np.zeros(UNITS), np.zeros((2, UNITS, LABELS))
        paths = product(range(GOES_ON, LABELS), repeat=UNITS)
        for path, chance in naive.normalised({path: self.chance(path, ordering) for path in paths}).items():
            current = path[0]
            for unit, label in enumerate(path):
                if label != GOES_ON:
                    changes[unit] += chance * (label != current)
                    restarts[unit, label] += chance * (label == current)
                    current = label
                beliefs[unit, current] += chance
        return (changes + (restarts**ordering.reticence).sum(axis=1))[1:], beliefs


def ordering_with(dispersion, stray):
    numbers = (0.7, 0.9, 0.6), [dispersion] * 3, [stray] * 3, (2.0, 1.0, 0.5), (0.3, 0.6, 1.0)
    return Ordering(*map(np.array, numbers), np.array([2.0, 1.0, 3.0]))


def worst_error(ordering, seed):
    case, errors = Case(seed), []
    boundaries, beliefs = case.exact(ordering)
    for cuts in [(), (1, 2, 3, 4, 5), (2, 5)]:
        filtered = case.run(LabelledFilter(32, 1, ordering, case), cuts)
        errors += [
            abs(filtered.smoothed()[1:] - boundaries).max(),
            abs(filtered.beliefs.values - beliefs).max(),
        ]
    return max(errors)


def test_exact_where_the_label_tells_what_is_due():
    assert max(worst_error(ordering_with(RIGID, 0.0), seed) for seed in range(2)) < 1e-5


def test_close_for_a_loose_order_with_returns():
    """Here the filter is approximate by design: it keeps the mean of what its paths have due."""
    error = max(worst_error(ordering_with(1.0, 0.1), seed) for seed in range(3))
    print(f"largest error in the probability of a boundary or a label: {error:.3f}")
    assert 1e-4 < error < 0.15


def test_one_label_without_reticence_is_the_plain_filter():
    case, ordering = Case(0, labels=1), Ordering(*np.ones((6, 1)))
    labelled, plain = case.run(LabelledFilter(32, 0, ordering, case)), case.run(ParticleFilter(32, 0))
    assert labelled.smoothed()[1:] == pytest.approx(plain.smoothed()[1:], abs=1e-6)


def test_overwhelming_evidence_does_not_underflow():
    case = Case(0)
    case.fits = 5000.0 * (np.eye(LABELS)[[2, 2, 2, 0, 0, 0]] - 1)
    filtered = case.run(LabelledFilter(32, 0, ordering_with(1.0, 0.1), case))
    assert filtered.smoothed()[3] == pytest.approx(1, abs=1e-5)
    assert filtered.beliefs.values.argmax(axis=1).tolist() == [2, 2, 2, 0, 0, 0]
