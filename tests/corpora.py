"""Small corpora for the offline samplers, and the chances of their states told one draw at a time."""

import pickle
from itertools import chain

import numpy as np

from bars import recovered_bars
from streamseg import packing
from streamseg.evaluation.bars import simulate_bars
from streamseg.offline.corpus import Corpus
from streamseg.offline.paused import FORM, SAMPLERS


def corpus_of(*recordings, vocabulary_size=None, step=0.1):
    """Each recording is a list of units, and each unit a list of symbols."""
    units = list(chain(*recordings))
    symbols = np.array(list(chain(*units)), np.int32)
    return Corpus(
        symbols,
        np.cumsum([0, *map(len, units)]),
        np.cumsum([0, *map(len, recordings)]),
        np.concatenate([step * np.arange(len(recording)) for recording in recordings]),
        int(symbols.max(initial=-1)) + 1 if vocabulary_size is None else vocabulary_size,
    )


def urn_chance(draws, kinds, prior):
    """Of a sequence from one distribution over that many kinds, itself drawn from a symmetric Dirichlet."""
    chance, draws = 1.0, list(draws)
    for place, draw in enumerate(draws):
        chance *= (draws[:place].count(draw) + prior) / (place + kinds * prior)
    return chance


def grouped_chance(draws, groups, kinds, prior):
    """Each group has a distribution of its own."""
    chance = 1.0
    for group in set(groups):
        chance *= urn_chance(
            (draw for draw, own in zip(draws, groups, strict=True) if own == group), kinds, prior
        )
    return chance


def fit_bars(make_sampler, iterations):
    """How many bars a chain finds, and its mean number of segments. There are 10 and 100."""
    utterances, _ = simulate_bars(10_000, seed=0)
    cells, symbols = np.unique([utterance.split() for utterance in utterances], return_inverse=True)
    sampler = make_sampler(corpus_of(symbols.reshape(len(utterances), -1).tolist()))
    burn_in = iterations // 2
    segments = [sampler.iterate(min(done / burn_in, 1.0)).sum() for done in range(iterations)]
    topics = [dict(zip(cells, counts / max(counts.sum(), 1), strict=True)) for counts in sampler.counts.T]
    return recovered_bars(topics), np.mean(segments[burn_in:])


def assert_resumes(make_sampler):
    """From its saved fields, and from a pickle as when it goes to another process."""
    original, restored = make_sampler(np.random.default_rng(0)), make_sampler(np.random.default_rng(1))
    original.iterate(0.5)
    schema = SAMPLERS[type(original)]
    with packing.unpacked(packing.pack(schema.collect(original), FORM), FORM) as fields:
        schema.restore(restored, fields)
    restored.recount()
    samplers = original, restored, pickle.loads(pickle.dumps(original))
    runs = [
        [(each.iterate(1.0).tolist(), each.labels.tolist(), each.log_probability()) for _ in range(20)]
        for each in samplers
    ]
    assert runs[0] == runs[1] == runs[2]
