"""The likelihoods of labels, against word-by-word sums."""

import math

import numpy as np
import pytest

from streamseg import Segmenter, Settings
from streamseg.labels.known_topics import KnownTopicLikelihood, Table
from streamseg.labels.seeds import Seeding, SeedLikelihood
from streamseg.text.detection import Detector
from streamseg.text.words import form_of
from talk import talk

SEEDING = Seeding(
    0.02, 0.4, 0.1, 0.7, 7.0, 3.0, 20.0, 50.0, 0.001, 5.0, mention_rate=0.03, mention_floor=0.002
)
TEXTS = [("", ""), ("The rose garden", ""), ("Budgets", "of the garden, and taxes")]
SEEDS = [{}, {"roses": 1 / 2, "garden": 1 / 2}, {"budget": 1, "garden": 0.1, "taxes": 0.1}]


@pytest.fixture(scope="module")
def vocabulary():
    segmenter = Segmenter(Settings(segment_length="100w", window=3))
    segmenter.update_many(talk(["engine", "garden", "budget"], lines=20))
    segmenter.open_segment()
    return segmenter._recording.stream.vocabulary


def test_all_four_scores_are_sums_over_the_mentions(vocabulary):
    topics = vocabulary.topics
    begin, end = topics.offsets.end - 23, topics.offsets.end - 3
    assert topics.offsets.first > 0
    words = vocabulary.words.values[topics.symbols.values]
    forms, offsets = [*map(form_of, words)], topics.offsets.between(begin, end + 1) - topics.symbols.first
    expected = np.zeros((4, end - begin, len(TEXTS)))

    def burst(form):
        uses = [place for place in range(offsets[0]) if forms[place] == form]
        rate = (len(uses) - 1) / (uses[-1] - uses[0] + 5) if uses else 0
        return max(rate - len(uses) / (offsets[0] + 50) - 0.001, 0)

    shares = [{form: 0.02 * seed + burst(form) for form, seed in seeds.items()} for seeds in SEEDS]
    assert burst("garden") + burst("roses") > 0
    for token, form in enumerate(forms):
        earlier = [place for place in range(token) if forms[place] == form]
        usual = (len(earlier) + 50 * words[token]["frequency"]) / (token + 50)
        stale = usual + sum(math.exp((place - token) / 20) for place in earlier) / 20 + 1e-4
        for unit, label in np.ndindex(expected.shape[1:]):
            seed, lead = SEEDS[label].get(form, 0), token - offsets[unit]
            if offsets[unit] <= token < offsets[unit + 1]:
                share, cost = shares[label].get(form, 0), sum(shares[label].values())
                expected[0, unit, label] += 0.4 * (math.log(1 + share / usual) - cost)
                expected[2:, unit, label] -= 0.03 * sum(SEEDS[label].values())
                expected[3, unit, label] += math.log(1 + 0.03 * seed / (usual + 0.002))
            nearness = np.interp(lead, [-3, 0, 7], [0, 1, 0])
            expected[1, unit, label] += 0.7 * nearness * math.log(1 + 0.1 * seed / stale)

    found = SeedLikelihood(TEXTS, Detector("en"), vocabulary, SEEDING).score(begin, end)
    assert (expected[1].max(axis=0)[1:] > 0.1).all()
    assert np.array(found) == pytest.approx(expected, abs=1e-6)


def test_known_topics_weigh_only_the_models_symbols(vocabulary):
    topics = vocabulary.topics
    begin = topics.offsets.end - 12
    known = np.unique(topics.between(begin, begin + 8).symbols)[::-2].astype(np.int64)
    counts = np.random.default_rng(0).integers(9, size=(len(known), 2)).astype(float)
    shares = (counts.sum(axis=0) + 1) / (counts.sum() + 2)
    chances = {
        symbol: (row + 5 * shares) / (row.sum() + 5) for symbol, row in zip(known, counts, strict=True)
    }
    expected = [
        sum(np.log(chances.get(symbol, shares) / shares) for symbol in topics.between(unit, unit + 1).symbols)
        for unit in range(begin, begin + 8)
    ]
    likelihood = KnownTopicLikelihood(Table.of(known, counts), topics, lambda symbols: symbols, 0.5)
    assert np.diff(likelihood.score(begin, begin + 8)[0]) == pytest.approx(0.5 * np.diff(expected))
