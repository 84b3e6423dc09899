"""The live model offline: rejuvenation, with the whole corpus as its window.

Each iteration draws all switches of a recording at once from the particle filter, and then sweeps the
labels. As in a live stream, words are tempered in the first step and not in the second, so the chain has
no single posterior that it keeps.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.inference.alerts import OfflineRule
from streamseg.inference.gibbs import NO_TOPIC, Labels
from streamseg.inference.particles import ParticleFilter
from streamseg.inference.smc import MAX_WINDOW_TOKENS, Batching, Evidence, filter_units
from streamseg.inference.topics import TopicModel
from streamseg.offline.corpus import Corpus
from streamseg.offline.dirichlet import annealed, log_evidence, tally
from streamseg.offline.tilting import expecting

PARTICLES, _UNITS_AT_ONCE = 128, 32
SWEEPS_PER_ITERATION = 10
# Burn-in starts from this, or two subjects that fall into one topic at first would stay there.
_HOT_ALPHA = 3.0
# In L: how far back a segment remembers, as in a live stream's usual window.
_WINDOW = 10.0
# Only for comparing states: the prior count under which the topics' evidence is measured.
_SCORING_PRIOR = 0.05


class Context(NamedTuple):
    """All that bears on one recording's switches but its tokens. Units count from its start."""

    odds: Floats
    ramp: tuple[float, int]
    evidence: Evidence
    statistics: int


class FullSampler:
    """`topics` knows the corpus's symbols and has seen no tokens. The next two are as in `TokenModel`."""

    def __init__(
        self,
        corpus: Corpus,
        contexts: Sequence[Context],
        topics: TopicModel,
        weight: float,
        shrinkage: float,
        rule: OfflineRule,
        random: np.random.Generator,
    ) -> None:
        self._corpus, self._contexts, self._topics, self._rule = corpus, contexts, topics, rule
        self._weight, self._shrinkage, self.random = weight, shrinkage, random
        topics.observe(corpus.symbols, corpus.offsets[1:])
        self.labels = random.integers(len(topics.totals), size=len(corpus.symbols), dtype=np.int8)
        self.switches = corpus.openings()
        self.recount()

    @property
    def labels(self) -> Labels:
        return self._topics.labels.values

    @labels.setter
    def labels(self, labels: Labels) -> None:
        self._topics.labels.values[:] = labels

    def recount(self) -> None:
        self._topics.counts.values[:] = self._topics.totals[:] = 0.0
        self._topics.count(0, self._corpus.units, 1.0)

    def iterate(self, warmth: float) -> Floats:
        probabilities = np.zeros(self._corpus.units)
        for recording in range(len(self._contexts)):
            units, filtered = self._corpus.span(recording), self._filter(recording, self.random)
            probabilities[units] = filtered.smoothed()
            self.switches[units][1:] = filtered.draw_switches(self.random.random())[1:]
        edges, hyper = self._edges(), self._topics.hyper
        hyper = hyper._replace(alpha=annealed(hyper.alpha, _HOT_ALPHA, warmth))
        for _ in range(SWEEPS_PER_ITERATION):
            self._topics.relabel(edges, self.random.random(len(self.labels)), hyper)
        return probabilities

    def given(self, recording: int, switches: int) -> Floats:
        """One recording's probabilities, had that many switches been expected. The chain does not move."""
        return expecting(self._filter(recording, deepcopy(self.random)), switches)

    def log_probability(self) -> float:
        """The paper's equations 4 and 6, over the tokens that are not repeats."""
        edges, topics, labelled = self._edges(), self._topics, self.labels != NO_TOPIC
        segments = np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))
        mixtures = tally(segments[labelled], self.labels[labelled], len(edges) - 1, len(topics.totals))
        return log_evidence(topics.counts.values.T, _SCORING_PRIOR) + log_evidence(
            mixtures, topics.hyper.alpha
        )

    def _edges(self) -> Ints:
        """Where segments begin, in tokens. A very long one is cut, which bounds the search for repeats."""
        positions, offsets = self._corpus.positions, self._corpus.offsets
        starts = np.maximum.accumulate(np.arange(len(positions)) * self.switches)
        windows = (positions - positions[starts]) // _WINDOW + (
            offsets[:-1] - offsets[starts]
        ) // MAX_WINDOW_TOKENS
        return offsets.compress(np.append(self.switches | (np.diff(windows, prepend=0) > 0), True))

    def _filter(self, recording: int, random: np.random.Generator) -> ParticleFilter:
        """Filter a recording, under a prior on symbols that leans towards the recording's own frequencies."""
        units, (odds, ramp, evidence, statistics) = self._corpus.span(recording), self._contexts[recording]
        tokens = self._topics.between(units.start, units.stop)
        topics = self._topics.topic_counts
        hyper = self._topics.hyper
        if count := len(tokens.symbols):
            added = self._rule.own_weight * (float(topics.totals.mean()) + hyper.prior_mass)
            shares = np.bincount(tokens.symbols, minlength=len(topics.prior)) / count
            topics = topics._replace(prior=topics.prior + added * shares)
            hyper = hyper._replace(prior_mass=hyper.prior_mass + added)
        model = (ramp, (tokens[:], topics[:]), hyper[:], self._weight, self._shrinkage, evidence)
        filtered = ParticleFilter(PARTICLES, len(topics.totals) + 1 + statistics)
        window = 0, len(odds), self._corpus.positions[units], odds
        filter_units(
            filtered,
            window,
            model,
            Batching(_UNITS_AT_ONCE, self._rule.leave_out_radius, memory=_WINDOW),
            random,
        )
        return filtered
