"""The paper's sampler, and each block move alone, against the enumerated posterior of a tiny corpus."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pytest

from corpora import assert_resumes, corpus_of, fit_bars, grouped_chance, urn_chance
from streamseg.offline import switching
from streamseg.offline.block_moves import Tokens, redraw_windows, replace_topics
from streamseg.offline.switching import SwitchingSampler, even_switches, random_switches

CORPUS = corpus_of([[0], [0], [], [1, 2], [1]], [[0]])
TOPICS, ALPHA, BETA, GAMMA = 3, 0.15, 0.25, 2.0
TOKEN_PAIRS = np.array(list(combinations(range(len(CORPUS.symbols)), 2))).T


def sampler_for(corpus=CORPUS, random=None, **options):
    random = random or np.random.default_rng(0)
    return SwitchingSampler(corpus, TOPICS, random, alpha=ALPHA, beta=BETA, gamma=GAMMA, **options)


@cache
def enumerated():
    """All labels and switches, a state a row, and each state's joint chance."""
    rows = []
    for choices in product([False, True], repeat=4):
        switches = (True, *choices, True)
        segments = np.repeat(np.cumsum(switches), np.diff(CORPUS.offsets)).tolist()
        for labels in product(range(TOPICS), repeat=len(CORPUS.symbols)):
            chance = urn_chance(choices, 2, GAMMA) * grouped_chance(labels, segments, TOPICS, ALPHA)
            rows.append((labels, switches, chance * grouped_chance(CORPUS.symbols.tolist(), labels, 3, BETA)))
    labels, switches, chances = zip(*rows, strict=True)
    return np.array(labels, np.int8), np.array(switches), np.array(chances)


def features(labels, switches):
    """Which tokens share a topic, which units switch, and each such pair of facts together."""
    facts = np.hstack([labels[:, TOKEN_PAIRS[0]] == labels[:, TOKEN_PAIRS[1]], switches])
    return (facts[:, :, None] & facts[:, None, :]).reshape(len(facts), -1)


def put(sampler, row):
    labels, switches, _ = enumerated()
    sampler.labels, sampler.switches = labels[row].copy(), switches[row].copy()
    sampler.recount()


def assert_matches(draws, chances, within):
    labels, switches, _ = enumerated()
    drawn = features(*map(np.array, zip(*draws, strict=True))).mean(axis=0)
    assert drawn == pytest.approx(chances @ features(labels, switches) / chances.sum(), abs=within)


def run(sampler, iterations):
    draws = []
    for _ in range(iterations):
        sampler.iterate(1.0)
        draws.append((sampler.labels.copy(), sampler.switches.copy()))
    return draws


@pytest.mark.parametrize("block_moves", [False, True])
def test_chain_draws_from_the_posterior(block_moves):
    assert_matches(run(sampler_for(block_moves=block_moves), 4_000), enumerated()[2], within=0.04)


def test_fixed_switches_stay_and_the_labels_follow_them():
    _, switches, chances = enumerated()
    fixed = np.arange(6) == 3
    draws = run(sampler_for(fixed=fixed), 3_000)
    assert_matches(draws, chances * (switches == fixed | CORPUS.openings()).all(axis=1), within=0.04)


@pytest.mark.parametrize("move", ["replace_topics", "redraw_windows"])
def test_block_move_alone_keeps_the_posterior(move, monkeypatch):
    """A block move need not reach every state, so each short chain starts from an exact draw."""
    monkeypatch.setattr(switching, "WINDOW_UNITS", (2, 5))
    labels, _, chances = enumerated()
    sampler, draws, moved = sampler_for(), [], 0
    for row in sampler.random.choice(len(chances), 3_000, p=chances / chances.sum()):
        put(sampler, row)
        for _ in range(4):
            getattr(sampler, move)(ALPHA, BETA)
        draws.append((sampler.labels, sampler.switches))
        moved += (sampler.labels != labels[row]).any()
    assert moved > len(draws) / 3
    assert_matches(draws, chances, within=0.03)


def tokens_of(sampler):
    return Tokens(CORPUS.symbols, sampler.labels, sampler.counts, sampler.totals, ALPHA, BETA)


def test_window_heeds_the_labels_on_both_sides_of_it():
    labels, switches, chances = enumerated()
    outside = (labels[:, [0, 4, 5]] == [0, 1, 2]).all(axis=1) & ~switches[:, [1, 4]].any(axis=1)
    reachable = outside & (switches[:, 2:4].sum(axis=1) <= 1)
    sampler, draws, cuts = sampler_for(), [], np.array([0, 1, 4, 5, 6])
    put(sampler, reachable.argmax())
    # With the other three choices all to stay, these are the odds of equation 8.
    odds = GAMMA / (3 + GAMMA)
    for _ in range(10_000):
        uniforms = sampler.random.random(6), sampler.random.random((4, 2))
        redraw_windows(tokens_of(sampler), sampler.switches, CORPUS.offsets, cuts, odds, *uniforms)
        draws.append((sampler.labels.copy(), sampler.switches.copy()))
    assert_matches(draws, chances * reachable, within=0.04)


def test_replacing_a_topic_weighs_each_free_one_by_the_joint():
    labels, switches, chances = enumerated()
    options = [[free, free, 2, 2, 2, 0] for free in (0, 1)]
    rows = [((labels == each).all(axis=1) & (switches.sum(axis=1) == 2)).argmax() for each in options]
    sampler, share = sampler_for(), chances[rows[0]] / chances[rows].sum()
    for uniform, expected in (share - 1e-9, options[0]), (share + 1e-9, options[1]):
        put(sampler, rows[1])
        replace_topics(tokens_of(sampler), np.array([0, 5]), np.array([[0.0, uniform]]))
        assert sampler.labels.tolist() == expected


def test_log_probability_is_the_joint():
    sampler, chances = sampler_for(), enumerated()[2]
    for row in range(0, len(chances), 499):
        put(sampler, row)
        assert sampler.log_probability() == pytest.approx(np.log(chances[row]))


def test_chain_resumes_exactly():
    assert_resumes(lambda random: sampler_for(random=random))


def test_finds_the_bars_and_about_as_many_segments_as_there_are():
    bars, segments = fit_bars(lambda corpus: SwitchingSampler(corpus, 10, np.random.default_rng(0)), 400)
    assert bars == 10
    assert 95 < segments < 112


@pytest.mark.parametrize("topics", [1, 100])
@pytest.mark.parametrize("recordings", [[[[]]], [[[0]], [[0]]], [[[], [], []]], [[[0, 1], [], [1] * 3_000]]])
def test_counts_hold_on_odd_corpora_with_the_papers_priors(recordings, topics):
    corpus = corpus_of(*recordings)
    sampler = SwitchingSampler(corpus, topics, np.random.default_rng(0))
    run(sampler, 10)
    assert sampler.switches[corpus.firsts[:-1]].all()
    assert sampler.totals.tolist() == np.bincount(sampler.labels, minlength=topics).tolist()
    assert np.isfinite(sampler.log_probability())


def test_even_switches_share_the_segments_by_length():
    corpus = corpus_of([[]] * 12, [[]] * 6, [[]])
    assert np.flatnonzero(even_switches(corpus, 7)).tolist() == [0, 4, 8, 12, 14, 16, 18]


@pytest.mark.parametrize(("asked", "given"), [(0, 3), (3, 3), (8, 8), (18, 18), (19, 19), (50, 19)])
def test_fixed_switches_have_the_count_asked_for_where_it_can_be_had(asked, given):
    corpus = corpus_of([[]] * 12, [[]] * 6, [[]])
    for switches in even_switches(corpus, asked), random_switches(corpus, asked, np.random.default_rng(0)):
        assert switches.sum() == given
        assert switches[corpus.firsts[:-1]].all()
