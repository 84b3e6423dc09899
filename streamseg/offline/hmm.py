"""The switching-topic paper's comparison (figure 1B): all of a segment's tokens come from one state.

At a switch the chain moves uniformly to any other state, so the switches are the changes of state.
"""

import math
from collections.abc import Callable

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.inference.gibbs import Labels, Symbols
from streamseg.kernels import kernel
from streamseg.offline.corpus import Corpus
from streamseg.offline.dirichlet import (
    annealed,
    draw_log_gammas,
    draw_odds,
    log_evidence,
    switch_counts,
    tally,
)
from streamseg.offline.sampling import choose_index

# Where annealing starts: a prior flat enough for a unit to try a state that lacks its symbols.
HOT_BETA = 1.0


class HmmSampler:
    """An iteration draws the whole path given drawn emissions, then each unit with them integrated out.

    The first moves long stretches at once. The second frees units that a rare symbol ties to their state.
    """

    def __init__(
        self,
        corpus: Corpus,
        states: int,
        random: np.random.Generator,
        *,
        beta: float = 0.01,
        gamma: float = 0.01,
    ) -> None:
        self.corpus, self.states, self.random = corpus, states, random
        self.beta, self.gamma = beta, gamma
        self._openings = corpus.openings()
        starts = self._openings | (random.random(corpus.units) < np.diff(corpus.positions, prepend=0.0))
        self.path = random.integers(states, size=starts.sum(), dtype=np.int8)[starts.cumsum() - 1]
        self.recount()

    def recount(self) -> None:
        self.labels = np.repeat(self.path, np.diff(self.corpus.offsets))
        self.switches: Flags = self._openings | (self.path != np.roll(self.path, 1))
        self.counts = tally(self.corpus.symbols, self.labels, self.corpus.vocabulary_size, self.states)

    def iterate(self, warmth: float) -> Floats:
        if self.states > 1:
            beta = annealed(self.beta, HOT_BETA, warmth)
            self.draw_path(beta)
            self.sweep_units(beta)
        return self.switches.astype(np.float64)

    def log_probability(self) -> float:
        choices = switch_counts(self.corpus, self.switches)
        destinations = float(choices[1]) * math.log(max(self.states - 1, 1))
        return log_evidence(choices, self.gamma) - destinations + log_evidence(self.counts.T, self.beta)

    def draw_path(self, beta: float) -> None:
        emissions = draw_log_gammas(self.counts + beta, self.random)
        emissions -= emissions.max(axis=0, initial=-np.inf)
        emissions -= np.log(np.exp(emissions).sum(axis=0).clip(1.0))
        self._move(_draw_path, emissions)

    def sweep_units(self, beta: float) -> None:
        self._move(_sweep_units, self.counts, self.counts.sum(axis=0), beta)

    def _move(self, move: Callable[..., None], *emissions: Floats | float) -> None:
        corpus = self.corpus
        odds = draw_odds(corpus, self.switches, self.gamma, self.random) / (self.states - 1)
        uniforms = self.random.random(corpus.units)
        move(self.path, corpus.symbols, corpus.offsets, self._openings, odds, uniforms, *emissions)
        self.recount()


@kernel
def _draw_path(
    path: Labels,
    symbols: Symbols,
    offsets: Ints,
    openings: Flags,
    odds: float,
    uniforms: Floats,
    log_emissions: Floats,
) -> None:
    """Filter forwards and sample backwards. `odds` are those of one given other state against staying."""
    units, states = len(path), log_emissions.shape[1]
    filtered, weights = np.zeros((units, states)), np.zeros(states)
    for unit in range(units):
        for state in range(states):
            held = filtered[unit - 1, state]
            weights[state] = 0.0 if openings[unit] else math.log(held + odds * (1 - held))
        for token in range(offsets[unit], offsets[unit + 1]):
            for state in range(states):
                weights[state] += log_emissions[symbols[token], state]
        top, total = weights.max(), 0.0
        for state in range(states):
            weights[state] = math.exp(weights[state] - top)
            total += weights[state]
        for state in range(states):
            filtered[unit, state] = weights[state] / total
    for unit in range(units - 1, -1, -1):
        followed = unit + 1 < units and not openings[unit + 1]
        for state in range(states):
            weights[state] = filtered[unit, state] * (odds if followed and state != path[unit + 1] else 1.0)
        path[unit] = choose_index(weights, uniforms[unit] * weights.sum())


@kernel
def _sweep_units(
    path: Labels,
    symbols: Symbols,
    offsets: Ints,
    openings: Flags,
    odds: float,
    uniforms: Floats,
    counts: Floats,
    totals: Floats,
    beta: float,
) -> None:
    """Redraw each unit's state given all the others."""
    units, states, mass = len(path), len(totals), len(counts) * beta
    weights = np.zeros(states)
    for unit in range(units):
        first, end, old = offsets[unit], offsets[unit + 1], path[unit]
        for token in range(first, end):
            counts[symbols[token], old] -= 1
        totals[old] -= end - first
        weights[:] = 1.0
        if not openings[unit]:
            weights[path[unit - 1]] /= odds
        if unit + 1 < units and not openings[unit + 1]:
            weights[path[unit + 1]] /= odds
        # Counting each token in every state lets the unit's later tokens see it, whichever is chosen.
        for token in range(first, end):
            total = 0.0
            for state in range(states):
                weights[state] *= (counts[symbols[token], state] + beta) / (
                    totals[state] + token - first + mass
                )
                counts[symbols[token], state] += 1
                total += weights[state]
            for state in range(states):
                weights[state] /= total
        new = choose_index(weights, uniforms[unit] * weights.sum())
        for token in range(first, end):
            for state in range(states):
                counts[symbols[token], state] -= state != new
        totals[new] += end - first
        path[unit] = new
