"""The filter, through the tracker that drives it, against enumeration of all segmentations."""

from collections import Counter
from functools import cache, partial
from itertools import chain, pairwise

import numpy as np
import pytest

import naive
from streamseg import Settings
from streamseg.inference.hazard import SwitchPrior
from streamseg.inference.likelihood import TokenEvidence
from streamseg.inference.resampling import resample
from streamseg.inference.smc import Tracker
from streamseg.inference.topics import TopicModel

ALPHA, MEMORY, MATURING = 0.3, 4.0, 20.0
ONE_TOPIC = np.array([[0.4], [0.3], [0.2], [0.1]])
DISJOINT = np.array([[0.7, 0], [0.3, 0], [0, 0.5], [0, 0.5]])
OVERLAPPING = np.array([[0.55, 0.05], [0.3, 0.15], [0.1, 0.3], [0.05, 0.5]])


class KnownTopics(TopicModel):
    def label(self, *_):
        pass


def track(units, phi, repetition, cuts=(), seed=0, particles=48, doubt=0.0, memory=MEMORY):
    topics = KnownTopics(phi.shape[1], ALPHA, repetition, memory, prior_mass=0.0)
    topics.add_symbols(np.zeros(len(phi)))
    topics.counts.values[:], topics.totals[:] = phi, 1.0
    topics.observe(list(chain(*units)), np.cumsum([len(unit) for unit in units]))
    settings = Settings(sweeps=0, seed=seed, particles=particles)
    tracker = Tracker(
        settings, [TokenEvidence(topics, 1.0, doubt)], topics, SwitchPrior(3 * len(units) / 7, MATURING)
    )
    sizes = np.random.default_rng(1).uniform(0.2, 1, len(units)) / len(units)
    positions, scores = np.cumsum(sizes) - sizes, np.random.default_rng(2).normal(size=len(units))
    for begin, end in pairwise([0, *cuts, len(units)]):
        tracker.advance(positions[begin:end], sizes[begin:end], scores[begin:end])
    return tracker


def prior(tracker, starts):
    return naive.segmentation_prior(starts, tracker.odds.values, tracker.positions.values, MATURING)


def exact(tracker, units, phi, repetition):
    @cache
    def likelihood(begin, end):
        return naive.segment_likelihood(list(chain(*units[begin:end])), phi, ALPHA, repetition, MEMORY)

    return naive.posterior(len(units), partial(prior, tracker), likelihood)


def tiny_stream(seed):
    random = np.random.default_rng(seed)
    return [random.integers(4, size=size).tolist() for size in random.permutation([0, 1, 1, 1, 2, 2])]


def worst_error(phi, repetition, seed, cuts=()):
    units = tiny_stream(seed)
    tracker = track(units, phi, repetition, cuts)
    truth = naive.boundary_probabilities(exact(tracker, units, phi, repetition), len(units))
    return np.abs(tracker.smoothed()[1] - truth).max()


@pytest.mark.parametrize("cuts", [(), (1, 2, 3, 4, 5), (2, 5)])
@pytest.mark.parametrize(("phi", "repetition"), [(ONE_TOPIC, 0.8), (DISJOINT, 0.0)])
def test_exact_for_repetition_and_for_disjoint_topics(phi, repetition, cuts):
    assert max(worst_error(phi, repetition, seed, cuts) for seed in range(5)) < 1e-6


@pytest.mark.parametrize("repetition", [0.0, 0.8])
def test_close_for_overlapping_topics(repetition):
    error = max(worst_error(OVERLAPPING, repetition, seed) for seed in range(20))
    print(f"largest error in a boundary's probability, with repetition {repetition}: {error:.3f}")
    assert 1e-4 < error < 0.06


def test_doubted_topics_are_blended_with_their_pool():
    # The two topics hold one token each, so this doubt leaves them a quarter of the say.
    blend = OVERLAPPING / 4 + 3 / 4 * OVERLAPPING.mean(axis=1, keepdims=True)
    doubted, blended = track(tiny_stream(0), OVERLAPPING, 0.8, doubt=6.0), track(tiny_stream(0), blend, 0.8)
    assert doubted.smoothed()[1] == pytest.approx(blended.smoothed()[1])


@pytest.mark.parametrize("cuts", [(), (2, 3)])
def test_repeats_count_alike_from_near_and_far(cuts):
    random, chances, memory = np.random.default_rng(0), np.array([0.85, 0.13, 0.01, 0.01]), 150.0
    units = [random.choice(4, size, p=chances).tolist() for size in (90, 3, 150, 0, 70, 130)]
    tracker = track(units, chances[:, None], 0.02, cuts, memory=memory)

    def likelihood(begin, end):
        symbols, ratio = np.array([*chain(*units[begin:end])], int), 1.0
        for token, symbol in enumerate(symbols):
            pulls = 0.02 * np.exp(-np.arange(token)[::-1] / memory)
            ratio *= (1 + pulls[symbols[:token] == symbol].sum() / chances[symbol]) / (1 + pulls.sum())
        return ratio

    truth = naive.boundary_probabilities(naive.posterior(6, partial(prior, tracker), likelihood), 6)
    assert tracker.smoothed()[1] == pytest.approx(truth, abs=1e-6)


def test_long_unit_does_not_underflow():
    tracker = track([[0] * 2000, [2, 3] * 1000], DISJOINT, 0.0)
    assert tracker.smoothed()[1] == pytest.approx([0, 1])


def test_drawn_switches_follow_the_posterior():
    units, draws = tiny_stream(0), Counter()
    for seed in range(4000):
        tracker = track(units, ONE_TOPIC, 0.8, seed=seed)
        draws[0, *np.flatnonzero(tracker.filter.draw_switches(tracker.random.random()))] += 1
    assert naive.distance(exact(tracker, units, ONE_TOPIC, 0.8), draws) < 0.04


def test_capped_filter_stays_near_the_uncapped_one():
    units = np.random.default_rng(0).integers(2, size=(300, 2)) + 2 * (np.arange(300) // 50 % 2)[:, None]
    capped, full = (
        track(units.tolist(), DISJOINT, 0.0, range(5, 300, 5), particles=cap) for cap in (32, 512)
    )
    assert (len(capped.filter.starts), len(full.filter.starts)) <= (32, 300)
    assert full.smoothed()[1][50::50].min() > 0.5
    assert np.abs(capped.smoothed()[1] - full.smoothed()[1]).max() < 0.05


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
    prior = SwitchPrior(2.0, 5.0)
    assert [*prior.odds(sizes[:9], scores[:9]), *prior.odds(sizes[9:], scores[9:])] == pytest.approx(expected)
