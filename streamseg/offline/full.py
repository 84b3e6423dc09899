"""The live model in hindsight: rejuvenation, with the whole corpus as its window.

Each iteration draws all switches of a recording at once from the particle filter, and then sweeps the
labels. As in a live stream, words are tempered in the first step and not in the second, so the chain has
no single posterior that it keeps.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.inference.gibbs import NO_TOPIC, Labels
from streamseg.inference.hazard import SwitchPrior
from streamseg.inference.likelihood import TokenEvidence
from streamseg.inference.particles import ParticleFilter
from streamseg.inference.smc import MAX_WINDOW_TOKENS, MAX_WINDOW_UNITS, Source, rows_of
from streamseg.inference.topics import TopicModel
from streamseg.offline.corpus import Corpus
from streamseg.offline.dirichlet import annealed, log_evidence, tally
from streamseg.offline.tilting import expecting
from streamseg.tuning import Hindsight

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
    prior: SwitchPrior
    sources: Sequence[Source]


class FullSampler:
    """`topics` knows the corpus's symbols and has seen no tokens. `weight` and `doubt` are the tokens'."""

    SAVED: tuple[str, ...] = ("labels", "switches", "random")

    def __init__(
        self,
        corpus: Corpus,
        contexts: Sequence[Context],
        topics: TopicModel,
        weight: float,
        doubt: float,
        hindsight: Hindsight,
        random: np.random.Generator,
    ) -> None:
        self._corpus, self._contexts, self._topics, self._hindsight = corpus, contexts, topics, hindsight
        self._weight, self._doubt, self.random = weight, doubt, random
        topics.observe(corpus.symbols, corpus.offsets[1:])
        self.labels = random.integers(len(topics.totals), size=len(corpus.symbols), dtype=np.int8)
        self.switches = corpus.openings()

    @property
    def labels(self) -> Labels:
        return self._topics.labels.values

    @labels.setter
    def labels(self, labels: Labels) -> None:
        self._topics.count(0, self._corpus.units, -1.0)
        self._topics.labels.values[:] = labels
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
        """Filter a recording. Topics score no unit with its own counts, or those of its neighbours."""
        units, (odds, prior, sources) = self._corpus.span(recording), deepcopy(self._contexts[recording])
        first, positions, blind = units.start, self._corpus.positions[units], self._hindsight.blind
        topics = self._topics.leaning_to(first, units.stop, self._hindsight.own_weight)
        words = TokenEvidence(topics, self._weight, self._doubt)
        own_rows, *rows = rows_of([words, *sources])
        filtered = ParticleFilter(PARTICLES, rows[-1].stop)
        hidden_from = hidden_to = first
        for begin in range(0, len(positions), _UNITS_AT_ONCE):
            end = min(begin + _UNITS_AT_ONCE, len(positions))
            low, high = first + positions.searchsorted([positions[begin] - blind, positions[end - 1] + blind])
            topics.count(hidden_to, high, -1.0)
            topics.count(hidden_from, low, 1.0)
            hidden_from, hidden_to = low, high

            uniforms = random.random(end - begin + 1)
            filtered.branch(end - begin, uniforms[-1])
            starts, statistics = filtered.starts, filtered.particles.statistics
            oldest = max(int(positions.searchsorted(positions[begin] - _WINDOW)), begin - MAX_WINDOW_UNITS)
            log_likelihoods = np.zeros((end - begin, len(starts)))
            words.score(first + np.maximum(starts, oldest), statistics[own_rows], log_likelihoods)
            for source, part in zip(sources, rows, strict=True):
                source.forget(oldest)
                source.score(starts, statistics[part], log_likelihoods)
            filtered.weigh(prior.hazards(odds[begin:end], positions[:end], starts), log_likelihoods, uniforms)
        topics.count(hidden_from, hidden_to, 1.0)
        return filtered
