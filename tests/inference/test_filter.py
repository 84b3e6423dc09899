"""The filter, through the sampler that drives it, against enumeration of all segmentations."""

import math
from collections import Counter
from functools import cache, partial
from itertools import chain, pairwise

import numpy as np
import pytest

import naive
from streamseg.inference.hazard import fill_odds, offline_odds
from streamseg.inference.particles import ParticleFilter, pick, reweigh
from streamseg.inference.resampling import resample
from streamseg.inference.smc import SMOOTHING_LAG, Batching, Sampler, filter_units
from streamseg.inference.topics import TopicModel
from streamseg.text.speakers import SpeakerEvidence

ALPHA, MEMORY, RAMP = 0.3, 4.0, (20.0, 1)
# Topics that hold so many tokens are as good as known: a stream's own labels do not move them.
KNOWN = 1e13
ONE_TOPIC = np.array([[0.4], [0.3], [0.2], [0.1]])
DISJOINT = np.array([[0.7, 0], [0.3, 0], [0, 0.5], [0, 0.5]])
OVERLAPPING = np.array([[0.55, 0.05], [0.3, 0.15], [0.1, 0.3], [0.05, 0.5]])


def known_model(units, phi, repetition, memory=MEMORY, ramp=RAMP, weight=1.0, shrinkage=0.0):
    topics = TopicModel(phi.shape[1], ALPHA, repetition, memory, prior_mass=0.0)
    topics.add_symbols(np.zeros(len(phi)))
    topics.inherit(phi * KNOWN)
    topics.observe(list(chain(*units)), np.cumsum([len(unit) for unit in units]))
    silent = SpeakerEvidence(0, *np.zeros((2, len(units)), np.int64), 0.0)
    return topics, (ramp, topics.buffers(), tuple(topics.hyper), weight, shrinkage, silent)


@cache
def rows_of(count):
    """Each unit's position, size and cue score."""
    sizes = np.random.default_rng(1).uniform(0.2, 1, count) / count
    return np.column_stack([np.cumsum(sizes) - sizes, sizes, np.random.default_rng(2).normal(size=count)])


def track(units, phi, repetition, cuts=(), seed=0, particles=48, **options):
    topics, model = known_model(units, phi, repetition, **options)
    sampler = Sampler(topics, 0, particles, 1.0, seed)
    for begin, end in pairwise([0, *cuts, len(units)]):
        sampler.advance(rows_of(len(units))[begin:end], 3 * len(units) / 7, model)
    return sampler


def prior(sampler, starts, ramp=RAMP):
    return naive.segmentation_prior(starts, sampler.odds.values, sampler.positions.values, *ramp)


def exact(sampler, units, phi, repetition, ramp=RAMP, weight=1.0):
    @cache
    def likelihood(begin, end):
        symbols = list(chain(*units[begin:end]))
        return naive.segment_likelihood(symbols, phi, ALPHA, repetition, MEMORY) ** weight

    return naive.posterior(len(units), partial(prior, sampler, ramp=ramp), likelihood)


def tiny_stream(seed):
    random = np.random.default_rng(seed)
    return [random.integers(4, size=size).tolist() for size in random.permutation([0, 1, 1, 1, 2, 2])]


def error_of(sampler, posterior):
    return np.abs(sampler.smooth()[2] - naive.boundary_probabilities(posterior, sampler.end)).max()


@pytest.mark.parametrize(("phi", "repetition"), [(ONE_TOPIC, 0.8), (DISJOINT, 0.0)])
@pytest.mark.parametrize("seed", range(5))
def test_exact_for_repetition_and_for_disjoint_topics(phi, repetition, seed):
    units = tiny_stream(seed)
    samplers = [track(units, phi, repetition, cuts) for cuts in [(), (1, 2, 3, 4, 5), (2, 5)]]
    truth = exact(samplers[0], units, phi, repetition)
    assert max(error_of(sampler, truth) for sampler in samplers) < 1e-6


@pytest.mark.parametrize(("ramp", "weight"), [((math.inf, 1), 1.0), ((6.0, 3), 1.0), (RAMP, 0.4)])
@pytest.mark.parametrize("cuts", [(), (2, 5)])
def test_exact_under_any_hazard_ramp_and_tempering(ramp, weight, cuts):
    units = tiny_stream(0)
    sampler = track(units, ONE_TOPIC, 0.8, cuts, ramp=ramp, weight=weight)
    assert error_of(sampler, exact(sampler, units, ONE_TOPIC, 0.8, ramp, weight)) < 1e-6


@pytest.mark.parametrize("repetition", [0.0, 0.8])
def test_close_for_overlapping_topics_and_far_with_the_wrong_ones(repetition):
    errors, wrong_errors = [], []
    for units in map(tiny_stream, range(20)):
        sampler = track(units, OVERLAPPING, repetition)
        truth = exact(sampler, units, OVERLAPPING, repetition)
        errors.append(error_of(sampler, truth))
        wrong_errors.append(error_of(track(units, OVERLAPPING[[0, 2, 1, 3]], repetition), truth))
    print(f"largest error in a boundary's probability, with repetition {repetition}: {max(errors):.3f}")
    assert max(errors) < 0.06 < max(wrong_errors)


def test_shrinkage_blends_topics_with_their_pool():
    # Thrice the tokens that the two topics hold leaves them a quarter of the weight.
    blend = OVERLAPPING / 4 + 3 / 4 * OVERLAPPING.mean(axis=1, keepdims=True)
    shrunk = track(tiny_stream(0), OVERLAPPING, 0.8, shrinkage=6 * KNOWN)
    assert shrunk.smooth()[2] == pytest.approx(track(tiny_stream(0), blend, 0.8).smooth()[2])


def test_a_segment_repeats_nothing_from_beyond_its_memory():
    units, positions, odds = [[3, 2], [3], [2, 3], [0], [3, 0], [2]], np.arange(6.0), np.full(6, 0.3)
    filtered, model = ParticleFilter(48, 2), known_model(units, ONE_TOPIC, 0.8)[1]
    filter_units(filtered, (0, 6, positions, odds), model, Batching(1, memory=1.5), np.random.default_rng(0))

    def chance(begin, end):
        return naive.segment_likelihood(list(chain(*units[begin:end])), ONE_TOPIC, ALPHA, 0.8, MEMORY)

    def likelihood(begin, end):
        spans = ((max(begin, unit - 1), unit) for unit in range(begin, end))
        return math.prod(chance(oldest, unit + 1) / chance(oldest, unit) for oldest, unit in spans)

    truth = naive.posterior(
        6, lambda starts: naive.segmentation_prior(starts, odds, positions, *RAMP), likelihood
    )
    assert filtered.smoothed()[1:] == pytest.approx(naive.boundary_probabilities(truth, 6)[1:], abs=1e-6)


def test_smoothing_reaches_back_one_lag_from_the_first_new_unit():
    topics, model = known_model([[0]] * 40, ONE_TOPIC, 0.8)
    sampler, rows = Sampler(topics, 0, 48, 1.0, 0), rows_of(40) * [8, 8, 1]
    for begin in range(0, 40, 4):
        too_old = (rows[:, 0] < rows[begin, 0] - SMOOTHING_LAG).sum()
        assert sampler.advance(rows[begin : begin + 4], 1.0, model) == too_old
    assert too_old > 10


@pytest.mark.parametrize("cuts", [(), (2, 3)])
def test_repeats_count_alike_from_near_and_far(cuts):
    random, chances, memory = np.random.default_rng(0), np.array([0.85, 0.13, 0.01, 0.01]), 150.0
    units = [random.choice(4, size, p=chances).tolist() for size in (90, 3, 150, 0, 70, 130)]
    sampler = track(units, chances[:, None], 0.02, cuts, memory=memory)

    def likelihood(begin, end):
        symbols, ratio = np.array([*chain(*units[begin:end])], int), 1.0
        for token, symbol in enumerate(symbols):
            pulls = 0.02 * np.exp(-np.arange(token)[::-1] / memory)
            ratio *= (1 + pulls[symbols[:token] == symbol].sum() / chances[symbol]) / (1 + pulls.sum())
        return ratio

    truth = naive.boundary_probabilities(naive.posterior(6, partial(prior, sampler), likelihood), 6)
    assert sampler.smooth()[2] == pytest.approx(truth, abs=1e-6)


def test_long_unit_does_not_underflow():
    sampler = track([[0] * 2000, [2, 3] * 1000], DISJOINT, 0.0)
    assert sampler.smooth()[2] == pytest.approx([0, 1])


def test_drawn_switches_follow_the_posterior():
    units, draws = tiny_stream(0), Counter()
    for seed in range(4000):
        sampler = track(units, ONE_TOPIC, 0.8, seed=seed)
        draws[0, *np.flatnonzero(sampler.filter.draw_switches(sampler.random.random()))] += 1
    assert naive.distance(exact(sampler, units, ONE_TOPIC, 0.8), draws) < 0.04


def test_capped_filter_stays_near_the_uncapped_one():
    units = np.random.default_rng(0).integers(2, size=(300, 2)) + 2 * (np.arange(300) // 50 % 2)[:, None]
    capped, full = (
        track(units.tolist(), DISJOINT, 0.0, range(5, 300, 5), particles=cap) for cap in (32, 512)
    )
    assert len(capped.filter.starts) <= 32
    assert len(full.filter.starts) == 300
    assert full.smooth()[2][50::50].min() > 0.5
    assert np.abs(capped.smooth()[2] - full.smooth()[2]).max() < 0.05


def test_resampling_keeps_expected_weights_and_makes_no_copies():
    weights = np.array([0.02, 0.5, 0.0, 0.08, 0.25, 0.05, 0.1])
    mean = np.zeros(7)
    for uniform in (np.arange(1000) + 0.5) / 1000:
        starts, new_weights, statistics = np.arange(7), weights.copy(), np.arange(14.0).reshape(2, 7)
        assert resample(starts, new_weights, statistics, 4, uniform) == 4
        kept = starts[:4].tolist()
        assert kept == sorted({1, 4, *kept})
        assert statistics[:, :4].tolist() == [kept, [start + 7 for start in kept]]
        mean[kept] += new_weights[:4] / 1000
    assert mean == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("tiny", [0.0, 5e-324, 1e-300])
def test_resampling_when_most_weights_have_vanished(tiny):
    starts, weights = np.arange(6), np.array([tiny, tiny, tiny, tiny, 0.3, 0.7])
    count = resample(starts, weights, np.zeros((0, 6)), 4, 0.0)
    assert starts[:count].tolist()[-2:] == [4, 5]
    assert weights[:count].sum() == pytest.approx(1)


@pytest.mark.parametrize("count", [3, 4, 11])
def test_pick_inverts_the_running_sum_and_never_takes_a_zero(count):
    weights = np.random.default_rng(0).random(count)
    weights[[0, -1]] = 0.0
    for uniform in np.arange(50) / 50:
        assert pick(weights, uniform) == weights.cumsum().searchsorted(uniform * weights.sum(), "right")
    assert pick(weights, 1.0) == count - 2


def test_reweighing_is_bayes_rule_even_if_the_best_fit_has_no_weight():
    weights, log_factors = np.array([0.2, 0.0, 0.5, 0.1, 0.2]), np.array([-1.0, 5_000.0, -3.0, 0.0, -900.0])
    expected = weights * np.exp(log_factors.clip(max=0))
    reweigh(weights, log_factors - 2_000)
    assert weights == pytest.approx(expected / expected.sum(), rel=1e-10)


def test_offline_odds_share_the_expected_switches_by_the_strength_of_the_cues():
    # The second unit counts for one L, so 2 switches an L make 4 in all.
    odds = offline_odds(np.array([0.4, 7.0, 0.6]), np.log([1.0, 2.0, 5.0]), 2.0)
    assert np.log1p(odds) == pytest.approx([0.5, 1.0, 2.5])


def test_odds_are_the_recent_size_times_the_relative_strength_of_the_cues():
    random = np.random.default_rng(0)
    sizes, scores = random.uniform(0, 0.1, 30), random.normal(size=30)
    expected = []
    for unit in range(30):
        fading = np.array([np.prod(1 - sizes[earlier + 1 : unit + 1] / 10) for earlier in range(unit + 1)])
        usual = (fading @ np.exp(scores[: unit + 1]) + 10) / (fading.sum() + 10)
        expected.append(
            np.expm1(2 * np.average(sizes[: unit + 1], weights=fading) * np.exp(scores[unit]) / usual)
        )
    rows, sums, odds = np.column_stack([sizes.cumsum(), sizes, scores]), np.zeros(3), np.zeros(30)
    for part in (slice(9), slice(9, 30)):
        fill_odds(rows[part], 2.0, sums, odds[part])
    assert odds == pytest.approx(expected)
