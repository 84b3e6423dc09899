"""Evidence from what is said: a segment repeats its own symbols, and draws the rest from its topics.

    p(w) = (n_w + kappa * q(w)) / (n + kappa),    q(w) = sum over k of theta[k] * phi[k, w]

where n_w and n count the segment's tokens so far. Each particle keeps expected topic counts for theta.
That is exact with one topic or with disjoint topics and no repetition, and an approximation otherwise.
"""

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.inference.gibbs import Hyperparameters, Symbols, TopicCounts
from streamseg.inference.topics import TopicModel

# Chances are multiplied, and a logarithm taken only this often, well before the product could underflow.
_TOKENS_PER_LOGARITHM = 16


class TokenEvidence:
    def __init__(self, topics: TopicModel, weight: float) -> None:
        self._topics, self._weight = topics, weight
        # A count for each topic, and their sum.
        self.statistics = len(topics.totals) + 1

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        topics = self._topics
        _score(
            topics.symbols.values,
            topics.offsets.values,
            starts - topics.offsets.first,
            topics.topic_counts,
            topics.hyper,
            self._weight,
            statistics,
            log_likelihoods,
        )

    def forget(self, before: int) -> None:
        """The tokens are the topic model's to forget."""


@kernel
def _score(
    symbols: Symbols,
    offsets: Ints,
    starts: Ints,
    topics: TopicCounts,
    hyper: Hyperparameters,
    weight: float,
    statistics: Floats,
    log_likelihoods: Floats,
) -> None:
    """`starts` count from the window's first unit; a segment that began earlier remembers the window."""
    first_tokens = starts.copy()
    for particle in range(len(starts)):
        first_tokens[particle] = offsets[max(starts[particle], 0)] - offsets[0]
    previous = _previous_tokens(symbols, first_tokens[0], len(topics.prior))
    repeats, product = np.zeros(len(starts)), np.ones(len(starts))
    phi, scratch = np.zeros(len(topics.totals)), np.zeros(len(starts))

    for row in range(len(log_likelihoods)):
        born = len(starts) - len(log_likelihoods) + row + 1
        end = offsets[starts[born - 1] + 1] - offsets[0]
        for token in range(first_tokens[born - 1], end):
            symbol = symbols[token]
            for topic in range(len(phi)):
                count = topics.counts[symbol, topic] + topics.prior[symbol]
                phi[topic] = count / (topics.totals[topic] + hyper.prior_mass)
            if hyper.repetition:
                _count_repeats(previous, token, first_tokens[:born], repeats)
            _absorb(phi, repeats, token, first_tokens[:born], hyper, statistics, product, scratch)
            if (end - token) % _TOKENS_PER_LOGARITHM == 1:
                for particle in range(born):
                    log_likelihoods[row, particle] += weight * np.log(product[particle])
                    product[particle] = 1.0


@kernel
def _absorb(
    phi: Floats,
    repeats: Floats,
    token: int,
    first_tokens: Ints,
    hyper: Hyperparameters,
    statistics: Floats,
    product: Floats,
    scratch: Floats,
) -> None:
    """Multiply each particle's `product` by one token's chance, and add the token to its topic counts."""
    alpha, repetition, _ = hyper
    born, drawn = len(first_tokens), statistics[len(phi)]
    for particle in range(born):
        scratch[particle] = 0.0
    for topic in range(len(phi)):
        mixture, chance = statistics[topic], phi[topic]
        for particle in range(born):
            scratch[particle] += (mixture[particle] + alpha) * chance
    for particle in range(born):
        mass = drawn[particle] + len(phi) * alpha
        either = scratch[particle] + repetition * repeats[particle] * mass
        product[particle] *= either / (mass * (1 + repetition * (token - first_tokens[particle])))
        drawn[particle] += scratch[particle] / either
        scratch[particle] = 1 / either
    for topic in range(len(phi)):
        mixture, chance = statistics[topic], phi[topic]
        for particle in range(born):
            mixture[particle] += (mixture[particle] + alpha) * chance * scratch[particle]


@kernel
def _previous_tokens(symbols: Symbols, begin: int, symbol_count: int) -> Symbols:
    """For each token from `begin` on, one more than the place of the last one like it, or 0."""
    previous, latest = np.zeros(len(symbols), np.int32), np.zeros(symbol_count, np.int32)
    for token in range(begin, len(symbols)):
        previous[token] = latest[symbols[token]]
        latest[symbols[token]] = token + 1
    return previous


@kernel
def _count_repeats(previous: Symbols, token: int, first_tokens: Ints, repeats: Floats) -> None:
    """One walk back through a symbol's earlier places gives n_w for every particle."""
    count, earlier = 0, previous[token] - 1
    for particle in range(len(first_tokens) - 1, -1, -1):
        while earlier >= first_tokens[particle]:
            count += 1
            earlier = previous[earlier] - 1
        repeats[particle] = count
