"""Each sweep, run as a chain on a tiny window, against its enumerated posterior."""

import math
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

import naive
from streamseg.inference.gibbs import (
    Hyperparameters,
    TopicCounts,
    add_counts,
    count_repeats,
    sweep_labels,
    sweep_switches,
)
from streamseg.inference.topics import NEVER, TopicModel

ALPHA, MEMORY = 0.6, 3.0
PRIOR = np.array([0.5, 0.9])
FROZEN = np.array([[1.5, 0.0], [0.0, 0.5]])
SYMBOLS, OFFSETS = [0, 1, 0, 0, 0], [0, 3, 4, 5]
ODDS = np.array([1.0, 0.4, 1.5])
DRAWS = 40_000


def window(repetition, prior_mass):
    topics = TopicModel(2, ALPHA, repetition, MEMORY, prior_mass)
    topics.add_symbols(PRIOR)
    topics.counts.values[:], topics.totals[:] = FROZEN, FROZEN.sum(axis=0)
    topics.observe(SYMBOLS, np.array(OFFSETS[1:]))
    return topics


def label_all(topics, random):
    topics.relabel(np.array([0, len(SYMBOLS)]), random.random(len(SYMBOLS)), topics.hyper)


def joint(labels, starts, repetition, prior_mass):
    edges = [OFFSETS[unit] for unit in [*starts, 3]]
    segments = (
        naive.labelled_chance(SYMBOLS[begin:end], labels[begin:end], 2, ALPHA, repetition, MEMORY)
        for begin, end in pairwise(edges)
    )
    symbols = naive.symbols_chance(SYMBOLS, labels, PRIOR[:, None] + FROZEN, prior_mass + FROZEN.sum(axis=0))
    return math.prod(segments) * symbols * math.prod(ODDS[starts])


def chain(topics, switches):
    random, draws = np.random.default_rng(0), Counter()
    hyper = topics.hyper
    label_all(topics, random)
    for _ in range(DRAWS):
        topics.sweep(switches, ODDS, hyper, random)
        draws[tuple(topics.labels.values.tolist()), (0, *switches.nonzero()[0].tolist())] += 1
    return draws


def test_plain_model_draws_labels_and_switches():
    exact = {
        (labels, tuple(starts)): joint(labels, starts, 0.0, PRIOR.sum())
        for labels in product([0, 1], repeat=5)
        for starts in naive.segmentations(3)
    }
    assert naive.distance(naive.normalised(exact), chain(window(0.0, None), np.zeros(3, bool))) < 0.03


@pytest.mark.parametrize("starts", [[0], [0, 1]])
def test_default_model_draws_labels_and_repeats_given_the_switches(starts):
    exact = {
        (labels, tuple(starts)): joint(labels, starts, 0.7, 2.0) for labels in product([-1, 0, 1], repeat=5)
    }
    draws = chain(window(0.7, 2.0), np.isin(np.arange(3), starts[1:]))
    assert naive.distance(naive.normalised(exact), draws) < 0.03


@pytest.mark.parametrize("topic_count", [1, 4, 7, 50])
def test_label_sweep_picks_what_a_running_sum_of_equation_7_picks(topic_count):
    random, edges, prior = np.random.default_rng(0), np.array([0, 30, 30, 200]), np.full(9, 0.2)
    symbols, uniforms = random.integers(9, size=200, dtype=np.int32), random.random(190)
    labels = random.integers(-1, topic_count, size=200, dtype=np.int8)
    expected = labels.copy()
    for token, uniform in enumerate(uniforms, 10):
        expected[token] = -1
        has = expected[:, None] == np.arange(topic_count)
        mixture = (has[:30] if token < 30 else has[30:]).sum(axis=0) + ALPHA
        running = np.cumsum(
            mixture * (has[symbols == symbols[token]].sum(axis=0) + 0.2) / (has.sum(axis=0) + 1.8)
        )
        expected[token] = running.searchsorted(uniform * running[-1])
    topics = TopicCounts(np.zeros((9, topic_count)), np.zeros(topic_count), prior)
    add_counts(symbols, labels, topics, 1.0)
    sweep_labels(symbols, symbols, labels, edges, topics, Hyperparameters(ALPHA, 0.0, MEMORY, 1.8), uniforms)
    assert labels.tolist() == expected.tolist()
    assert topics.totals.tolist() == np.bincount(labels[labels >= 0], minlength=topic_count).tolist()


def test_switch_sweep_given_the_labels():
    labels, offsets = [0, 0, 1, 0, 1, 1, 1, 2], [0, 2, 2, 4, 5, 7, 8]
    odds = np.array([1.0, 0.3, 0.6, 1.2, 0.2, 0.5])

    def likelihood(begin, end):
        own = labels[offsets[begin] : offsets[end]]
        return naive.labelled_chance(own, own, 3, ALPHA, 0.0, MEMORY)

    random, switches, draws = np.random.default_rng(0), np.zeros(6, bool), Counter()
    for _ in range(DRAWS):
        sweep_switches(
            switches, odds, np.array(labels, np.int8), np.array(offsets), 3, ALPHA, random.random(6)
        )
        draws[0, *switches.nonzero()[0].tolist()] += 1
    assert naive.distance(naive.posterior(6, lambda starts: odds[starts].prod(), likelihood), draws) < 0.02


def repeat_counts(symbols, first, begin, memory):
    topics = TopicModel(1, ALPHA, 1.0, memory, None)
    topics.add_symbols(np.ones(max(symbols) + 1))
    topics.observe(symbols, np.array([len(symbols)]))
    counts = np.empty(len(symbols) - begin)
    count_repeats(topics.gaps.values, first, begin, memory, counts)
    return counts


@pytest.mark.parametrize("memory", [MEMORY, math.inf])
@pytest.mark.parametrize(("first", "begin"), [(0, 0), (7, 7), (7, 30)])
def test_repeat_counts_are_sums_over_earlier_uses(first, begin, memory):
    symbols = np.random.default_rng(0).integers(5, size=60).tolist()
    expected = [
        sum(
            math.exp((use + 1 - token) / memory)
            for use in range(first, token)
            if symbols[use] == symbols[token]
        )
        for token in range(begin, 60)
    ]
    assert repeat_counts(symbols, first, begin, memory) == pytest.approx(expected)


def test_gaps_lead_back_to_the_last_use_across_units():
    symbols = np.random.default_rng(0).integers(9, size=40).tolist()
    topics = TopicModel(2, ALPHA, 1.0, MEMORY, None)
    topics.add_symbols(np.ones(9))
    for begin, end in pairwise([0, 1, 17, 17, 40]):
        topics.observe(symbols[begin:end], [end - begin])
    assert topics.gaps.values.tolist() == [
        min((token - use for use in range(token) if symbols[use] == symbol), default=NEVER)
        for token, symbol in enumerate(symbols)
    ]
    assert topics.labels.values.tolist() == [naive.REPEAT] * 40


@pytest.mark.parametrize(("begin", "end"), [(0, 8), (2, 5), (4, 4), (0, 1), (7, 8)])
def test_mixture_is_the_smoothed_share_of_the_labels_still_in_the_window(begin, end):
    labels = np.random.default_rng(0).integers(-1, 3, size=(8, 5))
    topics = TopicModel(3, ALPHA, 1.0, MEMORY, None)
    topics.add_symbols([1.0])
    topics.observe([0] * 40, range(5, 45, 5))
    topics.labels.values[:] = labels.ravel()
    topics.forget(2)
    weights = np.array([(labels[max(begin, 2) : end] == topic).sum() + ALPHA for topic in range(3)])
    assert topics.mixture(begin, end) == pytest.approx((weights / weights.sum()).round(3))


def test_decay_halves_the_frozen_counts_and_spares_the_window():
    topics = window(0.0, None)
    label_all(topics, np.random.default_rng(0))
    in_window = topics.counts.values - FROZEN
    topics.decay()
    assert in_window.sum() == 5
    assert topics.counts.values == pytest.approx(FROZEN / 2 + in_window)
    assert topics.totals == pytest.approx(topics.counts.values.sum(axis=0))
