"""The ways to fit a corpus, by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from streamseg.offline.corpus import Corpus, Sampler
from streamseg.offline.hmm import HmmSampler
from streamseg.offline.mallows import MallowsSampler
from streamseg.offline.motion import MotionCorpus
from streamseg.offline.switching import SwitchingSampler, even_switches, random_switches
from streamseg.offline.text import TextCorpus
from streamseg.order import RIGID

Material = TextCorpus | MotionCorpus
Random = np.random.Generator


class Method(NamedTuple):
    """`start` makes a sampler from the corpus, the number of topics and the chain's random generator."""

    start: Callable[[Material, int, Random], Sampler]
    iterations: int


def _segments(corpus: Corpus) -> int:
    """The expected number of segments: one per L, and at least one a recording."""
    return sum(max(round(last), 1) for last in corpus.positions[corpus.firsts[1:] - 1].tolist())


def _full(material: Material, topics: int, random: Random) -> Sampler:
    return material.full_sampler(random)


def _mallows(material: Material, topics: int, random: Random, dispersion: float | None = None) -> Sampler:
    return MallowsSampler(material.corpus, topics, random, dispersion=dispersion)


def _paper(material: Material, topics: int, random: Random) -> Sampler:
    return SwitchingSampler(material.corpus, topics, random)


def _hmm(material: Material, topics: int, random: Random) -> Sampler:
    return HmmSampler(material.corpus, topics, random)


def _even(material: Material, topics: int, random: Random) -> Sampler:
    corpus = material.corpus
    return SwitchingSampler(corpus, topics, random, fixed=even_switches(corpus, _segments(corpus)))


def _random(material: Material, topics: int, random: Random) -> Sampler:
    corpus = material.corpus
    return SwitchingSampler(corpus, topics, random, fixed=random_switches(corpus, _segments(corpus), random))


# BayesSeg is exact, and needs no sampler.
SAMPLED = {
    "full": Method(_full, 60),
    "mallows": Method(_mallows, 600),
    "mallows-constrained": Method(partial(_mallows, dispersion=RIGID), 600),
    "mallows-uniform": Method(partial(_mallows, dispersion=0.0), 600),
    "paper": Method(_paper, 2_000),
    "hmm": Method(_hmm, 1_000),
    "even": Method(_even, 1_000),
    "random": Method(_random, 1_000),
}
