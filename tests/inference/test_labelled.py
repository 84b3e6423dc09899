"""The labelled filter against enumeration of all paths, and its order against all permutations."""

import math
from functools import cache
from itertools import pairwise, permutations, product

import numpy as np
import pytest

import naive
from streamseg.inference.labelled import LabelPrior, next_in_order
from streamseg.inference.smc import Sampler
from streamseg.inference.topics import TopicModel
from streamseg.order import RIGID
from streamseg.text.speakers import SpeakerEvidence

GOES_ON, ALPHA, REPETITION, MEMORY, RAMP = -1, 0.3, 0.8, 4.0, 5.0
PHI = np.array([[0.4], [0.3], [0.2], [0.1]])


def next_of(pending, dispersions):
    return _next_of(tuple(pending), tuple(dispersions))


@cache
def _next_of(pending, dispersions):
    chances, passed = next_in_order(np.array(pending, float)[:, None], np.array(dispersions, float))
    return chances[:, 0], passed[:, 0]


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
    """Units of one random symbol each, with random cues, and with evidence as unit x label."""

    def __init__(self, seed, units=6, labels=3):
        random, self.units, self.labels = np.random.default_rng(seed), units, labels
        self.symbols, sizes = random.integers(4, size=units).tolist(), random.uniform(0.2, 1, units) / units
        self.rows = np.column_stack([np.cumsum(sizes) - sizes, sizes, random.normal(size=units)])
        self.fits, self.onsets = random.normal(size=(2, units, labels))
        self.unmentioned = -random.exponential(size=(units, labels))
        self.owing = self.unmentioned + random.exponential(2, (units, labels)) * (self.fits > 0)

    def score(self, begin, end):
        return np.array([self.fits, self.onsets, self.unmentioned, self.owing])[:, begin:end]

    def run(self, prior, cuts=(), seed=0):
        """The sampler, once it has filtered all units."""
        topics = TopicModel(1, ALPHA, REPETITION, MEMORY, prior_mass=0.0)
        topics.add_symbols(np.zeros(len(PHI)))
        # With so many tokens the topic is as good as known.
        topics.inherit(PHI * 1e13)
        topics.observe(self.symbols, np.arange(self.units) + 1)
        silent = SpeakerEvidence(0, *np.zeros((2, self.units), np.int64), 0.0)
        model = (RAMP, 1), topics.buffers(), tuple(topics.hyper), 1.0, 0.0, silent
        sampler = Sampler(topics, 0, 48, 1.0, seed)
        sampler.restart(prior and (prior, self), model, 0)
        for begin, end in pairwise([0, *cuts, self.units]):
            sampler.advance(self.rows[begin:end], self.units / 2, model)
        return sampler

    def filtered(self, prior, cuts=(), seed=0):
        """The chance of a boundary at each unit but the first, and then of each unit's labels."""
        filter = self.run(prior, cuts, seed).filter
        return np.append(filter.smoothed()[1:], filter.posterior.values)

    def mentions(self, label, begin, end, prior):
        """A segment's likelihood: it owes nothing, or pays at one of its units, or never does."""
        silent, either = np.exp([self.unmentioned[begin:end, label], self.owing[begin:end, label]])
        paid = sum(silent[:unit].prod() * (either - silent)[unit] for unit in range(end - begin))
        return 1 + prior.mention_chances[label] * (paid + silent.prod() - 1)

    def chance(self, path, prior, unit_odds, likelihood):
        """`path` has the label that starts at each unit, or GOES_ON. It remembers exactly what is pending."""
        weight, start, current, pending = 1.0, 0, None, prior.presence
        for unit, label in enumerate(path):
            in_order, passed = next_of(pending, prior.dispersions)
            returning = prior.return_odds * (1 - pending) * (np.arange(self.labels) != current)
            if unit:
                odds = unit_odds[unit] * -math.expm1(RAMP * (self.rows[start, 0] - self.rows[unit, 0]))
                options = odds * prior.hazard_multipliers[current] * (in_order + returning)
                options[current] = odds * prior.restart_odds[current]
                weight *= np.append(options, 1.0)[label] / (1 + options.sum())
            else:
                weight *= (in_order + returning)[label] * (label != GOES_ON)
            if not weight:
                return 0.0
            if label not in (GOES_ON, current):
                share = in_order[label] / (in_order + returning)[label]
                earlier = (share * passed + (1 - share) * pending)[:label]
                pending = np.concatenate([earlier, [0], pending[label + 1 :]])
                if unit:
                    pending[current] = prior.resume_chances[label]
            if label != GOES_ON:
                exponent = prior.onset_exponents[label] if label == current else 1
                weight *= math.exp(exponent * self.onsets[unit, label])
                weight *= likelihood(start, unit, current) if unit else 1
                start, current = unit, label
            weight *= math.exp(self.fits[unit, current])
        return weight * likelihood(start, self.units, current)

    def exact(self, prior):
        """As `filtered`."""

        @cache
        def likelihood(begin, end, label):
            words = naive.segment_likelihood(self.symbols[begin:end], PHI, ALPHA, REPETITION, MEMORY)
            return words * self.mentions(label, begin, end, prior)

        changes, (restarts, posterior) = np.zeros(self.units), np.zeros((2, self.units, self.labels))
        paths, odds = product(range(GOES_ON, self.labels), repeat=self.units), self.run(prior).odds.values
        chances = naive.normalised({path: self.chance(path, prior, odds, likelihood) for path in paths})
        for path, chance in chances.items():
            current = path[0]
            for unit, label in enumerate(path):
                if label != GOES_ON:
                    changes[unit] += chance * (label != current)
                    restarts[unit, label] += chance * (label == current)
                    current = label
                posterior[unit, current] += chance
        return np.append((changes + (restarts**prior.restart_exponents).sum(axis=1))[1:], posterior)


def prior_with(dispersion, return_odds, labels=3, presence=(0.7, 0.9, 0.6), resume=0.0):
    numbers = presence, dispersion, return_odds, (2.0, 1.0, 0.5), (0.3, 0.6, 1.0), (2.0, 1.0, 3.0)
    numbers += (0.0, 0.6, 0.9), resume, (0.0, 0.7, 1.0)
    return LabelPrior(*(np.resize(each, labels) for each in numbers))


def worst_error(case, prior, truth):
    return max(abs(case.filtered(prior, cuts) - truth).max() for cuts in [(), (1, 2, 3, 4, 5), (2, 5)])


@pytest.mark.parametrize("seed", range(2))
def test_exact_where_the_label_tells_what_is_pending(seed):
    case, prior = Case(seed), prior_with(RIGID, 0.0)
    assert worst_error(case, prior, case.exact(prior)) < 1e-5


def test_close_for_a_loose_order_with_returns():
    """Here the filter is approximate by design: it keeps the mean of what its paths have pending."""
    cases, prior = [Case(seed) for seed in range(3)], prior_with(1.0, 0.1)
    truths = [case.exact(prior) for case in cases]
    error, *wrong = (
        max(worst_error(case, each, truth) for case, truth in zip(cases, truths, strict=True))
        for each in (prior, prior_with(RIGID, 0.1), prior_with(1.0, 1.0))
    )
    print(
        f"largest error in the probability of a boundary or a label: {error:.3f}; if wrong: {min(wrong):.3f}"
    )
    assert error < 0.15 < min(wrong)


def test_an_interrupted_label_is_pending_again():
    """Among two labels, each tells what is pending."""
    case, prior = Case(0, labels=2), prior_with(RIGID, 0.0, 2, presence=1.0, resume=(1.0, 1.0))
    truth = case.exact(prior)
    assert (
        worst_error(case, prior, truth)
        < 1e-5
        < 0.1
        < worst_error(case, prior_with(RIGID, 0.0, 2, 1.0), truth)
    )


def test_resampling_the_parents_among_many_labels_is_right_in_the_mean():
    case, prior = Case(0, units=3, labels=20), prior_with(RIGID, 0.0, 20, presence=0.1)
    errors = np.array([case.filtered(prior, seed=seed) for seed in range(200)]) - case.exact(prior)
    # Four standard errors, and a little for the bias that normalising the weights gives any particle filter.
    assert (abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / len(errors) ** 0.5 + 1e-3).all()


def test_one_label_with_a_restart_exponent_of_one_is_the_plain_filter():
    case = Case(0, labels=1)
    labelled, plain = case.run(LabelPrior(*np.ones((6, 1)), *np.zeros((3, 1)))), case.run(None)
    assert labelled.smooth()[2] == pytest.approx(plain.smooth()[2], abs=1e-6)


def test_overwhelming_evidence_does_not_underflow():
    case = Case(0)
    case.fits = 5000.0 * (np.eye(3)[[2, 2, 2, 0, 0, 0]] - 1)
    filter = case.run(prior_with(1.0, 0.1)).filter
    assert filter.smoothed()[3] == pytest.approx(1, abs=1e-5)
    assert filter.posterior.values.argmax(axis=1).tolist() == [2, 2, 2, 0, 0, 0]
