"""The default method's block move and its tilting, against enumeration of all segmentations."""

import math
from collections import Counter
from functools import cache
from itertools import chain

import numpy as np
import pytest

import naive
from streamseg.inference.alerts import OfflineRule
from streamseg.inference.topics import TopicModel
from streamseg.offline.corpus import joined
from streamseg.offline.full import Context, FullSampler
from streamseg.offline.tilting import tilted
from streamseg.text.speakers import SpeakerEvidence

ALPHA, REPETITION, MEMORY, RAMP_RATE, OWN_WEIGHT = 0.3, 0.8, 4.0, 6.0, 0.5
PRIOR = np.array([0.8, 0.6, 0.4, 0.2])
RECORDINGS = [[[0, 0], [1], [], [0, 2], [2], [3, 2]], [[1], [1, 3], [0], [0], [2]]]
ODDS = np.array([0.3, 0.2, 0.9, 0.4, 1.5, 0.1])
POSITIONS = np.array([0.0, 0.1, 0.3, 0.35, 0.6, 0.9])


def sampler(recordings=RECORDINGS, positions=POSITIONS, topics=1, leave_out_radius=5.0):
    symbols = np.array([symbol for units in recordings for symbol in chain(*units)])
    sizes = [np.array([len(unit) for unit in units]) for units in recordings]
    corpus = joined(symbols, len(PRIOR), sizes, [positions[: len(units)] for units in recordings])
    model = TopicModel(topics, ALPHA, REPETITION, MEMORY, PRIOR.sum())
    model.add_symbols(PRIOR)
    silent = SpeakerEvidence(0, *np.zeros((2, len(positions)), np.int64), 0.0)
    contexts = [Context(np.resize(ODDS, len(units)), (RAMP_RATE, 1), silent, 0) for units in recordings]
    rule = OfflineRule(leave_out_radius, OWN_WEIGHT, radius=0.1, gap=0.1, threshold=0.5)
    return FullSampler(corpus, contexts, model, 1.0, 0.0, rule, np.random.default_rng(0))


def exact(recording, factor=1.0):
    """With one topic and no repeats yet: the other recording's counts, the prior, and its own frequencies."""
    units = RECORDINGS[recording]
    own, other = (
        np.bincount(list(chain(*RECORDINGS[each])), minlength=4) for each in (recording, 1 - recording)
    )
    weights = other + PRIOR + OWN_WEIGHT * (own.sum() + other.sum() + PRIOR.sum()) * own / own.sum()
    phi = (weights / weights.sum())[:, None]

    @cache
    def likelihood(begin, end):
        return naive.segment_likelihood(list(chain(*units[begin:end])), phi, ALPHA, REPETITION, MEMORY)

    def prior(starts):
        return naive.segmentation_prior(starts, ODDS[: len(units)], POSITIONS, RAMP_RATE) * factor ** len(
            starts
        )

    return naive.posterior(len(units), prior, likelihood)


def test_probabilities_are_exact_for_one_topic():
    first, second = np.split(sampler().iterate(1.0), [6])
    assert first[1:] == pytest.approx(naive.boundary_probabilities(exact(0), 6)[1:], abs=1e-6)
    assert second[1:] == pytest.approx(naive.boundary_probabilities(exact(1), 5)[1:], abs=1e-6)


def test_switches_are_drawn_from_the_posterior(monkeypatch):
    monkeypatch.setattr("streamseg.offline.full.SWEEPS_PER_ITERATION", 0)
    full, draws = sampler(), Counter()
    for _ in range(1_500):
        full.iterate(1.0)
        draws[tuple(np.flatnonzero(full.switches[6:]).tolist())] += 1
    assert naive.distance(exact(1), draws) < 0.05


@pytest.mark.parametrize("factor", [0.02, 1.0, 30.0])
def test_tilting_multiplies_the_odds_of_each_switch(factor):
    full = sampler()
    probabilities = tilted(full._filter(0, full.random), math.log(factor))
    assert probabilities[1:] == pytest.approx(naive.boundary_probabilities(exact(0, factor), 6)[1:], abs=1e-5)


@pytest.mark.parametrize("switches", [1, 2, 4])
def test_a_given_count_becomes_the_expected_one(switches):
    full = sampler()
    before = full.random.bit_generator.state
    assert full.given(0, switches)[1:].sum() == pytest.approx(switches, abs=0.02)
    assert full.random.bit_generator.state == before


def test_counts_stay_those_of_the_labels_in_a_recording_of_many_windows():
    units = np.random.default_rng(1).integers(4, size=(300, 2)).tolist()
    full = sampler([units, units[:50]], np.arange(300) / 10, topics=3, leave_out_radius=1.0)
    for _ in range(2):
        assert np.isfinite(full.iterate(1.0)).all()
    counts = np.zeros((4, 3))
    for symbol, label in zip(chain(*units, *units[:50]), full.labels, strict=True):
        counts[symbol, label] += label != naive.REPEAT
    assert (full._topics.counts.values == counts).all()
    assert 0 < counts.sum() < 700
