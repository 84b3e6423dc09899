"""How a stream's words hang together, measured with no regard to boundaries, so that the model can suit it.

Talk repeats itself far more than prose does. A model that expects too many repeats explains their absence
by a switch at every paragraph, so kappa is fitted to the stream.

Where there are subjects at all, a turn echoes what was just said more than what was said earlier. In
shuffled talk it echoes both alike, and no alert is then raised.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.inference.gibbs import Hyperparameters, Symbols, TopicCounts, faded_counts
from streamseg.inference.topics import TopicModel

# The values that kappa may take, over the usual one, and the log prior of each. Their number is saved.
FACTORS = 1.5 ** np.arange(-3, 10)
_LOG_PRIOR = -(np.log(FACTORS) ** 2) / 2
# Echoes are sought in so many spans of so many tokens before a turn.
SPANS, SPAN_TOKENS = 20, 50
# Where L has fewer words than this, a span can hold several subjects, and tells nothing of order.
LEAST_WORDS = 200
# With subjects, the last span echoes 1.5 to 2 times as much as earlier ones; shuffled, as much.
_LEAST_RATIO = 1.25
# The excess of near echoes: at first, enough for alerts, and the most that is kept for hard times.
FIRST_EXCESS, _ENOUGH, _MOST_EXCESS = 12.0, 8.0, 60.0


class Calibration(NamedTuple):
    """Kappa is fitted as if each turn's segment were `age` L old, and each token weighs `weight` in that fit.

    The fit fades by a factor of e over `memory` tokens.
    """

    age: float = 0.5
    weight: float = 0.3
    memory: float = 6_000.0


class Cohesion:
    SAVED = ("fits", "excess")

    def __init__(self, topics: TopicModel, usual_concentration: float, calibration: Calibration) -> None:
        self._topics, self._calibration = topics, calibration
        self._concentrations = usual_concentration * FACTORS
        # The log-likelihood of each kappa; and by how much near echoes have lately outdone far ones.
        self.fits, self.excess = np.zeros(len(FACTORS)), FIRST_EXCESS

    @property
    def concentration(self) -> float:
        return _typical(self._concentrations, self.fits)

    @property
    def has_order(self) -> bool:
        return self.excess >= _ENOUGH

    def observe(self, since: int, begin: int, end: int) -> None:
        """Measure the units from `begin` to `end`, which no topic counts yet, as a segment from `since`."""
        topics, calibration = self._topics, self._calibration
        edges = topics.offsets.between(begin, end + 1) - topics.symbols.first
        kept = np.exp((edges.item(0) - edges.item(-1)) / calibration.memory)
        first, gaps = topics.first_token(since) - topics.symbols.first, topics.gaps.values
        symbols, hyper = topics.symbols.values, topics.hyper
        repeats = faded_counts(gaps, first, edges.item(0), edges.item(-1), hyper.memory)
        fits = _fits(symbols, repeats, first, edges, topics.topic_counts, hyper, self._concentrations)
        self.fits = kept * self.fits + calibration.weight * fits
        self.excess = _excess(self.excess, gaps, edges)


@kernel
def _typical(concentrations: Floats, fits: Floats) -> float:
    """The geometric mean under the posterior."""
    chances = np.exp(fits - fits.max() + _LOG_PRIOR)
    return float(np.exp((chances * np.log(concentrations)).sum() / chances.sum()))


@kernel
def _fits(
    symbols: Symbols,
    repeats: Floats,
    first: int,
    edges: Ints,
    topics: TopicCounts,
    hyper: Hyperparameters,
    concentrations: Floats,
) -> Floats:
    """For each kappa, the log of how much likelier repetition makes the tokens than the pooled topics do."""
    fits, count = np.zeros(len(concentrations)), len(topics.totals)
    learned = topics.totals.sum() + count * hyper.prior_mass
    for token in range(edges[0], edges[-1]):
        usual = (topics.counts[symbols[token]].sum() + count * topics.prior[symbols[token]]) / learned
        size = np.expm1((first - token) / hyper.memory) / np.expm1(-1 / hyper.memory)
        for place, kappa in enumerate(concentrations):
            fits[place] += np.log((repeats[token - edges[0]] / usual + kappa) / (size + kappa))
    return fits


@kernel
def _excess(excess: float, gaps: Symbols, edges: Ints) -> float:
    """A cumulative sum (Page 1954), so that order shows at once, however long there was none."""
    for unit in range(len(edges) - 1):
        start, near, far = edges[unit], 0.0, 0.0
        spans = min(start // SPAN_TOKENS, SPANS)
        for token in range(start, edges[unit + 1] if spans > 1 else start):
            earlier, last_span = token - gaps[token], -1
            while start - spans * SPAN_TOKENS <= earlier < start:
                span = (start - 1 - earlier) // SPAN_TOKENS
                if span != last_span:
                    near, far = near + (span == 0), far + (span > 0) / (spans - 1)
                earlier, last_span = earlier - gaps[earlier], span
        # The echoes of one long turn come together, and are worth less than their number.
        excess += (near - _LEAST_RATIO * far) / np.sqrt(1 + (near + far) / 2)
        excess = min(max(excess, 0.0), _MOST_EXCESS)
    return excess
