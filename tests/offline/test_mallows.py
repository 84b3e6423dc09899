"""The ordered model's sampler, and each of its moves alone, against enumeration on tiny cases."""

import math
from collections import Counter
from itertools import combinations_with_replacement, pairwise, permutations, product

import numpy as np
import pytest

import naive
from corpora import assert_resumes, corpus_of, grouped_chance, urn_chance
from streamseg.offline import mallows, orderings, runs
from streamseg.offline.dirichlet import log_risings
from streamseg.offline.mallows import MallowsSampler
from streamseg.offline.sampling import slice_sample
from streamseg.offline.slots import MAX_SLOTS, slots_of
from streamseg.order import RIGID

RECORDINGS = [[0, 1], [], [0, 2]], [[2], [0]]
CORPUS = corpus_of(*RECORDINGS)
TOPICS, BETA, ALPHA = 3, 0.3, 0.8
ORDERINGS = list(permutations(range(TOPICS)))
DISPERSIONS = np.array([1.2, 0.3, 7.0])
GRID = np.linspace(0, RIGID, 10_001)[1:] - RIGID / 20_000


def inversions(ordering):
    return [sum(other > topic for other in ordering[: ordering.index(topic)]) for topic in sorted(ordering)]


def ordering_chance(ordering, dispersions):
    def weight(each):
        return math.exp(-np.dot(inversions(each), dispersions))

    return weight(ordering) / sum(map(weight, permutations(ordering)))


def inversion_chances(choices):
    """By count of inversions and by dispersion of the grid."""
    weights = np.exp(-np.outer(range(choices), GRID))
    return weights / weights.sum(axis=0)


def dispersion_prior(choices, recordings):
    """As if a tenth as many orderings had been seen, with the inversions that a dispersion of 1 expects."""
    usual = 1 / math.expm1(1) - choices / math.expm1(choices)
    weights = (np.exp(-GRID * usual) * inversion_chances(choices)[0]) ** (0.1 * recordings)
    return weights / weights.sum()


def chance_whatever_the_dispersions(*drawn):
    chance = 1.0
    for topic, counts in enumerate(zip(*map(inversions, drawn), strict=True)):
        choices = TOPICS - topic
        chance *= inversion_chances(choices)[list(counts)].prod(axis=0) @ dispersion_prior(
            choices, len(drawn)
        )
    return chance


def posterior(orderings_chance):
    """Of both orderings and each unit's topic, by the paper's story: draw the bags, and sort them."""
    exact = Counter()
    for pair in product(ORDERINGS, repeat=2):
        prior = orderings_chance(*pair)
        for bag in product(range(TOPICS), repeat=CORPUS.units) if prior else ():
            path = (*sorted(bag[:3], key=pair[0].index), *sorted(bag[3:], key=pair[1].index))
            exact[pair, path] += prior * urn_chance(bag, TOPICS, ALPHA)
    for pair, path in exact:
        labels = np.repeat(path, np.diff(CORPUS.offsets)).tolist()
        exact[pair, path] *= grouped_chance(CORPUS.symbols.tolist(), labels, 3, BETA) ** mallows.WEIGHT
    return naive.normalised(exact)


@pytest.fixture(scope="module")
def given_dispersions():
    return posterior(lambda *pair: math.prod(ordering_chance(each, DISPERSIONS) for each in pair))


def sampler_for(random, dispersion=None):
    return MallowsSampler(CORPUS, TOPICS, random, dispersion=dispersion, beta=BETA, alpha=ALPHA)


def state_of(sampler):
    pair = tuple(map(tuple, sampler.orderings.tolist()))
    rows = zip(pair, sampler.lengths, strict=True)
    return pair, tuple(
        topic for ordering, lengths in rows for topic in ordering for _ in range(lengths[topic])
    )


def assert_agree(exact, draws, within):
    """The states are too many to count, so this compares views of them."""
    views = (
        lambda pair, path: pair,
        lambda pair, path: (pair[0], path[:3]),
        lambda pair, path: tuple(map(path.index, path)),
    )
    assert draws.keys() <= exact.keys()
    for view in views:
        chances, seen = Counter(), Counter()
        for state, chance in exact.items():
            chances[view(*state)] += chance
            seen[view(*state)] += draws[state]
        assert naive.distance(chances, seen) < within


@pytest.mark.parametrize("dispersions", [[0.0] * 4, [1.5, 0.2, 0.0, 9.0], [RIGID, 1e-9, 3.0, 1.0]])
def test_chance_of_every_ordering(dispersions):
    for ordering in permutations(range(4)):
        found = orderings.log_probability(np.array([ordering] * 2), np.array(dispersions))
        assert found == pytest.approx(2 * math.log(ordering_chance(ordering, dispersions)))
        assert orderings.inversions_of(np.array(ordering)).tolist() == inversions(ordering)


def test_consensus_ignores_where_absent_topics_are():
    drawn = np.array([[2, 0, 1], [2, 1, 0], [1, 0, 2], [1, 0, 2], [1, 0, 2]])
    present = np.array([[1, 1, 1], [0, 1, 1], [0, 1, 0], [1, 0, 0], [0, 0, 1]])
    assert orderings.consensus(drawn, present).tolist() == [2, 0, 1]
    assert orderings.consensus(drawn, np.ones((5, 3))).tolist() == [1, 0, 2]


def test_scores_of_all_runs_against_one_draw_at_a_time():
    units = [[0, 1, 1], [1], [], [0, 1, 2, 0], [3], [1, 3, 1], [], []]
    (slots,), shapes = slots_of(corpus_of(units)), np.array([0.4, 6.0])
    counts = np.array([[0, 2], [1, 0], [0, 0], [3, 1]])
    tables = log_risings(BETA, 20), log_risings(4 * BETA, 20)
    scores = runs.score_runs(slots, counts, counts.sum(axis=0), *tables, shapes, 0.7)
    for topic, (start, end) in product(range(2), combinations_with_replacement(range(len(units) + 1), 2)):
        known = np.repeat(range(4), counts[:, topic]).tolist()
        words = urn_chance(sum(units[start:end], known), 4, BETA) / urn_chance(known, 4, BETA)
        bag = math.prod((shapes[topic] + drawn) / (drawn + 1) for drawn in range(end - start))
        assert (
            scores[topic, start, end]
            == scores[topic, end, start]
            == pytest.approx(math.log(words**0.7 * bag))
        )


def made_up_scores(spread):
    upper = np.triu(np.random.default_rng(0).normal(0, spread, (TOPICS, 5, 5)), 1)
    return upper + upper.transpose(0, 2, 1)


def cuts(scores, ordering):
    """The log weight of each way to share out four slots, by the topics' lengths."""
    found = {}
    for inner in combinations_with_replacement(range(5), TOPICS - 1):
        spans = sorted(zip(ordering, pairwise([0, *inner, 4]), strict=True))
        found[tuple(end - start for _, (start, end) in spans)] = sum(scores[k][span] for k, span in spans)
    return found


@pytest.mark.parametrize("spread", [1, 5_000])
def test_evidence_of_each_place_sums_over_all_lengths(spread):
    scores = made_up_scores(spread)
    for topic, *others in ORDERINGS:
        places = [[*others[:place], topic, *others[place:]] for place in range(TOPICS)]
        exact = [np.logaddexp.reduce([*cuts(scores, ordering).values()]) for ordering in places]
        assert runs.insertion_evidence(scores, np.array(others), topic) == pytest.approx(exact)


@pytest.mark.parametrize(
    ("moved", "reached"),
    [([], [(2, 1, 0)]), ([1], [(1, 2, 0), (2, 1, 0), (2, 0, 1)]), ([1, 0, 2] * 5, ORDERINGS)],
)
def test_one_draw_of_places_and_lengths(moved, reached):
    scores, random, draws = made_up_scores(1), np.random.default_rng(0), Counter()
    exact = {
        (ordering, lengths): ordering_chance(ordering, DISPERSIONS) * math.exp(weight)
        for ordering in reached
        for lengths, weight in cuts(scores, ordering).items()
    }
    for uniforms in random.random((15_000, len(moved) + TOPICS)):
        ordering = np.array([2, 1, 0])
        lengths = runs.draw_runs(scores, ordering, np.array(moved, np.int64), DISPERSIONS, uniforms)
        draws[tuple(ordering.tolist()), tuple(lengths.tolist())] += 1
    assert naive.distance(naive.normalised(exact), draws) < 0.03


@pytest.mark.parametrize("uniform", [0.0, 1 - 2**-53])
def test_extreme_luck_draws_no_impossible_lengths(uniform):
    scores, ordering = made_up_scores(5_000), np.arange(TOPICS)
    lengths = runs.draw_runs(scores, ordering, ordering[:0], DISPERSIONS, np.full(TOPICS, uniform))
    weights = cuts(scores, range(TOPICS))
    assert tuple(lengths) == max(weights, key=weights.get)


def test_slice_sampler_keeps_a_density_with_two_modes():
    chances, random, now, draws = [0.4, 0.02, 0.08, 0.5], np.random.default_rng(0), 0.5, Counter()
    for _ in range(8_000):
        now = slice_sample(lambda each: math.log(chances[int(each)]), now, 0.0, 4.0, random)
        draws[int(now)] += 1
    assert naive.distance(dict(enumerate(chances)), draws) < 0.03


def test_dispersions_are_drawn_from_their_posterior():
    drawn = [(0, 1, 2)] * 3 + [(0, 2, 1)] * 4 + [(2, 0, 1)]
    sampler, draws = MallowsSampler(corpus_of(*[[[0]]] * 8), TOPICS, np.random.default_rng(0)), []
    sampler.orderings[:] = drawn
    for _ in range(2_500):
        sampler.draw_dispersions()
        draws.append(sampler.dispersions.copy())
    for topic in range(TOPICS - 1):
        counts, choices = [inversions(each)[topic] for each in drawn], TOPICS - topic
        exact = (dispersion_prior(choices, 8) * inversion_chances(choices)[counts].prod(axis=0)).cumsum()
        found = np.sort(np.array(draws)[:, topic]).searchsorted(GRID) / len(draws)
        assert np.abs(found - exact / exact[-1]).max() < 0.04


def test_redrawing_recordings_keeps_the_posterior_given_the_dispersions(given_dispersions):
    sampler, draws = sampler_for(np.random.default_rng(0)), Counter()
    sampler.dispersions = DISPERSIONS
    for step in range(16_000):
        sampler.redraw(step % 2, np.array([step % TOPICS]), mallows.WEIGHT)
        draws[state_of(sampler)] += 1
    assert_agree(given_dispersions, draws, 0.04)


@pytest.mark.parametrize(
    ("dispersion", "orderings_chance"),
    [
        (None, chance_whatever_the_dispersions),
        (0.0, lambda *_: 1),
        (RIGID, lambda *pair: {*pair} == {(0, 1, 2)}),
    ],
    ids=["inferred", "uniform", "constrained"],
)
def test_whole_sweeps_draw_from_the_posterior(dispersion, orderings_chance):
    sampler, draws = sampler_for(np.random.default_rng(0), dispersion), Counter()
    for _ in range(6_000):
        sampler.iterate(1.0)
        draws[state_of(sampler)] += 1
    assert_agree(posterior(orderings_chance), draws, 0.06)


def test_log_probability_and_switches_follow_the_state_also_in_burn_in(given_dispersions):
    sampler, gaps = sampler_for(np.random.default_rng(0)), []
    for warmth in np.linspace(0, 1, 40):
        switches = sampler.iterate(warmth)
        _, (a, b, c, d, e) = state = state_of(sampler)
        assert sampler.labels.tolist() == [a, a, c, c, d, e]
        assert switches.tolist() == [1, a != b, b != c, 1, d != e]
        sampler.dispersions = DISPERSIONS.copy()
        gaps.append(sampler.log_probability() - math.log(given_dispersions[state]))
    assert gaps == pytest.approx([gaps[0]] * 40)


def test_no_weight_of_words_reorders_the_constrained_variant():
    one, other = [list(range(100))] * 3, [list(range(100, 200))] * 3
    corpus = corpus_of(*[one + other] * 3, other + one)
    free, constrained = (
        MallowsSampler(corpus, 2, np.random.default_rng(0), dispersion=d) for d in (None, RIGID)
    )
    for warmth in np.linspace(0, 1, 20):
        free.iterate(warmth)
        constrained.iterate(warmth)
    assert free.orderings.tolist() == [[0, 1]] * 3 + [[1, 0]]
    assert constrained.orderings.tolist() == [[0, 1]] * 4


def test_order_has_each_topics_presence_and_length():
    sampler = sampler_for(np.random.default_rng(0))
    sampler.lengths[:] = [2, 0, 1], [2, 0, 0]
    sampler.recount()
    dispersions, presence, lengths = sampler.order()
    assert (dispersions, presence) == ((mallows.USUAL_DISPERSION,) * 3, (1.0, 0.0, 0.5))
    assert lengths == pytest.approx((0.2, 0.0, 0.1))


def test_slots_leave_out_what_pervades_one_recording():
    everywhere, own, local = 0, 1, 2
    first = [[everywhere, own, local, local]] * 2 + [[everywhere, own]] * 6
    slots, *_ = slots_of(corpus_of(first, *[[[everywhere, 3]] * 8] * 3))
    assert slots.symbols.tolist() == [everywhere] * 8 + [local] * 2
    assert (slots.places.tolist(), slots.uses.tolist()) == ([*range(8), 0, 1], [1] * 8 + [2] * 2)
    assert np.diff(slots.offsets).tolist() == [3, 3, 1, 1, 1, 1, 1, 1]
    assert own in slots_of(corpus_of(first))[0].symbols


def test_a_long_recording_has_a_bounded_number_of_even_slots():
    (slots,) = slots_of(corpus_of([[0]] * (5 * MAX_SLOTS)))
    assert (slots.size, slots.edges[0], slots.edges[-1]) == (MAX_SLOTS, 0, 5 * MAX_SLOTS)
    assert {*np.diff(slots.edges)} <= {4, 5, 6}


def test_chain_resumes_exactly():
    assert_resumes(sampler_for)


@pytest.mark.parametrize("topics", [1, 100])
@pytest.mark.parametrize(
    "recordings", [[[[]]], [[[0]], [[0]]], [[[0], [], []], [[]]], [[[0, 1], [], [1] * 3_000]]]
)
def test_odd_corpora(recordings, topics):
    corpus = corpus_of(*recordings)
    sampler = MallowsSampler(corpus, topics, np.random.default_rng(0))
    for warmth in (0.0, 0.7, 1.0):
        assert sampler.iterate(warmth)[corpus.firsts[:-1]].all()
    assert np.isfinite(sampler.log_probability())
    sampler.order().check(topics)
