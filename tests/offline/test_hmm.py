"""The HMM's sampler, and each of its moves alone, against the enumerated posterior of a tiny corpus."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

import naive
from corpora import assert_resumes, corpus_of, fit_bars, grouped_chance, urn_chance
from streamseg.offline.hmm import HmmSampler

CORPUS = corpus_of([[0, 0], [], [1, 0, 1]], [[1], [2]])
STATES, BETA, GAMMA = 3, 0.5, 1.5


def sampler_for(random):
    return HmmSampler(CORPUS, STATES, random, beta=BETA, gamma=GAMMA)


def joint(path):
    changes = [one != other for recording in (path[:3], path[3:]) for one, other in pairwise(recording)]
    labels = np.repeat(path, np.diff(CORPUS.offsets)).tolist()
    moves = urn_chance(changes, 2, GAMMA) / (STATES - 1) ** sum(changes)
    return moves * grouped_chance(CORPUS.symbols.tolist(), labels, 3, BETA)


def pattern(path):
    """The same for paths that differ only in how the states are numbered."""
    return tuple(map(path.index, path))


@pytest.mark.parametrize("move", ["draw_path", "sweep_units"])
def test_move_alone_draws_from_the_posterior(move):
    exact, draws = Counter(), Counter()
    for path in product(range(STATES), repeat=CORPUS.units):
        exact[pattern(path)] += joint(path)
    sampler = sampler_for(np.random.default_rng(0))
    for _ in range(8_000):
        getattr(sampler, move)(BETA)
        draws[pattern(sampler.path.tolist())] += 1
    assert naive.distance(naive.normalised(exact), draws) < 0.04


def test_labels_switches_and_log_probability_follow_the_path():
    sampler = sampler_for(np.random.default_rng(0))
    for _ in range(20):
        switches = sampler.iterate(1.0)
        a, b, c, d, e = path = sampler.path.tolist()
        assert sampler.labels.tolist() == [a, a, c, c, c, d, e]
        assert switches.tolist() == [1, a != b, b != c, 1, d != e]
        assert sampler.log_probability() == pytest.approx(np.log(joint(path)))


def test_chain_resumes_exactly():
    assert_resumes(sampler_for)


def test_over_segments_the_bars():
    bars, segments = fit_bars(lambda corpus: HmmSampler(corpus, 10, np.random.default_rng(0)), 200)
    assert bars < 10
    assert segments > 115


@pytest.mark.parametrize("states", [1, 100])
@pytest.mark.parametrize("recordings", [[[[]]], [[[0]], [[0]]], [[[], [], []]], [[[0, 1], [], [1] * 3_000]]])
def test_odd_corpora_with_the_papers_priors(recordings, states):
    corpus = corpus_of(*recordings)
    sampler = HmmSampler(corpus, states, np.random.default_rng(0))
    for _ in range(10):
        assert sampler.iterate(1.0)[corpus.firsts[:-1]].all()
    assert np.isfinite(sampler.log_probability())
